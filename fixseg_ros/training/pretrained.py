"""The large pretrained models, cut into the networks that the detector runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import (
    AutoTokenizer,
    Dinov2Model,
    OwlViTForObjectDetection,
    Sam2Config,
    Sam2Model,
    SiglipModel,
)

from fixseg_ros.detector.folder import IMAGE_SIZES

OWL, SAM, DINO = 'google/owlvit-base-patch32', 'facebook/sam2.1-hiera-tiny', 'facebook/dinov2-small'
SIGLIP = 'google/siglip-base-patch16-224'
CREDITS = {
    OWL: 'OWL-ViT, by Minderer et al., Google. Apache-2.0',
    SAM: 'SAM 2.1, by Ravi et al., Meta. Apache-2.0',
    DINO: 'DINOv2, by Oquab et al., Meta. Apache-2.0',
    SIGLIP: 'SigLIP, by Zhai et al., Google. Apache-2.0',
}
# The mean and spread of red, green and blue that each was trained with.
CLIP_COLOURS = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
IMAGENET_COLOURS = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SIGLIP_COLOURS = (0.5,) * 3, (0.5,) * 3
PHRASINGS = ('a photo of a {}.', 'a photo of the {}.', 'a photo of the small {}.', 'a {}', '{}')
SAM_STRIDES = (4, 8, 16)
LEAST_SCALE = 1e-3  # so that a dead channel is not divided by zero


class Part(torch.nn.Module):
    """A function of a model, as a module that can be exported."""

    def __init__(self, model: torch.nn.Module, function: Callable[..., tuple[Tensor, ...]]) -> None:
        super().__init__()
        self.model, self.function = model.requires_grad_(False), function
        self.eval()

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        """Call it."""
        return self.function(self.model, *inputs)


def load_parts(paths: dict[str, str]) -> dict[str, Part]:
    """The networks by name, given the folder of each downloaded model."""
    plain: dict[str, Any] = {'attn_implementation': 'eager'}
    config: Any = Sam2Config.from_pretrained(paths[SAM])
    side = IMAGE_SIZES['mask_encoder'][0]  # half what it was trained at, for a quarter of the work
    config.prompt_encoder_config.image_size = side
    config.vision_config.backbone_config.image_size = [side, side]
    config.vision_config.backbone_feature_sizes = [[side // each] * 2 for each in SAM_STRIDES]
    config.mask_decoder_config.dynamic_multimask_via_stability = False
    sam = Sam2Model.from_pretrained(paths[SAM], config=config, **plain)
    owl = OwlViTForObjectDetection.from_pretrained(paths[OWL], **plain)
    siglip = SiglipModel.from_pretrained(paths[SIGLIP], **plain)
    return {
        'boxes': Part(owl, _boxes),
        'crop': Part(siglip.vision_model, _crop),
        'text': Part(siglip.text_model, _text),
        'mask_encoder': Part(sam, _mask_encoder),
        'mask_decoder': Part(sam, _mask_decoder),
        'features': Part(Dinov2Model.from_pretrained(paths[DINO], **plain), _features),
    }


def box_names(boxes: Part, path: str, names: Sequence[str]) -> Tensor:
    """(names, d) OWL-ViT's unit embeddings, each the mean of several phrasings."""
    owl: Any = boxes.model
    texts = [each.format(name) for name in names for each in PHRASINGS]
    tokens = AutoTokenizer.from_pretrained(path)(texts, padding=True, return_tensors='pt')
    embeddings = functional.normalize(owl.owlvit.get_text_features(**tokens).pooler_output)
    return functional.normalize(embeddings.unflatten(0, (len(names), -1)).mean(1))


def smooth(part: Part, example: Tensor) -> None:
    """Ready one of OWL-ViT's or SigLIP's towers for eight bits, without changing what it computes.

    A few channels of each layer norm are so large that they would leave the rest a few levels.
    The next layers' weights take over half of that range (SmoothQuant, Xiao et al.).
    """
    model: Any = part.model
    tower = model.owlvit.vision_model if hasattr(model, 'owlvit') else model
    readers: dict[Any, Sequence[Any]] = {}
    peaks: dict[Any, Tensor] = {}
    for layer in tower.encoder.layers:
        attention = layer.self_attn
        readers[layer.layer_norm1] = attention.q_proj, attention.k_proj, attention.v_proj
        readers[layer.layer_norm2] = (layer.mlp.fc1,)
    hooks = [
        norm.register_forward_hook(
            lambda norm, _, out: peaks.update({norm: out.abs().amax((0, 1))})
        )
        for norm in readers
    ]
    part(example)
    for hook, (norm, linears) in zip(hooks, readers.items(), strict=True):
        hook.remove()
        weights = torch.cat([each.weight for each in linears]).abs().amax(0)
        scale = (peaks[norm] / weights).sqrt().clamp(min=LEAST_SCALE)
        norm.weight /= scale
        norm.bias /= scale
        for each in linears:
            each.weight *= scale


def _pixels(image: Tensor, colours: tuple[tuple[float, ...], ...]) -> Tensor:
    """(1, 3, height, width) standardised RGB, from (height, width, 3) uint8 BGR."""
    mean, spread = 255 * torch.tensor(colours)[..., None, None]
    return ((image.float().permute(2, 0, 1)[[2, 1, 0]] - mean) / spread)[None]


def _boxes(owl: Any, image: Tensor) -> tuple[Tensor, ...]:
    """Each patch's box as centre and size in shares of the image, unit embedding, shift and scale.

    A text's logit is (cosine + shift) * scale.
    """
    grid = owl.image_embedder(_pixels(image, CLIP_COLOURS))[0]
    patches, head = grid.flatten(1, 2)[0], owl.class_head
    return (
        torch.sigmoid(owl.box_head(patches) + owl.box_bias),
        functional.normalize(head.dense0(patches), dim=1),
        head.logit_shift(patches),
        head.elu(head.logit_scale(patches)) + 1,
    )


def _crop(tower: Any, image: Tensor) -> tuple[Tensor, ...]:
    answer = tower(_pixels(image, SIGLIP_COLOURS), interpolate_pos_encoding=True)
    return (functional.normalize(answer.pooler_output),)


def _text(tower: Any, tokens: Tensor) -> tuple[Tensor, ...]:
    """Unit embeddings of (n, length) tokens."""
    states = tower.encoder(tower.embeddings(tokens)).last_hidden_state
    return (functional.normalize(tower.head(tower.final_layer_norm(states[:, -1]))),)


def _mask_encoder(sam: Any, image: Tensor) -> tuple[Tensor, ...]:
    return tuple(sam.get_image_embeddings(_pixels(image, IMAGENET_COLOURS)))


def _mask_decoder(sam: Any, *inputs: Tensor) -> tuple[Tensor, ...]:
    """Mask logits and their predicted IoU, for the encoder's outputs and (n, 4) boxes' corners."""
    *features, boxes = inputs
    corners = boxes[None] * IMAGE_SIZES['mask_encoder'][0]
    answer = sam(image_embeddings=features, input_boxes=corners, multimask_output=False)
    return answer.pred_masks[0, :, 0], answer.iou_scores[0, :, 0]


def _features(dino: Any, image: Tensor) -> tuple[Tensor, ...]:
    """(rows, columns, channels): a feature for each patch."""
    columns, rows = (side // dino.config.patch_size for side in IMAGE_SIZES['features'])
    patches = dino(_pixels(image, IMAGENET_COLOURS)).last_hidden_state[0, 1:]
    return (patches.reshape(rows, columns, -1),)
