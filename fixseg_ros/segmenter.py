"""The whole chain, one frame at a time."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from fixseg_ros.config import Config
from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.box import fit_boxes
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.methods.fused import Fused
from fixseg_ros.methods.kootstra import Kootstra
from fixseg_ros.methods.method import Method, Observation
from fixseg_ros.methods.mishra import Mishra
from fixseg_ros.models.weights import load_weights
from fixseg_ros.observer import Observer
from fixseg_ros.rehearsal import rehearsal
from fixseg_ros.result import Object, Result, Stages, Status
from fixseg_ros.scaling import known_depth, resize_nearest
from fixseg_ros.segmentation.enlarge import to_frame
from fixseg_ros.segmentation.segment import Segment, paint
from fixseg_ros.selection.requests import DOUBTED, is_reportable
from fixseg_ros.stopwatch import Stopwatch
from fixseg_ros.tracking.tracker import AT_ONCE, STEADY, TWO_PAIRS, Tracker


class Segmenter:
    """Turns a camera's frames into labelled objects. Use each from one thread at a time."""

    def __init__(self, config: Config | None = None) -> None:
        if config is not None and not isinstance(config, Config):
            raise InputError(f'config must be a Config, not {type(config).__name__}')
        self.config = config or Config()
        self._method = _method(self.config)
        self._observer = Observer(consecutive=self.config.method == 'mishra')
        self.reset()

    def set_surface(self, image: np.ndarray | None) -> None:
        """Take a BGR image of the bare surface, of any size. None works it out from the scene."""
        self._observer.set_surface(image)

    def reset(self) -> None:
        """Forget all frames and objects, and count ids from 1. The surface sample stays."""
        persistence = STEADY if self.config.method == 'fused' else TWO_PAIRS
        self._tracker = Tracker(persistence if self.config.persistence else AT_ONCE)
        self._observer.forget()

    def warm_up(self, source: str = 'motion') -> None:
        """Compile or load the kernels for this source, so that the first real frame is quick."""
        spare = Segmenter(self.config)
        for frame in rehearsal(source):
            spare.process(frame)

    def process(self, frame: Frame, stages: bool = False) -> Result:
        """Segment the newest frame. With `stages`, the result also holds what lies behind it."""
        if not isinstance(frame, Frame):
            raise InputError(f'process takes a Frame(image=...), not {type(frame).__name__}')
        clock = Stopwatch()
        seen = self._observer.observe(frame)
        clock.lap('geometry')
        pinned = self._tracker.advance(seen.step, seen.image.shape)
        step = seen.step if self.config.persistence else None
        clock.lap('tracking')
        fixations = np.vstack([seen.fixations, pinned])
        found = self._method(replace(seen, fixations=fixations, step=step), clock)
        least, pixels = self.config.min_goodness, seen.geometry.nearness.size
        good = [segment for segment in found.selected if is_reportable(segment, least, pixels)]
        tracked = self._tracker.update(seen.image, good, seen.fixations, max(least, DOUBTED))
        clock.lap('tracking')
        result = _result(frame, seen, tracked, self._status(seen, bool(tracked)))
        clock.lap('output')
        if stages:
            behind = found.boundary(), found.fixations, found.selected, found.rejected()
            result = replace(result, stages=Stages(seen.image, seen.geometry, *behind))
        return replace(result, seconds=clock.seconds)

    def _status(self, seen: Observation, any_objects: bool) -> Status:
        geometry = seen.geometry
        if self.config.persistence and seen.step is None and not any_objects:
            return Status.WARMING_UP
        if geometry.source == 'motion' and not geometry.parallax:
            return Status.NO_PARALLAX
        if geometry.plane is None:
            return Status.NO_SURFACE
        if geometry.source == 'motion' and seen.step is not None and seen.step.still:
            return Status.STOPPED
        return Status(geometry.source)


def _method(config: Config) -> Method:
    if config.method == 'mishra':
        return Mishra()
    weights = load_weights(config.weights)
    return Kootstra(weights) if config.method == 'kootstra' else Fused(weights)


def _result(frame: Frame, seen: Observation, tracked: dict[int, Segment], status: Status) -> Result:
    """Bring the tracked segments back to the frame's own pixels."""
    geometry = seen.geometry
    boxes = fit_boxes(paint(tracked, seen.image.shape), geometry) if geometry.metric else {}
    segments = {n: to_frame(segment, seen.image, frame.image) for n, segment in tracked.items()}
    labels = paint(segments, frame.image.shape)
    objects = []
    for number, segment in sorted(segments.items()):
        shown = (labels[segment.window] == number).view(np.uint8)
        if area := int(np.count_nonzero(shown)):
            outlines, _ = cv2.findContours(
                shown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=segment.corner
            )
            contour = max(outlines, key=cv2.contourArea).reshape(-1, 2)
            x, y, width, height = cv2.boundingRect(shown)
            bbox = (segment.corner[0] + x, segment.corner[1] + y, width, height)
            goodness = float(segment.goodness)
            objects.append(Object(number, contour, bbox, area, goodness, boxes.get(number)))
    if not geometry.metric:
        return Result(labels, tuple(objects), status)
    return Result(labels, tuple(objects), status, geometry.plane, _metres(frame, geometry))


def _metres(frame: Frame, geometry: Geometry) -> np.ndarray:
    if frame.depth is not None:
        return known_depth(frame.depth)
    with np.errstate(divide='ignore'):
        return resize_nearest(known_depth(1 / geometry.nearness), frame.image.shape[1::-1])
