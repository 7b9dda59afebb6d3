"""The convolutional network, which ONNX Runtime runs."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.models.weights import Weights

# Its official builds report to Microsoft, from the moment that they are loaded, unless this is set.
os.environ.setdefault('ORT_DISABLE_TELEMETRY', '1')
import onnxruntime

ARRAY = 'image_network/onnx'  # in a weights file: the bytes of the ONNX model
PROVIDERS = {
    'cpu': 'CPUExecutionProvider',
    'cuda': 'CUDAExecutionProvider',
    'tensorrt': 'TensorrtExecutionProvider',
}
STRIDE = 32  # each side of the input is a multiple of this
GEOMETRY_CHANNELS = 8
EMBEDDING = 10
SUMMARY = 336  # numbers: the mean of each of the backbone's features over a picture
SUMMARISED = (128, 96)  # the size to which a picture is shrunk for that
INPUTS, OUTPUTS = ('image', 'geometry'), ('logits', 'embedding', 'summary')


@dataclass(frozen=True, eq=False)
class NetworkMaps:
    """What the network says of an image of (height, width).

    Attributes:
        logits: (2, height / 2, width / 2) log odds of being on an object, and on its boundary.
        embedding: (EMBEDDING, height / 4, width / 4). Two object pixels whose vectors lie d apart
            are on one object with the chance exp(-d²).
    """

    logits: np.ndarray
    embedding: np.ndarray


class ImageNetwork:
    """Runs on the calling thread alone, so that the segmenter decides how many are used."""

    def __init__(self, model: bytes, provider: str = 'cpu') -> None:
        self._session = _session(model, provider)

    @classmethod
    def load(cls, weights: Weights, provider: str = 'cpu') -> ImageNetwork | None:
        """None for weights that were fitted without one."""
        if ARRAY not in weights.arrays:
            return None
        try:
            network = cls(weights.arrays[ARRAY].tobytes(), provider)
            blank = np.zeros((STRIDE // 2, STRIDE // 2, GEOMETRY_CHANNELS), np.float32)
            image = np.zeros((STRIDE, STRIDE, 3), np.uint8)
            maps = network(image, blank)
            if weights.earlier():
                network.summary(image)
        except InputError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no narrower class
            raise weights.refusal(ARRAY, f'cannot run ({str(error).splitlines()[0]})') from None
        if maps.embedding.shape != (EMBEDDING, STRIDE // 4, STRIDE // 4):
            raise weights.refusal(ARRAY, f'gives embeddings of shape {maps.embedding.shape}')
        return network

    def __call__(self, image: np.ndarray, geometry: np.ndarray) -> NetworkMaps:
        """Read a uint8 BGR image, and (rows, columns, GEOMETRY_CHANNELS) at half its size."""
        return NetworkMaps(*self._run(OUTPUTS[:2], image, geometry))

    def summary(self, image: np.ndarray) -> np.ndarray:
        """(SUMMARY,) for a uint8 BGR image of any size. It is alike for views of one place."""
        small = cv2.resize(image, SUMMARISED, interpolation=cv2.INTER_AREA)
        blank = np.zeros((SUMMARISED[1] // 2, SUMMARISED[0] // 2, GEOMETRY_CHANNELS), np.float32)
        return self._run(OUTPUTS[2:], small, blank)[0].reshape(SUMMARY)

    def _run(
        self, names: Sequence[str], image: np.ndarray, geometry: np.ndarray
    ) -> list[np.ndarray]:
        planes = (
            np.ascontiguousarray(each.transpose(2, 0, 1), np.float32) for each in (image, geometry)
        )
        given = {name: each[None] for name, each in zip(INPUTS, planes, strict=True)}
        return [each[0] for each in self._session.run(names, given)]


@lru_cache(maxsize=8)  # a session takes a while to make, and threads may share one
def _session(model: bytes, provider: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return open_session(model, provider, options)


def open_session(
    model: bytes | str, provider: str, options: onnxruntime.SessionOptions
) -> onnxruntime.InferenceSession:
    """A network from its bytes or its file, on this provider and no other."""
    missing = InputError(
        f'provider {provider} cannot start here; install onnxruntime-gpu in place of onnxruntime, '
        'with the CUDA libraries that it names, or choose cpu'
    )
    if PROVIDERS.get(provider) not in onnxruntime.get_available_providers():
        raise missing
    options.log_severity_level = 4  # failures are raised, and need not be printed too
    session = onnxruntime.InferenceSession(model, options, [PROVIDERS[provider]])
    if PROVIDERS[provider] not in session.get_providers():  # it falls back to the CPU unasked
        raise missing
    return session
