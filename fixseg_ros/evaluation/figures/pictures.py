"""The manual's pictures, from the demo's table: an animation, and each stage of one frame."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from fixseg_ros.drawing.overlay import draw_overlay
from fixseg_ros.drawing.sheet import draw_sheet
from fixseg_ros.drawing.stages import draw_boundary, draw_fixations, draw_geometry, draw_segments
from fixseg_ros.evaluation.rendering import demo
from fixseg_ros.evaluation.rendering.filming import film
from fixseg_ros.evaluation.rendering.world import Pose
from fixseg_ros.io.scene import as_source
from fixseg_ros.result import Result
from fixseg_ros.segmenter import Segmenter

LOOP = 66  # frames in one swing to and fro
_LEAD_IN = 6  # frames that are segmented but not shown, so that the loop has no empty start
_SWING = 18  # frames of the demo's own path, to either side of its middle
_PANEL = 440, 330  # two fill the width of a README on GitHub


def swing(frames: int = LOOP) -> Iterator[tuple[np.ndarray, Result]]:
    """Each image and its result with stages, from colour alone. The camera ends where it began."""
    staging = demo.stage_demo()

    def path(time: float) -> Pose:
        phase = 2 * np.pi * (time - _LEAD_IN) / LOOP
        return staging.path((demo.FRAMES - 1) / 2 + _SWING * np.sin(phase))

    scene = film(replace(staging, path=path, sensor=None), _LEAD_IN + frames)
    segmenter = Segmenter()
    segmenter.set_surface(scene.surface)
    for index, shot in enumerate(scene.shots):
        result = segmenter.process(as_source(shot.frame, 'motion'), stages=True)
        if index >= _LEAD_IN:
            yield shot.frame.image, result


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


def side_by_side(image: np.ndarray, result: Result) -> np.ndarray:
    """One frame of the animation."""
    before, after = (
        cv2.resize(picture, _PANEL, interpolation=cv2.INTER_AREA)
        for picture in (image, draw_overlay(image, result))
    )
    return draw_sheet(
        [('One moving colour camera, rendered', before), ('Masks and lasting ids', after)]
    )
