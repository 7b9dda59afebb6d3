"""Repeat Table I and Figure 6 of Kootstra et al. on labelled scene folders, as Markdown tables."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.labelled_patches import LabelledPatches
from fixseg_ros.evaluation.observations import observe
from fixseg_ros.imaging.working_image import resize_nearest
from fixseg_ros.io.scene_folder import find_scenes, read_scene
from fixseg_ros.methods.kootstra.fixation import symmetry_fixations, symmetry_saliency
from fixseg_ros.methods.kootstra.model import KootstraModel, condition_of
from fixseg_ros.methods.kootstra.segmentation.hypotheses import hypotheses_at
from fixseg_ros.methods.kootstra.segmentation.superpixel_cut import build_field
from fixseg_ros.methods.kootstra.selection.gestalt import Gestalt, Measures
from fixseg_ros.methods.method import Observation
from fixseg_ros.models.weights import Weights, load_weights

COUNTS = (1, 2, 3, 5, 10, 20)  # fixations, along Figure 6's axis
RANDOM_RUNS = 5  # on each frame


@dataclass(frozen=True, eq=False)
class Run:
    """The k judged segments from one sequence of fixations on one frame.

    Attributes:
        turn: (k,) how many fixations came before the segment's own.
        on_object: (k,) whether its fixation was on a true object.
        measures: (k, 7).
        goodness: (k,) the network's prediction of `f1`.
        f1: (k,) against the true object that it matches best.
    """

    turn: np.ndarray
    on_object: np.ndarray
    measures: np.ndarray
    goodness: np.ndarray
    f1: np.ndarray


def run_fixations(frame: LabelledPatches, model: KootstraModel, fixations: np.ndarray) -> Run:
    """Segment at each of (n, 2) fixations, and judge the segments by goodness and by truth."""
    field, owner = build_field(frame.patches, model.energy), frame.owner
    turns, hypotheses = [], []
    for turn, point in enumerate(fixations):
        judged = [one for one in hypotheses_at(field, point[None]) if frame.judges(one.members)]
        turns += [turn] * len(judged)
        hypotheses += judged
    on_object = np.array([owner[frame.patches.at(fixations[turn])] > 0 for turn in turns], bool)
    measures = Gestalt.of(frame.image, frame.patches).table(hypotheses)
    f1 = np.array([frame.f1(one.members).max() for one in hypotheses])
    return Run(np.array(turns), on_object, measures, model.network(measures), f1)


def correlations(runs: Sequence[Run], objects_only: bool = False) -> np.ndarray:
    """Table I: how each measure, their best linear combination and the network correlate with F1.

    As in the paper, the combination is fitted to the very segments that it is scored on.
    """
    rows = np.vstack([np.column_stack([run.measures, run.goodness, run.f1]) for run in runs])
    if objects_only:
        rows = rows[np.concatenate([run.on_object for run in runs])]
    if len(rows) < 2:
        return np.full(rows.shape[1], np.nan)
    measures, goodness, f1 = rows[:, :-2], rows[:, -2], rows[:, -1]
    design = np.column_stack([measures, np.ones(len(rows))])
    linear = design @ np.linalg.lstsq(design, f1, rcond=None)[0]
    with np.errstate(invalid='ignore', divide='ignore'):  # a constant measure has no correlation
        return np.corrcoef(np.vstack([measures.T, linear, goodness, f1]))[-1, :-1]


def chosen_and_best(run: Run, count: int) -> tuple[float, float]:
    """Figure 6: after `count` fixations, the F1 of the highest goodness, and the highest F1."""
    so_far = run.turn < count
    f1, goodness = run.f1[so_far], run.goodness[so_far]
    return (float(f1[goodness.argmax()]), float(f1.max())) if len(f1) else (0.0, 0.0)


def report(folder: Path, weights: Weights) -> str:
    """Both tables, over every labelled frame under `folder`."""
    rng, most = np.random.default_rng(0), max(COUNTS)
    random: list[list[Run]] = []
    symmetric: list[list[Run]] = []
    for observation, label in _labelled(folder):
        frame = LabelledPatches.of(observation.image, observation.geometry, label)
        model = KootstraModel.load(weights, condition_of(observation.geometry))
        draws = [frame.random_fixations(most, rng) for _ in range(RANDOM_RUNS)]
        random.append([run_fixations(frame, model, draw) for draw in draws])
        salient = symmetry_fixations(symmetry_saliency(observation.image), 10 * most)
        judged = salient[frame.owner[frame.patches.superpixels.at(salient)] >= 0]
        symmetric.append([run_fixations(frame, model, judged[:most])])
    if not random:
        raise InputError(f'{folder} holds no scene folder with a labelled frame')

    runs = [run for frame_runs in random for run in frame_runs]
    on_objects = sum(int(run.on_object.sum()) for run in runs)
    lines = [
        f'{folder}: {len(random)} frames; {sum(len(run.f1) for run in runs)} segments from '
        f'random fixations, {on_objects} of them from fixations on objects',
        '',
        '| measure | correlation | R^2 | correlation, on objects |',
        '|---|---|---|---|',
    ]
    names = (*Measures._fields, 'linear combination', 'network')
    for name, r, on in zip(names, correlations(runs), correlations(runs, True), strict=True):
        lines.append(f'| {name.replace("_", " ")} | {r:.2f} | {r * r:.2f} | {on:.2f} |')
    lines += [
        '',
        '| fixations | random: chosen | best | symmetry: chosen | best |',
        '|---' * 5 + '|',
    ]
    for count in COUNTS:
        lines.append(f'| {count} | {_cells(random, count)} | {_cells(symmetric, count)} |')
    return '\n'.join(lines)


def main(argv: Sequence[str] | None = None) -> None:
    """Print the tables of each folder."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('folders', nargs='+', type=Path, metavar='DIR')
    parser.add_argument('--weights', default='', help='a file written by `fixseg train`')
    args = parser.parse_args(argv)
    try:
        for folder in args.folders:
            print(report(folder, load_weights(args.weights)), end='\n\n')
    except InputError as error:
        sys.exit(str(error))


def _labelled(folder: Path) -> Iterator[tuple[Observation, np.ndarray]]:
    for path in find_scenes(folder):
        scene = read_scene(path)
        observations = observe((shot.frame for shot in scene.shots), scene.surface)
        for shot, observation in zip(scene.shots, observations, strict=True):
            if shot.label is not None:
                yield observation, resize_nearest(shot.label, observation.image.shape[1::-1])


def _cells(frames: Sequence[Sequence[Run]], count: int) -> str:
    """The mean over frames of the chosen F1, with its 95% confidence interval, and of the best."""
    chosen, best = np.mean([[chosen_and_best(r, count) for r in runs] for runs in frames], axis=1).T
    margin = 1.96 * chosen.std() / np.sqrt(max(len(chosen) - 1, 1))
    return f'{chosen.mean():.2f} +- {margin:.2f} | {best.mean():.2f}'


if __name__ == '__main__':
    main()
