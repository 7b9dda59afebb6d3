"""The map's file: named arrays and a format version, in one uncompressed `.npz`."""

from __future__ import annotations

import zipfile
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.geometry.boxes.box import UprightBox
from fixseg_ros.geometry.boxes.shape import Shape
from fixseg_ros.geometry.boxes.solid import ANGLES
from fixseg_ros.geometry.pose import rigid
from fixseg_ros.mapping.landmark import Landmark, Presence
from fixseg_ros.mapping.object_map import ObjectMap
from fixseg_ros.mapping.parameters import MODEL
from fixseg_ros.mapping.sighting import Estimate
from fixseg_ros.mapping.surfaces import Level, SurfaceMap
from fixseg_ros.mapping.verdict import Verdict
from fixseg_ros.runtime.files import replacing

VERSION = 1
MAX_BYTES = 128 << 20  # a full map needs about 60 MB

_PLAIN = [
    *((name, '<i8') for name in ('first', 'last', 'settled', 'sightings')),
    *((name, '<f8') for name in ('existence', 'goodness', 'stamp', 'slack', 'farthest', 'worth')),
]
_OBJECT = np.dtype(
    [
        *_PLAIN,
        *((name, '<u2') for name in ('id', 'presence', 'whole', 'rows', 'columns')),
        *((name, '<u4') for name in ('surface', 'points', 'front', 'company', 'embedding')),
        ('votes', '<i2'),
        ('name', '<U40'),
        *((name, '<f8') for name in ('yaw', 'spread', 'unseen')),
        *((name, '<f8', 3) for name in ('centre', 'size', 'origin')),
        ('look', '<f4', (7, 3)),
        ('costs', '<f4', ANGLES),
    ]
)
_SURFACE = np.dtype([('id', '<u4'), ('height', '<f8'), ('sightings', '<i8'), ('corners', '<u4')])
_HEAD = np.dtype(
    [('origin', '<f8', 3), ('last_id', '<u2'), ('last_surface', '<u4'), ('keyframes', '<i8')]
)
# Each ragged array holds its objects' or surfaces' parts end to end.
_ARRAYS = {
    'head': (_HEAD, 1),
    'objects': (_OBJECT, 1),
    'surfaces': (_SURFACE, 1),
    'points': (np.dtype('<f4'), 3),
    'front': (np.dtype('<f4'), 3),
    'company': (np.dtype('<u2'), 1),
    'embedding': (np.dtype('<f4'), 1),
    'pictures': (np.dtype('u1'), 3),
    'corners': (np.dtype('<f4'), 2),
}


@dataclass(frozen=True, eq=False)
class StoredMap:
    """A map's arrays, in the fixed frame less its `origin`."""

    arrays: Mapping[str, np.ndarray]
    models: str = ''  # the detector's, to which the embeddings belong
    frame_id: str = ''  # the fixed frame's name, if that is known

    @property
    def origin(self) -> np.ndarray:
        """(3,) in the fixed frame."""
        return self.arrays['head']['origin'][0]

    @property
    def last_id(self) -> int:
        """The last that was given out."""
        return int(self.arrays['head']['last_id'][0])

    @property
    def keyframes(self) -> int:
        """How many have been taken."""
        return int(self.arrays['head']['keyframes'][0])

    @classmethod
    def pack(
        cls, known: ObjectMap, to_fixed: np.ndarray, last_id: int, keyframes: int, clock: float
    ) -> StoredMap:
        """All of a map that has a box."""
        turn, levels = rigid(to_fixed[:3, :3], np.zeros(3)), known.surfaces.levels
        parts: dict[str, list[Any]] = {name: [] for name in _ARRAYS}
        parts['head'] = [(to_fixed[:3, 3], last_id, known.surfaces.last_id, keyframes)]
        for number, each in known.landmarks.items():
            (each := copy(each)).move(lambda _: turn)
            if (box := (shape := each.shape).box) is None:
                continue
            if each.presence is Presence.TENTATIVE:  # the next run is another visit
                each.existence = 0.0
                each.weigh(MODEL.listed * (number in known.listing))
            row = {name: getattr(each, name) for name, _ in _PLAIN}
            ragged: dict[str, Any] = {
                'points': each.points,
                'front': shape.points,
                'company': sorted(each.company),
                'embedding': each.verdict.embedding,
            }
            row |= {name: len(part) for name, part in ragged.items()}
            row |= dict(zip(('rows', 'columns'), each.picture.shape, strict=False))
            row |= {'votes': each.verdict.votes, 'name': each.verdict.name}
            row |= {'id': number, 'presence': each.presence, 'surface': each.surface or 0}
            row |= {'centre': box.centre, 'size': box.size, 'yaw': box.yaw, 'whole': shape.whole}
            row |= {'spread': shape.spread, 'costs': 0 if shape.costs is None else shape.costs}
            row |= {
                'origin': each.estimate.origin,
                'look': each.estimate.look,
                'unseen': clock - each.clock,
            }
            parts['objects'].append(tuple(row[name] for name in _OBJECT.names or ()))
            for name, part in (ragged | {'pictures': each.picture}).items():
                parts[name].append(part)
        for number, level in levels.items():
            parts['surfaces'].append((number, level.height, level.sightings, len(level.hull)))
            parts['corners'].append(level.moved(turn).hull)
        return cls(
            {
                name: np.array(parts[name], kind)
                if kind.names
                else np.concatenate(
                    [np.zeros(0, kind), *(np.asarray(e, kind).ravel() for e in parts[name])]
                )
                for name, (kind, _) in _ARRAYS.items()
            }
        )

    def unpack(self, travelled: float, clock: float) -> ObjectMap:
        """The map, as if seen so far back that the poses may have drifted their most."""
        rows, levels = self.arrays['objects'], self.arrays['surfaces']
        travelled -= MODEL.common_drift[1] / MODEL.common_drift[0]
        parts = {name: self._split(name, counts) for name, counts in self._counts().items()}
        known = ObjectMap()
        for at, row in enumerate(rows):
            box, front = (
                UprightBox(row['centre'], row['size'], float(row['yaw'])),
                parts['front'][at],
            )
            whole, spread, costs = bool(row['whole']), float(row['spread']), row['costs']
            known.landmarks[int(row['id'])] = Landmark(
                Estimate(box.centre, row['origin'], box.radius, spread, whole, row['look']),
                shape=Shape.remembered(box, whole, spread, front, costs if costs.any() else None),
                presence=Presence(row['presence']),
                travelled=travelled,
                clock=clock - float(row['unseen']),
                company=frozenset(parts['company'][at].ravel().tolist()),
                points=parts['points'][at],
                picture=parts['pictures'][at].reshape(row['rows'], row['columns'], 3),
                verdict=Verdict(
                    0, int(row['votes']), parts['embedding'][at].ravel(), str(row['name'])
                ),
                surface=int(row['surface']) or None,
                **{name: row[name].item() for name, _ in _PLAIN},
            )
        known.surfaces = SurfaceMap(
            {
                int(row['id']): Level(hull, float(row['height']), int(row['sightings']), travelled)
                for row, hull in zip(levels, parts['corners'], strict=True)
            },
            int(self.arrays['head']['last_surface'][0]),
        )
        return known

    def write(self, path: Path) -> None:
        """Replace the file at once, or not at all."""
        contents: dict[str, Any] = {
            'fixseg_map': VERSION,
            'frame_id': self.frame_id,
            'models': self.models,
            **self.arrays,
        }
        with replacing(path) as file:
            np.savez(file, **contents)

    @classmethod
    def read(cls, path: Path, frame_id: str) -> StoredMap:
        """Read and check a file. If both it and the caller name a fixed frame, they must agree."""
        try:
            with zipfile.ZipFile(path) as archive:
                if 'fixseg_map.npy' not in archive.namelist():
                    raise ValueError('it is not a map that fixseg saved')
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise ValueError(f'it unpacks to more than {MAX_BYTES >> 20} MB')
            with np.load(path) as file:
                if (version := file['fixseg_map'].tolist()) != VERSION:
                    raise ValueError(
                        f'it has version {version}, and this release reads {VERSION}; upgrade'
                    )
                named = str(file['frame_id'])
                stored = cls({name: file[name] for name in _ARRAYS}, str(file['models']), named)
            stored._check()
        except OSError as error:
            raise InputError(f'cannot load the map {path}: {error.strerror or error}') from None
        except zipfile.BadZipFile:
            raise InputError(
                f'cannot load the map {path}: it is damaged, or is not a map'
            ) from None
        except Exception as error:  # zipfile and numpy raise many kinds for a spoilt header
            raise InputError(f'cannot load the map {path}: {error}') from None
        if frame_id and named and named != frame_id:
            raise InputError(
                f'cannot load the map {path}: its fixed frame is {named!r}, not {frame_id!r}'
            )
        return stored

    def _counts(self) -> dict[str, np.ndarray]:
        rows = self.arrays['objects']
        counts = {name: rows[name] for name in ('points', 'front', 'company', 'embedding')}
        pixels = rows['rows'].astype(int) * rows['columns']
        return counts | {'pictures': pixels, 'corners': self.arrays['surfaces']['corners']}

    def _split(self, name: str, counts: np.ndarray) -> list[np.ndarray]:
        return np.split(
            self.arrays[name].reshape(-1, _ARRAYS[name][1]), np.cumsum(counts, dtype=int)
        )[:-1]

    def _check(self) -> None:
        arrays = self.arrays
        for name, (kind, _) in _ARRAYS.items():
            if arrays[name].dtype != kind or arrays[name].ndim != 1:
                raise ValueError(f'it is damaged: its {name} are of the wrong type')
            columns = (
                [arrays[name][e] for e in kind.names if e not in ('look', 'name')]
                if kind.names
                else [arrays[name]]
            )
            if not all(np.isfinite(each).all() for each in columns):
                raise ValueError(f'it is damaged: its {name} are not finite')
        rows = arrays['objects']
        if (
            len(arrays['head']) != 1
            or any(
                n.sum() * _ARRAYS[name][1] != len(arrays[name])
                for name, n in self._counts().items()
            )
            or len(set(rows['id'].tolist()) - {0}) != len(rows)
            or len(set(rows['embedding'].tolist()) - {0}) > 1
            or (rows['size'] <= 0).any()
            or (rows['presence'] > max(Presence)).any()
            or (arrays['surfaces']['corners'] == 0).any()
        ):
            raise ValueError('it is damaged: its parts do not agree')
