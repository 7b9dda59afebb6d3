"""Every shape by name, ready to stand on a surface."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.rendering import containers, hardware, mesh, oddments
from fixseg_ros.evaluation.rendering.prints import Palette
from fixseg_ros.evaluation.rendering.world import Body, Part

SHAPES: dict[str, Callable[[Generator, Palette], list[Part]]] = {
    'carton': containers.carton,
    'book': containers.book,
    'can': containers.can,
    'tin': containers.tin,
    'bottle': containers.bottle,
    'cone': containers.cone,
    'block': containers.block,
    'cup': containers.cup,
    'mug': containers.mug,
    'bowl': containers.bowl,
    'plate': containers.plate,
    'ring': containers.ring,
    'ball': oddments.ball,
    'fruit': oddments.fruit,
    'lump': oddments.lump,
    'banana': oddments.banana,
    'pen': oddments.pen,
    'cutlery': oddments.cutlery,
    'scissors': oddments.scissors,
    'tool': oddments.tool,
    'figure': oddments.figure,
    'gadget': oddments.gadget,
    'casting': hardware.casting,
    'creature': hardware.creature,
}


def make_shape(rng: Generator, name: str, colours: Palette, lying: bool = False) -> Body:
    """A random thing of this shape at life size, centred over the origin and resting on z = 0."""
    if name not in SHAPES:
        raise InputError(f'unknown shape {name!r}; choose from {", ".join(SHAPES)}')
    parts = SHAPES[name](rng, colours)
    return resized(Body(oddments.turned(parts, mesh.turn('y', 90)) if lying else parts), 1)


def resized(body: Body, scale: float) -> Body:
    """The body's parts at another size, centred over the origin and resting on z = 0."""
    low, high = body.bounds
    offset = -scale * np.array([*(low + high)[:2] / 2, low[2]])
    return Body([(mesh.moved(piece, offset, scale=scale), look) for piece, look in body.parts])
