"""What the choice reads of each candidate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit, logsumexp

from fixseg_ros.detector.boxes import Boxes, box_iou
from fixseg_ros.detector.candidates import Candidate, Encoding, corners_of
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.imaging.segment import BORDER, Segment

BOX_FIT = 8  # the power of its IoU by which an OWL-ViT box counts for a mask
RIM = 4  # cells either side of an outline, across which a step in depth is measured
STRIDE = 2  # px to a cell
STEP = 0.015  # the change of nearness, as a share, that is a step
FLAT = 0.006  # the height, as a share of the range, within which a point lies on the surface


@dataclass(frozen=True, eq=False)
class Measures:
    """Of n candidates.

    Attributes:
        columns: (n,) numbers by name.
        embeddings: (n, d) unit vectors, for the probes, from the OWL-ViT boxes that fit each.
        appearance: (n, channels) the mean of DINOv2's features.
        inside: (n, n) the share of the row's pixels that the column has too.
    """

    columns: dict[str, np.ndarray]
    embeddings: np.ndarray
    appearance: np.ndarray
    inside: np.ndarray


def measure(encoding: Encoding, candidates: Sequence[Candidate], geometry: Geometry) -> Measures:
    """Of one candidate or more."""
    segments, relief = [each.segment for each in candidates], _Relief.of(geometry)
    corners = np.array([corners_of(each, encoding.shape) for each in segments])
    patches = encoding.patches / np.linalg.norm(encoding.patches, axis=2, keepdims=True)
    rows, appearance = [], []
    for each, box in zip(candidates, corners, strict=True):
        pixels = each.segment.full(encoding.shape).view(np.uint8) * np.uint8(255)
        cells = cv2.resize(pixels, relief.nearness.shape[::-1], interpolation=cv2.INTER_AREA)
        mean, likeness = _appearance(cells, patches)
        appearance.append(mean)
        rows.append(_shape(each, box, encoding.shape) | likeness | relief.measures(cells > 127))
    columns = {name: np.array([row[name] for row in rows], np.float32) for name in rows[0]}
    embeddings, words = _words(corners, encoding.boxes)
    inside = _inside(segments, corners)
    return Measures(columns | words, embeddings, np.array(appearance), inside)


def _shape(candidate: Candidate, box: np.ndarray, shape: tuple[int, ...]) -> dict[str, float]:
    segment, sides = candidate.segment, (box[2:] - box[:2]) * shape[1::-1]
    mask = np.ascontiguousarray(segment.mask).view(np.uint8)
    outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    hull = cv2.convexHull(np.vstack(outlines))
    length = sum(cv2.arcLength(each, True) for each in outlines)
    gaps = np.array([box[:2], 1 - box[2:]]) * shape[1::-1]
    return {
        'fast': candidate.fast is not None,
        'redrawn': candidate.redrawn,
        'goodness': segment.goodness,
        'quality': candidate.quality,
        'stability': candidate.stability,
        'fills prompt': box_iou(box[None], candidate.prompt[None])[0, 0],
        'area': np.log(segment.area / (shape[0] * shape[1])),
        'elongation': np.log(sides.max() / sides.min()),
        'solidity': segment.area / max(cv2.contourArea(hull), segment.area),
        'raggedness': np.log((length + 1) / (cv2.arcLength(hull, True) + 1)),
        'borders': np.count_nonzero(gaps < BORDER + STRIDE),
    }


def _appearance(cells: np.ndarray, patches: np.ndarray) -> tuple[np.ndarray, dict[str, float]]:
    """A mask's mean feature, how uniform that is, and how like its surroundings'."""
    cover = cv2.resize(cells.astype(np.float32), patches.shape[1::-1], interpolation=cv2.INTER_AREA)
    on = cover.astype(np.float32) / max(float(cover.max()), 1)
    around = (cv2.dilate(on, np.ones((3, 3))) * (1 - on) ** 2).clip(0)
    own, other = (
        np.einsum('p,pc->c', weights[weights > 0], patches[weights > 0]) / (weights.sum() + 1e-6)
        for weights in (on * on, around)
    )
    uniformity = np.linalg.norm(own) + 1e-6
    likeness = own @ other / (uniformity * np.linalg.norm(other) + 1e-6)
    return own / uniformity, {'uniformity': uniformity, 'like surroundings': likeness}


def _words(corners: np.ndarray, boxes: Boxes) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Many patches give one box, and OWL-ViT was taught to let only one of them say what it is."""
    fit = box_iou(corners, boxes.corners)
    weights = fit**BOX_FIT * expit(logsumexp(boxes.logits, axis=1)) + np.float32(1e-20)
    weights /= weights.sum(axis=1, keepdims=True)
    embeddings = np.einsum('nb,bd->nd', weights, boxes.embeddings)
    logits = np.einsum('nb,bg->gn', weights, boxes.logits)
    columns = {f'group {index}': each for index, each in enumerate(logits)}
    columns['box fit'] = (weights * fit).sum(axis=1)
    columns['objectness'] = np.log((fit**BOX_FIT * expit(boxes.objectness)).max(axis=1) + 1e-4)
    return embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True), columns


def _inside(segments: Sequence[Segment], corners: np.ndarray) -> np.ndarray:
    shared = np.zeros((len(segments),) * 2, np.float32)
    for a, b in np.argwhere(np.triu(box_iou(corners, corners) > 0)).tolist():
        shared[a, b] = shared[b, a] = segments[a].shared_area(segments[b])
    return shared / shared.diagonal()[:, None]


@dataclass(frozen=True, eq=False)
class _Relief:
    """Geometry in cells, and in shares of the range, so that it needs no scale.

    Attributes:
        height: Above the support plane, or None without one.
        steps: Where nearness jumps.
    """

    nearness: np.ndarray
    height: np.ndarray | None
    steps: np.ndarray
    ranged: bool

    @classmethod
    def of(cls, geometry: Geometry) -> _Relief:
        nearness = np.ascontiguousarray(geometry.nearness[::STRIDE, ::STRIDE])
        height, plane, window = None, geometry.plane, np.ones((3, 3))
        if plane is not None:
            rays = geometry.camera.rays(geometry.nearness.shape, STRIDE)
            level = cv2.transform(rays, plane.coefficients[None])
            height = (nearness - level) * plane.distance
        farthest = cv2.erode(np.where(nearness > 0, nearness, np.float32(1e9)), window)
        steps = cv2.dilate(nearness, window) > farthest * (1 + 2 * STEP)
        return cls(nearness, height, steps, geometry.ranged)

    def measures(self, on: np.ndarray) -> dict[str, float]:
        """Of a bool mask. A sensor's depth and one camera's parallax have columns of their own."""
        x, y, width, height = cv2.boundingRect(on.view(np.uint8))
        window = np.s_[max(y - RIM, 0) : y + height + RIM, max(x - RIM, 0) : x + width + RIM]
        on, nearness = on[window], self.nearness[window]
        known, square = nearness > 0, np.ones((2 * RIM + 1,) * 2)
        core = cv2.erode(on.view(np.uint8), np.ones((RIM + 1,) * 2)) > 0
        ring = (cv2.dilate(on.view(np.uint8), square) > 0) & ~on & known

        def blurred(where: np.ndarray) -> np.ndarray:
            total = cv2.blur(nearness * where, square.shape)
            return total / (cv2.blur(where.astype(np.float32), square.shape) + 1e-6)

        own = blurred(on & known)
        rim = ring & (own > 0)
        step = own[rim] / nearness[rim] - 1
        values = {
            'known': _mean(known[on]),
            'in front': _mean(step > STEP),
            'behind': _mean(step < -STEP),
            'step': _mean(np.tanh(step / (4 * STEP))),
            'inner steps': np.sqrt(_mean(self.steps[window][core])),
        }
        heights = self.height[window] if self.height is not None else None
        for name, where in (('own', on & known), ('ring', ring)):
            above = np.zeros(0) if heights is None else heights[where]
            values[f'{name} flat'] = _mean(abs(above) < FLAT)
            values[f'{name} below'] = _mean(above < -4 * FLAT)
            values[f'{name} height'] = _mean(np.tanh(above.clip(0) / (8 * FLAT)))
        return {
            f'{source} {name}': value * applies
            for source, applies in (('depth', self.ranged), ('parallax', not self.ranged))
            for name, value in values.items()
        }


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else 0.0
