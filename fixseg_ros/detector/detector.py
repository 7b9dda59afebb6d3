"""One look at one frame: candidates, their measures, and the choice among them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fixseg_ros.detector.candidates import Candidate, Proposer, segment_of
from fixseg_ros.detector.choice import Choice, choose
from fixseg_ros.detector.folder import locate, verify
from fixseg_ros.detector.measures import measure
from fixseg_ros.detector.thing import Thing
from fixseg_ros.detector.words import Words
from fixseg_ros.errors import InputError
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.imaging.ignore import outside
from fixseg_ros.imaging.segment import Segment

MOST_EMBEDDED = 30  # things in one look, which bounds its time


class Detector:
    """Finds whole objects, names them, and scores them against words. Threads may share one.

    Args:
        folder: What `fixseg models` wrote, or '' for the user's cache.
        threads: For each network. 1 is the caller's alone, and 0 is one for each core.

    Attributes:
        name: Embeddings can be compared only with those of models of the same name.
    """

    def __init__(self, folder: str = '', provider: str = 'cpu', threads: int = 1) -> None:
        path = locate(folder)
        self.name = verify(path)
        self._words = Words(path, provider, threads)
        self._proposer = Proposer(path, provider, threads)
        self._choice = Choice.load()

    def look(
        self,
        image: np.ndarray,
        geometry: Geometry,
        fast: Sequence[Segment],
        ignore: np.ndarray | None = None,
    ) -> list[Thing]:
        """The objects in a BGR image of the working size, front to back. They do not overlap.

        Args:
            fast: The method's masks. One that no thing covers was judged to be no object.
            ignore: (height, width) bool: the robot's own body.
        """
        if image.dtype != np.uint8 or image.shape != (*geometry.nearness.shape, 3):
            raise InputError(
                f'a look takes a uint8 BGR image as large as its geometry, '
                f'{geometry.nearness.shape}, not {image.dtype} of shape {image.shape}'
            )
        encoding = self._proposer.encode(image)
        candidates = self._proposer.candidates(encoding, fast)
        if ignore is not None:
            rests = ((each, outside(each.segment, ignore)) for each in candidates)
            candidates = [replace(each, segment=rest) for each, rest in rests if rest]
        if not candidates:
            return []
        measures = measure(encoding, candidates, geometry)
        chosen = settle(candidates, measures.inside, self._choice.goodness(measures), image.shape)
        embeddings = np.zeros((len(chosen), self._words.width), np.float32)
        for index in np.argsort([-each.segment.goodness for each in chosen])[:MOST_EMBEDDED]:
            embeddings[index] = self._words.embed(image, chosen[index].segment)
        return [Thing(c.segment, e, c.fast) for c, e in zip(chosen, embeddings, strict=True)]

    def names(self, embeddings: np.ndarray) -> list[str]:
        """An everyday name for each of (n, d) embeddings, or '' when unsure."""
        return self._words.names(embeddings)

    def scores(self, text: str, embeddings: np.ndarray) -> np.ndarray:
        """(n,) up to 1: how well each of (n, d) embeddings fits any text, or 0 if it does not."""
        return self._words.scores(text, embeddings)


def settle(
    candidates: Sequence[Candidate],
    inside: np.ndarray,
    goodness: np.ndarray,
    shape: tuple[int, ...],
) -> list[Candidate]:
    """Those that are chosen, with their goodness. Of two that overlap, the smaller is in front."""
    free, settled = np.ones(shape[:2], bool), []
    for index in sorted(choose(goodness, inside), key=lambda n: candidates[n].segment.area):
        if segment := segment_of(candidates[index].segment.full(shape) & free):
            free[segment.window] &= ~segment.mask
            segment = replace(segment, goodness=float(goodness[index]))
            settled.append(replace(candidates[index], segment=segment))
    return settled
