"""Candidates with their truth, from which the detector's choice is fitted."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fixseg_ros.detector.candidates import Candidate, Encoding, Proposer
from fixseg_ros.errors import InputError
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.io.scene import Scene
from fixseg_ros.methods.fused.chain import Fused
from fixseg_ros.methods.method import Observation
from fixseg_ros.runtime.stopwatch import Stopwatch
from fixseg_ros.training.examples import Example, real_examples, rendered_examples
from fixseg_ros.training.sampling import turns, weigh

FIRST_DRAW = 500_000  # the fast network's draws have lower seeds, so these renders are new to it
# Mostly rooms, whose furniture, handles and arms the real scenes lack.
KINDS = ('station', 'workcell', 'dining', 'station', 'shelf', 'room', 'tote', 'station', 'pile')

Draw = Callable[[], Iterator[Example]]


@dataclass(frozen=True, eq=False)
class Look:
    """What the choice reads of one picture, and its label image."""

    encoding: Encoding
    candidates: list[Candidate]
    geometry: Geometry
    label: np.ndarray

    @classmethod
    def of(
        cls, encoding: Encoding, candidates: list[Candidate], geometry: Geometry, label: np.ndarray
    ) -> Look:
        """Without what the choice does not read, and a file need not or cannot hold."""
        geometry = replace(geometry, find_shift=partial(np.zeros, 0))
        return cls(replace(encoding, mask_features=[]), candidates, geometry, label)


def plan_draws(scenes: Sequence[Scene], real: int, rendered: int) -> dict[str, Draw]:
    """By name. A name starts with that of the scene, or with `rendered`."""
    labelled = [each for each in weigh(scenes) if each.labelled]
    if not labelled:
        raise InputError('there is no labelled scene to fit to; each needs rgb/ and label/')
    chosen = [labelled[index] for index in turns([each.weight for each in labelled], real)]
    draws: dict[str, Draw] = {
        f'{each.scene.name}.{n}': partial(real_examples, each.scene, each.labelled, FIRST_DRAW + n)
        for n, each in enumerate(chosen)
    }
    for n in range(rendered):
        draws[f'rendered.{n}'] = partial(rendered_examples, FIRST_DRAW + n, KINDS[n % len(KINDS)])
    return draws


def family_of(name: str) -> str:
    """Of a draw. Real scenes that start with one word share a table; no others do."""
    return name if name.startswith(('rendered.', 'photo.')) else re.split(r'(?<=.)[\W\d_]', name)[0]


def looks_of(draw: Draw, proposer: Proposer, own: Fused, other: Fused) -> list[Look]:
    """One picture, with three sets of fast masks and each of its sources in turn.

    The shipped weights know the real scenes by heart, and their masks alone would teach blind
    trust. Honest errors come from the `other` weights, and from a picture turned upside down.
    """
    examples = list(draw())
    if not examples:
        return []
    image = examples[0].observation.image
    alike = [each for each in examples if np.array_equal(each.observation.image, image)]
    first = int(image.sum())  # any source may come first
    encoding, looks = proposer.encode(image), []
    finders = partial(fast_masks, own), partial(fast_masks, other), partial(_masks_upside_down, own)
    for number, find in enumerate(finders, start=first):
        example = alike[number % len(alike)]
        candidates = proposer.candidates(encoding, find(example.observation))
        geometry, label = example.observation.geometry, example.truth.label
        looks.append(Look.of(encoding, candidates, geometry, label))
    return looks


def fast_masks(method: Fused, observation: Observation) -> Sequence[Segment]:
    """What the method finds with no past."""
    alone = replace(observation, motion=None)
    return method.find(alone, method.describe(alone.image), Stopwatch()).selected


def _masks_upside_down(method: Fused, observation: Observation) -> Sequence[Segment]:
    image = observation.image[::-1].copy()
    geometry = Geometry.unknown(observation.geometry.camera, image.shape)
    return [
        Segment.from_mask(each.full(image.shape)[::-1], each.fixation, each.goodness)
        for each in fast_masks(method, Observation(image, geometry, None, np.zeros((0, 2))))
    ]
