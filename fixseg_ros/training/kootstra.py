"""Fit all that the `kootstra` method learns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.labelled_patches import LabelledPatches
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.methods.kootstra.fixation import symmetry_fixations, symmetry_saliency
from fixseg_ros.methods.kootstra.model import CONDITIONS, LAYERS, KootstraModel, condition_of
from fixseg_ros.methods.kootstra.segmentation.hypotheses import hypotheses_at
from fixseg_ros.methods.kootstra.segmentation.superpixel_cut import Energy, build_field
from fixseg_ros.methods.kootstra.selection.gestalt import Gestalt
from fixseg_ros.methods.method import Observation
from fixseg_ros.training.kootstra_energy import fit_energy
from fixseg_ros.training.regression import fit_network

SYMMETRY_FIXATIONS, RANDOM_FIXATIONS = 14, 6  # on each frame, for the network's examples
STRIP_EVERY = 4  # one example in this many is also shown without its plane


def fit_kootstra(
    examples: Iterable[tuple[Observation, np.ndarray]], seed: int
) -> dict[str, np.ndarray]:
    """Fit to observations and their true label images, and name the arrays `kootstra/...`.

    A condition with no example, such as motion when all have depth, takes the model of the
    condition that has most.
    """
    frames: dict[str, list[LabelledPatches]] = {condition: [] for condition in CONDITIONS}
    for index, (observation, label) in enumerate(examples):
        for geometry in _variants(observation.geometry, index):
            frame = LabelledPatches.of(observation.image, geometry, label)
            if (frame.owner > 0).any() and (frame.owner == 0).any():
                frames[condition_of(geometry)].append(frame)
    commonest = max(CONDITIONS, key=lambda condition: len(frames[condition]))
    if not frames[commonest]:
        raise InputError('no training frame shows both a labelled object and its background')
    models = {condition: _fit(some, seed) for condition, some in frames.items() if some}
    arrays: dict[str, np.ndarray] = {}
    for condition in CONDITIONS:
        arrays |= models.get(condition, models[commonest]).arrays(condition)
    return arrays


def _variants(geometry: Geometry, index: int) -> list[Geometry]:
    """Labelled scenes nearly always have a plane, so some lose it, and half of those all depth."""
    if index % STRIP_EVERY or geometry.plane is None:
        return [geometry]
    stripped = replace(geometry, plane=None)
    if index % (2 * STRIP_EVERY):
        return [geometry, stripped]
    nothing = np.zeros_like(geometry.nearness)
    return [geometry, replace(stripped, nearness=nothing, confidence=nothing)]


def _fit(frames: Sequence[LabelledPatches], seed: int) -> KootstraModel:
    rng = np.random.default_rng(seed)
    energy = fit_energy(frames, rng)
    measures, f1 = zip(*(_segments(frame, energy, rng) for frame in frames), strict=True)
    network = fit_network(np.vstack(measures), np.concatenate(f1), LAYERS[1:-1], seed)
    return KootstraModel(energy, network)


def _segments(
    frame: LabelledPatches, energy: Energy, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The (k, 7) measures of a frame's segments, and each one's F1 against its best object."""
    salient = symmetry_fixations(symmetry_saliency(frame.image), SYMMETRY_FIXATIONS)
    fixations = np.vstack([salient, frame.random_fixations(RANDOM_FIXATIONS, rng)])
    hypotheses = hypotheses_at(build_field(frame.patches, energy), fixations)
    judged = [one for one in hypotheses if frame.judges(one.members)]
    f1 = np.array([frame.f1(one.members).max() for one in judged])
    return Gestalt.of(frame.image, frame.patches).table(judged), f1
