"""Which sighting is which object: one gated assignment, for the tracks and the map alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np

from fixseg_ros.geometry.odometry.correspondences import NEAREST
from fixseg_ros.mapping.absence import Absence, explain_absence
from fixseg_ros.mapping.landmark import Landmark, Presence
from fixseg_ros.mapping.look import unlikeness
from fixseg_ros.mapping.parameters import MODEL
from fixseg_ros.mapping.sighting import Estimate, Keyframe, Sighting, aside
from fixseg_ros.tracking.matching import best_pairs
from fixseg_ros.tracking.track import Track

PUSH = 2, 4  # radii that it may move in a keyframe: in any case, and if it has left its place


@dataclass(frozen=True, eq=False)
class Costs:
    """(n, m) negative log likelihoods that n estimates are of the same objects as m others."""

    place: np.ndarray
    size: np.ndarray
    look: np.ndarray

    @property
    def gains(self) -> np.ndarray:
        """Positive within the gate."""
        return MODEL.gate - self.place - self.size - self.look


def compare(ours: Sequence[Estimate], theirs: Sequence[Estimate], drift: Sequence[float]) -> Costs:
    """The costs of each pair, where each of `theirs` may have drifted by this noise.

    An estimate is a Gaussian that is drawn out along its line of sight. So the Mahalanobis distance
    between two bare bearings is that between their lines, and their crossing gives both ranges.
    """
    centre, origin, radius, spread, whole, look = (
        (
            np.array([getattr(e, name) for e in ours])[:, None],
            np.array([getattr(e, name) for e in theirs])[None],
        )
        for name in (each.name for each in fields(Estimate))
    )
    rays = [centre[side] - origin[side] for side in (0, 1)]
    ranges = [np.linalg.norm(each, axis=2) for each in rays]
    noises = [
        MODEL.shape_noise * radius[side] * np.where(whole[side], 1, MODEL.part) for side in (0, 1)
    ]
    own, other = (np.hypot(noises[side], MODEL.range_noise * ranges[side]) for side in (0, 1))
    offset, (u, v) = centre[1] - centre[0], (rays[e] * spread[e][..., None] for e in (0, 1))
    uu, vv, uv, ud, vd = (
        (a * b).sum(axis=2) for a, b in ((u, u), (v, v), (u, v), (u, offset), (v, offset))
    )
    near = far = np.ones(uv.shape)  # the factors on the two ranges at which they agree best
    for _ in range(2):
        variance = np.square(own * near) + np.square(other * far) / 2 + np.square(drift)
        determinant = (uu + variance) * (vv + variance) - uv**2
        s = (ud * (vv + variance) - vd * uv) / determinant
        t = (ud * uv - vd * (uu + variance)) / determinant
        near = np.maximum(1 + s * spread[0], NEAREST / ranges[0] * (spread[0] > 0))
        far = np.maximum(1 + t * spread[1], NEAREST / ranges[1] * (spread[1] > 0))
    gap = offset - rays[0] * (near - 1)[..., None] + rays[1] * (far - 1)[..., None]
    growth = np.log(radius[0] * near / (radius[1] * far)) / MODEL.size_noise
    # Ours may be a part that something hides, and a box that the border cut is a lower bound.
    growth /= np.where(
        growth < 0,
        np.where(whole[0], MODEL.part / 1.5, 2 * MODEL.part),
        np.where(whole[1], 1, 2 * MODEL.part),
    )
    place = np.square(gap).sum(axis=2) / variance + s**2 + t**2
    return Costs(place / 2, growth**2 / 2, unlikeness(*look))


def associate(
    sightings: Sequence[Sighting],
    landmarks: Mapping[int, Landmark],
    tracks: Sequence[Track],
    overlaps: np.ndarray,
    keyframe: Keyframe,
) -> dict[int, int | Track]:
    """By each mask's index, its landmark's id, or else the track that it continues.

    Args:
        overlaps: (masks, tracks): how well each mask continues each track in the picture.
    """
    seen = [each.estimate for each in sightings]
    numbers, gains = list(landmarks), np.zeros((len(overlaps), len(landmarks)))
    if gains.size:
        known = list(landmarks.values())
        costs = compare(
            seen, [e.estimate for e in known], [e.drift(keyframe.travelled) for e in known]
        )
        gains, columns = costs.gains, {number: at for at, number in enumerate(numbers)}
        for row, at in zip(*np.nonzero(overlaps), strict=True):
            if (column := columns.get(tracks[at].id)) is not None:
                surprise = costs.place[row, column] - MODEL.gate / 2
                alike = costs.size[row, column] + costs.look[row, column] < MODEL.gate / 3
                if surprise > 0 and alike and _pushed(known[column], seen[row], keyframe):
                    gains[row, column] += surprise
                gains[row, column] += min(MODEL.gate / 4 * overlaps[row, at], MODEL.gate / 2)
        # A doubtful landmark must not take an object from a sure one.
        gains += (gains > 0) * [MODEL.listed * (e.presence is Presence.PRESENT) for e in known]
    free = [at for at, track in enumerate(tracks) if track.id not in landmarks]
    candidates: list[int | Track] = [*numbers, *(tracks[at] for at in free)]
    pairs = best_pairs(np.hstack([gains, overlaps[:, free] / MODEL.gate]))
    return {row: candidates[column] for row, column in pairs.items()}


def _pushed(landmark: Landmark, seen: Estimate, keyframe: Keyframe) -> bool:
    """Whether what the picture has followed to another place may have been moved there."""
    radii = aside(seen, landmark.estimate.centre) / landmark.estimate.radius
    if radii < PUSH[0] or radii > PUSH[1]:
        return radii < PUSH[0]
    return explain_absence(landmark, keyframe, False) in (Absence.EMPTY, Absence.UNSEEN)
