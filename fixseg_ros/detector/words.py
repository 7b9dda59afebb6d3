"""SigLIP's embeddings of things, their names, and how well they fit a text.

A cosine alone says little, so a word is always weighed against the whole vocabulary.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from scipy.special import expit, logsumexp, softmax

from fixseg_ros.detector.boxes import cosines
from fixseg_ros.detector.folder import CROP_NAMES, CROP_SIZE, TOKENIZER, Session
from fixseg_ros.detector.vocabulary import KINDS, NAMES, OBJECTS
from fixseg_ros.errors import InputError
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.imaging.working_image import resize_colour

PHRASING = 'a photo of a {}'
TOKENS, PADDING = 64, 1  # the length of text, and the token that fills it, as SigLIP learnt them
LONGEST = 500  # characters, which are more than fill those
CONTEXT, MARGIN = 1.2, 10  # a crop's side is this many of the thing's longer one, and px
SHARPNESS = 115.0  # SigLIP's own scale from cosines to logits
# Both were set on the training photographs.
SURE = 0.7  # the chance from which about nine names in ten were right
LEAST_SCORE = 0.012  # one absent word in seven reached it, in a room of 25 things


class Words:
    """The text tower is loaded when it is first asked."""

    def __init__(self, folder: Path, provider: str, threads: int) -> None:
        if not find_spec('tokenizers'):
            raise InputError(
                'the detector needs the package tokenizers; run pip install "tokenizers<1"'
            )
        self._folder, self._provider, self._threads = folder, provider, threads
        self._vocabulary = np.load(folder / CROP_NAMES)
        self._crop = Session(folder / 'crop.onnx', provider, threads)
        self.width: int = self._vocabulary.shape[1]

    def embed(self, image: np.ndarray, segment: Segment) -> np.ndarray:
        """(d,) float32 unit vector, of the square around a mask in a BGR image."""
        side = round(CONTEXT * max(segment.mask.shape) + MARGIN)
        crop = cv2.getRectSubPix(image, (side, side), segment.centre)
        return self._crop(resize_colour(crop, CROP_SIZE))[0][0]

    def names(self, embeddings: np.ndarray) -> list[str]:
        """An object's name for each of (n, d) embeddings, or '' when unsure."""
        chances = softmax(SHARPNESS * cosines(self._unit(embeddings), self._vocabulary), axis=1)
        named = chances[:, : len(OBJECTS)]
        unsure = named.max(axis=1) < SURE
        for name, kinds in KINDS.items():
            shares = named[:, [NAMES.index(each) for each in kinds]].sum(axis=1)
            named[unsure, NAMES.index(name)] += shares[unsure]
        return [NAMES[each.argmax()] if each.max() >= SURE else '' for each in named]

    def scores(self, text: str, embeddings: np.ndarray) -> np.ndarray:
        """(n,) the chance that the text and no other name is right, or 0 if that is slight."""
        if not isinstance(text, str):
            raise InputError(f'a search takes text, not {type(text).__name__}')
        embeddings, words = self._unit(embeddings), plain(text)
        if not len(embeddings) or not any(map(str.isalnum, words)):
            return np.zeros(len(embeddings))
        query = self._tower(self._phraser([words]))[0]
        logits = SHARPNESS * cosines(embeddings, np.vstack([query, self._vocabulary]))
        scores = expit(logits[:, 0] - logsumexp(logits[:, 1:], axis=1)).astype(float)
        return np.where((scores >= LEAST_SCORE) & embeddings.any(axis=1), scores, 0.0)

    @cached_property
    def _tower(self) -> Session:
        return Session(self._folder / 'text.onnx', self._provider, self._threads)

    @cached_property
    def _phraser(self) -> Phraser:
        return Phraser(self._folder / TOKENIZER)

    def _unit(self, embeddings: np.ndarray) -> np.ndarray:
        """One that is not finite becomes zeros, and like those fits nothing."""
        rows, width = np.asarray(embeddings, np.float32), self.width
        if len(rows) and rows.shape[1:] != (width,):
            raise InputError(f'embeddings must have shape (n, {width}), not {rows.shape}')
        rows = rows.reshape(-1, width)
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        usable = np.isfinite(lengths) & (lengths > 0)
        return np.divide(rows, lengths, out=np.zeros_like(rows), where=usable)


class Phraser:
    """Turns texts into the tokens of a caption."""

    def __init__(self, path: Path) -> None:
        from tokenizers import Tokenizer  # only the detector needs it, and only for a search

        self._tokenizer = Tokenizer.from_file(str(path))
        self._tokenizer.encode_special_tokens = True  # a text cannot spell its own end
        self._tokenizer.enable_truncation(TOKENS)
        self._tokenizer.enable_padding(length=TOKENS, pad_id=PADDING)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, TOKENS) int64."""
        captions = (PHRASING.format(each) for each in texts)
        return np.array([self._tokenizer.encode(each).ids for each in captions], np.int64)


def plain(text: str) -> str:
    """The start of a text, without what cannot be printed or encoded."""
    printable = ''.join(each if each.isprintable() else ' ' for each in text.lstrip()[:LONGEST])
    return ' '.join(printable.split())
