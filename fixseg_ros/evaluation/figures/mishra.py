"""Repeat the experiments of Mishra and Aloimonos: figure 4's fit, table I and section VIII."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from fixseg_ros.config import Config
from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.metrics import Score, compare
from fixseg_ros.evaluation.rendering.scenes import render_scene
from fixseg_ros.evaluation.scoring import WARM_UP, prepare
from fixseg_ros.frame import Frame
from fixseg_ros.imaging.boundary_map import BoundaryMap
from fixseg_ros.imaging.segment import paint
from fixseg_ros.imaging.working_image import resize_nearest
from fixseg_ros.io.scene import UNJUDGED, Scene
from fixseg_ros.io.scene_folder import find_scenes, read_scene
from fixseg_ros.methods.mishra.boundary.cues import MIN_PROBABILITY, Logistic
from fixseg_ros.methods.mishra.boundary.depth_boundary import PAPER_LOGISTIC, flow_gradient
from fixseg_ros.methods.mishra.boundary.edges import find_edges
from fixseg_ros.methods.mishra.boundary.half_discs import Edges
from fixseg_ros.result import Result
from fixseg_ros.segmenter import Segmenter

RENDERED_SCENES = 30
SAMPLES = 100  # edge pixels of each class from a frame; the paper has 200 in all
SIDE_PROBE = 3  # pixels from a boundary to where the truth is read on each side
RIDGE = 1e-6  # keeps the fit finite when the two classes do not overlap


@dataclass(frozen=True, eq=False)
class Trial:
    """What one labelled frame gave.

    Attributes:
        before, after: The scores without and with persistence.
        fixations: The true label under each judged fixation.
        objects: How many true objects there are.
        ownership: For each boundary pixel on a true outline, whether it names the right side.
        outline_gradients, inner_gradients: Flow gradients at edges on and inside the objects.
    """

    before: Score
    after: Score
    fixations: np.ndarray
    objects: int
    ownership: np.ndarray
    outline_gradients: np.ndarray
    inner_gradients: np.ndarray


def fit_logistic(ones: np.ndarray, zeros: np.ndarray) -> Logistic:
    """Logistic regression: the most likely g, given measurements of class 1 and of class 0."""
    design = np.column_stack([np.concatenate([ones, zeros]), np.ones(len(ones) + len(zeros))])
    target = np.arange(len(design)) < len(ones)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logit = design @ weights
        value = np.mean(np.logaddexp(0, logit) - target * logit) + RIDGE * weights @ weights
        return value, (expit(logit) - target) @ design / len(design) + 2 * RIDGE * weights

    slope, offset = minimize(loss, np.zeros(2), jac=True).x
    return Logistic(float(slope), float(-offset / slope) if slope else 0.0)


def right_ownership(boundary: BoundaryMap, truth: np.ndarray) -> np.ndarray:
    """Whether each boundary pixel between an object and the background points into the object.

    Labels do not say which of two objects is in front, so outlines between objects are left out.
    """
    y, x = np.nonzero((boundary.probability > MIN_PROBABILITY) & _mixed(truth, 1))
    pixels, step = np.column_stack([x, y]), SIDE_PROBE * boundary.ownership[y, x]
    ahead, behind = labels_at(truth, pixels + step), labels_at(truth, pixels - step)
    judged = ((ahead == 0) != (behind == 0)) & (ahead != UNJUDGED) & (behind != UNJUDGED)
    return ahead[judged] != 0


def judge(result: Result, label: np.ndarray) -> Trial:
    """Compare a result that holds its stages with the frame's true labels."""
    stages = result.stages
    assert stages is not None
    truth = resize_nearest(label, stages.image.shape[1::-1])
    fixated = labels_at(truth, stages.fixations)
    edges = find_edges(stages.image)
    gradient, _ = flow_gradient(stages.geometry.shift, edges)
    on_outline, inside = _edge_classes(edges, truth)
    return Trial(
        before=compare(paint(dict(enumerate(stages.selected, 1)), truth.shape), truth),
        after=compare(result.labels, label),
        fixations=fixated[fixated != UNJUDGED],
        objects=len(np.setdiff1d(truth, [0, UNJUDGED])),
        ownership=right_ownership(stages.boundary, truth),
        outline_gradients=_at_intervals(gradient[on_outline]),
        inner_gradients=_at_intervals(gradient[inside]),
    )


def run_scene(scene: Scene) -> list[Trial]:
    """Segment a scene from motion alone, and judge its labelled frames from the third on."""
    scene = prepare(scene, 'motion')
    segmenter = Segmenter(Config(method='mishra'))
    segmenter.set_surface(scene.surface)
    trials = []
    for index, shot in enumerate(scene.shots):
        result = segmenter.process(Frame(shot.frame.image, shot.frame.stamp), stages=True)
        if index >= WARM_UP and shot.label is not None:
            trials.append(judge(result, shot.label))
    return trials


def report(trials: Sequence[Trial]) -> str:
    """A Markdown table of our figures, as means over frames, beside the paper's."""
    if not trials:
        raise InputError('no scene has a label from its third frame on, or is a still with depth')
    fit = fit_logistic(
        np.concatenate([trial.outline_gradients for trial in trials]),
        np.concatenate([trial.inner_gradients for trial in trials]),
    )

    def spread(when: str, figure: str) -> str:
        values = [getattr(getattr(trial, when), figure) for trial in trials]
        return f'{np.mean(values):.2f} ± {np.std(values):.2f}'

    inside = _mean_share(trial.fixations != 0 for trial in trials)
    hits = sum(np.count_nonzero(trial.fixations) for trial in trials)
    objects = sum(trial.objects for trial in trials)
    rows = [
        ('figure', f'ours, {len(trials)} frames', 'the paper'),
        ('---', '---', '---'),
        (
            'precision at IoU 0.9, before persistence',
            spread('before', 'precision_90'),
            '0.42 ± 0.23',
        ),
        ('recall at IoU 0.9, before persistence', spread('before', 'recall_90'), '0.85 ± 0.19'),
        ('precision at IoU 0.9, after persistence', spread('after', 'precision_90'), '0.72 ± 0.21'),
        ('recall at IoU 0.9, after persistence', spread('after', 'recall_90'), '0.85 ± 0.18'),
        ('found at F 0.75, after persistence', spread('after', 'found_75'), ''),
        ('fixations inside objects', inside, '85%'),
        ('fixations an object', f'{hits / max(objects, 1):.1f}', '12.5'),
        ('right ownership', _mean_share(trial.ownership for trial in trials), '93.5%'),
        ('fitted β1', f'{fit.slope:.3f}', str(PAPER_LOGISTIC.slope)),
        ('fitted β2', f'{fit.midpoint:.4f}', str(PAPER_LOGISTIC.midpoint)),
    ]
    return '\n'.join(f'| {" | ".join(row)} |' for row in rows)


def main(arguments: Sequence[str] | None = None) -> int:
    """Print the table, or one line that says why there is none."""
    parser = argparse.ArgumentParser(prog=f'python -m {__spec__.name}', description=__doc__)
    parser.add_argument('folder', nargs='?', help='labelled scenes; by default, rendered ones')
    folder = parser.parse_args(arguments).folder
    try:
        scenes = (
            (render_scene(seed, 'paper') for seed in range(RENDERED_SCENES))
            if folder is None
            else (read_scene(path) for path in find_scenes(folder))
        )
        print(report([trial for scene in scenes for trial in run_scene(scene)]))
    except InputError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def _edge_classes(edges: Edges, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which edges lie on an object's outline, and which well inside an object."""
    x, y = edges.pixels.T
    judged = cv2.dilate(truth, np.ones((3, 3), np.uint8))[y, x] != UNJUDGED
    inside = (truth[y, x] != 0) & ~_mixed(truth, SIDE_PROBE)[y, x]
    return judged & _mixed(truth, 1)[y, x], judged & inside


def _mixed(truth: np.ndarray, reach: int) -> np.ndarray:
    square = np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
    return cv2.morphologyEx(truth, cv2.MORPH_GRADIENT, square) > 0


def labels_at(truth: np.ndarray, points: np.ndarray) -> np.ndarray:
    """An image's values at the pixels nearest to (n, 2) points (x, y)."""
    x, y = np.rint(points).astype(int).clip(0, np.subtract(truth.shape[::-1], 1)).T
    return truth[y, x]


def _at_intervals(values: np.ndarray) -> np.ndarray:
    return values[np.linspace(0, len(values) - 1, min(SAMPLES, len(values))).astype(int)]


def _mean_share(frames: Iterable[np.ndarray]) -> str:
    shares = [frame.mean() for frame in frames if len(frame)]
    return f'{np.mean(shares):.1%}' if shares else 'none'


if __name__ == '__main__':
    sys.exit(main())
