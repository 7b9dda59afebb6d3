"""Give stalks, pins and caps to the object that they adjoin.

Goodness barely changes with a few percent of the area, so it cannot choose between an object with
and without such a scrap. The scrap is then left out, or passes for a poor object of its own.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fixseg_ros.boundary.learned.cascade import Verdict
from fixseg_ros.selection.figures import Figure

LARGEST = 0.06  # of the object's area
DOUBTFUL = 0.75  # the goodness under which a figure may be a scrap
SOLID = 0.6  # ... and the chance of being object from which a region in no figure may
WALL = 0.9  # the mean boundary probability across which nothing is given


def with_scraps(figures: Sequence[Figure], verdict: Verdict, asked: np.ndarray) -> list[Figure]:
    """The figures that are no scraps, each with those that it adjoins most openly.

    Args:
        asked: The superpixels under the caller's fixations. What holds one is not given away.
    """
    graph, count = verdict.graph, len(verdict.object)
    if not figures:
        return []
    # A piece is a figure, or a region in none.
    piece = np.arange(count) + len(figures)
    for index, figure in enumerate(figures):
        piece[verdict.groups[figure.members]] = index
    doubtful = np.append([each.goodness < DOUBTFUL for each in figures], verdict.object > SOLID)
    area = np.bincount(piece, graph.area, len(doubtful))
    contact, resistance = np.full((2, len(doubtful), len(doubtful)), 1e-6)
    length = graph.length * ~verdict.bridge
    for ends in (piece[graph.pairs.T], piece[graph.pairs.T[::-1]]):
        np.add.at(contact, tuple(ends), length)
        np.add.at(resistance, tuple(ends), length * verdict.boundary)
    hosts = np.s_[: len(figures)]
    able = (area[:, None] < LARGEST * area[hosts]) & ~doubtful[hosts] & doubtful[:, None]
    able[piece[verdict.groups[asked]]] = False
    price = np.where(able, (resistance / contact)[:, hosts], 1)
    host = np.where(price.min(axis=1) < WALL, price.argmin(axis=1), np.arange(len(doubtful)))
    owner = host[piece][verdict.groups]
    return [replace(each, members=owner == n) for n, each in enumerate(figures) if host[n] == n]
