"""Masks that might be objects: the method's, and SAM's for their boxes and for OWL-ViT's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from fixseg_ros.detector.boxes import Boxes
from fixseg_ros.detector.folder import BOX_NAMES, IMAGE_SIZES, Session
from fixseg_ros.imaging.segment import Segment

MOST_BOXES = 40  # of OWL-ViT's that get a mask
MOST_REDRAWN = 20  # of the method's masks that SAM draws again. Both bound a look's time
BATCH = 4  # boxes a call: more only take memory
LEAST_AREA = 60  # px, as for the fast masks
SPECK = 0.05  # the share of a mask's largest piece below which another piece is dropped
MARGIN = 1.0  # of SAM's logits: a stable mask is much the same at plus and minus this


@dataclass(frozen=True, eq=False)
class Candidate:
    """A mask, and where it came from.

    Attributes:
        prompt: (4,) corners of the box that SAM was given; for a method's mask, its own.
        quality: SAM's estimate of its mask's IoU, or 0 for a method's mask.
        stability: From 0 to 1: how little SAM's mask depends on the threshold.
        fast: The index of the method's mask, if it is one.
        redrawn: Whether it is SAM's mask for the box of one of those.
    """

    segment: Segment
    prompt: np.ndarray
    quality: float = 0.0
    stability: float = 0.0
    fast: int | None = None
    redrawn: bool = False


@dataclass(frozen=True, eq=False)
class Encoding:
    """What the large models make of an image of this `shape`, whatever the method found.

    Attributes:
        patches: (rows, columns, channels) DINOv2's features.
        mask_features: What SAM's decoder reads.
        candidates: The masks of the best boxes.
    """

    shape: tuple[int, ...]
    boxes: Boxes
    patches: np.ndarray
    mask_features: list[np.ndarray]
    candidates: list[Candidate]


class Proposer:
    """Runs the large image models."""

    def __init__(self, folder: Path, provider: str, threads: int) -> None:
        self._vocabulary = np.load(folder / BOX_NAMES)
        self._sessions = {
            name: Session(folder / f'{name}.onnx', provider, threads)
            for name in (*IMAGE_SIZES, 'mask_decoder')
        }

    def encode(self, image: np.ndarray) -> Encoding:
        """Read a BGR image."""
        outputs = {
            name: self._sessions[name](cv2.resize(image, size, interpolation=cv2.INTER_CUBIC))
            for name, size in IMAGE_SIZES.items()
        }
        boxes, features = Boxes.of(outputs['boxes'], self._vocabulary), outputs['mask_encoder']
        masks = self._masks(features, boxes.corners[boxes.best(MOST_BOXES)], image.shape)
        return Encoding(image.shape, boxes, outputs['features'][0], features, masks)

    def candidates(self, encoding: Encoding, fast: Sequence[Segment]) -> list[Candidate]:
        """All of them, given the method's masks."""
        own = [
            Candidate(each, corners_of(each, encoding.shape), fast=index)
            for index, each in enumerate(fast)
            if each.area
        ]
        largest = sorted(own, key=lambda each: -each.segment.area)[:MOST_REDRAWN]
        prompts = np.array([each.prompt for each in largest])
        redrawn = self._masks(encoding.mask_features, prompts, encoding.shape)
        return [*own, *(replace(each, redrawn=True) for each in redrawn), *encoding.candidates]

    def _masks(
        self, features: list[np.ndarray], prompts: np.ndarray, shape: tuple[int, ...]
    ) -> list[Candidate]:
        found = []
        for start in range(0, len(prompts), BATCH):
            batch = prompts[start : start + BATCH]
            outputs = self._sessions['mask_decoder'](*features, batch)
            for prompt, logits, quality in zip(batch, *outputs, strict=True):
                if segment := segment_of(cv2.resize(logits, shape[1::-1]) > 0):
                    stability = np.sum(logits > MARGIN) / np.sum(logits > -MARGIN)
                    found.append(Candidate(segment, prompt, float(quality), float(stability)))
        return found


def segment_of(mask: np.ndarray) -> Segment | None:
    """A bool image without its specks, fixated at its innermost pixel, unless it is too small."""
    whole = Segment.from_mask(mask, (0, 0))
    if whole.area < LEAST_AREA:
        return None
    pieces = cv2.connectedComponents(whole.mask.view(np.uint8))[1]
    areas = np.bincount(pieces[whole.mask])
    part = Segment.from_mask((areas >= SPECK * areas.max())[pieces], (0, 0))
    x, y = np.add(whole.corner, part.corner).tolist()
    part = replace(part, corner=(x, y))
    x, y = part.innermost
    return replace(part, fixation=(float(x), float(y))) if part.area >= LEAST_AREA else None


def corners_of(segment: Segment, shape: tuple[int, ...]) -> np.ndarray:
    """(4,) float32 left, top, right and bottom of its pixels, in shares of the image."""
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(segment.mask).view(np.uint8))
    low = np.add(segment.corner, (x, y))
    return (np.array([low, np.add(low, (width, height))]) / shape[1::-1]).astype(np.float32).ravel()
