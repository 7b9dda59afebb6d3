"""The whole chain, one frame at a time. What runs in parallel across stages is decided here."""

from __future__ import annotations

import os
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fixseg_ros.config import Config
from fixseg_ros.errors import InputError
from fixseg_ros.frame import SOURCES, Frame, check_colour
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.estimator import GeometryEstimator, ranges_of
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.image_motion import ImageMotion, ImageMotionEstimator
from fixseg_ros.geometry.radial_depth import RadialDepth, along_axis
from fixseg_ros.geometry.visibility import Visibility
from fixseg_ros.imaging.resampling import resample
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.imaging.surface_model import SurfaceSample
from fixseg_ros.imaging.working_image import PreprocessedFrame
from fixseg_ros.mapping.limits import Limits
from fixseg_ros.mapping.listing import KnownObject
from fixseg_ros.mapping.room import Room
from fixseg_ros.mapping.room_view import RoomView
from fixseg_ros.mapping.search import Match, rank
from fixseg_ros.mapping.storage import Storage
from fixseg_ros.mapping.surfaces import KnownSurface
from fixseg_ros.mapping.verdict import Verdict
from fixseg_ros.methods.method import Findings, Method, Observation
from fixseg_ros.methods.placeholder import Placeholder
from fixseg_ros.methods.registry import create_method
from fixseg_ros.result import Result, Stages, build_result, depth_finder
from fixseg_ros.runtime.heap import keep_freed_memory
from fixseg_ros.runtime.second_compiler import cache_is_cold, compiling_beside
from fixseg_ros.runtime.stopwatch import Stopwatch
from fixseg_ros.runtime.threads import background, thread_limit
from fixseg_ros.runtime.warm_up import INTRINSICS, synthetic_frames
from fixseg_ros.tracking.keyframes import KeyframeSelector
from fixseg_ros.tracking.prediction import predict
from fixseg_ros.tracking.track import Tracks
from fixseg_ros.tracking.tracker import Persistence, admit, carry

if TYPE_CHECKING:
    from fixseg_ros.detector.second_look import Looker, SecondLook


class Segmenter:
    """Turns a camera's frames into labelled objects. Use each from one thread at a time.

    Args:
        method: Finds the masks in place of the one that `config` names.
        detector: Takes the second look in place of the large models, if `config` asks for one.
        wait: Whether a frame waits for its look. If not, looks run behind the camera.
    """

    def __init__(
        self,
        config: Config | None = None,
        method: Method[Any] | None = None,
        detector: Looker | None = None,
        wait: bool = True,
    ) -> None:
        keep_freed_memory()
        self._given_method, self._given_detector, self._wait = method, detector, wait
        self._method_key: tuple[str, str, str] | None = None
        self._detector_key: tuple[str, str] | None = None
        self._looks: SecondLook | None = None
        self._sample: SurfaceSample | None = None
        self._observation: Observation  # of the last keyframe
        self._findings: Findings
        self._shown: Stages | None = None
        self._room, self._radial_depth, self._radial = Room(), RadialDepth(), False
        self._storage = Storage()
        self._seen: RoomView | None = None
        self.configure(Config() if config is None else config)
        self.restart()

    def configure(self, config: Config, reload: bool = False) -> None:
        """Change the settings. Ids and the map stay. `reload` reads the same weights file again."""
        if not isinstance(config, Config):
            raise InputError(f'config must be a Config, not {type(config).__name__}')
        looks = self._second_look(config)
        if (key := (config.method, config.weights, config.provider)) != self._method_key or reload:
            self._method, self._method_key = self._given_method or create_method(*key), key
            self._geometry_estimator = GeometryEstimator(self._method.needs_consecutive_frames)
            self._keyframe_selector = KeyframeSelector()
        self.config, method, self._looks = config, self._method, looks
        self._detector_key = config.models, config.provider
        persistence = method.persistence if config.persistence else Persistence()
        self._persistence = replace(persistence, least=config.min_goodness)
        self._keyframe_selector.allow_carrying(method.may_carry and config.persistence)
        self._room.configure(_limits(config), config.persistence)

    def set_surface(self, image: np.ndarray | None) -> None:
        """Take a BGR image of the bare surface, of any size. None works it out from the scene."""
        if image is not None:
            check_colour('the surface sample', image)
        self._sample = None if image is None else SurfaceSample.of(image)
        self._keyframe_selector.require()

    def reset(self) -> None:
        """Forget all frames and the map, and count ids from 1. The surface sample stays."""
        self._room, self._radial_depth = Room(), RadialDepth()
        self._storage.forget()
        self.configure(self.config)
        self._start_afresh()

    def restart(self) -> None:
        """Take the next frame as the first of a new scene. The map and the sample stay."""
        self._motion_estimator, self._tracks = ImageMotionEstimator(), Tracks()

    def save_map(self, path: str | os.PathLike[str], frame_id: str = '') -> None:
        """Write the map under exactly this name, whole or not at all.

        Args:
            frame_id: The name of the fixed frame, by which `load_map` can refuse another.
        """
        self._storage.save(self._room, path, frame_id)

    def load_map(self, path: str | os.PathLike[str], frame_id: str = '') -> None:
        """Go on from a saved map in place of the present one, which stays if that is refused."""
        self._storage.load(
            self._room, path, frame_id, self._looks.detector.name if self._looks else ''
        )
        self._start_afresh()

    def search(self, text: str) -> tuple[Match, ...]:
        """The objects that fit some words, best first: of the map, or with none, of the view."""
        if self._looks is None:
            raise InputError('search needs the detector; use Config(detector=True)')
        if not isinstance(text, str):
            raise InputError(f'search takes text, not {type(text).__name__}')
        seen, landmarks = self._seen, self._room.map.believed.landmarks
        entries = {each.id: each for each in self.known}
        verdicts = {number: landmarks[number].verdict for number in entries if number in landmarks}
        if seen and seen.pose is None and not entries:
            verdicts = seen.verdicts
        return rank(verdicts, entries, partial(self._looks.detector.scores, text))

    def request_look(self) -> None:
        """Have any detector look again. `Result.look_awaited` is true until it has."""
        if self._looks:
            self._looks.request()

    @property
    def known(self) -> tuple[KnownObject, ...]:
        """The map's objects, also before any frame."""
        return self._seen.known if self._seen else self._room.listed()

    @property
    def known_surfaces(self) -> tuple[KnownSurface, ...]:
        """Those of the map, also before any frame."""
        return self._room.map.believed.surfaces.known(self._room.localiser.to_fixed)

    @property
    def map_untested(self) -> bool:
        """Whether a loaded map has been added to before enough of it was seen to know the room."""
        return self._room.map.untested

    def warm_up(self, source: str = 'motion') -> None:
        """Compile or load the kernels for this source, so that the first real frame is quick."""
        if source not in SOURCES:
            raise InputError(f'unknown source {source!r}: choose one of {", ".join(SOURCES)}')
        spare = Segmenter(replace(self.config, detector=False), self._given_method)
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

    def _second_look(self, config: Config) -> SecondLook | None:
        if not config.detector:
            return None
        if self._looks and (config.models, config.provider) == self._detector_key:
            self._storage.name_models(self._looks.detector.name)
            return self._looks
        from fixseg_ros.detector.detector import Detector  # only those who ask for it import it
        from fixseg_ros.detector.second_look import SecondLook

        threads = config.threads if self._wait else 1
        detector = self._given_detector or Detector(config.models, config.provider, threads)
        self._storage.name_models(detector.name)
        return SecondLook(detector, self._wait)

    def _start_afresh(self) -> None:
        """With another map."""
        self._seen = None
        self.restart()
        if self._looks:
            self._looks.forget()

    def _process(self, frame: Frame, clock: Stopwatch) -> Result:
        frame, view = self._preprocess(frame)
        keyframes = self._keyframe_selector
        features = background(self._method.describe, view.image) if keyframes.due else None
        motion = self._motion_estimator.estimate(view)
        since = keyframes.advance(motion)
        self._tracks = predict(self._tracks, motion, view)
        if self._looks:
            self._looks.follow(motion, view)
        clock.lap('tracking')
        believed = self._localise(view, motion, since)
        clock.lap('room')
        carried = keyframes.can_carry(believed, self._tracks.lost)
        clock.lap('tracking')
        if carried:
            self._carry(view)
        else:
            features = features or background(self._method.describe, view.image)
            self._segment(believed, features.result, since, clock)
        return self._report(frame, view, motion if since else None, carried, clock)

    def _preprocess(self, frame: Frame) -> tuple[Frame, PreprocessedFrame]:
        """The frame with its depth along the optical axis, and the same at the working size."""
        view, self._radial = frame.preprocessed(self._method.fewest_pixels), False
        if frame.camera and frame.depth is not None and view.depth is not None:
            self._radial = self._radial_depth.detect(view.depth, view.camera)
            if self._radial:
                frame = replace(frame, depth=along_axis(frame.depth, frame.camera))
                view = frame.preprocessed(self._method.fewest_pixels)
        return frame, view

    def _localise(
        self, view: PreprocessedFrame, motion: ImageMotion | None, since: ImageMotion | None
    ) -> PreprocessedFrame:
        """The frame with the pose that is believed, and the best up that is known."""
        localiser = self._room.localiser
        self._room.localise(view, motion, ranges_of(view, self._geometry if since else None, since))
        if not localiser.continuous:
            self._keyframe_selector.require(1)
        return view.placed(localiser.smooth_pose, localiser.up)

    def _carry(self, view: PreprocessedFrame) -> None:
        """Keep the last keyframe's masks, where they are predicted."""
        self._tracks = carry(self._tracks, self._persistence)
        self._room.glimpse(view, self._geometry, self._tracks)

    def _segment(
        self,
        view: PreprocessedFrame,
        features: Callable[[], object],
        since: ImageMotion | None,
        clock: Stopwatch,
    ) -> None:
        """Run the method on a keyframe, and integrate what it finds."""
        doubted = self._room.localiser.up_is_untested
        geometry = self._geometry_estimator.estimate(view, self._sample, since, view.up, doubted)
        clock.lap('geometry')
        fixations = np.vstack([view.fixations, self._tracks.fixations])
        motion = since if self.config.persistence else None
        observation = Observation(
            view.image, geometry, self._sample, fixations, motion, view.ignore
        )
        findings = self._method.find(observation, features(), clock)
        self._observation, self._findings, self._shown = observation, findings, None
        self._keyframe_selector.start_from_here()
        self._integrate(view, geometry, admit(findings.selected, view, self._persistence), clock)

    def _integrate(
        self, view: PreprocessedFrame, geometry: Geometry, segments: list[Segment], clock: Stopwatch
    ) -> None:
        """Correct a keyframe's masks by the detector, and enter them in the tracks and the map."""
        room, looks, persistence = self._room, self._looks, self._persistence
        verdicts: list[Verdict | None] | None = None
        if looks:
            segments, verdicts = looks.review(
                view, geometry, segments, room, self._tracks, persistence
            )
            clock.lap('detector')
        keyframe = room.measure(view, geometry, segments)
        if looks:
            looks.note(keyframe, room.localiser.posed)
        sample = self._sample if self._findings.sample_fits else None
        self._tracks = room.integrate(
            keyframe, segments, verdicts, self._tracks, persistence, sample
        )

    def _report(
        self,
        frame: Frame,
        view: PreprocessedFrame,
        motion: ImageMotion | None,
        carried: bool,
        clock: Stopwatch,
    ) -> Result:
        """The result, in the frame's own pixels. No `motion` means that a scene starts."""
        geometry = self._geometry
        room = self._seen = self._room.view(view, geometry, self._tracks)
        clock.lap('room')
        masks = resample({n: self._tracks.masks[n] for n in room.ids}, view.image, frame.image)
        starting = motion is None and self.config.persistence
        result = build_result(frame, masks, room, geometry, starting, bool(motion and motion.still))
        depth = depth_finder(frame, view, geometry, carried)
        clock.lap('output')
        return replace(
            result,
            depth=depth,
            carried=carried,
            look_error=self._looks.error if self._looks else '',
            looked=bool(self._looks and self._looks.looked),
            look_awaited=bool(self._looks and self._looks.awaited),
            radial_depth=self._radial,
            sample_fits=self._findings.sample_fits,
            familiar=self._findings.familiar,
            seconds=clock.seconds,
        )

    @property
    def _geometry(self) -> Geometry:
        """That of the last keyframe."""
        return self._observation.geometry

    def _stages(self) -> Stages:
        """Made once a keyframe, of copies, since later frames rest on the same image and masks."""
        observation, findings = self._observation, self._findings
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
    Visibility.of(np.ones((1, 3)), segmenter._geometry)  # one camera uses it only on a miss


def _warm_up_all_but_the_method(source: str) -> None:
    _play_synthetic_frames(Segmenter(method=Placeholder()), source)


def _limits(config: Config) -> Limits:
    sizes, sampled_only = (config.min_size, config.max_size), config.surfaces == 'sampled'
    return Limits(config.max_range, *sizes, config.workspace, config.memory, sampled_only)
