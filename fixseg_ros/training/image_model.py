"""The image network in PyTorch: a pretrained MobileNetV3 and a light feature pyramid."""

from __future__ import annotations

import io
import warnings
from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import onnx
import timm
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from fixseg_ros.errors import InputError
from fixseg_ros.models.image_network import EMBEDDING, GEOMETRY_CHANNELS, INPUTS, OUTPUTS, STRIDE

BACKBONE = 'mobilenetv3_large_100.ra_in1k'
STAGES = {1: 24, 2: 40, 4: 112, 5: 160}  # those whose features are used, and their channels
FEATURE_SPREAD = 6.0  # about that of the backbone's features, which the pyramid starts by undoing
WIDTHS = (24, 48, 96, 96)  # of the pyramid, at a 4th, an 8th, a 16th and a 32nd of the input
GEOMETRY_WIDTHS = (16, 24, 32)
POSITION_UNIT = 96  # px of the input: this far apart, the first two of the embedding differ by 1
DROPPED = 0.2  # the share of the backbone's channels that are hidden from each training crop
RESTYLED = 0.5  # ... and of batches whose crops take on each other's style
RGB_MEAN, RGB_SPREAD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)  # as the backbone was trained

Parameters = Mapping[str, np.ndarray]


def pretrained(name: str, **options: object) -> nn.Module:
    """A model from the Hugging Face hub, or from its cache."""
    try:
        return timm.create_model(name, pretrained=True, **options).eval()  # type: ignore[arg-type]
    except OSError as error:
        raise InputError(f'cannot download timm/{name} from huggingface.co: {error}') from None


def standardised(image: Tensor) -> Tensor:
    """(n, 3, height, width) BGR from 0 to 255, as models that were trained on ImageNet take it."""
    mean, spread = (image.new_tensor(each)[:, None, None] for each in (RGB_MEAN, RGB_SPREAD))
    return (image[:, [2, 1, 0]] - mean) / spread


class ImageModel(nn.Module):
    """Gives the `NetworkMaps` of a batch. It has no normalisation, so weights can be averaged."""

    def __init__(self, parameters: Parameters | None = None) -> None:
        """With no `parameters`, the backbone is downloaded and the rest is random."""
        super().__init__()
        backbone = timm.create_model(BACKBONE).eval() if parameters else pretrained(BACKBONE)
        _fold_normalisation(backbone)
        self.backbone = nn.ModuleList(backbone.blocks[: max(STAGES) + 1])  # type: ignore[index]
        self.backbone[0] = nn.Sequential(backbone.conv_stem, backbone.bn1, self.backbone[0])  # type: ignore[arg-type]
        first, *later = GEOMETRY_WIDTHS
        self.geometry = nn.ModuleList([_conv(GEOMETRY_CHANNELS, first, 3, 2)])
        self.geometry += [_conv(a, b, 3, 2) for a, b in zip(GEOMETRY_WIDTHS, later, strict=False)]
        self.colour_in = nn.ModuleList(map(_conv, STAGES.values(), WIDTHS))
        self.geometry_in = nn.ModuleList(map(_conv, GEOMETRY_WIDTHS, WIDTHS))
        self.coarser_in = nn.ModuleList(map(_conv, (*WIDTHS[1:], WIDTHS[-1]), WIDTHS))
        self.blocks = nn.ModuleList(
            nn.Sequential(*(_Block(width, side) for _ in range(count)))
            for width, side, count in zip(WIDTHS, (3, 5, 5, 5), (1, 2, 3, 2), strict=True)
        )
        self.logits = _conv(WIDTHS[0], 2 * 4)
        self.embeddings = nn.ModuleList(_conv(width, EMBEDDING) for width in WIDTHS[:2])
        with torch.no_grad():
            for each in self.colour_in:
                each.get_parameter('weight').div_(FEATURE_SPREAD)
        if parameters:
            self.load_state_dict({name: torch.tensor(each) for name, each in parameters.items()})
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.eval()

    def forward(self, image: Tensor, geometry: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The logits, the embedding and the summary."""
        values, colour, shape = standardised(image), [], []
        values = values.contiguous(memory_format=torch.channels_last)
        for index, stage in enumerate(self.backbone):
            values = stage(values)
            if self.training and index == min(STAGES) and torch.rand(1) < RESTYLED:
                values = _restyled(values)
            if index in STAGES:
                colour.append(functional.dropout2d(values, DROPPED) if self.training else values)
        for layer in self.geometry:
            geometry = functional.relu(layer(geometry))
            shape.append(geometry)

        values = self.colour_in[-1](colour[-1])
        values = values + self.coarser_in[-1](functional.relu(values).mean((2, 3), keepdim=True))
        pyramid = [self.blocks[-1](values)]
        for level in reversed(range(len(shape))):
            values = _doubled(self.coarser_in[level](pyramid[0]))
            values = values + self.colour_in[level](colour[level])
            pyramid.insert(0, self.blocks[level](values + self.geometry_in[level](shape[level])))

        finest = functional.relu(pyramid[0])
        vectors = self.embeddings[0](finest) + _doubled(self.embeddings[1](pyramid[1]))
        steps = torch.ones_like(vectors[:, :1]) * (4 / POSITION_UNIT)
        places = vectors[:, :2] + torch.cat([steps.cumsum(3), steps.cumsum(2)], 1)
        logits = functional.pixel_shuffle(self.logits(finest), 2)
        summary = torch.cat([functional.adaptive_avg_pool2d(each, 1) for each in colour], 1)
        return logits, torch.cat([places, vectors[:, 2:]], 1), summary.flatten(1)

    def slow_layers(self) -> list[nn.Module]:
        """The backbone's finest stages, and its wide depthwise filters."""
        wide = [
            each
            for each in self.backbone.modules()
            if isinstance(each, nn.Conv2d) and each.kernel_size == (5, 5)
        ]
        return [*self.backbone[: min(STAGES) + 1], *wide]

    def arrays(self) -> dict[str, np.ndarray]:
        """What the constructor takes."""
        return {name: each.cpu().numpy().copy() for name, each in self.state_dict().items()}


def to_onnx(parameters: Parameters) -> bytes:
    """The model for any size of image. Weights are stored as float16, which halves the file."""
    side, file = 2 * STRIDE, io.BytesIO()
    example = torch.zeros(1, 3, side, side), torch.zeros(1, GEOMETRY_CHANNELS, side // 2, side // 2)
    sizes = {name: {2: f'{name}_rows', 3: f'{name}_columns'} for name in (*INPUTS, *OUTPUTS[:2])}
    with warnings.catch_warnings():
        warnings.simplefilter('ignore')
        torch.onnx.export(
            ImageModel(parameters),
            example,
            file,  # type: ignore[arg-type]
            dynamo=False,  # the newer exporter needs an opset that robots' runtimes lack
            opset_version=14,  # type: ignore[arg-type]
            input_names=INPUTS,
            output_names=OUTPUTS,
            dynamic_axes=sizes,
            do_constant_folding=False,
        )
    model = onnx.load_from_string(file.getvalue())
    for stored in model.graph.initializer:
        name, halved = stored.name, numpy_helper.to_array(stored).astype(np.float16)
        stored.CopyFrom(numpy_helper.from_array(halved, f'{name}.half'))
        cast = onnx.helper.make_node('Cast', [stored.name], [name], to=onnx.TensorProto.FLOAT)
        model.graph.node.insert(0, cast)
    return model.SerializeToString()


def from_onnx(model: bytes) -> Parameters:
    """The reverse of `to_onnx`."""
    return {
        each.name.removesuffix('.half'): numpy_helper.to_array(each).astype(np.float32)
        for each in onnx.load_from_string(model).graph.initializer
    }


class _Block(nn.Module):
    """A depthwise separable convolution, added to its input."""

    def __init__(self, width: int, side: int) -> None:
        super().__init__()
        self.spatial = nn.Conv2d(width, width, side, padding=side // 2, groups=width)
        self.mix = _conv(width, width)

    def forward(self, values: Tensor) -> Tensor:
        return values + self.mix(functional.relu(self.spatial(values)))


def _conv(inputs: int, outputs: int, side: int = 1, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, side, stride, side // 2)


def _doubled(values: Tensor) -> Tensor:
    return functional.interpolate(values, scale_factor=2.0, mode='bilinear')


def _restyled(values: Tensor) -> Tensor:
    """Move each crop's channel means and spreads towards the next one's (MixStyle, Zhou et al.).

    They tell rendered pictures from real ones, for which the network would then learn other rules.
    """
    mean, square = (each.detach().mean((2, 3), keepdim=True) for each in (values, values * values))
    spread = (square - mean * mean).clamp(min=1e-4).sqrt()
    share = torch.rand_like(mean[:, :1])
    gain = spread.lerp(spread.roll(1, 0), share) / spread
    return torch.addcmul(mean.lerp(mean.roll(1, 0), share) - mean * gain, values, gain)


def _fold_normalisation(model: nn.Module) -> None:
    """Fold each batch norm into the convolution before it."""
    for module in list(model.modules()):
        for (name, conv), (after, norm) in pairwise(list(module.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(module, name, fuse_conv_bn_eval(conv, norm).requires_grad_())
                setattr(module, after, norm.act)
