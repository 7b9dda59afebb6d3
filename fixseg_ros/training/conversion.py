"""Download the large models, convert them to 8-bit ONNX, and check them against the originals."""

from __future__ import annotations

import json
import logging
import shutil
import warnings
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
import transformers
from huggingface_hub import snapshot_download
from onnxruntime.quantization import quantize_dynamic

from fixseg_ros.detector import folder
from fixseg_ros.detector.vocabulary import NAMES
from fixseg_ros.detector.words import Phraser
from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.rendering.scenes import render_scene
from fixseg_ros.training.pretrained import CREDITS, OWL, SIGLIP, Part, box_names, load_parts, smooth

OPSET = 17  # the newest that ONNX Runtime 1.12 reads
# These layers read a few huge values, which in eight bits would drown the rest.
HEADS = ('box_head/dense0', 'dense0', 'logit_shift', 'logit_scale')
KEPT_IN_FLOAT = {
    'crop': [f'/model/encoder/layers.{n}/mlp/fc2/MatMul' for n in (5, 9, 10, 11)],
    'text': [f'/encoder/layers.{n}/mlp/fc2/MatMul' for n in range(4)],
    'boxes': [f'/{name}/Gemm_MatMul' for name in HEADS],
}
LEAST_CORRELATION = 0.9  # of each output with the original's. A broken export gives far less
BATCH = 32  # names at a time
BOXES = ((0.1, 0.1, 0.5, 0.5), (0.4, 0.3, 0.7, 0.8), (0.0, 0.5, 1.0, 1.0))  # any will do


def convert(out: Path, report: Callable[[str], None]) -> None:
    """Fill an empty folder. The manifest comes last, so it is never whole before its time."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    paths = {name: _download(name, report) for name in CREDITS}
    parts = load_parts(paths)
    report('Embedding the names')
    shutil.copyfile(Path(paths[SIGLIP], folder.TOKENIZER), out / folder.TOKENIZER)
    tokens = torch.from_numpy(Phraser(out / folder.TOKENIZER)(NAMES))
    np.save(out / folder.CROP_NAMES, torch.cat([parts['text'](n)[0] for n in tokens.split(BATCH)]))
    np.save(out / folder.BOX_NAMES, box_names(parts['boxes'], paths[OWL], NAMES))

    # Traced on one picture and checked on another, so that no constant can pass for a result.
    traced, checked = (_inputs(parts, tokens[seed::BATCH], seed) for seed in (1, 2))
    originals = {name: part(*checked[name]) for name, part in parts.items()}
    for name in ('boxes', 'crop', 'text'):
        smooth(parts[name], *traced[name])
    agreement = {}
    for number, (name, part) in enumerate(parts.items(), start=1):
        report(f'Converting {name}, {number} of {len(parts)}')
        _export(part, traced[name], out / f'{name}.onnx')
        agreement[name] = check(out / f'{name}.onnx', checked[name], originals[name])
        report(f'  its outputs correlate with the original by at least {agreement[name]:.3f}')

    origins = {name: Path(path).name for name, path in paths.items()}  # their revisions
    # Saved maps bear this name, so it must outlast a revision that changes only the model's card.
    weights = folder.checksum(Path(paths[SIGLIP], 'model.safetensors'))
    manifest = {
        'format': folder.FORMAT,
        'version': folder.VERSION,
        'name': f'{SIGLIP}@{weights:08x}, version {folder.VERSION}',
        'models': {name: {'credit': CREDITS[name], 'revision': origins[name]} for name in CREDITS},
        'changes': 'Cut into parts, and converted to ONNX with 8-bit weights',
        'correlation': agreement,
        'files': {name: folder.checksum(out / name) for name in folder.FILES},
    }
    (out / folder.MANIFEST).write_text(json.dumps(manifest, indent=2) + '\n')


def check(path: Path, inputs: list[torch.Tensor], originals: tuple[torch.Tensor, ...]) -> float:
    """The least correlation of a converted network's outputs with the original's, if it will do."""
    outputs = folder.Session(path, threads=torch.get_num_threads())(*(x.numpy() for x in inputs))
    pairs = zip(outputs, originals, strict=True)
    least = float(np.min([np.corrcoef(a.ravel(), b.numpy().ravel())[0, 1] for a, b in pairs]))
    if not least >= LEAST_CORRELATION:
        raise InputError(
            f'the converted {path.name} differs from its original (correlation {least:.2f}); '
            'install the `models` extra in a fresh environment, and try again'
        )
    return round(least, 4)


def _download(name: str, report: Callable[[str], None]) -> str:
    report(f'Fetching {name}: {CREDITS[name]}')
    try:
        return snapshot_download(name, allow_patterns=['*.json', '*.txt', '*.safetensors'])
    except Exception as error:  # the hub's, its client's and the disk's share no narrower class
        raise InputError(
            f'cannot download {name} ({str(error).partition(chr(10))[0]}); check the network and '
            'the free space, or copy the folder from a computer that has it'
        ) from None


def _inputs(
    parts: dict[str, Part], tokens: torch.Tensor, seed: int
) -> dict[str, list[torch.Tensor]]:
    image = render_scene(seed, 'dining').shots[0].frame.image
    inputs = {
        name: [torch.from_numpy(cv2.resize(image, size))]
        for name, size in (folder.IMAGE_SIZES | {'crop': folder.CROP_SIZE}).items()
    }
    features = parts['mask_encoder'](*inputs['mask_encoder'])
    inputs['mask_decoder'] = [*features, torch.tensor(BOXES[: seed + 1])]
    return inputs | {'text': [tokens]}


def _export(part: Part, inputs: list[torch.Tensor], path: Path) -> None:
    names = [f'input{index}' for index in range(len(inputs))]
    batched = {names[-1]: {0: 'count'}} if path.stem in ('mask_decoder', 'text') else {}
    with warnings.catch_warnings():
        warnings.simplefilter('ignore')  # about sizes that become constants, as they should
        torch.onnx.export(
            part,
            tuple(inputs),
            path,
            input_names=names,
            opset_version=OPSET,
            dynamic_axes=batched,
            dynamo=False,
        )
    logging.disable(logging.WARNING)  # its advice to preprocess does not apply
    try:
        quantize_dynamic(
            onnx.load(path),
            path,
            op_types_to_quantize=['MatMul', 'Gather'] if path.stem == 'text' else ['MatMul'],
            per_channel=True,
            reduce_range=True,  # or sums overflow on processors without VNNI
            nodes_to_exclude=KEPT_IN_FLOAT.get(path.stem),
        )
    finally:
        logging.disable(logging.NOTSET)
