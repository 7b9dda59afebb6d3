"""The kinds of scene, as ranges and odds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from numpy.random import Generator

from fixseg_ros.evaluation.rendering.catalogue import ASSEMBLIES, BASIC_SHAPES
from fixseg_ros.evaluation.rendering.surfaces import SURFACES

Range = tuple[float, float]
VGA_WIDTH = 640  # pixels

_ANY_SHAPE = dict.fromkeys(BASIC_SHAPES, 1.0) | {
    'carton': 5,
    'can': 3,
    'bottle': 2,
    'fruit': 2,
    'book': 2,
    'casting': 3,
    'creature': 1.5,
    'tin': 1.5,
    'tool': 1.5,
}
_EVERYTHING = _ANY_SHAPE | dict.fromkeys(ASSEMBLIES, 2.0) | {'glassware': 4, 'clear_bottle': 3}
_INTRICATE = _EVERYTHING | {'mechanism': 6, 'towel': 2, 'lump': 3, 'figure': 2, 'scissors': 3}
_BULKY: dict[str, float] = {
    'carton': 6,
    'can': 4,
    'bottle': 2,
    'ball': 2,
    'fruit': 2,
    'lump': 1,
    'cone': 1,
}
_BULKY |= {'mug': 1, 'cup': 1, 'bowl': 1, 'book': 1, 'figure': 1, 'block': 4, 'casting': 1.5}
_STACKABLE: dict[str, float] = {'carton': 11, 'can': 6, 'tin': 2, 'book': 2, 'bowl': 1, 'plate': 2}
_STACKABLE |= {'mug': 1, 'cone': 0.7, 'bottle': 1.5, 'tool': 0.7}
_THIN = {'pen': 7, 'cutlery': 6, 'scissors': 4, 'fruit': 5, 'banana': 2, 'plate': 3, 'book': 3}
_TABLES = dict.fromkeys(SURFACES, 1.0) | {
    'wood': 7,
    'plain': 6,
    'cloth': 2,
    'brick': 0.3,
    'grass': 0.3,
}
_FLOORS = {'wood': 4, 'plain': 2, 'tiled': 4, 'carpet': 4, 'speckled': 3, 'marble': 1, 'brick': 0.5}


@dataclass(frozen=True)
class Kind:
    """What a kind of scene draws from. Pixels are those of a 640x480 image.

    Attributes:
        focal: Pixels.
        pitch: Degrees below the horizon.
        span: Metres across the view, at its centre.
        count: Objects.
        scale: Of objects, against life size.
        extent: The longest side of an object, in pixels.
        shapes: The odds of each shape.
        surfaces: The odds of each surface.
        crowding: The chance that an object is put on or against another.
        reach: The share of the view over which objects are scattered; over 1 crops many.
        half_hidden: The chance that an object is a small one, partly hidden behind another.
        tries: Of how many random places an object takes the emptiest.
        edge: The chance that the surface is a table with a room around it.
        glare: The chance of a lamp mirrored in the surface.
        harshness: 0 to 1: how poor the camera, and how tricky the colours, may be.
        motion: 'glide', 'free' or 'drive'.
    """

    focal: Range = (450, 1100)
    pitch: Range = (20, 90)
    span: Range = (0.42, 1.25)
    count: tuple[int, int] = (1, 12)
    scale: float = 1.0
    extent: Range = (15, 250)
    shapes: Mapping[str, float] = field(default_factory=lambda: _ANY_SHAPE)
    surfaces: Mapping[str, float] = field(default_factory=lambda: _TABLES)
    crowding: Range = (-0.2, 0.8)
    reach: Range = (0.5, 1.05)
    half_hidden: float = 0.05
    tries: int = 3
    edge: float = 0.7
    glare: float = 0.25
    harshness: float = 1.0
    motion: str = 'free'

    def any_count(self, rng: Generator) -> int:
        """A number of objects."""
        return int(rng.integers(self.count[0], self.count[1] + 1))


RECIPES = {
    'paper': Kind(
        focal=(520, 750),
        pitch=(42, 65),
        span=(0.8, 1.1),
        count=(3, 9),
        extent=(55, 150),
        shapes=_BULKY,
        surfaces=dict.fromkeys(SURFACES, 1.0),
        crowding=(0, 0.1),
        reach=(0.7, 0.8),
        half_hidden=0,
        edge=0,
        glare=0,
        harshness=0.25,
        motion='glide',
    ),
    'table': Kind(),
    'drive': Kind(
        focal=(450, 650),
        pitch=(12, 26),
        count=(2, 8),
        scale=1.35,
        extent=(25, 200),
        shapes=dict.fromkeys(BASIC_SHAPES, 0.3) | _BULKY,
        surfaces=_FLOORS,
        crowding=(-0.2, 0.4),
        reach=(0.8, 1),
        edge=0,
        harshness=0.8,
        motion='drive',
    ),
    'pile': Kind(
        focal=(480, 800),
        pitch=(28, 70),
        span=(0.55, 1.05),
        count=(2, 14),
        scale=1.15,
        extent=(50, 260),
        shapes=_STACKABLE,
        crowding=(0.85, 1.2),
        reach=(0.25, 0.6),
        glare=0.1,
    ),
    'blocks': Kind(
        focal=(480, 800),
        pitch=(25, 65),
        span=(0.8, 1.4),
        count=(4, 12),
        extent=(25, 170),
        shapes=_BULKY | {'block': 40},
        surfaces=dict.fromkeys(SURFACES, 1.0) | {'wood': 3, 'plain': 2},
        crowding=(0, 0.3),
        reach=(0.3, 0.7),
        half_hidden=0.15,
        tries=1,
        edge=0.35,
        glare=0.1,
        harshness=0.5,
    ),
    'flat': Kind(
        focal=(480, 700),
        pitch=(42, 85),
        span=(1.0, 1.45),
        count=(5, 18),
        extent=(15, 210),
        shapes=dict.fromkeys(BASIC_SHAPES, 1.0) | _THIN | {'gadget': 2, 'can': 2},
        crowding=(-0.2, 0.2),
        reach=(0.8, 1),
        glare=0.7,
    ),
    # `settings` lays these out. A tote's span is in lengths of the tote, a shelf's count a board.
    'workcell': Kind(
        focal=(420, 800), pitch=(20, 80), span=(0.6, 1.3), count=(2, 13), shapes=_INTRICATE
    ),
    'tote': Kind(
        focal=(480, 900), pitch=(40, 90), span=(1.0, 2.1), count=(2, 28), shapes=_INTRICATE
    ),
    'shelf': Kind(
        focal=(450, 800), pitch=(0, 35), span=(0.7, 1.5), count=(2, 8), shapes=_INTRICATE
    ),
    'room': Kind(focal=(400, 700), count=(4, 12), scale=1.3, shapes=_EVERYTHING, surfaces=_FLOORS),
    'dining': Kind(
        focal=(420, 700), pitch=(14, 55), span=(0.8, 1.9), count=(2, 11), shapes=_INTRICATE
    ),
    'closeup': Kind(
        focal=(520, 900),
        pitch=(12, 70),
        span=(0.3, 0.6),
        count=(1, 5),
        scale=1.3,
        shapes=_INTRICATE | {'mechanism': 16, 'vehicle': 4, 'doll': 4},
    ),
    'scatter': Kind(
        focal=(480, 800),
        pitch=(45, 90),
        span=(0.5, 1.2),
        count=(50, 240),
        extent=(13, 36),
        harshness=0.5,
    ),
    'station': Kind(
        focal=(400, 700),
        count=(0, 6),
        shapes=_EVERYTHING | {'block': 45, 'carton': 12, 'can': 8},
        surfaces=_FLOORS,
        harshness=0.7,
        motion='drive',
    ),
    # `tour` lays this out, and its count is for each support.
    'tour': Kind(
        focal=(430, 560),
        pitch=(20, 35),
        count=(2, 4),
        scale=1.2,
        shapes=_BULKY | {'mug': 2, 'tin': 1, 'spray': 1, 'shoe': 1, 'vehicle': 1, 'cookware': 1},
        surfaces=_FLOORS,
        harshness=0.5,
    ),
}
