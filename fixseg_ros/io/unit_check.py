"""Whether depth whose unit was assumed is really in metres.

A far wall and a near table in tenths of a millimetre give the same numbers. They differ in the
size of the things found, and in how the depth changes as the camera moves.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cache

import numpy as np

from fixseg_ros.config import Config
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.pose import apply, inverse
from fixseg_ros.io.depth_units import span_of
from fixseg_ros.result import Result
from fixseg_ros.segmenter import Segmenter

# A view that can only be in metres has a tenth of its depth within NEAR, and a tenth beyond
# NEAREST. In 190 real scenes of things to pick up, these tenths reached 1.1 and 0.4 m.
NEAREST, NEAR = 0.2, 1.5
_FARTHEST = 20.0  # metres: the range of a stereo depth camera
_REACH = 3.0  # metres, beyond which only a small thing speaks for the unit
_SMALL_WITHIN, _SMALL_BEYOND = 0.4, 0.25  # metres: most things are 0.1 to 0.2 long
_ENOUGH = 10  # small things, less large ones
_FACTORS = (1, 0.25, 0.2, 0.1, 4)  # the last wins when the wheels turn but the camera stands
_STEP = 0.1  # metres that the camera must move before two views are compared
_AGREES, _CLEARLY = 0.02, 0.02  # of the depth: the best factor's miss, and its lead
_GRID, _FEWEST_POINTS = 24, 50
_STRIDE = 10  # frames between those that are segmented once there is doubt


class UnitCheck:
    """Weighs one camera's frames until they bear the unit out.

    Until then, segment them with no `camera`, which gives masks but no boxes and no map.

    Attributes:
        confirmed: Nothing more need be shown to it.
    """

    def __init__(self) -> None:
        self.confirmed = False
        self._votes, self._cause = 0, ''
        self._earlier: Frame | None = None

    @property
    def doubt(self) -> str | None:
        """What speaks against the unit, with the cure, if more does than for it."""
        if self.confirmed or self._votes > 0 or not self._cause:
            return None
        return (
            f'{self._cause}; set depth_scale (--depth-scale) to the metres in one stored unit: '
            '0.001 for millimetres, 0.0001 for tenths of one, 0.0002 for TUM RGB-D, '
            '0.00025 for a RealSense L515, 0.01 for centimetres or 1 for metres'
        )

    def add_view(self, frame: Frame) -> None:
        """Weigh a frame's depth and pose."""
        if self.confirmed or frame.depth is None or not (span := span_of(frame.depth)):
            return
        if span[1] < NEAREST:
            self._cause = f'depth lies mostly within {span[1]:.2g} m, which is too near to trust'
        elif span[0] > _FARTHEST:
            self._cause = f'depth lies mostly beyond {span[0]:.0f} m, which is too far to trust'
        elif span[0] <= NEAR:
            self.confirmed = True
        elif frame.pose is not None and frame.camera is not None:
            self._compare(frame)

    def add_things(self, frame: Frame, result: Result) -> None:
        """Weigh the sizes that this frame's depth gives to the objects found in it."""
        if self.confirmed or frame.depth is None:
            return
        focal = (frame.camera or Camera.nominal(*frame.depth.shape[::-1])).fx
        for found in result.objects:
            x, y, width, height = found.bbox
            window = np.s_[y : y + height, x : x + width]
            depths = frame.depth[window][result.labels[window] == found.id]
            if not depths.any() or (away := float(np.median(depths[depths > 0]))) < NEAREST:
                continue
            size = away * max(width, height) / focal
            if size <= (_SMALL_WITHIN if away <= _REACH else _SMALL_BEYOND):
                self._votes += 1
            else:
                self._votes -= 1
                self._cause = f'depth makes things {size:.2g} m long, and {away:.2g} m away'
        self.confirmed = self._votes >= _ENOUGH

    def _compare(self, frame: Frame) -> None:
        """Find the factor on depth at which the poses take an earlier view to this one."""
        earlier = self._earlier = self._earlier or frame
        assert earlier.pose is not None and frame.pose is not None
        step = inverse(frame.pose) @ earlier.pose
        if math.hypot(*step[:3, 3]) < _STEP:
            return
        stated, *others = (_miss(earlier, frame, step, factor) for factor in _FACTORS)
        if stated < min(_AGREES, min(others) - _CLEARLY):
            self.confirmed = True
        elif min(others[:-1]) < min(_AGREES, stated - _CLEARLY):
            self._votes -= _ENOUGH
            self._cause = 'depth is several times farther than the poses allow'
        elif stated < _AGREES:  # it may tell after a longer way
            return
        self._earlier = frame


def doubt_about_unit(frames: Iterable[Frame]) -> str | None:
    """Read on until the unit is borne out, and give the doubt that is left."""
    check, segmenter = UnitCheck(), cache(lambda: Segmenter(Config(persistence=False)))
    for index, frame in enumerate(frames):
        check.add_view(frame)
        if not (check.confirmed or frame.depth is None or (check.doubt and index % _STRIDE)):
            check.add_things(frame, segmenter().process(frame))
        if check.confirmed:
            break
    return check.doubt


def _miss(earlier: Frame, frame: Frame, step: np.ndarray, factor: float) -> float:
    """The median share by which the depth differs from the earlier one, moved by the step."""
    assert earlier.camera and frame.camera and earlier.depth is not None and frame.depth is not None
    rows, columns = (np.linspace(0, side - 1, _GRID).astype(int) for side in earlier.depth.shape)
    x, y = (each.ravel() for each in np.meshgrid(columns, rows))
    rays = np.column_stack([earlier.camera.unproject(np.column_stack([x, y])), np.ones(len(x))])
    depths = earlier.depth[y, x]
    points = apply(step, factor * (rays * depths[:, None])[depths > 0])
    points = points[points[:, 2] > 0]
    if len(points) < _FEWEST_POINTS:
        return math.inf
    pixels = np.rint(frame.camera.project(points))
    inside = ((pixels >= 0) & (pixels < frame.depth.shape[::-1])).all(axis=1)
    seen = factor * frame.depth[tuple(pixels[inside].astype(int).T[::-1])]
    misses = np.abs(seen / points[inside, 2] - 1)[seen > 0]
    return float(np.median(misses)) if len(misses) >= _FEWEST_POINTS else math.inf
