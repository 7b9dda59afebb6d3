"""Which of a pose file's poses goes with each frame."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.io.pose_file import read_poses
from fixseg_ros.io.recording import FRAME_RATE, Clock, Warn
from fixseg_ros.io.trajectory import SLACK, MissingPose, Trajectory

_SAME_SPAN = 1.5 / FRAME_RATE  # seconds


@dataclass(frozen=True)
class FramePoses:
    """A file's poses. If `by_line`, frame N has line N's pose and stamp, else by its stamp."""

    path: Path
    trajectory: Trajectory
    by_line: bool

    def apply(self, frame: Frame, index: int, warn: Warn = warnings.warn) -> Frame:
        """The frame with its pose, or with none if the file does not cover it."""
        stamps = self.trajectory.stamps
        if self.by_line and index < len(stamps):
            frame = replace(frame, stamp=stamps[index])
        with contextlib.suppress(MissingPose):
            return replace(frame, pose=self.trajectory.at(frame.stamp, SLACK))
        warn(f'{self.path} ends early, starts late or has a gap, so some frames have no pose')
        return frame


def match_poses(path: Path, clock: Clock, count: int, stamps: Iterable[float]) -> FramePoses:
    """Read the poses for `count` frames with these stamps, or refuse a file that is not theirs."""
    trajectory = read_poses(path)
    lines, first, last = len(trajectory.stamps), trajectory.stamps[0], trajectory.stamps[-1]
    if lines == count and clock is not Clock.ABSOLUTE:
        return FramePoses(path, trajectory, by_line=True)
    if clock is Clock.NONE and max(abs(first), abs(last - (count - 1) / FRAME_RATE)) > _SAME_SPAN:
        raise InputError(
            f'{path} has {lines} poses for {count} frames, which have no times of their own; '
            'give a line for each frame, or name each image by its time in seconds'
        )
    seen = []
    for stamp in stamps:
        with contextlib.suppress(MissingPose):
            trajectory.at(stamp, SLACK)
            return FramePoses(path, trajectory, by_line=False)
        seen.append(stamp)
    raise InputError(
        f'{path} has no pose for any frame: its {lines} run from {first:.3f} to {last:.3f} s, and '
        f'the {count} frames from {min(seen, default=0):.3f} to {max(seen, default=0):.3f} s; '
        "stamp them by the frames' clock, at least once a second"
    )
