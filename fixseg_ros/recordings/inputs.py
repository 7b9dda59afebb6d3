"""Any recording, as a stream of frames."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.recordings.images import is_image
from fixseg_ros.recordings.scene_folder import (
    ShotFiles,
    folder_calibration,
    folder_surface,
    frame_paths,
    is_scene,
    scene_files,
)
from fixseg_ros.recordings.video import VIDEO_SUFFIXES, VideoFrames


@dataclass(frozen=True, eq=False)
class Recording:
    """Frames in time order, read one at a time. Each iteration starts from the beginning.

    Attributes:
        length: How many frames there are. A video may not say, or may only estimate.
        surface: The BGR sample of the bare surface that came with it.
        names: Each frame's file name, where frames are files.
    """

    frames: Callable[[], Iterator[Frame]]
    length: int | None
    surface: np.ndarray | None = None
    names: Sequence[str] = ()

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()


def open_recording(path: str | Path, rectified: bool = False) -> Recording:
    """Open a scene folder, a folder of images, a video or one image.

    `rectified` says that a folder's images are rectified, and its camera.yaml is the raw camera's.
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f'{path} does not exist; name a folder of images, a video or an image')
    if is_scene(path):
        shots = scene_files(path, rectified)
        # Labels are left unread, so that a faulty one cannot stop a run that does not use it.
        unlabelled = ShotFiles(shots.colour, shots.calibration, shots.depth, shots.right)
        return _from_files(unlabelled, folder_surface(path))
    if path.is_dir():
        shots = ShotFiles(frame_paths(path), folder_calibration(path, rectified))
        return _from_files(shots, folder_surface(path))
    if is_image(path):
        return _from_files(ShotFiles([path]), None)
    if path.suffix.lower() in VIDEO_SUFFIXES:
        video = VideoFrames(path)
        return Recording(video.__iter__, video.length)
    raise InputError(
        f'{path} is not a kind of file that fixseg reads; name a folder of images, '
        'a video (.mp4, .mkv, .avi ...) or an image (.png, .jpg ...)'
    )


def _from_files(shots: ShotFiles, surface: np.ndarray | None) -> Recording:
    names = [path.name for path in shots.colour]
    return Recording(lambda: (shot.frame for shot in shots), len(shots), surface, names)
