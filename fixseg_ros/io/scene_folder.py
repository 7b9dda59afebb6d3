"""Scene folders: rgb/, depth/, right/, label/, surface.png, camera.yaml and poses.txt."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.imaging.working_image import resize_nearest
from fixseg_ros.io.config_files.calibration import Calibration, format_calibration, read_calibration
from fixseg_ros.io.depth_units import DepthUnits
from fixseg_ros.io.file_names import list_folder, pair_files, times_of
from fixseg_ros.io.frame_poses import FramePoses, match_poses
from fixseg_ros.io.images import (
    is_deep_grey,
    list_images,
    read_depth,
    read_image,
    read_label,
    to_millimetres,
)
from fixseg_ros.io.messages.images import Size, size_of
from fixseg_ros.io.pictures import BitDepth
from fixseg_ros.io.pose_file import format_pose, read_poses
from fixseg_ros.io.recording import FRAME_RATE, Clock, Sensors, Warn
from fixseg_ros.io.registration import same_shape
from fixseg_ros.io.results.output_folder import OutputFolder
from fixseg_ros.io.scene import Scene, Shot, StoredShots

CAMERA, POSES = 'camera.yaml', 'poses.txt'
_WRITTEN = r'(rgb|depth|right|label)/[0-9]+\.(jpg|png)|surface\.png|camera\.yaml|poses\.txt'


@dataclass(frozen=True, eq=False)
class ShotFiles(StoredShots):
    """A folder's shots. A colour image's partners are listed by its stem."""

    colour: Sequence[Path]
    calibration: Calibration | None
    depth: dict[str, Path]
    right: dict[str, Path]
    label: dict[str, Path]
    units: DepthUnits | None
    warn: Warn
    stamps: Sequence[float] | None = None
    poses: FramePoses | None = None
    bits: BitDepth = field(default_factory=BitDepth)

    def __len__(self) -> int:
        return len(self.colour)

    def _read(self, index: int) -> Shot:
        path = self.colour[index]
        image, stem = read_image(path, self.bits, self.warn), path.stem
        depth = self._depth(self.depth[stem], size_of(image)) if stem in self.depth else None
        right = read_image(self.right[stem], self.bits, self.warn) if stem in self.right else None
        label = read_label(self.label[stem]) if stem in self.label else None
        if label is not None and label.shape != image.shape[:2]:
            raise InputError(f'{self.label[stem]} is not the size of {path}; label it at that size')
        stamp = self.stamps[index] if self.stamps else index / FRAME_RATE
        try:
            camera = self.calibration.camera_for(size_of(image)) if self.calibration else None
            frame = Frame(image, stamp, depth, right, camera)
        except InputError as error:
            raise InputError(f'{path}: {error}') from None
        return Shot(self.poses.apply(frame, index, self.warn) if self.poses else frame, label)

    def _depth(self, path: Path, size: Size) -> np.ndarray:
        depth, unit = read_depth(path)
        if not same_shape(size_of(depth), size):
            raise InputError(
                f'{path}: depth is {size_of(depth)} but the image is {size}, so it is not '
                'registered; save depth that is aligned to colour'
            )
        return resize_nearest(self.units.to_metres(depth, unit) if self.units else depth, size)


def is_scene(folder: Path) -> bool:
    """Whether this is a scene folder."""
    return (folder / 'rgb').is_dir()


def find_scenes(root: str | Path) -> list[Path]:
    """Every scene folder at or under `root`, in natural order."""
    found, seen, pending = [], set(), [Path(root)]
    while pending:
        folder = pending.pop()
        if folder.resolve() in seen:  # links may lead in a circle
            continue
        seen.add(folder.resolve())
        if is_scene(folder):
            found.append(folder)
        else:
            pending += [path for path in reversed(list_folder(folder)) if path.is_dir()]
    return found


def read_scene(path: str | Path, poses: bool = True) -> Scene:
    """Open a scene folder for its masks, taking its units on trust. Shots are read when indexed."""
    folder = Path(path)
    if not is_scene(folder):
        raise InputError(f'{folder} is not a scene folder: it needs rgb/ with the colour frames')
    shots = shot_files(folder, False, Sensors(check_calibration=False), warnings.warn, poses)
    shots = replace(shots, units=None)
    name = folder.resolve().name if folder.name in ('', '..') else folder.name
    return Scene(name, shots, folder_surface(folder, shots))


def shot_files(
    path: Path, rectified: bool, sensors: Sensors, warn: Warn, poses: bool = True
) -> ShotFiles:
    """The shots of a scene folder, a folder of images or one image. A pair is always rectified."""
    scene = is_scene(path)
    colour = _frame_paths(path / 'rgb' if scene else path) if path.is_dir() else [path]
    colour, among = _part_from_depth(colour)
    own = {name: path / name for name in ('depth', 'right', 'label') if scene}
    if among and (sensors.depth or among[0].parent).resolve() == among[0].parent.resolve():
        depth = _paired(colour, among, f'depth image, such as {among[0].name},')
    else:
        depth = _partners(colour, sensors.depth or own.get('depth'), required=bool(sensors.depth))
    right = _partners(colour, own.get('right'))
    labels = list_images(own['label']) if scene and own['label'].is_dir() else []
    camera, calibration = sensors.camera or path / CAMERA, None
    if sensors.camera or camera.exists():
        calibration = read_calibration(
            camera, rectified or bool(right), sensors.check_calibration, bool(sensors.camera)
        )
    label, units = {each.stem: each for each in labels}, DepthUnits(sensors.depth_scale)
    shots = ShotFiles(colour, calibration, depth, right, label, units, warn)
    return _with_poses(shots, path / POSES, sensors.poses) if poses else shots


def folder_surface(folder: Path, shots: ShotFiles) -> np.ndarray | None:
    """The folder's image named `surface`, if it has one."""
    path = next((path for path in list_images(folder) if _is_surface(path)), None)
    if path is None:
        return None
    if is_deep_grey(path):  # a whole frame shows better than a dark patch how many bits are filled
        read_image(shots.colour[0], shots.bits, shots.warn)
    return read_image(path, shots.bits, shots.warn)


def scene_output(folder: Path, overwrite: bool = False) -> OutputFolder:
    """Check that a scene may be written here."""
    return OutputFolder(folder, 'render', _WRITTEN, overwrite=overwrite)


def write_scene(folder: str | Path, scene: Scene, overwrite: bool = False) -> None:
    """Write a scene as this folder, one shot at a time."""
    out = scene_output(Path(folder), overwrite)
    digits = max(4, len(str(len(scene.shots) - 1)))
    for index, shot in enumerate(scene.shots):
        frame, stem = shot.frame, f'{index:0{digits}}'
        if index == 0 and scene.surface is not None:
            out.write_image('surface.png', scene.surface)
        if index == 0 and frame.camera is not None:
            height, width = frame.image.shape[:2]
            out.write(CAMERA, format_calibration(frame.camera, width, height).encode())
        if frame.depth is not None:
            out.write_image(f'depth/{stem}.png', to_millimetres(frame.depth))
        if frame.right is not None:
            out.write_image(f'right/{stem}.jpg', frame.right)
        if shot.label is not None:
            out.write_image(f'label/{stem}.png', shot.label)
        if frame.pose is not None:
            out.append(POSES, format_pose(frame.stamp, frame.pose).encode())
        # Colour comes last, so that an interrupted scene is a shorter one with whole shots.
        out.write_image(f'rgb/{stem}.jpg', frame.image)


def _is_surface(path: Path) -> bool:
    return path.stem.casefold() == 'surface'


def _frame_paths(folder: Path) -> list[Path]:
    paths = [path for path in list_images(folder) if not _is_surface(path)]
    if not paths:
        raise InputError(f'{folder} holds no frames; name a folder with .png or .jpg images in it')
    return paths


def _part_from_depth(images: list[Path]) -> tuple[list[Path], list[Path]]:
    """A folder's frames, and the images among them that have `depth` in their names."""
    named = {path for path in images if 'depth' in path.stem.casefold()}
    depth = named if len(named) < len(images) else set()
    colour = [path for path in images if path not in depth]
    if 0 < len(deep := list(filter(is_deep_grey, colour))) < len(colour):
        raise InputError(
            f'{deep[0]} has one channel of over 8 bits, unlike other frames there; if it is depth, '
            'put `depth` in the names of such files, and otherwise move them away'
        )
    return colour, [path for path in images if path in depth]


def _partners(colour: list[Path], place: Path | None, required: bool = False) -> dict[str, Path]:
    """The depth or right image of each frame that has one, in this folder or file."""
    if place is None or not (required or place.is_dir()):
        return {}
    if not place.is_dir():
        if len(colour) > 1:
            raise InputError(f'{place} is no folder, but there are {len(colour)} colour images')
        return {colour[0].stem: place}
    others = list_images(place)
    return _paired(colour, others, f'image in {place}') if others or required else {}


def _paired(colour: list[Path], others: list[Path], described: str) -> dict[str, Path]:
    if not (pairs := pair_files(colour, others)):
        raise InputError(
            f'no {described} is named like one in {colour[0].parent}; '
            "give each its colour image's name, number or time"
        )
    return pairs


def _with_poses(shots: ShotFiles, own: Path, given: Path | None) -> ShotFiles:
    """The folder's own poses.txt also stamps the frames for a file that is given."""
    stamps = times_of(shots.colour)
    try:
        if own.exists() and len((lines := read_poses(own)).stamps) == len(shots):
            if not given:
                return replace(shots, poses=FramePoses(own, lines, by_line=True))
            stamps = lines.stamps
        elif own.exists() and not given:
            return _matched(shots, own, stamps)
    except InputError as error:  # nobody asked for that file
        shots.warn(f'{error}. Going on without it')
    return _matched(shots, given, stamps) if given else shots


def _matched(shots: ShotFiles, poses: Path, stamps: Sequence[float] | None) -> ShotFiles:
    clock = Clock.ABSOLUTE if stamps else Clock.NONE
    stamps = stamps or [index / FRAME_RATE for index in range(len(shots))]
    return replace(shots, stamps=stamps, poses=match_poses(poses, clock, len(shots), stamps))
