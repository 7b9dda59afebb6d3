"""The manual's pictures: the demo's tour as an animation, and each stage of one frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fixseg_ros.drawing.overlay import draw_overlay
from fixseg_ros.drawing.room_map import draw_map
from fixseg_ros.drawing.sheet import draw_sheet
from fixseg_ros.drawing.stages import draw_boundary, draw_fixations, draw_geometry, draw_segments
from fixseg_ros.evaluation.rendering.demo import stage_demo
from fixseg_ros.evaluation.rendering.demo_room import stage_tour
from fixseg_ros.evaluation.rendering.filming import film, shoot, surface_sample
from fixseg_ros.imaging.working_image import resize_colour
from fixseg_ros.io.scene import as_source
from fixseg_ros.result import Result
from fixseg_ros.segmenter import Segmenter

TOUR = range(0, 198, 2)  # the demo's frames
_LEAD_IN = 4  # frames of the table, of which the last is still a keyframe
_MAP_SIDE = 620  # px
_PANEL = 400  # px high: the two fill the width of a README on GitHub


def table_frame() -> tuple[np.ndarray, Result]:
    """An image of the demo's table and its result with stages, from one camera."""
    scene, segmenter = film(stage_demo(), _LEAD_IN), Segmenter()
    segmenter.set_surface(scene.surface)
    for shot in scene.shots:
        result = segmenter.process(as_source(shot.frame, 'motion'), stages=True)
    assert result.stages is not None
    return result.stages.image, result


def tour(frames: Sequence[int] = TOUR) -> list[np.ndarray]:
    """What a robot with a depth camera sees, beside its map so far."""
    staging, segmenter = stage_tour(), Segmenter()
    segmenter.set_surface(surface_sample(staging))
    run, path = [], np.array([staging.path(index).position for index in frames])
    for index in frames:
        frame = as_source(shoot(staging, index).frame, 'depth')
        result = segmenter.process(frame)
        run.append((draw_overlay(frame.image, result), result.known, result.known_surfaces))
    around = [path, *(each.outline for *_, surfaces in run for each in surfaces)]
    return [
        draw_sheet(
            [
                ('A robot tours a rendered room', _panel(overlay)),
                ('Its map', _panel(draw_map(known, surfaces, path[: n + 1], around, _MAP_SIDE))),
            ]
        )
        for n, (overlay, known, surfaces) in enumerate(run)
    ]


def stage_pictures(image: np.ndarray, result: Result) -> dict[str, np.ndarray]:
    """By file name, in the order of the chain. The result must hold its stages."""
    stages = result.stages
    assert stages is not None
    return {
        '1-input.jpg': image,
        '2-geometry.jpg': draw_geometry(stages),
        '3-boundary.jpg': draw_boundary(replace(stages, fixations=np.empty((0, 2)))),
        '4-fixations.jpg': draw_fixations(stages),
        '5-segments.jpg': draw_segments(stages),
        '6-result.jpg': draw_overlay(image, result),
    }


def _panel(picture: np.ndarray) -> np.ndarray:
    return resize_colour(picture, (round(_PANEL * picture.shape[1] / len(picture)), _PANEL))
