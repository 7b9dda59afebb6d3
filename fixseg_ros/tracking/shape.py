"""An object's box, gathered over its views: steady while it is still, and quick when it moves."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from fixseg_ros.geometry.boxes.box import UprightBox
from fixseg_ros.geometry.boxes.solid import ANGLE_STEP, ANGLES, Solid
from fixseg_ros.geometry.boxes.triangulation import Outline, triangulate
from fixseg_ros.geometry.visibility import Visibility

MOST_CHANGE = 0.008  # metres by which a still object's side or centre may change in a frame
GROSS = 0.12  # ... unless most views say that a side is wrong by this much
SIZES, CENTRES, OUTLINES = 9, 5, 14  # views that are kept of each
POINTS = 64
MOVE, MOVE_SHARE = 0.012, 0.01  # metres, and of the range: a shift that noise does not explain
VACATED = 0.35  # the share of its points that the camera sees through once it has turned or moved
HIDDEN = 0.15  # ... and that other things may hide, before a view counts as partial
SHRUNK = 0.9  # of its sides: a smaller view's points do not stand for the whole
COSTS_KEPT = 0.75  # of the evidence on its yaw, at each view
# The share of its footprint that another yaw must bring: for an oblong, and for a thing that may be
# round, whose yaw means nothing.
TIGHTER = (0.9, 0.75)
SQUARE = 0.8  # its short side over its long one, from which it may be round
# From one camera:
FEWEST_TANGENTS = 3
OUTLASTS = 5  # views for which a range sensor's box is still the better one
MOST_SPREAD, SETTLED = 0.1, 0.02  # of the range: for a first box, and for a steady one
MISFIT = 2.5  # noises, by which the outline of an object that has moved is off
RETURN_SPREAD, MOVE_SPREAD = 0.04, 0.15  # of its old range, after an absence and after a move


@dataclass(frozen=True, eq=False)
class Shape:
    """All in the local frame.

    Attributes:
        box: As reported. One camera has none until it has moved far enough.
        whole: Whether the object has been seen clear of the image's border.
        spread: The uncertainty of its range, as a share; 0 for a range sensor.
        points: (n, 3) on its visible side.
        costs: Those of its `Solid`s, averaged.
        sizes, centres, outlines: Of recent views.
        earlier: Its centre before those outlines, and that one's spread.
    """

    box: UprightBox | None = None
    whole: bool = False
    spread: float = 0.0
    points: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))
    costs: np.ndarray | None = None
    sizes: tuple[np.ndarray, ...] = ()
    centres: tuple[np.ndarray, ...] = ()
    outlines: tuple[Outline, ...] = ()
    earlier: tuple[np.ndarray, float] | None = None

    def after_absence(self) -> Shape:
        """Without the views of its position, since odometry drifts."""
        earlier = (self.box.centre, math.hypot(self.spread, RETURN_SPREAD)) if self.box else None
        return replace(self, centres=(), outlines=(), earlier=earlier)


def add_solid(
    shape: Shape,
    solid: Solid,
    truncated: bool,
    seen: Visibility,
    own: np.ndarray,
    origin: np.ndarray,
) -> Shape:
    """Take in a view from a range sensor at `origin`.

    Args:
        seen: What that view shows at the shape's `points`.
        own: Whether each of them lies on the object's mask.
    """
    old, points = shape.box, solid.seen[:: 1 + len(solid.seen) // POINTS]
    if old is None or shape.costs is None or not (shape.whole or truncated):
        return _first(solid, truncated, points)
    now, noise = solid.box_at(old.yaw), MOVE + MOVE_SHARE * math.dist(old.centre, origin)
    shift, grown = math.dist(now.centre, old.centre), now.size - old.size
    resized = float(np.abs(grown).max())
    # A wrong mask moves one side, and so changes the size by twice the shift.
    shifted = not truncated and shift > max(noise, resized)
    if not (shifted and resized < noise) and (seen.empty & ~own).mean() > VACATED:
        return _first(solid, truncated, points)
    if shifted:
        box = replace(old, centre=now.centre)
        return replace(shape, box=box, centres=(now.centre,), points=points)
    if not shape.whole and now.size.prod() > old.size.prod():
        return _first(solid, truncated, points)
    if truncated and grown.max() > 2 * noise:
        return shape
    if truncated or (grown.min() < 0 and (seen.hidden & ~own).mean() > HIDDEN):
        return _around(shape, old, now, noise)

    costs = COSTS_KEPT * shape.costs + (1 - COSTS_KEPT) * solid.costs
    sizes, best = shape.sizes, int(costs.argmin())
    if best != round(old.yaw / ANGLE_STEP) % ANGLES:
        turned = _at_either(solid, best * ANGLE_STEP, old.size)
        square = bool(old.size[:2].min() > SQUARE * old.size[:2].max())
        if turned.size[:2].prod() < TIGHTER[square] * now.size[:2].prod():
            now, sizes = turned, (old.size,)
    sizes, centres = (*sizes, now.size)[-SIZES:], (*shape.centres, now.centre)[-CENTRES:]
    target = UprightBox(_median(centres), _median(sizes), now.yaw)
    points = points if (now.size > SHRUNK * old.size).all() or not shape.centres else shape.points
    return Shape(
        _towards(old, target, bool(shape.centres)), True, 0.0, points, costs, sizes, centres
    )


def add_outline(shape: Shape, outline: Outline, truncated: bool) -> Shape:
    """Take in a view from one camera."""
    old = shape.box
    if len(outline.normals) < FEWEST_TANGENTS or (truncated and old and not shape.outlines):
        return shape
    outlines, earlier = _spread_out((*shape.outlines, outline)), shape.earlier
    if shape.costs is not None and len(outlines) < OUTLASTS:
        return replace(shape, outlines=outlines)
    fit = triangulate(outlines, _expected(earlier, outline))
    if moved := fit.misfit > MISFIT:
        outlines, earlier = (outline,), (old.centre, MOVE_SPREAD) if old else None
        fit = triangulate(outlines, _expected(earlier, outline))
    box = fit.box if old or fit.spread < MOST_SPREAD else None
    if box and old and shape.whole:
        box = _towards(old, box, not moved and bool(shape.outlines) and shape.spread < SETTLED)
    whole = shape.whole or (box is not None and not truncated)
    return Shape(box, whole, fit.spread, outlines=outlines, earlier=earlier)


def _first(solid: Solid, truncated: bool, points: np.ndarray) -> Shape:
    box = solid.box
    return Shape(box, not truncated, 0.0, points, solid.costs, (box.size,), (box.centre,))


def _around(shape: Shape, old: UprightBox, part: UprightBox, noise: float) -> Shape:
    """The shape, shifted no more than it takes to hold the part that is seen."""
    offset = old.axes @ (part.centre - old.centre)
    beyond = np.maximum(np.abs(offset) - np.abs(old.size - part.size) / 2 - noise, 0)
    if not beyond.any():
        return shape
    shift = np.copysign(beyond, offset) @ old.axes
    box = replace(old, centre=old.centre + shift)
    return replace(shape, box=box, points=shape.points + shift, centres=())


def _at_either(solid: Solid, yaw: float, size: np.ndarray) -> UprightBox:
    """The box at this yaw or a quarter turn on, so that the same side stays the longer."""
    box = solid.box_at(yaw)
    if (box.size[0] > box.size[1]) == (size[0] > size[1]):
        return box
    return UprightBox(box.centre, box.size[[1, 0, 2]], yaw + math.pi / 2)


def _median(views: tuple[np.ndarray, ...]) -> np.ndarray:
    ordered = np.sort(views, axis=0)
    return (ordered[(len(views) - 1) // 2] + ordered[len(views) // 2]) / 2


def _towards(old: UprightBox, target: UprightBox, still: bool) -> UprightBox:
    """The target, with its sides within MOST_CHANGE of the old, and its centre too if `still`."""
    if np.abs(target.size - old.size).max() > GROSS:
        return target
    size = old.size + (target.size - old.size).clip(-MOST_CHANGE, MOST_CHANGE)
    share = MOST_CHANGE / max(math.dist(target.centre, old.centre), MOST_CHANGE) if still else 1
    return UprightBox(old.centre + share * (target.centre - old.centre), size, target.yaw)


def _spread_out(outlines: tuple[Outline, ...]) -> tuple[Outline, ...]:
    """No more than OUTLINES: the one that adds least to the path of the camera goes."""
    if len(outlines) <= OUTLINES:
        return outlines
    spans = [math.dist(a.origin, b.origin) for a, b in zip(outlines, outlines[2:], strict=False)]
    least = 1 + spans.index(min(spans))
    return outlines[:least] + outlines[least + 1 :]


def _expected(earlier: tuple[np.ndarray, float] | None, outline: Outline) -> tuple[float, float]:
    if earlier is None:
        return 0.0, math.inf
    nearness = 1 / math.dist(earlier[0], outline.origin)
    return nearness, earlier[1] * nearness
