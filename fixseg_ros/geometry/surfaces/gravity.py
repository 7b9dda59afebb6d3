"""Which way is up, for a camera that is mounted any way: the way that objects stand."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.geometry.surfaces.choice import upright_odds
from fixseg_ros.geometry.surfaces.grid import Grid
from fixseg_ros.geometry.surfaces.ransac import find_planes

LEVEL = math.cos(math.radians(12))  # normals that agree this well are of one direction
PLUMB = math.sin(math.radians(12))
# The most that up has along an upright camera's x, y and z: it rolls by 30 degrees, looks straight
# down and a little beyond, or looks up by 37.
UPRIGHT = (0.5, 0.1, 0.6)
TOUCH = 4.0  # cells: how far behind or before an object a surface may be that it touches
FEWEST_CONTACTS = 3  # cells
# Against 1 for each object that touches a plane of that direction:
USUAL = 0.6  # for the plane that an upright camera would take
KEPT = 1.5  # for the direction of the frame before

_AROUND = np.ones((5, 5), np.uint8)


@dataclass(frozen=True, eq=False)
class Gravity:
    """What a scene says of up.

    Attributes:
        up: A unit vector in the optical frame: a surface's own normal, where one is level.
        confirms: Whether objects stand on a plane that is level by the given direction.
        denies: Whether they plainly stand another way. `up` is then the scene's.
    """

    up: np.ndarray
    confirms: bool = False
    denies: bool = False


def find_gravity(
    grid: Grid,
    labels: np.ndarray,
    usual: SupportPlane | None,
    given: np.ndarray | None = None,
    before: np.ndarray | None = None,
    trusted: bool = False,
) -> Gravity | None:
    """Find up. None if nothing tells it.

    Args:
        labels: (rows, columns) the object in each cell, or 0.
        usual: The support plane for an upright camera.
        given: The caller's up, which stands if it is `trusted`, or unless the scene denies it.
        before: Up as the last frame had it, turned with the camera.
    """
    normals, loads = loaded_planes(grid, labels)
    if not len(normals):
        guess = before if given is None else given
        return None if guess is None else Gravity(guess)
    votes = loads.astype(float)
    for direction, weight in ((usual.normal if usual else None, USUAL), (before, KEPT)):
        if direction is not None:
            votes += weight * (normals @ direction > LEVEL)
    best = int(votes.argmax())  # the largest plane, among equals
    if given is None:
        unseen = before is not None and not votes.any()
        return Gravity(before if before is not None and unseen else normals[best])
    level, rivals = normals @ given > LEVEL, rivals_of(given, normals)
    outvoted = not trusted and rivals[best] and loads[best] > loads[level].max(initial=0)
    if outvoted and (_is_odd(given) or not level.any()):
        return Gravity(normals[best], denies=True)
    if level.any():
        lead = loads[level].max() >= (loads.max() if _is_odd(given) else 0)
        return Gravity(normals[level.argmax()], confirms=bool(loads[level].any() and lead))
    return Gravity(given)


def loaded_planes(grid: Grid, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (n, 3) normals of a view's planes, and how many objects touch one of that direction."""
    fits = find_planes(grid.only(labels == 0))
    if not fits:
        return np.zeros((0, 3)), np.zeros(0, int)
    normals = np.array([fit.normal for fit in fits], np.float64)
    samples, touched = _contacts(grid, labels)
    rays = np.vstack([samples[:2], np.ones(len(touched))])
    on = np.array([np.abs(fit.coefficients @ rays - samples[2]) < fit.slack for fit in fits])
    alike = normals @ normals.T > LEVEL
    # A cell where two planes meet says nothing for either.
    on = (alike @ on) & ~(~alike @ on)
    return normals, np.array(
        [np.count_nonzero(np.bincount(touched[e]) >= FEWEST_CONTACTS) for e in on]
    )


def rivals_of(given: np.ndarray, normals: np.ndarray, plumb: float = PLUMB) -> np.ndarray:
    """Which planes would speak against a given up, if objects stood on them.

    Things also touch walls, and hang on them. That counts only where the camera would have to be
    mounted oddly, and an upright one would take the wall for a floor.
    """
    cosines = normals @ given
    floors = np.array([upright_odds(-each) >= 0.5 for each in normals], bool) & _is_odd(given)
    return (cosines <= LEVEL) & (floors | (np.abs(cosines) > plumb))


def _is_odd(up: np.ndarray) -> bool:
    return bool((np.array([abs(up[0]), up[1], up[2]]) > UPRIGHT).any())


def _contacts(grid: Grid, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `Grid.samples` of the cells that touch an object, and which one each touches."""
    nearness = grid.nearness
    beside = cv2.dilate(nearness * (labels > 0), _AROUND)
    touches = (labels == 0) & (np.abs(beside - nearness) < TOUCH * grid.pitch * nearness)
    cells = np.flatnonzero(touches & (beside > 0))
    return grid.samples(cells), cv2.dilate(labels, _AROUND).take(cells)
