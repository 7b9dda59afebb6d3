"""Unlabelled photographs of rooms, model-labelled where OWL-ViT and SAM are both sure.

The labelled scenes are mostly tables. These teach the choice what else a home holds.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import logsumexp

from fixseg_ros.detector.candidates import Proposer
from fixseg_ros.detector.choice import choose
from fixseg_ros.detector.measures import measure
from fixseg_ros.detector.vocabulary import GROUPS
from fixseg_ros.evaluation.observations import observe
from fixseg_ros.frame import Frame
from fixseg_ros.io.images import read_image
from fixseg_ros.io.scene import UNJUDGED
from fixseg_ros.methods.fused.chain import Fused
from fixseg_ros.training.choice_examples import Look, fast_masks

LEAST_QUALITY, LEAST_FIT, LEAST_CHANCE = 0.8, 0.7, 0.15  # of SAM's mask, its box, and its name
# The log odds of objects' names against all others, above and below which a mask is labelled.
# Objects have most of the names, so even odds lie above 0.
OBJECT, BACKGROUND = 1.5, -0.25


def photo_looks(path: Path, proposer: Proposer, method: Fused) -> list[Look]:
    """One look, or none if it has no candidate."""
    observation = next(observe([Frame(read_image(path))]))
    encoding = proposer.encode(observation.image)
    candidates = proposer.candidates(encoding, fast_masks(method, observation))
    unjudged = np.full(encoding.shape[:2], UNJUDGED, np.uint8)
    look = Look.of(encoding, candidates, observation.geometry, unjudged)
    return [labelled(look)] if candidates else []


def labelled(look: Look) -> Look:
    """With labels where the models are sure, and no judgement elsewhere."""
    measures = measure(look.encoding, look.candidates, look.geometry)
    columns, segments = measures.columns, [each.segment for each in look.candidates]
    logits = np.array([columns[f'group {index}'] for index in range(len(GROUPS))])
    odds = logsumexp(logits[:2], axis=0) - logsumexp(logits[2:], axis=0)
    drawn = (columns['quality'] > LEAST_QUALITY) & (columns['box fit'] > LEAST_FIT)
    chances = np.exp(columns['objectness']) * drawn * (odds > OBJECT)
    numbers = dict.fromkeys(np.flatnonzero(drawn & (odds < BACKGROUND)).tolist(), 0)
    numbers |= {each: n for n, each in enumerate(choose(chances, measures.inside, LEAST_CHANCE), 1)}
    label = np.full_like(look.label, UNJUDGED)
    for index, number in numbers.items():
        label[segments[index].window][segments[index].mask] = number
    return replace(look, label=label)
