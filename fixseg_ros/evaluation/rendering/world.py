"""What a scene is made of. The surface is the plane z = 0, z is up, and lengths are metres."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.rendering import mesh
from fixseg_ros.evaluation.rendering.mesh import Vector
from fixseg_ros.geometry.boxes.box import Box
from fixseg_ros.geometry.pose import rigid
from fixseg_ros.io.scene import UNJUDGED


@dataclass(frozen=True, eq=False)
class Material:
    """How a part looks.

    Attributes:
        texture: (side, side, 3) uint8 BGR, with a side that is a power of two. It repeats.
        gloss: The brightness of a highlight; 1 is as bright as white paint.
        sharpness: The Blinn-Phong exponent: the larger, the smaller the highlight.
        metal: 0 to 1: how far it mirrors the room.
        clear: 0 to 1: how far the surface shows through it.
    """

    texture: np.ndarray
    gloss: float = 0.0
    sharpness: float = 30.0
    metal: float = 0.0
    clear: float = 0.0

    def __post_init__(self) -> None:
        side, shape = len(self.texture), self.texture.shape
        if self.texture.dtype != np.uint8 or shape != (side, side, 3) or side.bit_count() != 1:
            raise InputError(
                'a texture must be uint8 BGR and square, with a side that is a power of two, '
                f'not {self.texture.dtype} of shape {shape}'
            )


Part = tuple[np.ndarray, Material]  # a mesh and its look
Look = Material | Vector  # a material, or a plain BGR colour


@dataclass(frozen=True, eq=False)
class Body:
    """Parts in their own frame, and where that frame lies in the world.

    Scenery that is `unjudged` may pass for an object or not, so its pixels count neither way.
    """

    parts: Sequence[Part]
    position: Vector = (0.0, 0.0, 0.0)
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))
    unjudged: bool = False

    @cached_property
    def triangles(self) -> np.ndarray:
        """All the parts as one mesh in the world's frame."""
        whole = np.concatenate([triangles for triangles, _ in self.parts])
        return mesh.moved(whole, self.position, self.rotation)

    @cached_property
    def bounds(self) -> np.ndarray:
        """(2, 3): the least and the greatest corner, in the body's own frame."""
        return mesh.bounds(np.concatenate([triangles for triangles, _ in self.parts]))

    def pushed(self, x: float, y: float, z: float = 0.0) -> Body:
        """The same body, shifted."""
        return replace(self, position=np.add(self.position, (x, y, z)))


@dataclass(frozen=True)
class Light:
    """A lamp above every object.

    Attributes:
        position: (x, y, z).
        colour: The linear BGR light that it throws on the surface at the origin.
        softness: Its radius over its distance: 0.01 gives hard shadows, 0.4 very soft ones.
    """

    position: Vector = (-0.8, -0.5, 2.0)
    colour: Vector = (0.45, 0.45, 0.45)
    softness: float = 0.1


@dataclass(frozen=True, eq=False)
class World:
    """A still scene. `objects[i]` has the label i + 1; everything else has 0.

    Attributes:
        fixtures: Scenery that casts shadows, such as furniture and arms.
        carried: Parts that move with the camera, in its optical frame.
        furnished: Whether objects may be off the surface. Clear things then show whatever is
            behind them, which costs more than showing the surface.
    """

    surface: Body
    objects: Sequence[Body] = ()
    lights: Sequence[Light] = (Light(),)
    ambient: Vector = (0.55, 0.55, 0.55)
    scenery: Sequence[Body] = ()
    fixtures: Sequence[Body] = ()
    carried: Sequence[Part] = ()
    furnished: bool = False

    def __post_init__(self) -> None:
        # Shadows are cached for each world, so it must not change with the caller's list.
        for name in ('objects', 'lights', 'scenery', 'fixtures', 'carried'):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        if len(self.objects) >= UNJUDGED:
            raise InputError(f'{len(self.objects)} objects: a world holds at most {UNJUDGED - 1}')


@dataclass(frozen=True, eq=False)
class Pose:
    """Where a camera is. The columns of `rotation` are its right, down and forward directions."""

    position: np.ndarray
    rotation: np.ndarray

    def shifted(self, right: float, down: float = 0.0, forward: float = 0.0) -> Pose:
        """Moved along its own axes."""
        return Pose(self.position + self.rotation @ (right, down, forward), self.rotation)

    def turned(self, pan: float, tilt: float = 0.0, roll: float = 0.0) -> Pose:
        """Turned on the spot, in degrees: to the right, upwards and clockwise."""
        rotation = mesh.turn('y', pan) @ mesh.turn('x', tilt) @ mesh.turn('z', roll)
        return Pose(self.position, self.rotation @ rotation)

    @property
    def matrix(self) -> np.ndarray:
        """4x4, from the optical frame to the world's, as `Frame.pose` is."""
        return rigid(self.rotation, self.position)

    def to_camera(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) points of the world in the camera's optical frame."""
        return (points - self.position) @ self.rotation


Setting = tuple[World, Pose]  # and where the camera starts


def look_at(
    target: Vector = (0, 0, 0), distance: float = 0.8, pitch: float = 45.0, yaw: float = 0.0
) -> Pose:
    """A camera that looks down at `target` by `pitch` degrees; along +y when `yaw` is 0."""
    rotation = mesh.turn('z', yaw) @ mesh.turn('x', -90 - pitch)
    return Pose(np.asarray(target, float) - distance * rotation[:, 2], rotation)


def paint(look: Look, gloss: float = 0.0, sharpness: float = 30.0) -> Material:
    """The material of a plain BGR colour. A material is returned as it is."""
    if isinstance(look, Material):
        return look
    return Material(np.clip(look, 0, 255).astype(np.uint8).reshape(1, 1, 3), gloss, sharpness)


def plane(look: Look, size: Vector = (40, 40), centre: Vector = (0, 0), tile: float = 1.2) -> Body:
    """A rectangular surface, whose texture repeats every `tile` metres."""
    top = mesh.quad((-size[0] / 2, size[1] / 2, 0), (size[0], 0, 0), (0, -size[1], 0), tile)
    return Body([(top, paint(look))], (centre[0], centre[1], 0))


def box(size: Vector, at: Vector, look: Look, yaw: float = 0.0) -> Body:
    """A box whose base is centred on `at`, which is (x, y) or (x, y, z)."""
    return place([(face, paint(look)) for face in mesh.cuboid(size)], at, yaw)


def cylinder(radius: float, height: float, at: Vector, look: Look) -> Body:
    """An upright cylinder whose base is centred on `at`."""
    side = mesh.lathe([(radius, height), (radius, 0)], 2)
    meshes = side, mesh.disc(radius, height), mesh.disc(radius, 0)
    return place([(part, paint(look)) for part in meshes], at)


def ball(radius: float, at: Vector, look: Look) -> Body:
    """A ball that rests on `at`."""
    return place([(mesh.sheet(radius * (mesh.sphere(21, 41) + np.eye(3)[2])), paint(look))], at)


def place(parts: Sequence[Part], at: Vector, yaw: float = 0.0) -> Body:
    """Parts with their origin on `at`, which is (x, y) or (x, y, z), turned by `yaw` degrees."""
    return Body(parts, (*at, 0.0)[:3], mesh.turn('z', yaw))


def true_box(body: Body, pose: Pose) -> Box:
    """The body's own bounding box in the camera's optical frame, with its longer side as x."""
    low, high = body.bounds
    centre = pose.to_camera(body.rotation @ (low + high) / 2 + body.position)
    size, axes = high - low, pose.rotation.T @ body.rotation
    if size[1] > size[0]:
        size, axes = size[[1, 0, 2]], axes @ mesh.turn('z', 90)
    orientation = Rotation.from_matrix(axes).as_quat()
    return Box(tuple(centre.tolist()), tuple(size.tolist()), tuple(orientation.tolist()))
