"""Evidence that builds up over time: each verdict is blended with the ones before it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.special import expit, logit

from fixseg_ros.boundary.learned.cascade import Verdict
from fixseg_ros.boundary.learned.graph import agglomerate
from fixseg_ros.geometry.corners import match_exposure
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.step import Step
from fixseg_ros.models.products import times

FADING = 0.9  # the share of its weight that evidence keeps from one frame to the next
# A frame's weight grows with the square of its parallax, so the first frames of a move, which
# saw little, are soon outvoted. Depth weighs 1.
FULL_PARALLAX = 20.0  # px for a unit of nearness
COLOUR_ONLY = 0.01
STUBBORNNESS = 9.0  # the most that the past may outweigh a frame, so that its errors heal
DOUBT = 0.03  # no frame is surer than this, so that none can veto the rest
LOYALTY = 0.8  # the goodness added for repeating a choice that long evidence stands behind
CHANGE = 18.0  # grey levels: a place that changes by more shows something else now
UNCHANGED = 0.6  # the share of a region that must look as it did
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
        self._chosen = np.zeros((0, 0), np.float32)  # (regions, figures) of the last selection
        self._settled = 0.0  # the share of the evidence that is old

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
        past = self._past
        if step is None or past is None:
            self._chosen, self._settled = np.zeros((len(weight), 0), np.float32), 0.0
        else:
            heirs = _inheritance(past, regions, small, step, len(weight))
            held = np.minimum(FADING * heirs @ past.weight, STUBBORNNESS * weight)
            weight += held
            share = held / weight
            self._chosen, self._settled = _shares(heirs) @ self._chosen, float(np.median(share))
            # Squaring mutes the slivers of neighbours that parallax brings in.
            heirs = _shares(heirs * heirs)
            a, b = verdict.graph.pairs.T
            apart = (times(heirs, past.apart)[a] * heirs[b]).sum(axis=1)
            verdict = replace(
                verdict,
                object=_mix(verdict.object, heirs @ past.object, share),
                boundary=_mix(verdict.boundary, apart, np.minimum(share[a], share[b])),
            )
        self._past = _Past(small, regions, verdict.object, _apart(verdict), weight)
        return verdict

    def loyalty(self, members: np.ndarray, area: np.ndarray) -> np.ndarray:
        """A bonus for each of (h, n) sets of regions that repeats a figure of the last frame.

        It keeps a close call from flickering, and fades whenever the newest frame knows more.
        """
        sizes = members * area
        f = 2 * sizes @ self._chosen / (sizes.sum(axis=1, keepdims=True) + area @ self._chosen)
        return LOYALTY * (self._settled * f.max(axis=1, initial=0)) ** 4

    def choose(self, figures: Sequence[np.ndarray], groups: np.ndarray) -> None:
        """Remember the selected sets of superpixels, given each superpixel's region."""
        self._chosen = np.zeros((len(self._chosen), len(figures)), np.float32)
        for index, members in enumerate(figures):
            self._chosen[groups[members], index] = 1


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / (counts.sum(axis=1, keepdims=True) + 1e-12)


def _mix(now: np.ndarray, past: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Blend probabilities as log odds. With no share for the past, `now` stays as it is."""
    ours, theirs = (logit(each.clip(DOUBT, 1 - DOUBT)) for each in (now, past))
    return np.where(share > 0, expit(ours + share * (theirs - ours)), now)


def _worth(geometry: Geometry) -> float:
    if geometry.source != 'motion':
        return 1.0
    return float(np.clip((geometry.parallax / FULL_PARALLAX) ** 2, COLOUR_ONLY, 1))


def _inheritance(
    past: _Past, regions: np.ndarray, image: np.ndarray, step: Step, count: int
) -> np.ndarray:
    """(count, past regions): the share of each region that was each past one, unchanged."""
    scale = np.diag([CELL, CELL, 1.0])
    motion, size = np.linalg.inv(scale) @ step.homography @ scale, regions.shape[::-1]
    numbered = (past.regions + 1).astype(np.uint16)  # 0 is what has just come into view
    before = cv2.warpPerspective(numbered, motion, size, flags=cv2.INTER_NEAREST)
    looked = cv2.warpPerspective(past.image, motion, size, borderMode=cv2.BORDER_REPLICATE)
    same = cv2.absdiff(match_exposure(looked, image), image).max(axis=2) < CHANGE
    columns = len(past.object) + 1
    shared = np.bincount((regions * columns + before).ravel(), same.ravel(), count * columns)
    cells = np.maximum(np.bincount(regions.ravel(), minlength=count), 1)
    heirs = shared.reshape(count, columns)[:, 1:] / cells[:, None]
    # What has mostly changed is something new, and has no past.
    return (heirs * (heirs.sum(axis=1, keepdims=True) > UNCHANGED)).astype(np.float32)


def _apart(verdict: Verdict) -> np.ndarray:
    """For two regions, their border's probability, or else the one at which they would join."""
    graph = verdict.graph
    apart = np.zeros((len(graph.area),) * 2, np.float32)
    for limit in LADDER:
        groups = agglomerate(graph.pairs, graph.length, verdict.boundary, graph.area, limit, np.inf)
        apart += groups[:, None] != groups
    apart /= len(LADDER)
    a, b = graph.pairs[~verdict.bridge].T
    apart[a, b] = apart[b, a] = verdict.boundary[~verdict.bridge]
    return apart
