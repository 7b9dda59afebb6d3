"""The whole chain, one frame at a time."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import replace

import numpy as np

from fixseg_ros.config import Config
from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.estimator import Observer
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.methods.fused.chain import Fused
from fixseg_ros.methods.fused.selection.requests import DOUBTED, is_reportable
from fixseg_ros.methods.kootstra.chain import Kootstra
from fixseg_ros.methods.method import Findings, Method, Observation
from fixseg_ros.methods.mishra.chain import Mishra
from fixseg_ros.models.weights import load_weights
from fixseg_ros.report import report
from fixseg_ros.result import Result, Stages, Status
from fixseg_ros.runtime.stopwatch import Stopwatch
from fixseg_ros.runtime.threads import thread_limit
from fixseg_ros.runtime.warm_up import rehearsal
from fixseg_ros.tracking.keyframes import KeyframeSelector
from fixseg_ros.tracking.tracker import AT_ONCE, STEADY, TWO_PAIRS, Tracker


class Segmenter:
    """Turns a camera's frames into labelled objects. Use each from one thread at a time."""

    def __init__(self, config: Config | None = None) -> None:
        if config is not None and not isinstance(config, Config):
            raise InputError(f'config must be a Config, not {type(config).__name__}')
        self.config = config or Config()
        self._method = _method(self.config)
        self._observer = Observer(consecutive=self.config.method == 'mishra')
        self._pace = KeyframeSelector()
        self._seen: Observation  # of the last frame that was segmented
        self._found: Findings
        self.reset()

    def set_surface(self, image: np.ndarray | None) -> None:
        """Take a BGR image of the bare surface, of any size. None works it out from the scene."""
        self._observer.set_surface(image)
        self._pace.unsettle()

    def reset(self) -> None:
        """Forget all frames and objects, and count ids from 1. The surface sample stays."""
        persistence = STEADY if self.config.method == 'fused' else TWO_PAIRS
        self._tracker = Tracker(persistence if self.config.persistence else AT_ONCE)
        self._observer.forget()

    def restart(self) -> None:
        """Take the next frame as the first of a new scene. Ids count on, and the sample stays."""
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
        try:
            with thread_limit(self.config.threads):
                return self._process(frame, stages)
        except BaseException:  # the frame's masks were never made, so they cannot be carried
            self._pace.unsettle()
            raise

    def _process(self, frame: Frame, stages: bool) -> Result:
        clock, fused = Stopwatch(), self.config.method == 'fused'
        glimpse = self._observer.glimpse(frame, head_start=fused and not self._pace.settled)
        view = glimpse.view
        pinned = self._tracker.advance(glimpse.step, view.image.shape)
        if not (fused and self.config.persistence) or np.size(np.asarray(view.fixations)):
            self._pace.unsettle()
        carried = self._pace.carries(view.image, view.depth, glimpse.since)
        clock.lap('tracking')
        if carried:
            boxed = glimpse.calibrated and view.source != 'motion'
            geometry = self._observer.measure(glimpse) if boxed else self._seen.geometry
            clock.lap('geometry')
            tracked = self._tracker.carry()
        else:
            self._seen = self._observer.observe(glimpse, head_start=fused)
            geometry = self._seen.geometry
            clock.lap('geometry')
            tracked = self._segment(self._seen, pinned, clock)
        status = self._status(geometry, glimpse.since and glimpse.step, bool(tracked))
        clock.lap('tracking')
        result = report(frame, view.image, geometry, tracked, status)
        clock.lap('output')
        behind = self._stages() if stages else None
        return replace(result, carried=carried, stages=behind, seconds=clock.seconds)

    def _segment(
        self, seen: Observation, pinned: np.ndarray, clock: Stopwatch
    ) -> dict[int, Segment]:
        """Run the method, and track what it finds."""
        step = seen.step if self.config.persistence else None
        fixations = np.vstack([seen.fixations, pinned])
        self._found = self._method(replace(seen, fixations=fixations, step=step), clock)
        least, pixels = self.config.min_goodness, seen.geometry.nearness.size
        good = [each for each in self._found.selected if is_reportable(each, least, pixels)]
        tracked = self._tracker.update(seen.image, good, seen.fixations, max(least, DOUBTED))
        if self._tracker.wavering:
            self._pace.unsettle(1)
        return tracked

    def _stages(self) -> Stages:
        """Copies, since later frames rest on the same image and masks."""
        seen, found = self._seen, self._found
        behind = found.boundary(), found.fixations, deepcopy(found.selected), found.rejected()
        return Stages(seen.image.copy(), seen.geometry, *behind)

    def _status(self, geometry: Geometry, step: ImageMotion | None, any_objects: bool) -> Status:
        if self.config.persistence and step is None and not any_objects:
            return Status.WARMING_UP
        if geometry.source == 'motion' and not geometry.parallax:
            return Status.NO_PARALLAX
        if geometry.plane is None:
            return Status.NO_SURFACE
        if geometry.source == 'motion' and step is not None and step.still:
            return Status.STOPPED
        return Status(geometry.source)


def _method(config: Config) -> Method:
    if config.method == 'mishra':
        return Mishra()
    weights = load_weights(config.weights)
    return Kootstra(weights) if config.method == 'kootstra' else Fused(weights)
