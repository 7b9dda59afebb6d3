"""Names for embeddings, and how well they fit a text.

A cosine alone says little, so a word is always weighed against the whole vocabulary.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy.special import expit, logsumexp, softmax

from fixseg_ros.detector.boxes import cosines
from fixseg_ros.detector.folder import TOKENIZER, VOCABULARY, Session
from fixseg_ros.detector.vocabulary import NAMES, OBJECTS
from fixseg_ros.errors import InputError

PHRASINGS = ('a photo of a {}.', 'a photo of the {}.', 'a photo of the small {}.', 'a {}', '{}')
TOKENS = 16  # the most that the text tower reads
LONGEST = 200  # characters, which are more than fill those
SHARPNESS = 30.0
SURE = 0.5
LEAST_SCORE = 0.05


class Words:
    """The text tower is loaded when it is first asked."""

    def __init__(self, folder: Path, provider: str, threads: int) -> None:
        if not find_spec('tokenizers'):
            raise InputError(
                'the detector needs the package tokenizers; run pip install tokenizers'
            )
        self._folder, self._provider, self._threads = folder, provider, threads
        self._vocabulary = np.load(folder / VOCABULARY)

    def names(self, embeddings: np.ndarray) -> list[str]:
        """An object's name for each of (n, d) embeddings, or '' when unsure."""
        chances = softmax(SHARPNESS * cosines(self._unit(embeddings), self._vocabulary), axis=1)
        named = chances[:, : len(OBJECTS)]
        return [NAMES[each.argmax()] if each.max() >= SURE else '' for each in named]

    def scores(self, text: str, embeddings: np.ndarray) -> np.ndarray:
        """(n,) the chance that the text and no other name is right, or 0 if that is slight."""
        if not isinstance(text, str):
            raise InputError(f'a search takes text, not {type(text).__name__}')
        embeddings, words = self._unit(embeddings), plain(text)
        if not len(embeddings) or not any(map(str.isalnum, words)):
            return np.zeros(len(embeddings))
        query = self._unit(self._tower(self._phraser([words])[0])[0].mean(axis=0, keepdims=True))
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
        rows, width = np.asarray(embeddings, np.float32), self._vocabulary.shape[1]
        if len(rows) and rows.shape[1:] != (width,):
            raise InputError(f'embeddings must have shape (n, {width}), not {rows.shape}')
        rows = rows.reshape(-1, width)
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        usable = np.isfinite(lengths) & (lengths > 0)
        return np.divide(rows, lengths, out=np.zeros_like(rows), where=usable)


class Phraser:
    """Turns texts into the tokens of several phrasings, whose mean embedding is steadier."""

    def __init__(self, path: Path) -> None:
        from tokenizers import Tokenizer  # only the detector needs it, and only for a search

        self._tokenizer = Tokenizer.from_file(str(path))
        self._tokenizer.encode_special_tokens = True  # a text cannot spell its own end
        self._tokenizer.enable_truncation(TOKENS)
        self._tokenizer.enable_padding(length=TOKENS)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, phrasings, TOKENS) int64."""
        encode = self._tokenizer.encode
        return np.array([[encode(p.format(t)).ids for p in PHRASINGS] for t in texts], np.int64)


def plain(text: str) -> str:
    """The start of a text, without what cannot be printed or encoded."""
    printable = ''.join(each if each.isprintable() else ' ' for each in text.lstrip()[:LONGEST])
    return ' '.join(printable.split())
