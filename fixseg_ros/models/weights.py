"""The weights file: named arrays and a format version, in one `.npz`."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.runtime.files import expanded

VERSION = 2  # `methods/fused/migration.py` reads the earlier one
SHIPPED = Path(__file__).with_name('weights.npz')
MAX_FITS = 8
EARLIER = 'earlier/'  # before each name of the weights that a file was adapted from
MAX_BYTES = 64 << 20  # unpacked; the shipped models need under 10 MB


@dataclass(frozen=True, eq=False)
class Weights:
    """The arrays of every model, named `model/part`, and the file that they came from."""

    arrays: Mapping[str, np.ndarray]
    origin: str = 'the new weights'
    version: int = VERSION

    def take(self, name: str, shape: tuple[int, ...]) -> np.ndarray:
        """One array as float32, refused unless it has this shape and is finite."""
        array = self.arrays.get(name)
        if array is None:
            problem = 'is missing'
        elif array.shape != shape:
            problem = f'has shape {array.shape}, not {shape}'
        elif array.dtype.kind != 'f' or not np.isfinite(array).all():
            problem = 'holds something other than finite numbers'
        else:
            return array.astype(np.float32, copy=False)
        raise self.refusal(name, problem)

    def take_inputs(
        self, name: str, listing: str, columns: Sequence[str], width: tuple[int, ...] = ()
    ) -> np.ndarray:
        """An array with a row for each input that `listing` names, spread over these `columns`.

        A column that the file does not name gets zeros.
        """
        listed = self.arrays.get(listing, np.array(0))
        if listed.ndim != 1 or listed.dtype.kind != 'U':
            raise self.refusal(listing, 'is missing, or is no list of names')
        if unknown := sorted(set(listed.tolist()) - set(columns)):
            raise self.refusal(
                listing, f'needs {unknown[0]!r}, which this release does not compute'
            )
        rows = np.zeros((len(columns), *width), np.float32)
        rows[[columns.index(each) for each in listed]] = self.take(name, (len(listed), *width))
        return rows

    def refusal(self, name: str, problem: str) -> InputError:
        """The error for an array that cannot be used."""
        return InputError(f'{self.origin}: {name} {problem}; make a new file with `fixseg train`')

    def fits(self) -> list[Weights]:
        """Each fit of `fused`. The first has the plain names, and others `joined1/` and so on."""
        fits = [self]
        while arrays := _under(self.arrays, f'joined{len(fits)}/'):
            if len(fits) == MAX_FITS:
                raise InputError(
                    f'{self.origin} has over {MAX_FITS} fits; start from a file with fewer'
                )
            fits.append(Weights(arrays, f'{self.origin}, joined{len(fits)}'))
        return fits

    def earlier(self) -> Weights | None:
        """The weights that these were adapted from, if they keep them."""
        arrays = _under(self.arrays, EARLIER)
        return Weights(arrays, f'{self.origin}, earlier') if arrays else None

    @classmethod
    def of_fits(cls, fits: Sequence[Mapping[str, np.ndarray]]) -> Weights:
        """The reverse of `fits`."""
        arrays = dict(fits[0])
        for index, fit in enumerate(fits[1:], start=1):
            arrays |= {f'joined{index}/{name}': array for name, array in fit.items()}
        return cls(arrays)

    def save(self, path: Path) -> None:
        """Write the file under exactly this name."""
        contents: dict[str, Any] = {'version': np.array(self.version), **self.arrays}
        with path.open('wb') as file:
            np.savez_compressed(file, **contents)


def _under(arrays: Mapping[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


def load_weights(path: str = '') -> Weights:
    """Read a weights file, or the shipped one if `path` is empty."""
    return _read(expanded(path)) if path else _shipped()


@lru_cache(maxsize=1)
def _shipped() -> Weights:
    return _read(SHIPPED)


def _read(path: Path) -> Weights:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MAX_BYTES:
            raise ValueError(f'it unpacks to more than {MAX_BYTES >> 20} MB')
        with np.load(path) as file:
            arrays = {name: np.asarray(file[name]) for name in file.files}
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        reason = getattr(error, 'strerror', None) or error
        raise InputError(f'cannot read weights {path}: {reason}') from None
    version = arrays.pop('version', np.array(None)).tolist()
    if version not in range(1, VERSION + 1):
        raise InputError(
            f'{path} has weights version {version}, and this release reads 1 to {VERSION}; '
            'make a new file with `fixseg train`'
        )
    return Weights(arrays, str(path), int(version))
