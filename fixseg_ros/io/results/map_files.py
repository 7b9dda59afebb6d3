"""map.json and map.png: the object map at the end of a run with poses."""

from __future__ import annotations

import json
import math

import numpy as np

from fixseg_ros.drawing.room_map import draw_map
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.odometry.trust import PoseFault
from fixseg_ros.io.results.output_folder import OutputFolder
from fixseg_ros.io.results.records import describe_map, rounded
from fixseg_ros.result import Result

VERSION = 1
MAP, MAP_PICTURE = 'map.json', 'map.png'
_STRIDE = 0.02  # metres between the points of the path


class MapFiles:
    """Follows the camera's path, and keeps the newest map.

    Attributes:
        last: The stamp and the result of the last frame that had a pose.
    """

    def __init__(self, out: OutputFolder, fixed_frame: str | None) -> None:
        self.last: tuple[float, Result] | None = None
        self._out, self._fixed_frame = out, fixed_frame
        self._path: list[list[float]] = []

    def add(self, index: int, frame: Frame, result: Result, overlay: np.ndarray) -> None:
        """Take the next frame."""
        if frame.pose is None:
            return
        # The fixed frame has moved, so the path so far does not lie in it.
        if result.pose_fault is PoseFault.JUMP:
            self._path.clear()
        self.last, position = (frame.stamp, result), frame.pose[:3, 3].tolist()
        if not self._path or math.dist(position, self._path[-1]) >= _STRIDE:
            self._path.append(position)

    def close(self) -> None:
        """Write both files, if there was a pose."""
        if self.last is None:
            return
        stamp, result = self.last
        head = {'version': VERSION, 'frame_id': self._fixed_frame, 'stamp': float(stamp)}
        contents = {**head, **describe_map(result), 'path': rounded(self._path)}
        self._out.write(MAP, json.dumps(contents).encode() + b'\n')
        picture = draw_map(result.known, result.known_surfaces, np.array(self._path))
        self._out.write_image(MAP_PICTURE, picture)
