"""Opens any input of `fixseg run` or the player as a `Recording`."""

from __future__ import annotations

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.io.bags.files import is_bag, require_rosbags
from fixseg_ros.io.bags.options import BagOptions
from fixseg_ros.io.images import is_image
from fixseg_ros.io.recording import Recording, Warn
from fixseg_ros.io.scene_folder import (
    ShotFiles,
    folder_calibration,
    folder_surface,
    frame_paths,
    is_scene,
    scene_files,
)
from fixseg_ros.io.video import VIDEO_SUFFIXES, open_video


def open_recording(
    path: str | Path,
    rectified: bool = False,
    options: BagOptions | None = None,
    warn: Warn = warnings.warn,
) -> Recording:
    """Open a scene folder, a folder of images, a video, a bag or one image.

    Args:
        rectified: The images are rectified, and their calibration is the raw camera's.
        options: Which of a bag's topics to read. By default they are found.
        warn: Is told, also while frames are read, what is cut off or cannot be used.
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f'{path} does not exist; name a bag, a video, an image or a folder')
    if is_bag(path) and not is_scene(path):
        require_rosbags()
        from fixseg_ros.io.bags.reader import open_bag

        return open_bag(path, options or BagOptions(), rectified, warn)
    if options is not None and options.topics:
        raise InputError(f'{path} is not a bag, so it has no topics; leave out the topic options')
    if is_scene(path):
        # Labels are left unread, so that a faulty one cannot stop a run that does not use it.
        return _from_files(replace(scene_files(path, rectified), label={}), folder_surface(path))
    if path.is_dir():
        shots = ShotFiles(frame_paths(path), folder_calibration(path, rectified))
        return _from_files(shots, folder_surface(path))
    if is_image(path):
        return _from_files(ShotFiles([path]), None)
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return open_video(path)
    raise InputError(
        f'{path} is not a kind of file that fixseg reads; name a folder of images, '
        'a bag (.mcap, .db3, .bag), a video (.mp4, .mkv, .avi ...) or an image (.png, .jpg ...)'
    )


def _from_files(shots: ShotFiles, surface: np.ndarray | None) -> Recording:
    names = [path.name for path in shots.colour]
    return Recording(lambda: (shot.frame for shot in shots), len(shots), surface, names)
