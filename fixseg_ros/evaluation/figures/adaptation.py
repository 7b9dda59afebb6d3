"""Write scenes in a style that training never shows, to measure what `fixseg train --from` gains.

Drab, thin things lie on a play mat, whose bright prints look more like objects than they do.
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.rendering.filming import shoot
from fixseg_ros.evaluation.rendering.noise import hsv, ink
from fixseg_ros.evaluation.rendering.staging import stage
from fixseg_ros.evaluation.rendering.world import Material, paint, plane
from fixseg_ros.io.scene import Scene, as_source
from fixseg_ros.io.scene_folder import write_scene

SEEDS = {'train': range(700, 720), 'test': range(800, 820)}
MAT, DRAB = (120, 150, 130), (85, 100, 95)
SIDE, SHAPES = 1024, 90  # of the mat's texture, in pixels, and how many shapes it has


def play_mat_scene(seed: int) -> Scene:
    """One labelled colour still, with no depth and no sample of the surface."""
    rng, staging = np.random.default_rng(seed), stage(seed, 'flat')
    look = paint(np.array(DRAB) * rng.uniform(0.85, 1.15))
    things = [
        replace(body, parts=[(mesh, look) for mesh, _ in body.parts])
        for body in staging.world.objects
    ]
    world = replace(staging.world, surface=plane(_mat(rng)), objects=things, scenery=())
    shot = shoot(replace(staging, world=world), 0)
    return Scene(f'mat_{seed}', [replace(shot, frame=as_source(shot.frame, 'motion'))])


def _mat(rng: Generator) -> Material:
    """Cartoon balls, each with a drawn shadow and highlight."""
    texture = np.full((SIDE, SIDE, 3), MAT, np.uint8)
    for _ in range(SHAPES):
        radius, centre = int(rng.integers(18, 45)), rng.integers(55, SIDE - 55, 2)
        colour = hsv(rng.uniform(0, 360), 0.8, 0.9)
        layers = (0.2, 1.0, 0.6 * np.array(MAT)), (0.0, 1.0, colour), (-0.3, 0.3, colour / 2 + 127)
        for offset, share, shade in layers:
            at = (centre + offset * radius).astype(int).tolist()
            cv2.circle(texture, at, int(share * radius), ink(shade), -1, cv2.LINE_AA)
    return Material(texture)


def main(arguments: Sequence[str] | None = None) -> None:
    """Write twenty scenes to train on, and twenty others to score."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('folder', type=Path)
    folder = parser.parse_args(arguments).folder
    try:
        for name, seeds in SEEDS.items():
            for scene in map(play_mat_scene, seeds):
                write_scene(folder / name / scene.name, scene)
    except (InputError, OSError) as error:
        parser.exit(1, f'{error}\n')


if __name__ == '__main__':
    main()
