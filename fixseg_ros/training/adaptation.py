"""What adapted weights keep of their start, and what they note of the pictures."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.io.scene import Scene
from fixseg_ros.models.familiarity import Familiarity
from fixseg_ros.models.image_network import ImageNetwork
from fixseg_ros.models.weights import EARLIER, MAX_BYTES, Weights
from fixseg_ros.training.cases import Case
from fixseg_ros.training.sampling import turns

UNCHANGED = ('kootstra/', 'rim/')  # models that are not adapted
SHOTS = 50  # of one scene that are summarised, evenly spaced
ADDED_BYTES = 12 << 20  # to a file by each adaptation, at most


def check_start(start: Weights, scenes: Sequence[Scene]) -> None:
    """Refuse to wear an adaptation away, or to make a file that is too large to open."""
    if start.earlier() and not scenes:
        raise InputError(f'{start.origin} is adapted already; name the scenes to adapt it to')
    if sum(each.nbytes for each in start.arrays.values()) + ADDED_BYTES > MAX_BYTES:
        raise InputError(
            f'{start.origin} has been adapted too often to hold another set of networks; '
            'adapt the shipped weights to all of your pictures at once'
        )


def kept_arrays(
    start: Weights, network: bytes, scenes: Sequence[Scene], rendered: Sequence[Case]
) -> dict[str, np.ndarray]:
    """What is added to the adapted networks. With no `scenes`, they replace the start's."""
    kept = {name: each for name, each in start.arrays.items() if name.startswith(UNCHANGED)}
    if not scenes:
        return kept
    summary = ImageNetwork(network).summary
    pictures = [
        summary(scene.shots[index].frame.image)
        for scene in scenes
        for index in turns([1] * len(scene.shots), min(len(scene.shots), SHOTS))
    ]
    others = [summary(case.picture().image) for case in rendered]
    earlier = {EARLIER + name: each for name, each in start.arrays.items() if name not in kept}
    return kept | earlier | Familiarity.of(np.array(pictures), np.array(others)).arrays()
