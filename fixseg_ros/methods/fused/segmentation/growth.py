"""Nested hypotheses around each fixation, grown across the weakest boundaries first.

The cheapest closed contour around a fixation is often the outline of a whole pile, so every
contour at which growth pauses is offered, and selection chooses among them.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.methods.fused.boundary.region_boundaries import RegionBoundaries
from fixseg_ros.runtime.kernel import kernel

SEED_CHANCE = 0.25  # of being an object, below which a fixation is on the background
MEMBER_CHANCE = 0.35  # ... and below which a region is never taken in
PAUSE = 0.2  # the mean boundary probability from which a contour is worth offering
WALL = 0.9  # ... and at which growth ends
BRIDGE_CONTACT = 0.5  # the border that a bridge stands for, in widths of the smaller region


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """Distinct sets of regions.

    Attributes:
        members: (h, n) bool: the regions in each.
        origin: (h,) the index of the fixation that each grew from.
        seeds: The region under each fixation.
    """

    members: np.ndarray
    origin: np.ndarray
    seeds: np.ndarray

    def without(self, taken: np.ndarray) -> Hypotheses:
        """What is left of those that had some `taken` regions, if it still holds a fixation."""
        left = self.members[self.members[:, taken].any(axis=1)] & ~taken
        fixated = left[:, self.seeds]
        left, fixated = left[fixated.any(axis=1)], fixated[fixated.any(axis=1)]
        return _distinct(left, fixated.argmax(axis=1) if len(left) else self.origin[:0], self.seeds)


def grow(boundaries: RegionBoundaries, seeds: np.ndarray) -> Hypotheses:
    """Grow from the region under each fixation."""
    graph, count = boundaries.graph, len(boundaries.object)
    # A bridge can only join: two regions that do not touch have no boundary to weigh.
    spans = (
        BRIDGE_CONTACT * np.sqrt(graph.area[graph.pairs].min(axis=1)) * (boundaries.boundary < 0.5)
    )
    length = np.where(boundaries.bridge, spans, graph.length)
    contact, resistance = np.zeros((2, count, count), np.float32)
    a, b = graph.pairs.T
    contact[a, b] = contact[b, a] = length
    resistance[a, b] = resistance[b, a] = length * boundaries.boundary
    starts = np.sort(np.unique(seeds, return_index=True)[1])
    starts = starts[boundaries.object[seeds[starts]] >= SEED_CHANCE]
    available = boundaries.object >= MEMBER_CHANCE
    grown = [_grow(int(seeds[start]), contact, resistance, available) for start in starts]
    members = np.vstack([np.zeros((0, count), bool), *grown])
    return _distinct(members, starts.repeat([len(each) for each in grown]), seeds)


def _distinct(members: np.ndarray, origin: np.ndarray, seeds: np.ndarray) -> Hypotheses:
    first = {members[index].tobytes(): index for index in np.flatnonzero(members.any(axis=1))[::-1]}
    kept = sorted(first.values())
    return Hypotheses(members[kept], origin[kept], seeds)


@kernel
def _grow(
    seed: int, contact: np.ndarray, resistance: np.ndarray, available: np.ndarray
) -> np.ndarray:
    count = len(available)
    offers = np.zeros((count, count), np.bool_)
    inside, touching, resisting = np.zeros(count, np.bool_), np.zeros(count), np.zeros(count)
    offered, newest = 0, seed
    while newest >= 0:
        inside[newest] = True
        joined, newest, weakest = newest, -1, WALL
        for region in range(count):
            touching[region] += contact[joined, region]
            resisting[region] += resistance[joined, region]
            if (
                available[region]
                and not inside[region]
                and resisting[region] < weakest * touching[region]
            ):
                newest, weakest = region, resisting[region] / touching[region]
        if weakest >= PAUSE:
            for region in range(count):
                offers[offered, region] = inside[region]
            offered += 1
    return offers[:offered]
