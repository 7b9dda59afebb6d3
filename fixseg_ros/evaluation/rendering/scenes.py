"""Rendered scenes: random ones from a seed, and the demo's."""

from __future__ import annotations

from dataclasses import replace

from fixseg_ros.evaluation.rendering import demo, tour
from fixseg_ros.evaluation.rendering.filming import film
from fixseg_ros.evaluation.rendering.kinds import RECIPES
from fixseg_ros.evaluation.rendering.staging import stage
from fixseg_ros.io.scene import Scene

KINDS = tuple(RECIPES)


def render_scene(
    seed: int,
    kind: str = 'table',
    frames: int | None = None,
    *,
    size: tuple[int, int] = (640, 480),
    right: bool = False,
    sensor_noise: bool = True,
) -> Scene:
    """A random run with labels, depth, a camera and a surface sample.

    A shot is rendered each time that it is indexed, and depends only on the seed, the kind, the
    size and its index.

    Args:
        kind: One of `KINDS`. Only a tour's frames have poses.
        frames: By default 3, or a whole tour.
        size: (width, height) in pixels.
        right: Add the right image of a rectified pair, and the camera's baseline.
        sensor_noise: Give depth the flaws of a real sensor. Without it, depth is exact.
    """
    staging = stage(seed, kind, size)
    if not sensor_noise:
        staging = replace(staging, sensor=None)
    if frames is None:
        frames = tour.FRAMES if kind == 'tour' else 3
    return film(staging, frames, right, f'{kind}_{seed:04d}')


def demo_scene() -> Scene:
    """Sixty frames of a laid table, with depth and a right image."""
    return film(demo.stage_demo(), demo.FRAMES, right=True, name='demo')
