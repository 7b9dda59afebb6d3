"""One round of fitting the image network."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize

from fixseg_ros.io.scene import UNJUDGED
from fixseg_ros.training.crops import Picture, random_crop
from fixseg_ros.training.image_model import ImageModel, Parameters
from fixseg_ros.training.optimiser import device, minimise

BATCH = 8  # crops, or half as many whole pictures
# Each step changes a filter by about this share of its own size.
BACKBONE_RATE, PYRAMID_RATE = 6e-4, 1e-2
BIAS_RATE = 1e-3
SAMPLES = 160  # pixels on the objects of a crop, of which every two are compared
BOUNDARY_WEIGHT, EMBEDDING_WEIGHT = 2.0, 1.0
BETWEEN_OBJECTS = 3.0  # the weight of boundaries with an object on both sides
USUAL_OBJECT = 1500.0  # px: smaller objects weigh more for their size
NEARBY = 60.0  # px: pixels closer than this are the hard pairs, and weigh most

Source = tuple[Sequence[Callable[[], Picture]], float]  # pictures, and their share of the crops


def fit_image_model(
    start: Parameters,
    sources: Sequence[Source],
    steps: int,
    rates: tuple[float, float],
    seed: int,
    finishing: bool = False,
) -> Parameters:
    """The parameters after so many steps. `rates` is as `minimise` takes it.

    `finishing` shows whole pictures, with dropout and mixed styles, and holds the slow layers.
    """
    torch.manual_seed(seed)
    rng, model = np.random.default_rng(seed), ImageModel(start).to(device()).train(finishing)
    for layer in model.slow_layers() if finishing else []:
        layer.requires_grad_(False)
    shares = np.array([share * bool(pictures) for pictures, share in sources])

    def picture() -> Picture:
        pictures, _ = sources[int(rng.choice(len(sources), p=shares / shares.sum()))]
        return pictures[int(rng.integers(len(pictures)))]()

    convolutions = [
        each
        for each in model.modules()
        if isinstance(each, nn.Conv2d) and each.weight.requires_grad
    ]
    for each in convolutions:
        parametrize.register_parametrization(each, 'weight', _Scaled(each.weight))
    groups: dict[float, list[Tensor]] = {BACKBONE_RATE: [], PYRAMID_RATE: [], BIAS_RATE: []}
    for name, parameter in model.named_parameters():
        own = BIAS_RATE if name.endswith('bias') else PYRAMID_RATE
        groups[BACKBONE_RATE if name.startswith('backbone') else own].append(parameter)
    optimiser = torch.optim.Adam(
        [{'params': each, 'lr': rate} for rate, each in groups.items()],
        betas=(0.9, 0.99),
        fused=True,
    )

    def loss() -> Tensor:
        count = BATCH // 2 if finishing else BATCH
        crops = [random_crop(picture(), picture, rng, finishing) for _ in range(count)]
        return batch_loss(model, crops, rng)

    minimise(loss, [optimiser], steps, rates)
    for each in convolutions:
        parametrize.remove_parametrizations(each, 'weight')
    return model.arrays()


def batch_loss(model: ImageModel, crops: Sequence[Picture], rng: Generator) -> Tensor:
    """Cross-entropy of objectness, of boundaries, and of which pixels share an object."""

    def stacked(arrays: Sequence[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).to(device())

    image, geometry = (
        stacked([getattr(crop, name) for crop in crops]).permute(0, 3, 1, 2).float()
        for name in ('image', 'geometry')
    )
    logits, embedding, _ = model(image, geometry)
    targets, weights = map(stacked, zip(*(_targets(crop.label) for crop in crops), strict=True))
    dense = functional.binary_cross_entropy_with_logits(logits, targets, weights) * 2

    places, same, weights = map(
        stacked, zip(*(_pairs(crop.label, rng) for crop in crops), strict=True)
    )
    vectors = embedding.flatten(2).transpose(1, 2).take_along_dim(places[..., None], 1)
    lengths = vectors.square().sum(2)
    square = (lengths[:, None] + lengths[..., None] - 2 * vectors @ vectors.transpose(1, 2)).relu()
    # The chance of sharing an object is exp(-square). The log tames pairs that are far off.
    pull, push = torch.log1p(square), -torch.log(1.005 - torch.exp(-square))
    return dense + EMBEDDING_WEIGHT * (weights * torch.where(same, 2 * pull, push)).sum() / len(
        crops
    )


def _targets(label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(2, rows, columns) at half size: objectness and boundaries, then their weights."""
    near, wide = np.ones((3, 3), np.uint8), np.ones((7, 7), np.uint8)
    least, most = cv2.erode(label, near), cv2.dilate(label, near)
    emphasis = np.clip((USUAL_OBJECT / (np.bincount(label.ravel()) + 1)) ** 0.4, 1, 4)
    emphasis[0] = 1
    weight = cv2.dilate(emphasis.astype(np.float32).take(label), wide) * (label != UNJUDGED)
    edge = least != most
    inside = 1 + (BETWEEN_OBJECTS - 1) * (least > 0) * edge + edge
    maps = label > 0, edge, weight, BOUNDARY_WEIGHT * weight * inside * (most < UNJUDGED)
    halves = [cv2.resize(each.astype(np.float32), None, fx=0.5, fy=0.5) for each in maps]
    return np.array(halves[:2]), np.array(halves[2:])


def _pairs(label: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Places in the embedding, and for every two whether they share an object, and a weight."""
    cells = label[2::4, 2::4].ravel()
    odds = ((cells > 0) & (cells < UNJUDGED)) / np.sqrt(np.bincount(cells)[cells])
    some = bool(odds.any())
    places = rng.choice(len(cells), SAMPLES, p=odds / odds.sum() if some else None)
    y, x = np.divmod(places, label.shape[1] // 4)
    same, apart = cells[places, None] == cells[places], 4 * np.hypot(x[:, None] - x, y[:, None] - y)
    weights = np.where(same, 0.5, 0.1 + np.exp(-np.square(apart / NEARBY)))
    return places, same, (some * weights / weights.sum()).astype(np.float32)


class _Scaled(nn.Module):
    """Holds each filter in units of its own size, which folded batch norms leave far apart."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.scale = weight.detach().square().mean((1, 2, 3), keepdim=True).sqrt() + 1e-6

    def forward(self, unit: Tensor) -> Tensor:
        return unit * self.scale

    def right_inverse(self, weight: Tensor) -> Tensor:
        return weight / self.scale
