"""An object's box, gathered over its views: steady while it is still, and quick when it moves."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fixseg_ros.geometry.boxes.box import UprightBox
from fixseg_ros.geometry.boxes.solid import ANGLE_STEP, ANGLES, Solid
from fixseg_ros.geometry.boxes.triangulation import Outline, triangulate
from fixseg_ros.geometry.pose import apply, yaw_of
from fixseg_ros.geometry.visibility import Visibility
from fixseg_ros.runtime.fast_arrays import median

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
RANGED_FOR = 5  # views for which a range sensor's box is still the better one
MOST_SPREAD, SETTLED = 0.1, 0.012  # of the range: for a first box, and for a steady one
ROUGH = 0.03  # ... and beyond which every frame is used
MOST_LEAP = 0.05  # metres by which its centre may change in a frame before that
MISFIT = 4.0  # noises, by which the outline of an object that has moved is off
SHARED = 2.5  # the factor on a range's spread for the errors of pose that all its views share
RETURN = 4.0  # metres of travel without it, over which odometry drifts
RETURN_NOISE, MOVE_NOISE = 0.012, 0.15  # metres from its old place, after that and after a move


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
        earlier: Its box before those outlines, and the covariance of where that is now.
    """

    box: UprightBox | None = None
    whole: bool = False
    spread: float = 0.0
    points: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))
    costs: np.ndarray | None = None
    sizes: tuple[np.ndarray, ...] = ()
    centres: tuple[np.ndarray, ...] = ()
    outlines: tuple[Outline, ...] = ()
    earlier: tuple[UprightBox, np.ndarray] | None = None

    @classmethod
    def remembered(
        cls,
        box: UprightBox,
        whole: bool,
        spread: float,
        points: np.ndarray,
        costs: np.ndarray | None,
    ) -> Shape:
        """One whose views were not kept. Its box counts as half as many as are."""
        return cls(
            box,
            whole,
            spread,
            points,
            costs,
            (box.size,) * (SIZES // 2),
            (box.centre,) * (CENTRES // 2),
        )

    @property
    def rough(self) -> bool:
        """Whether it has no box yet, or one whose range is still much in doubt."""
        return self.box is None or self.spread > ROUGH

    def moved(self, move: np.ndarray) -> Shape:
        """After a transform that turns only about z."""
        turn, turns = move[:3, :3], round(yaw_of(move) / ANGLE_STEP)
        return replace(
            self,
            box=self.box and self.box.moved(move),
            points=apply(move, self.points),
            costs=None if self.costs is None else np.roll(self.costs, turns),
            centres=tuple(apply(move, each) for each in self.centres),
            outlines=tuple(each.moved(move) for each in self.outlines),
            earlier=self.earlier and (self.earlier[0].moved(move), turn @ self.earlier[1] @ turn.T),
        )

    def retraced(self, move_at: Callable[[float], np.ndarray], travelled: float) -> Shape:
        """After a correction of the camera's path, which gives a move for each odometer reading.

        One camera's box is made again, since the baselines that it rests on have changed.
        """
        shape = self.moved(move_at(travelled))
        if len(self.outlines) < 2 or self.box is None:
            return shape
        outlines = tuple(each.moved(move_at(each.travelled)) for each in self.outlines)
        before, after = (
            triangulate(each, shape.earlier).box for each in (shape.outlines, outlines)
        )
        assert shape.box is not None
        box = replace(shape.box, centre=shape.box.centre + after.centre - before.centre)
        return replace(shape, box=box, outlines=outlines)


def add_solid(
    shape: Shape,
    solid: Solid,
    truncated: bool,
    seen: Visibility,
    own: np.ndarray,
    origin: np.ndarray,
    watched: bool,
) -> Shape:
    """Take in a view from a range sensor at `origin`.

    Args:
        seen: What that view shows at the shape's `points`.
        own: Whether each of them lies on the object's mask.
        watched: Whether the last view was from about here. Only then can poses show a small move.
    """
    old, points = shape.box, solid.seen[:: 1 + len(solid.seen) // POINTS]
    if not (solid.measured and len(shape.points)):  # a guess from the outline gives way to depth
        return _first(solid, truncated, points if solid.measured else points[:0])
    if old is None or shape.costs is None or not (shape.whole or truncated):
        return _first(solid, truncated, points)
    now, noise = solid.box_at(old.yaw), MOVE + MOVE_SHARE * math.dist(old.centre, origin)
    shift, grown = math.dist(now.centre, old.centre), now.size - old.size
    resized = float(np.abs(grown).max())
    # A wrong mask moves one side, and so changes the size by twice the shift.
    alike = not truncated and resized < noise
    shifted = not truncated and shift > max(noise, 2 * resized if not alike else 0)
    if watched and not (shifted and alike) and (seen.empty & ~own).mean() > VACATED:
        return _first(solid, truncated, points)
    if shifted or (alike and not watched):
        centre = now.centre
        sizes = (*shape.sizes, now.size)[-SIZES:]
        return replace(
            shape,
            box=replace(old, centre=centre),
            centres=(centre,) * (1 if watched else 2),
            points=points,
            sizes=sizes,
        )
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
    target = UprightBox(median(np.array(centres)), median(np.array(sizes)), now.yaw)
    points = points if (now.size > SHRUNK * old.size).all() else shape.points
    return Shape(
        _towards(old, target, MOST_CHANGE) if watched else target,
        True,
        0.0,
        points,
        costs,
        sizes,
        centres,
    )


def add_outline(
    shape: Shape, outline: Outline, truncated: bool, watched: bool, heights: Sequence[float]
) -> Shape:
    """Take in a view from one camera, given the `heights` of the surfaces that it may stand on."""
    old, outlines, earlier = shape.box, shape.outlines, shape.earlier
    gap = abs(outline.travelled - outlines[-1].travelled) if outlines else math.inf
    returns = old is not None and gap > RETURN and shape.spread < MOST_SPREAD / 2
    if len(outline.normals) < FEWEST_TANGENTS or (truncated and returns):
        return shape
    if old and (returns or not outlines):  # the old outlines would all be off by the same drift
        outlines, earlier = (
            (),
            (old, _covariance(old, outlines or (outline,), shape.spread, RETURN_NOISE)),
        )
    outlines = _spread_out((*outlines, outline))
    if shape.costs is not None and len(outlines) < RANGED_FOR:
        return replace(shape, outlines=outlines, earlier=earlier)
    fit = triangulate(outlines, earlier, heights)
    if moved := fit.misfit > MISFIT and watched:
        outlines = (outline,)
        earlier = (old, _covariance(old, outlines, 0.0, MOVE_NOISE)) if old else None
        fit = triangulate(outlines, earlier, heights)
    box = fit.box if old or fit.spread < MOST_SPREAD else None
    if box and old and shape.whole and watched:
        settled = len(outlines) > 1 and shape.spread < SETTLED
        box = _towards(old, box, math.inf if moved else MOST_CHANGE if settled else MOST_LEAP)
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


def _towards(old: UprightBox, target: UprightBox, most: float) -> UprightBox:
    """The target, with its sides within MOST_CHANGE of the old, and its centre within `most`."""
    if np.abs(target.size - old.size).max() > GROSS:
        return target
    size = old.size + (target.size - old.size).clip(-MOST_CHANGE, MOST_CHANGE)
    share = min(most / (math.dist(target.centre, old.centre) + 1e-9), 1)
    return UprightBox(old.centre + share * (target.centre - old.centre), size, target.yaw)


def _spread_out(outlines: tuple[Outline, ...]) -> tuple[Outline, ...]:
    """No more than OUTLINES: the one that adds least to the path of the camera goes."""
    if len(outlines) <= OUTLINES:
        return outlines
    spans = [math.dist(a.origin, b.origin) for a, b in zip(outlines, outlines[2:], strict=False)]
    least = 1 + spans.index(min(spans))
    return outlines[:least] + outlines[least + 1 :]


def _covariance(
    box: UprightBox, outlines: tuple[Outline, ...], spread: float, noise: float
) -> np.ndarray:
    ray = box.centre - outlines[-1].origin
    return noise**2 * np.eye(3) + (SHARED * spread) ** 2 * np.outer(ray, ray)
