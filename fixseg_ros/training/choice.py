"""Fit the detector's choice to labelled scene folders, photographs and rendered scenes.

It needs the `train` extra, and the models of `fixseg models` in the user's cache.
"""

from __future__ import annotations

import argparse
import os
import sys
from functools import partial
from pathlib import Path

from tqdm import tqdm

from fixseg_ros.detector.candidates import Proposer
from fixseg_ros.detector.folder import locate, verify
from fixseg_ros.errors import InputError
from fixseg_ros.io.images import list_images
from fixseg_ros.io.scene_folder import find_scenes, read_scene
from fixseg_ros.methods.fused.chain import Fused
from fixseg_ros.models.weights import load_weights
from fixseg_ros.training.checkpoints import once
from fixseg_ros.training.choice_examples import family_of, looks_of, plan_draws
from fixseg_ros.training.choice_fit import Case, fit_choice
from fixseg_ros.training.choice_photos import photo_looks

REAL, RENDERED = 260, 110  # pictures


def fit(scenes: Path, photos: Path, other: Path, work: Path, out: Path) -> None:
    """Look at each picture, unless an earlier run has left that in `work`, and fit."""
    models = verify(locate(''))
    methods = Fused(load_weights()), Fused(load_weights(str(other)))
    draws = plan_draws([read_scene(p, poses=False) for p in find_scenes(scenes)], REAL, RENDERED)
    if not (pictures := list_images(photos)):
        raise InputError(f'{photos} holds no image')
    work.mkdir(0o700, parents=True, exist_ok=True)
    if work.stat().st_uid != os.getuid():  # it holds pickles, which could run anything
        raise InputError(f'{work} belongs to another user; choose another folder for --work')
    out.parent.mkdir(parents=True, exist_ok=True)
    proposer = Proposer(locate(''), 'cpu', threads=1)
    jobs = {name: partial(looks_of, draw, proposer, *methods) for name, draw in draws.items()}
    jobs |= {f'photo.{p.stem}': partial(photo_looks, p, proposer, methods[0]) for p in pictures}
    cases = [
        Case.of(look, family_of(name))
        for name in tqdm(sorted(jobs), 'Looking')
        for look in once(work / name, jobs[name])()
        if look.candidates
    ]
    record = f'{scenes.name} --photos {photos.name} --other {other.name}, with {models}'
    fit_choice(cases).save(out, record)


def main() -> None:
    """The command."""
    parser = argparse.ArgumentParser('python -m fixseg_ros.training.choice', description=__doc__)
    parser.add_argument('scenes', type=Path, help='a parent of labelled scene folders')
    for name, text in (
        ('photos', 'a folder of unlabelled photographs of rooms'),
        ('other', 'weights of the fast method that were fitted to few of those scenes, or none'),
        ('work', "a folder that keeps the large models' outputs, for a stopped run or a refit"),
        ('out', 'the .npz to write'),
    ):
        parser.add_argument(f'--{name}', type=Path, required=True, help=text)
    try:
        fit(**vars(parser.parse_args()))
    except (InputError, OSError) as error:
        sys.exit(str(error))


if __name__ == '__main__':
    main()
