"""Evidence that builds up over time: each verdict is blended with the ones before it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.special import expit, logit

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.corners import colour_change
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.methods.fused.boundary.agglomeration import agglomerate
from fixseg_ros.methods.fused.boundary.cascade import Level, RegionBoundaries
from fixseg_ros.runtime.fast_arrays import subsample
from fixseg_ros.runtime.matmul import matmul
from fixseg_ros.runtime.threads import Task, background

FADING = 0.9  # the share of its weight that evidence keeps from one frame to the next
# A frame's weight grows with the square of its parallax, so the first frames of a move, which
# saw little, are soon outvoted. Depth weighs 1.
FULL_PARALLAX = 20.0  # px for a unit of nearness
COLOUR_ONLY = 0.01
MAX_PRIOR_WEIGHT = 4.0  # the most that the past may outweigh a frame, so that its errors heal
DOUBT = 0.03  # no frame is surer than this, so that none can veto the rest
LOYALTY = 0.2  # the goodness added for repeating a choice that long evidence stands behind
RELUCTANCE = 0.35  # the cost of pooling across a sure boundary of the past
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
        self._cells: np.ndarray  # this frame's superpixels
        self._carried: Task[tuple[np.ndarray, np.ndarray]]

    def look(self, superpixels: np.ndarray, image: np.ndarray, step: ImageMotion | None) -> None:
        """Begin a frame: find what each of its places was in the last one, if unchanged."""
        self._cells = superpixels[::CELL, ::CELL]
        self._past = None if step is None else self._past
        self._carried = background(_carry, self._past, image, step)

    def keeps_apart(self, level: Level) -> np.ndarray | float:
        """A cost of pooling across each border, so that one bad frame cannot erase a boundary."""
        if self._past is None:
            return 0.0
        heirs = self._heirs(level.groups, len(level.graph.area), self._past)
        was, known = heirs.argmax(axis=1), heirs.max(axis=1) > UNCHANGED
        a, b = level.graph.pairs.T
        return RELUCTANCE * self._past.apart[was[a], was[b]] * (known[a] & known[b])

    def _heirs(self, groups: np.ndarray, count: int, past: _Past) -> np.ndarray:
        """(count, past regions): the share of each group that was each past one, unchanged."""
        columns = len(past.object) + 1
        places = (groups.take(self._cells) * columns + self._carried.result()[1]).ravel()
        shared = np.bincount(places, minlength=count * columns).reshape(count, columns)
        return _shares(shared.astype(np.float32))[:, 1:]

    def blend(self, verdict: RegionBoundaries, geometry: Geometry) -> RegionBoundaries:
        """Weigh in what was known of the same places, and remember."""
        regions, small = verdict.groups.take(self._cells), self._carried.result()[0]
        weight = np.full(len(verdict.object), _worth(geometry), np.float32)
        past = self._past
        if past is None:
            self._chosen, self._settled = np.zeros((len(weight), 0), np.float32), 0.0
        else:
            heirs = self._heirs(verdict.groups, len(weight), past)
            heirs *= heirs.sum(axis=1, keepdims=True) > UNCHANGED  # the rest are something new
            held = np.minimum(FADING * heirs @ past.weight, MAX_PRIOR_WEIGHT * weight)
            weight += held
            share = held / weight
            self._chosen, self._settled = _shares(heirs) @ self._chosen, float(np.median(share))
            # Squaring mutes the slivers of neighbours that parallax brings in.
            heirs = _shares(heirs * heirs)
            a, b = verdict.graph.pairs.T
            apart = (matmul(heirs, past.apart)[a] * heirs[b]).sum(axis=1)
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
        return LOYALTY * self._settled * f.max(axis=1, initial=0) ** 4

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


def _carry(
    past: _Past | None, image: np.ndarray, step: ImageMotion | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's colour, and one more than its past region: 0 if it has changed or is new."""
    image = subsample(CELL, cv2.blur(image, (5, 5)))
    if past is None or step is None:
        return image, np.zeros(image.shape[:2], np.uint16)
    motion, size = step.at_cells_of(CELL), image.shape[1::-1]
    numbered = (past.regions + 1).astype(np.uint16)
    before = cv2.warpPerspective(numbered, motion, size, flags=cv2.INTER_NEAREST)
    looked = cv2.warpPerspective(past.image, motion, size, borderMode=cv2.BORDER_REPLICATE)
    return image, before * (colour_change(looked, image) < CHANGE)


def _apart(verdict: RegionBoundaries) -> np.ndarray:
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
