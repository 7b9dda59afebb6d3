"""The whole chain, one frame at a time. What runs in parallel across stages is decided here."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import replace

import numpy as np

from fixseg_ros.config import Config
from fixseg_ros.errors import InputError
from fixseg_ros.frame import SOURCES, Frame, check_colour
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.estimator import GeometryEstimator, carried_geometry
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.image_motion import NO_MOTION, ImageMotion, ImageMotionEstimator
from fixseg_ros.imaging.resampling import resample
from fixseg_ros.imaging.surface_model import SurfaceSample
from fixseg_ros.imaging.working_image import PreprocessedFrame
from fixseg_ros.methods.method import Findings, Observation
from fixseg_ros.methods.placeholder import Placeholder
from fixseg_ros.methods.registry import create_method
from fixseg_ros.result import Result, Stages, build_result, depth_finder
from fixseg_ros.runtime.heap import keep_freed_memory
from fixseg_ros.runtime.second_compiler import cache_is_cold, compiling_beside
from fixseg_ros.runtime.stopwatch import Stopwatch
from fixseg_ros.runtime.threads import background, thread_limit
from fixseg_ros.runtime.warm_up import INTRINSICS, synthetic_frames
from fixseg_ros.tracking.keyframes import KeyframeSelector
from fixseg_ros.tracking.limits import Limits
from fixseg_ros.tracking.prediction import predict
from fixseg_ros.tracking.room import Room
from fixseg_ros.tracking.track import Tracks
from fixseg_ros.tracking.tracker import Persistence, carry, update


class Segmenter:
    """Turns a camera's frames into labelled objects. Use each from one thread at a time."""

    def __init__(self, config: Config | None = None) -> None:
        keep_freed_memory()
        self._method_key: tuple[str, str, str] | None = None
        self._sample: SurfaceSample | None = None
        self._keyframe: tuple[Observation, Findings]
        self._since_keyframe: ImageMotion | None = None
        self._shown: Stages | None = None
        self._up: np.ndarray | None = None
        self._room = Room()
        self.configure(Config() if config is None else config)
        self.reset()

    def configure(self, config: Config) -> None:
        """Change the settings. Ids stay, and so does the map, as far as the new limits allow."""
        if not isinstance(config, Config):
            raise InputError(f'config must be a Config, not {type(config).__name__}')
        if (key := (config.method, config.weights, config.provider)) != self._method_key:
            self._method, self._method_key = create_method(*key), key
            self._geometry_estimator = GeometryEstimator(self._method.needs_consecutive_frames)
        self.config, method = config, self._method
        self._persistence = method.persistence if config.persistence else Persistence()
        self._keyframe_selector = KeyframeSelector(method.may_carry and config.persistence)
        self._room.limit(_limits(config))

    def set_surface(self, image: np.ndarray | None) -> None:
        """Take a BGR image of the bare surface, of any size. None works it out from the scene."""
        if image is not None:
            check_colour('the surface sample', image)
        self._sample = None if image is None else SurfaceSample.of(image)
        self._keyframe_selector.require()

    def reset(self) -> None:
        """Forget all frames and the map, and count ids from 1. The surface sample stays."""
        self._tracks, self._room = Tracks(), Room(_limits(self.config))
        self.restart()

    def restart(self) -> None:
        """Take the next frame as the first of a new scene. The map and the sample stay."""
        self._motion_estimator = ImageMotionEstimator()

    def warm_up(self, source: str = 'motion') -> None:
        """Compile or load the kernels for this source, so that the first real frame is quick."""
        if source not in SOURCES:
            raise InputError(f'unknown source {source!r}: choose one of {", ".join(SOURCES)}')
        spare = Segmenter(self.config)
        if self.config.threads != 1 and cache_is_cold():
            with compiling_beside(_warm_up_all_but_the_method, source):
                spare.process(Frame(next(synthetic_frames(source))['image']))
        _play_synthetic_frames(spare, source)

    def process(self, frame: Frame, stages: bool = False) -> Result:
        """Segment the newest frame. With `stages`, the result also holds what lies behind it."""
        if not isinstance(frame, Frame):
            raise InputError(f'process takes a Frame(image=...), not {type(frame).__name__}')
        try:
            with thread_limit(self.config.threads):
                result = self._process(frame, Stopwatch())
                return replace(result, stages=self._stages()) if stages else result
        except BaseException:  # the frame's masks were never made, so they cannot be carried
            self._keyframe_selector.require()
            raise

    def _process(self, frame: Frame, clock: Stopwatch) -> Result:
        view = frame.preprocessed(self._method.fewest_pixels)
        describe = self._method.describe
        features = background(describe, view.image) if self._keyframe_selector.due else None
        motion = self._motion_estimator.estimate(view)
        since = motion and self._since_keyframe and motion.following(self._since_keyframe)
        self._since_keyframe = since
        up = self._up if since else view.up
        self._tracks = predict(self._tracks, motion, view)
        carried = self._keyframe_selector.can_carry(view, since, self._tracks.lost)
        clock.lap('tracking')
        if carried and since:
            self._tracks = carry(self._tracks, self._persistence)
            geometry = carried_geometry(self._keyframe[0].geometry, view, since)
            clock.lap('geometry')
        else:
            features = features or background(describe, view.image)
            geometry = self._geometry_estimator.estimate(view, self._sample, since, up)
            clock.lap('geometry')
            self._segment(view, geometry, features.result(), since, clock)
        findings = self._keyframe[1]
        self._tracks, room = self._room.update(
            view,
            motion,
            geometry,
            self._tracks,
            self._sample if findings.sample_fits else None,
            carried,
            self.config.persistence,
        )
        self._up = room.up
        clock.lap('room')
        masks = resample({n: self._tracks.masks[n] for n in room.ids}, view.image, frame.image)
        starting = since is None and self.config.persistence
        stopped = bool(since and motion and motion.still)
        depth = depth_finder(frame, view, geometry, carried)
        result = build_result(frame, masks, room, geometry, starting, stopped)
        clock.lap('output')
        return replace(
            result,
            depth=depth,
            carried=carried,
            sample_fits=findings.sample_fits,
            familiar=findings.familiar,
            seconds=clock.seconds,
        )

    def _segment(
        self,
        view: PreprocessedFrame,
        geometry: Geometry,
        features: object,
        motion: ImageMotion | None,
        clock: Stopwatch,
    ) -> None:
        """Run the method on a keyframe, given the motion since the last, and update the tracks."""
        self._since_keyframe = NO_MOTION
        fixations = np.vstack([view.fixations, self._tracks.fixations])
        motion = motion if self.config.persistence else None
        observation = Observation(
            view.image, geometry, self._sample, fixations, motion, view.ignore
        )
        findings = self._method.find(observation, features, clock)
        self._keyframe, self._shown = (observation, findings), None
        self._tracks = update(
            self._tracks,
            view,
            findings.selected,
            self._persistence,
            self.config.min_goodness,
            self._room.objects.entries,
        )
        clock.lap('tracking')

    def _stages(self) -> Stages:
        """Made once a keyframe, of copies, since later frames rest on the same image and masks."""
        observation, findings = self._keyframe
        self._shown = self._shown or Stages(
            observation.image.copy(),
            observation.geometry,
            findings.boundary(),
            findings.fixations,
            deepcopy(findings.selected),
            findings.rejected(),
        )
        return self._shown


def _play_synthetic_frames(segmenter: Segmenter, source: str) -> None:
    for posed in (False, True):
        for fields in synthetic_frames(source, posed):
            segmenter.process(Frame(camera=Camera(**INTRINSICS), **fields))


def _warm_up_all_but_the_method(source: str) -> None:
    segmenter = Segmenter(Config('mishra'))  # which loads no weights
    segmenter._method, segmenter._geometry_estimator = Placeholder(), GeometryEstimator()
    _play_synthetic_frames(segmenter, source)


def _limits(config: Config) -> Limits:
    sizes, sampled_only = (config.min_size, config.max_size), config.surfaces == 'sampled'
    return Limits(config.max_range, *sizes, config.workspace, config.memory, sampled_only)
