"""Evidence that builds up over time: each verdict is blended with the ones before it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from fixseg_ros.boundary.learned.cascade import Verdict
from fixseg_ros.boundary.learned.graph import agglomerate
from fixseg_ros.geometry.corners import match_exposure
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.step import Step
from fixseg_ros.models.products import times

FADING = 0.75  # the share of its weight that evidence keeps from one frame to the next
COLOUR_ONLY = 0.1  # the weight of a frame with no geometry, against 1 for depth
FULL_PARALLAX = 20.0  # px for a unit of nearness, from which motion weighs as much as depth
CHANGE = 14.0  # grey levels: a place that changes by more shows something else now
CELL = 4  # px
LADDER = (0.1, 0.3, 0.5, 0.7, 0.9)  # boundary probabilities at which togetherness is sampled


@dataclass(frozen=True, eq=False)
class _Past:
    """The last blended verdict, on cells of CELL px.

    Attributes:
        apart: (n, n) the chance that two regions, touching or not, belong to different things.
        weight: (n,) how much evidence lies behind each region.
    """

    image: np.ndarray
    regions: np.ndarray
    object: np.ndarray
    apart: np.ndarray
    weight: np.ndarray


class Memory:
    """Holds one frame's worth of state, however long the run."""

    def __init__(self) -> None:
        self._past: _Past | None = None

    def blend(
        self,
        verdict: Verdict,
        superpixels: np.ndarray,
        image: np.ndarray,
        geometry: Geometry,
        step: Step | None,
    ) -> Verdict:
        """Weigh in what was known of the same places, unless they have changed, and remember."""
        regions = verdict.groups[superpixels[::CELL, ::CELL]]
        small = np.ascontiguousarray(cv2.blur(image, (5, 5))[::CELL, ::CELL])
        weight = np.full(len(verdict.object), _worth(geometry), np.float32)
        if step is not None and self._past is not None:
            past = self._past
            heirs = _inheritance(past, regions, small, step, len(weight))
            held = FADING * heirs @ past.weight
            heirs /= heirs.sum(axis=1, keepdims=True) + 1e-6
            weight += held
            share = held / weight
            a, b = verdict.graph.pairs.T
            apart = (times(heirs, past.apart)[a] * heirs[b]).sum(axis=1)
            verdict = replace(
                verdict,
                object=verdict.object + share * (heirs @ past.object - verdict.object),
                boundary=verdict.boundary
                + np.minimum(share[a], share[b]) * (apart - verdict.boundary),
            )
        self._past = _Past(small, regions, verdict.object, _apart(verdict), weight)
        return verdict


def _worth(geometry: Geometry) -> float:
    if geometry.source != 'motion':
        return 1.0
    return float(np.clip(geometry.parallax / FULL_PARALLAX, COLOUR_ONLY, 1))


def _inheritance(
    past: _Past, regions: np.ndarray, image: np.ndarray, step: Step, count: int
) -> np.ndarray:
    """(count, past regions): the share of each region that was each past one, unchanged."""
    scale = np.diag([CELL, CELL, 1.0])
    motion, size = np.linalg.inv(scale) @ step.homography @ scale, regions.shape[::-1]
    numbered = (past.regions + 1).astype(np.uint16)  # 0 is what has just come into view
    before = cv2.warpPerspective(numbered, motion, size, flags=cv2.INTER_NEAREST)
    looked = cv2.warpPerspective(past.image, motion, size, borderMode=cv2.BORDER_REPLICATE)
    change = cv2.absdiff(match_exposure(looked, image), image).max(axis=2) / np.float32(CHANGE)
    same = 1 / (1 + np.square(np.square(change)))
    columns = len(past.object) + 1
    shared = np.bincount((regions * columns + before).ravel(), same.ravel(), count * columns)
    cells = np.maximum(np.bincount(regions.ravel(), minlength=count), 1)
    return (shared.reshape(count, columns)[:, 1:] / cells[:, None]).astype(np.float32)


def _apart(verdict: Verdict) -> np.ndarray:
    """The boundary probability at which each two regions would end up joined."""
    graph = verdict.graph
    apart = np.zeros((len(graph.area),) * 2, np.float32)
    for limit in LADDER:
        groups = agglomerate(graph.pairs, graph.length, verdict.boundary, graph.area, limit, np.inf)
        apart += groups[:, None] != groups
    return apart / len(LADDER)
