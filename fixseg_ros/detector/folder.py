"""The folder of converted models that `fixseg models` writes, and running what is in it."""

from __future__ import annotations

import json
import os
import zlib
from functools import partial
from pathlib import Path

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.models.image_network import onnxruntime, open_session
from fixseg_ros.runtime.files import expanded

VERSION = 1  # a change to any file's meaning, or to the vocabulary, needs a new one
MANIFEST, FORMAT = 'manifest.json', 'fixseg models'
# The (width, height) of the BGR image that each network reads.
IMAGE_SIZES = {'boxes': (768, 768), 'mask_encoder': (512, 512), 'features': (448, 336)}
CROP_SIZE = (160, 160)  # SigLIP learnt at 224, which costs twice as much, and few things fill it
NETWORKS = (*IMAGE_SIZES, 'mask_decoder', 'crop', 'text')
TOKENIZER = 'tokenizer.json'
BOX_NAMES, CROP_NAMES = 'box_names.npy', 'crop_names.npy'  # the vocabulary, for each of two models
FILES = (*(f'{name}.onnx' for name in NETWORKS), TOKENIZER, BOX_NAMES, CROP_NAMES)
BLOCK = 1 << 20  # bytes read at a time


def locate(folder: str) -> Path:
    """The named folder, or for '' the one in the user's cache."""
    cache = Path(os.environ.get('XDG_CACHE_HOME') or '~/.cache')
    return expanded(folder or cache / 'fixseg' / f'models-{VERSION}')


def checksum(path: Path) -> int:
    """A file's CRC-32."""
    value = 0
    with path.open('rb') as file:
        for block in iter(partial(file.read, BLOCK), b''):
            value = zlib.crc32(block, value)
    return value


def read_manifest(path: Path) -> dict:
    """Empty unless `fixseg models` wrote this folder, in any version."""
    try:
        manifest = json.loads((path / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return {}
    return manifest if isinstance(manifest, dict) and manifest.get('format') == FORMAT else {}


def verify(path: Path) -> str:
    """The name of the models in a folder, which is refused unless it is whole."""
    manifest = read_manifest(path)
    name, sums = manifest.get('name'), manifest.get('files')
    if not isinstance(name, str) or not isinstance(sums, dict):
        problem = 'holds no models for the detector'
    elif manifest.get('version') != VERSION:
        problem = f'holds models of version {manifest.get("version")!r}, not {VERSION}'
    elif missing := [each for each in FILES if not (path / each).is_file()]:
        problem = f'lacks {missing[0]}'
    elif damaged := [each for each in FILES if checksum(path / each) != sums.get(each)]:
        problem = f'has a damaged {damaged[0]}'
    else:
        return name
    raise InputError(f'{path} {problem}; make them with `fixseg models`, or copy its folder here')


class Session:
    """One network. Threads may share it, and with `threads` 1 it works only on the caller's."""

    def __init__(self, path: Path, provider: str = 'cpu', threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
        options.add_session_config_entry('session.intra_op.allow_spinning', '0')
        options.enable_cpu_mem_arena = False  # or each network would keep its own peak for ever
        options.enable_mem_pattern = False
        try:
            self._session = open_session(str(path), provider, options)
        except InputError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no narrower class
            raise InputError(
                f'ONNX Runtime {onnxruntime.__version__} cannot load {path}: '
                f'{str(error).splitlines()[0]}'
            ) from None
        self._inputs = [each.name for each in self._session.get_inputs()]

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        """All its outputs."""
        return self._session.run(None, dict(zip(self._inputs, inputs, strict=True)))
