"""Put bodies down beside, on, in and against one another, so that none passes through another."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fixseg_ros.evaluation.rendering import mesh
from fixseg_ros.evaluation.rendering.raster import height_map
from fixseg_ros.evaluation.rendering.world import Body

CELL = 0.003  # metres: how closely touching bodies meet


@dataclass(frozen=True, eq=False)
class Footprint:
    """A body and the heights of its top and underside on a grid of cells; infinite beside it."""

    body: Body
    corner: np.ndarray  # the (x, y) cell of the first element
    top: np.ndarray
    underside: np.ndarray

    @classmethod
    def of(cls, body: Body) -> Footprint:
        """Measure a body that is over the origin, and lower it onto the surface."""
        low, high = mesh.bounds(body.triangles)
        corner = np.floor(low[:2] / CELL).astype(int)
        columns, rows = np.ceil(high[:2] / CELL).astype(int) - corner + 1
        points = body.triangles[..., :3] - (0, 0, low[2])
        top = height_map(points, corner * CELL, CELL, (rows, columns))
        underside = -height_map(points * (1, 1, -1), corner * CELL, CELL, (rows, columns))
        return cls(body.pushed(0, 0, -low[2]), corner, top, underside)

    def at(self, cell: np.ndarray, height: float = 0.0) -> Footprint:
        """Shifted by whole (x, y) cells, and raised."""
        body = self.body.pushed(cell[0] * CELL, cell[1] * CELL, height)
        return replace(
            self,
            body=body,
            corner=self.corner + cell,
            top=self.top + height,
            underside=self.underside + height,
        )

    @property
    def cell(self) -> np.ndarray:
        """The (x, y) cell under the body's origin."""
        return np.rint(np.array(self.body.position[:2]) / CELL).astype(int)


def gaps(cast: Footprint, cell: np.ndarray, placed: list[Footprint]) -> np.ndarray:
    """How far the body must rise at `cell` to clear the others, for each of its own cells."""
    rise: np.ndarray = np.full(cast.top.shape, -np.inf, np.float32)
    x, y = (cast.corner + cell).tolist()
    for other in placed:
        u, v = other.corner.tolist()
        left, right = max(x, u), min(x + rise.shape[1], u + other.top.shape[1])
        near, far = max(y, v), min(y + rise.shape[0], v + other.top.shape[0])
        if left < right and near < far:
            own = np.s_[near - y : far - y, left - x : right - x]
            below = other.top[near - v : far - v, left - u : right - u]
            rise[own] = np.maximum(rise[own], below - cast.underside[own])
    return rise


def stand(cast: Footprint, cell: np.ndarray, placed: list[Footprint]) -> Footprint | None:
    """On the surface at `cell`, if there is room."""
    return cast.at(cell) if gaps(cast, cell, placed).max() <= 0 else None


def slide(
    cast: Footprint, start: np.ndarray, way: np.ndarray, placed: list[Footprint]
) -> Footprint | None:
    """At the first free place from the cell `start` along the unit vector `way`: touching."""

    def free(distance: int) -> bool:
        return bool(gaps(cast, start + np.rint(distance * way).astype(int), placed).max() <= 0)

    stride = 8
    coarse = next((distance for distance in range(stride, 200, stride) if free(distance)), None)
    if coarse is None:
        return None
    distance = next(d for d in range(coarse - stride + 1, coarse + 1) if free(d))
    return cast.at(start + np.rint(distance * way).astype(int))


def drop(
    cast: Footprint, cell: np.ndarray, placed: list[Footprint], nested: bool = False
) -> Footprint | None:
    """On top of what lies at `cell`, if it is borne all round or `nested` in a hollow."""
    rise = gaps(cast, cell, placed)
    height = float(rise.max())
    if height <= 0:
        return None
    borne = np.argwhere(rise > height - 0.004)[:, ::-1] + cast.corner
    balanced = (borne.min(axis=0) < 0).all() and (borne.max(axis=0) > 0).all()
    return cast.at(cell, height) if balanced or nested else None
