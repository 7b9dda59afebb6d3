"""Every shape by name, ready to stand on a surface."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.rendering import (
    assemblies,
    containers,
    hardware,
    household,
    machinery,
    mesh,
)
from fixseg_ros.evaluation.rendering.prints import Palette
from fixseg_ros.evaluation.rendering.world import Body, Part

Shapes = dict[str, Callable[[Generator, Palette], list[Part]]]

BASIC_SHAPES: Shapes = {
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
    'ball': household.ball,
    'fruit': household.fruit,
    'lump': household.lump,
    'banana': household.banana,
    'pen': household.pen,
    'cutlery': household.cutlery,
    'scissors': household.scissors,
    'tool': household.tool,
    'figure': household.figure,
    'gadget': household.gadget,
    'casting': hardware.casting,
    'creature': hardware.creature,
}
ASSEMBLIES: Shapes = {
    'glassware': assemblies.glassware,
    'clear_bottle': assemblies.clear_bottle,
    'spray': assemblies.spray,
    'vehicle': assemblies.vehicle,
    'doll': assemblies.doll,
    'bricks': assemblies.bricks,
    'cookware': assemblies.cookware,
    'shoe': assemblies.shoe,
    'headphones': assemblies.headphones,
    'stapler': assemblies.stapler,
    'power_tool': assemblies.power_tool,
}
SHAPES = BASIC_SHAPES | ASSEMBLIES | {'mechanism': machinery.mechanism, 'towel': household.towel}


def make_shape(rng: Generator, name: str, colours: Palette, lying: bool = False) -> Body:
    """A random thing of this shape at life size, centred over the origin and resting on z = 0."""
    if name not in SHAPES:
        raise InputError(f'unknown shape {name!r}; choose from {", ".join(SHAPES)}')
    parts = SHAPES[name](rng, colours)
    return resized(Body(household.turned(parts, mesh.turn('y', 90)) if lying else parts), 1)


def resized(body: Body, scale: float) -> Body:
    """The body's parts at another size, centred over the origin and resting on z = 0."""
    low, high = body.bounds
    offset = -scale * np.array([*(low + high)[:2] / 2, low[2]])
    return Body([(mesh.moved(piece, offset, scale=scale), look) for piece, look in body.parts])
