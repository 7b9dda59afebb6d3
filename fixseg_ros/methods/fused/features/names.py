"""The order in which each network reads the groups of columns that the other modules name.

A weights file lists the names that it was fitted to, so columns may be added or reordered. A
column whose meaning changes needs a new name.
"""

from __future__ import annotations

from fixseg_ros.methods.fused.features import (
    appearance,
    borders,
    colour_similarity,
    completion,
    extraction,
    heights,
    junctions,
    network_input,
    regions,
)
from fixseg_ros.methods.fused.features.columns import Names, named
from fixseg_ros.methods.fused.features.surface_contrast import contrast_names


def _pooled(level: int) -> tuple[Names, Names, Names]:
    """The columns that `next_level` has added to the graph, at the levels before this one."""
    if not level:
        return (), (), ()
    own, even, odd = _pooled(level - 1)
    own += named(f'level{level - 1}', 'object object_logit surface')
    even += named(f'level{level - 1}', 'boundary boundary_logit is_boundary')
    odd += named(f'level{level - 1}', 'owner')
    if level == 1:
        return own + contrast_names('second_contrast') + heights.NAMES, even + heights.EVEN, odd
    return own, (*even, 'cascade/bridge'), odd


def region_names(level: int) -> Names:
    """Of `region_features`, for this level's graph."""
    evidence = regions.SHAPE_NAMES + regions.COLOUR_NAMES + extraction.SURFACE_NAMES
    return network_input.NAMES + evidence + _pooled(level)[0] + extraction.SCENE_NAMES


def _level(level: int) -> tuple[Names, Names, Names]:
    own, (_, even, odd) = region_names(level), _pooled(level)
    even = borders.EVEN + even + network_input.EVEN + junctions.EVEN
    odd = borders.ODD + odd + network_input.ODD + junctions.ODD
    if level:
        own += completion.NAMES + colour_similarity.NAMES
        even += completion.EVEN + colour_similarity.EVEN
        odd += colour_similarity.ODD
    return own + appearance.NAMES, even + appearance.EVEN, odd


LEVELS = tuple(map(_level, range(3)))  # for each level: its region, even and odd features
