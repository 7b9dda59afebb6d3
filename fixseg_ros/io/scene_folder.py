"""Scene folders: rgb/, depth/, right/, label/, surface.png, camera.yaml and poses.txt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import overload

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.io.config_files.calibration import Calibration, format_calibration, read_calibration
from fixseg_ros.io.images import (
    list_folder,
    list_images,
    read_depth,
    read_image,
    read_label,
    to_millimetres,
)
from fixseg_ros.io.pose_file import format_pose, read_poses
from fixseg_ros.io.results.output_folder import OutputFolder
from fixseg_ros.io.scene import Scene, Shot
from fixseg_ros.io.trajectory import Trajectory, to_matrix

FRAME_RATE = 30.0  # Hz: image files hold no time, so they get a common camera's
_WRITTEN = r'(rgb|depth|right|label)/[0-9]+\.(jpg|png)|surface\.png|camera\.yaml|poses\.txt'


@dataclass(frozen=True, eq=False)
class ShotFiles(Sequence[Shot]):
    """Shots that are read when indexed. A colour image's partners are found by its stem."""

    colour: Sequence[Path]
    calibration: Calibration | None = None
    depth: dict[str, Path] = field(default_factory=dict)
    right: dict[str, Path] = field(default_factory=dict)
    label: dict[str, Path] = field(default_factory=dict)
    poses: Trajectory | None = None

    def __len__(self) -> int:
        return len(self.colour)

    @overload
    def __getitem__(self, index: int) -> Shot: ...

    @overload
    def __getitem__(self, index: slice) -> list[Shot]: ...

    def __getitem__(self, index: int | slice) -> Shot | list[Shot]:
        places = range(len(self))
        if isinstance(index, slice):
            return [self._read(place) for place in places[index]]
        return self._read(places[index])

    def _read(self, index: int) -> Shot:
        path = self.colour[index]
        image, stem = read_image(path), path.stem
        depth = read_depth(self.depth[stem]) if stem in self.depth else None
        right = read_image(self.right[stem]) if stem in self.right else None
        label = read_label(self.label[stem]) if stem in self.label else None
        if label is not None and label.shape != image.shape[:2]:
            raise InputError(f'{self.label[stem]} is not the size of {path}; label it at that size')
        try:
            camera = self.calibration.camera_for(image) if self.calibration else None
            stamp = self.poses.stamps[index] if self.poses else index / FRAME_RATE
            pose = to_matrix(self.poses.poses[index]) if self.poses else None
            return Shot(Frame(image, stamp, depth, right, camera, pose=pose), label)
        except InputError as error:
            raise InputError(f'{path}: {error}') from None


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
    """Open a scene folder. Only rgb/ is required. Shots are read when indexed."""
    folder = Path(path)
    shots = scene_files(folder)
    if poses and (folder / 'poses.txt').exists():
        shots = replace(shots, poses=read_poses(folder / 'poses.txt'))
        if shots.poses and len(shots.poses.stamps) != len(shots):
            raise InputError(f'{folder}/poses.txt needs a line for each of the {len(shots)} frames')
    name = folder.resolve().name if folder.name in ('', '..') else folder.name
    return Scene(name, shots, folder_surface(folder))


def scene_files(folder: Path, rectified: bool = False) -> ShotFiles:
    """The shots of a scene folder. With right images, it is always rectified."""
    if not is_scene(folder):
        raise InputError(f'{folder} is not a scene folder: it needs rgb/ with the colour frames')
    depth, right, label = (_by_stem(folder / kind) for kind in ('depth', 'right', 'label'))
    colour = frame_paths(folder / 'rgb')
    for kind, partners in (('depth', depth), ('right', right)):
        if partners and not any(path.stem in partners for path in colour):
            raise InputError(
                f'no image in {folder / kind} is named like one in rgb/; '
                "give each its colour image's name, or use rgb/ alone"
            )
    calibration = folder_calibration(folder, rectified or bool(right))
    return ShotFiles(colour, calibration, depth, right, label)


def frame_paths(folder: Path) -> list[Path]:
    """A folder's images in time order, without the surface sample."""
    paths = [path for path in list_images(folder) if not _is_surface(path)]
    if not paths:
        raise InputError(f'{folder} holds no frames; name a folder with .png or .jpg images in it')
    return paths


def folder_surface(folder: Path) -> np.ndarray | None:
    """The folder's image named `surface`, if it has one."""
    return next((read_image(path) for path in list_images(folder) if _is_surface(path)), None)


def folder_calibration(folder: Path, rectified: bool = False) -> Calibration | None:
    """The folder's camera.yaml, if it has one."""
    path = folder / 'camera.yaml'
    return read_calibration(path, rectified) if path.exists() else None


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
            out.write('camera.yaml', format_calibration(frame.camera, width, height).encode())
        if frame.depth is not None:
            out.write_image(f'depth/{stem}.png', to_millimetres(frame.depth))
        if frame.right is not None:
            out.write_image(f'right/{stem}.jpg', frame.right)
        if shot.label is not None:
            out.write_image(f'label/{stem}.png', shot.label)
        if frame.pose is not None:
            out.append('poses.txt', format_pose(frame.stamp, frame.pose).encode())
        # Colour comes last, so that an interrupted scene is a shorter one with whole shots.
        out.write_image(f'rgb/{stem}.jpg', frame.image)


def _is_surface(path: Path) -> bool:
    return path.stem.casefold() == 'surface'


def _by_stem(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in list_images(folder)} if folder.is_dir() else {}
