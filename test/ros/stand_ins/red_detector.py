"""Stands in for the large models. What is red is one thing, a block."""

import numpy as np

from fixseg_ros.detector import detector
from fixseg_ros.detector.thing import Thing
from fixseg_ros.imaging.segment import Segment


class RedDetector:
    name = 'red'

    def __init__(self, *_):
        pass

    def look(self, image, geometry, fast, ignore=None):
        print('looking', flush=True)
        red = image[..., 2] > 2 * image[..., 0].astype(int)
        return [Thing(Segment.from_mask(red, (0, 0), 0.9), np.ones(1, 'f4'))] if red.any() else []

    def names(self, embeddings):
        return ['red block'] * len(embeddings)

    def scores(self, text, embeddings):
        return np.full(len(embeddings), 0.75 * ('block' in text))


detector.Detector = RedDetector
