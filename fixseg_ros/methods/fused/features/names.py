"""The name of each column that the networks read, in the order in which it is computed.

A weights file lists the names that it was fitted to, so columns may be added or reordered. A
column whose meaning changes needs a new name. Each group is named after the module that makes it.
"""

from __future__ import annotations

Names = tuple[str, ...]


def _group(prefix: str, names: str, *variants: object) -> Names:
    """`prefix/name` for each of the names. With `variants`, all of them for each in turn."""
    suffixes = [f'@{each}' for each in variants] or ['']
    return tuple(f'{prefix}/{name}{suffix}' for suffix in suffixes for name in names.split())


def _surface_contrast(prefix: str) -> Names:
    return (
        *_group(prefix, 'lit shaded share'),
        *_group(prefix, 'lightness hue surface_nearby', 'wide', 'near'),
        *_group(prefix, 'saturation grain grain_direction'),
        *_group(prefix, 'hull_depth in_hull surface_above surface_below surface_beside'),
    )


def _answers(level: int) -> tuple[Names, Names, Names]:
    return (
        _group(f'level{level}', 'object object_logit surface'),
        _group(f'level{level}', 'boundary boundary_logit is_boundary'),
        _group(f'level{level}', 'owner'),
    )


_OUTLINE = _group('shape', 'area compactness elongation ellipse_fill')
_OWN = (
    *_group('shape', 'convexity frame_top frame_sides frame_bottom'),
    *_group('regions', 'lightness lightness_spread chroma_spread texture trust mean_height'),
    *_group('regions', 'trusted_height trusted_lift trusted_bump known plain_height'),
    *_group('regions', 'mismatch_best mismatch_flat mismatch_chance mismatch_gain'),
    *_group('regions', 'height height_spread lift bump flatness'),
    *_group('regions', 'upward ray_reach point_reach plane_nearness'),
    *_group('regions', 'lightness_variance chroma_variance grain chroma'),
    *_group('regions', 'colour_frequency colour_spread sample_lit sample_shaded'),
    *_group('regions', 'like_lit like_shaded'),
    'scene_colours/bare',
    *_surface_contrast('surface_contrast'),
)
_SCENE = _group('scene', 'depth stereo moved plane sample noise parallax tilt footing')
_BORDER_EVEN = (
    *_group('borders', 'lightness_step', 0, 2, 5),
    *_group('borders', 'chroma_step', 0, 2, 5),
    *_group('borders', 'dark_line bright_line relative_step'),
    *_group('borders', 'not_shadow', 2, 5),
    *_group('borders', 'trust jump convex concave bend groove', 1, 3, 6),
    *_group('borders', 'trust lift height mismatch_best mismatch_flat mismatch_chance'),
    *_group('borders', 'jump_in_noise', 1, 3),
    'borders/mismatch_gain',
)
_BORDER_ODD = (
    *_group('borders', 'lighter', 0, 2),
    *_group('borders', 'more_trusted nearer higher', 1, 3, 6),
    'borders/occluded',
)
_PAIR_EVEN = (
    *_group('pair', 'lightness chroma palette tint texture grain_direction'),
    *_group('pair', 'length long short distance contact fill fill_gain convexity hull_growth'),
    *_group('pair', 'bend concavity offset height_step'),
    'junctions/weight',
    *_group('junctions', 'bend abs_bend least_bend notch abs_notch third', 5, 12),
)
_PAIR_ODD = (
    *_group('pair', 'lighter above more_contact in_front nearer higher'),
    *_group('junctions', 'smoother', 5, 12),
)
# What the first level's answers make possible.
_SECOND_LOOK = (
    *_surface_contrast('second_contrast'),
    *_group('heights', 'height trusted_height lift trusted_lift accord spread'),
)
_WHOLE = (*_group('completion', 'gap circle rectangle'), 'colour_similarity/variety')
_WHOLE_EVEN = (
    *_group('completion', 'gap gap_growth circle rectangle circle_gain rectangle_gain'),
    *_group('colour_similarity', 'colours hues shared'),
)
APPEARANCE = 'appearance'  # the group that the image network gives
_APPEARANCE = _group(APPEARANCE, 'object object_logit boundary spread')
_APPEARANCE_EVEN = _group(APPEARANCE, 'boundary boundary_nearby same distance same_object')


def _pooled(level: int) -> tuple[Names, Names, Names]:
    """The columns that the levels before this one have added to its graph."""
    if not level:
        return (), (), ()
    regions, even, odd = (
        a + b for a, b in zip(_pooled(level - 1), _answers(level - 1), strict=True)
    )
    if level == 1:
        return regions + _SECOND_LOOK, even + _group('heights', 'edge abs_edge'), odd
    return regions, (*even, 'cascade/bridge'), odd


def _level(level: int) -> tuple[Names, Names, Names]:
    regions, even, odd = _pooled(level)
    whole = (_WHOLE, _WHOLE_EVEN, ('colour_similarity/more_shared',)) if level else ((), (), ())
    return (
        _OUTLINE + _OWN + regions + _SCENE + whole[0] + _APPEARANCE,
        _BORDER_EVEN + even + _PAIR_EVEN + whole[1] + _APPEARANCE_EVEN,
        _BORDER_ODD + odd + _PAIR_ODD + whole[2],
    )


LEVELS = tuple(map(_level, range(3)))  # for each level: its region, even and odd features
GOODNESS = (
    *_group('goodness', 'coverage object doubtful closed open inner inner_mean neighbours'),
    *_group('goodness', 'gain log_gain loss bridge frame area compactness elongation'),
    *_group('goodness', 'ellipse_fill convexity regions'),
    *_OWN,
    *_pooled(2)[0],
    *_SCENE,
    *_group('goodness', 'gap circle rectangle'),
    *_APPEARANCE,
    *_group(APPEARANCE, 'precision recall f outer_boundary inner_boundary'),
)
CONTOUR = (
    *_group('contour', 'inward near wide steepness down other_object size others_nearby'),
    *_group('contour', 'lighter lightness hue lightness_spread hue_spread', 'inside', 'outside'),
    *_group('contour', 'contrast lean', 'lightness', 'hue'),
    *_group('contour', 'lighter lightness hue', -4, -2, -1, 1, 2, 4),
)
