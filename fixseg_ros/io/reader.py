"""Opens any input of `fixseg run` or the player as a `Recording`."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.io.animation import open_animation
from fixseg_ros.io.bags.files import is_bag, require_rosbags
from fixseg_ros.io.bags.options import BagOptions
from fixseg_ros.io.config_files.calibration import read_calibration
from fixseg_ros.io.frame_poses import match_poses
from fixseg_ros.io.images import is_image
from fixseg_ros.io.messages.images import size_of
from fixseg_ros.io.recording import Event, Recording, Sensors, Warn
from fixseg_ros.io.scene_folder import folder_surface, is_scene, shot_files
from fixseg_ros.io.unit_check import doubt_about_unit
from fixseg_ros.io.video import VIDEO_SUFFIXES, open_video
from fixseg_ros.runtime.files import expanded


def open_recording(
    path: str | Path,
    rectified: bool = False,
    options: BagOptions | None = None,
    warn: Warn = warnings.warn,
    sensors: Sensors | None = None,
) -> Recording:
    """Open a scene folder, a folder of images, a video, a bag or one image.

    Args:
        rectified: The images are rectified, and their calibration is the raw camera's.
        options: Which of a bag's topics to read. By default they are found.
        warn: Is told once, also while frames are read, what is cut off or cannot be used.
    """
    path = expanded(path)
    recording = _open(path, rectified, options, lru_cache(warn), sensors or Sensors())
    used = options is None or options.source in (None, 'depth')
    if recording.unit_assumed and used and (doubt := doubt_about_unit(recording)):
        raise InputError(f'{path}: {doubt}')
    return recording


def _open(
    path: Path, rectified: bool, options: BagOptions | None, warn: Warn, sensors: Sensors
) -> Recording:
    if not path.exists():
        raise InputError(f'{path} does not exist; name a bag, a video, an image or a folder')
    if is_bag(path) and not is_scene(path):
        require_rosbags()
        from fixseg_ros.io.bags.reader import open_bag

        _refuse_depth(path, sensors)
        return _posed(
            open_bag(path, options or BagOptions(), rectified, warn, sensors), sensors, warn
        )
    if options is not None and options.topics:
        raise InputError(f'{path} is not a bag, so it has no topics; leave out the topic options')
    if path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir():
        video: Recording | None = open_video(path, warn)
    elif is_image(path) or path.is_dir():
        video = None if path.is_dir() else open_animation(path)
    else:
        raise InputError(
            f'{path} is not a kind of file that fixseg reads; name a folder of images, '
            'a bag (.mcap, .db3, .bag), a video (.mp4, .mkv, .avi ...) or an image (.png, .jpg ...)'
        )
    if video is not None:
        _refuse_depth(path, sensors)
        return _posed(_calibrated(video, rectified, sensors), sensors, warn)
    # Labels are left unread, so that a faulty one cannot stop a run that does not use it.
    shots = replace(shot_files(path, rectified, sensors, warn), label={})
    for kind, partners in (('depth', shots.depth), ('right image', shots.right)):
        if 0 < len(partners) < len(shots):
            warn(f'{len(shots) - len(partners)} of the {len(shots)} frames have no {kind}')
    surface = folder_surface(path, shots) if path.is_dir() else None
    names = [each.name for each in shots.colour]
    return Recording(
        lambda: (shot.frame for shot in shots),
        len(shots),
        surface,
        names,
        unit_assumed=bool(shots.depth) and not sensors.depth_scale,
    )


def _refuse_depth(path: Path, sensors: Sensors) -> None:
    if sensors.depth:
        raise InputError(f'--depth goes with one image or a folder of them, and {path} is neither')


def _calibrated(video: Recording, rectified: bool, sensors: Sensors) -> Recording:
    if sensors.camera is None:
        return video
    file = read_calibration(sensors.camera, rectified, sensors.check_calibration, required=True)
    assert file
    return replace(
        video, events=lambda: (replace(f, camera=file.camera_for(size_of(f.image))) for f in video)
    )


def _posed(recording: Recording, sensors: Sensors, warn: Warn) -> Recording:
    if sensors.poses is None:
        return recording
    poses = match_poses(sensors.poses, recording.clock, recording.length, recording.stamps())

    def events() -> Iterator[Event]:
        for index, event in recording.numbered():
            yield poses.apply(event, index, warn) if isinstance(event, Frame) else event

    return replace(recording, events=events)
