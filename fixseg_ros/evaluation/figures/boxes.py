"""How near the fitted boxes come to the true ones, on rendered scenes with sensor noise."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fixseg_ros.config import Config
from fixseg_ros.evaluation.metrics import leading_ids
from fixseg_ros.evaluation.rendering.filming import shoot, surface_sample
from fixseg_ros.evaluation.rendering.scenes import KINDS
from fixseg_ros.evaluation.rendering.settings import SETTINGS
from fixseg_ros.evaluation.rendering.staging import Staging, stage
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import Body, Pose
from fixseg_ros.geometry.boxes.box import Box, to_boxes
from fixseg_ros.geometry.boxes.support import measure_solids
from fixseg_ros.geometry.depth import measure_depth
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.pose import inverse, levelled
from fixseg_ros.geometry.surfaces.gravity import find_gravity
from fixseg_ros.geometry.surfaces.grid import at_cells, sample_grid
from fixseg_ros.geometry.surfaces.level import find_surfaces
from fixseg_ros.io.scene import UNJUDGED
from fixseg_ros.segmenter import Segmenter

FIRST_SEED = 900_000  # far from the seeds of tuning and training
MIN_SHOWN = 0.97  # of its pixels, for an object to count as unoccluded
SHRINK = 4  # occlusion is judged on a view this many times smaller
GOOD_SIDE = 0.15
MASKS = ('true', 'segmenter')


@dataclass(frozen=True, eq=False)
class Truth:
    """An upright box: its (3,) centre in the camera's frame, and its long, short and up sides."""

    centre: np.ndarray
    size: np.ndarray


def upright_box(body: Body, pose: Pose) -> Truth:
    """The box of least footprint around a body, hidden parts included."""
    points = body.triangles[..., :3].reshape(-1, 3)
    (x, y), sides, _ = cv2.minAreaRect(points[:, :2].astype(np.float32))
    low, high = points[:, 2].min(), points[:, 2].max()
    centre = pose.to_camera(np.array([x, y, (low + high) / 2]))
    return Truth(centre, np.array([max(sides), min(sides), high - low]))


def unoccluded(staging: Staging, label: np.ndarray) -> dict[int, Truth]:
    """The objects of the first view that neither another object nor the image's border cuts."""
    world, pose = staging.world, staging.path(0)
    camera = staging.camera.scaled(1 / SHRINK, 1 / SHRINK)
    size = staging.size[0] // SHRINK, staging.size[1] // SHRINK
    shown = render_view(world, pose, camera, size).label
    border = np.concatenate([label[0], label[-1], label[:, 0], label[:, -1]])
    truths = {}
    for number in np.setdiff1d(label, [0, UNJUDGED, *border]).tolist():
        body = world.objects[number - 1]
        alone = render_view(replace(world, objects=[body], scenery=()), pose, camera, size).label
        if np.count_nonzero(shown == number) >= MIN_SHOWN * np.count_nonzero(alone):
            truths[number] = upright_box(body, pose)
    return truths


def fit_boxes(labels: np.ndarray, geometry: Geometry) -> dict[int, Box]:
    """The boxes of given masks in one view, in the optical frame."""
    grid = sample_grid(geometry.nearness, geometry.confidence, geometry.camera, None)
    cells = at_cells(labels).copy()
    if (gravity := find_gravity(grid, cells, geometry.plane)) is None:
        return {}
    pose = levelled(np.eye(4), gravity.up)
    solids = measure_solids(
        labels, geometry, find_surfaces(grid, cells > 0, gravity.up), pose, grid.noise
    )
    return to_boxes({number: solid.box for number, solid in solids.items()}, inverse(pose))


def box_pairs(staging: Staging, masks: str) -> Iterator[tuple[Truth, Box | None]]:
    """Each unoccluded object's true and fitted box, with 'true' masks or the 'segmenter's."""
    shot = shoot(staging, 0)
    frame, label = shot.frame, shot.label
    assert label is not None and frame.depth is not None and frame.camera is not None
    boxes: dict[int, Box | None] = {}
    if masks == 'true':
        boxes.update(fit_boxes(label, measure_depth(frame.depth, frame.camera, None, True)))
    else:
        segmenter = Segmenter(Config(persistence=False))
        segmenter.set_surface(surface_sample(staging))
        result = segmenter.process(frame)
        found = {thing.id: thing.box for thing in result.objects}
        boxes = {true: found[ours] for true, ours in leading_ids(result.labels, label).items()}
    for number, truth in unoccluded(staging, label).items():
        yield truth, boxes.get(number)


def summarise(name: str, pairs: Sequence[tuple[Truth, Box | None]]) -> str:
    """One row of the table. Errors are over the objects that got a box."""
    boxed = [(truth, box) for truth, box in pairs if box is not None]
    row = f'| {name} | {len(pairs)} | {len(boxed)} |'
    if not boxed:
        return row + ' | | |'
    centres = np.array([np.linalg.norm(truth.centre - box.centre) for truth, box in boxed])
    sides = np.array([np.abs(box.size / truth.size - 1) for truth, box in boxed])
    median, worst = 1000 * np.percentile(centres, (50, 90))
    each = ', '.join(f'{error:.1%}' for error in np.median(sides, axis=0))
    return f'{row} {median:.1f}, {worst:.1f} | {each} | {np.mean(sides <= GOOD_SIDE):.0%} |'


def main(arguments: Sequence[str] | None = None) -> None:
    """Print a Markdown table for each kind of mask."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--masks', choices=MASKS, help='only these masks (default: both)')
    parser.add_argument('--scenes', type=int, default=20, help='of each kind (default: 20)')
    options = parser.parse_args(arguments)
    seeds = range(FIRST_SEED, FIRST_SEED + options.scenes)
    for masks in [options.masks] if options.masks else MASKS:
        print(
            f'\n| {masks} masks | objects | with a box | centre, mm: median, 90% '
            f'| median error of long, short, up | sides within {GOOD_SIDE:.0%} |\n'
            + '|---' * 6
            + '|'
        )
        everything = []
        for kind in (each for each in KINDS if each not in (*SETTINGS, 'tour')):  # one surface
            pairs = [pair for seed in seeds for pair in box_pairs(stage(seed, kind), masks)]
            everything += pairs
            print(summarise(kind, pairs), flush=True)
        print(summarise('all', everything))


if __name__ == '__main__':
    main()
