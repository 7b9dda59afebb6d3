"""The protocol that scores a segmenter on labelled scenes."""

from __future__ import annotations

import os
import zlib
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fixseg_ros.config import Config
from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.glide import glide
from fixseg_ros.evaluation.metrics import Score, compare, id_switches, leading_ids, mean_score
from fixseg_ros.frame import Frame
from fixseg_ros.io.scene import Scene, as_source
from fixseg_ros.result import Result
from fixseg_ros.segmenter import Segmenter

WARM_UP = 2  # frames that are not judged: nothing can have persisted before the third
SAMPLE_GAIN = (0.85, 1.1)  # a surface sample is seldom exposed just as the scene is


@dataclass(frozen=True)
class SceneScore:
    """The mean over one scene's judged frames, and its count of id switches."""

    name: str
    source: str
    score: Score
    id_switches: int


def checked(result: Result) -> Result:
    """Refuse one whose look failed, or the method's own figures would pass for the detector's."""
    if result.look_error:
        raise InputError(f'a look of the detector failed: {result.look_error}')
    return result


def score_scene(
    scene: Scene, config: Config, source: str | None = None, use_surface: bool = True
) -> SceneScore | None:
    """Run a new segmenter through the scene. Gives None if no judged frame has a label.

    With no `source`, the first frame chooses it. A still is segmented without persistence.
    """
    source = source or scene.shots[0].frame.source
    scene = prepare(scene, source)
    segmenter = Segmenter(config_for(config, len(scene.shots)))
    segmenter.set_surface(scene.surface if use_surface else None)
    first = min(WARM_UP, len(scene.shots) - 1)
    scores, leaders = [], []
    for index, shot in enumerate(scene.shots):
        try:
            frame = _delivered(shot.frame, source)
        except InputError as error:
            raise InputError(f'{scene.name}, frame {index}: {error}') from None
        labels = checked(segmenter.process(frame)).labels
        if index >= first and shot.label is not None:
            scores.append(compare(labels, shot.label))
            leaders.append(leading_ids(labels, shot.label))
    if not scores:
        return None
    return SceneScore(scene.name, source, mean_score(scores), id_switches(leaders))


def prepare(scene: Scene, source: str) -> Scene:
    """Expose the sample differently, and for motion set a still with depth moving.

    The scene's name is the seed, so its score does not depend on what is scored with it.
    """
    seed = zlib.crc32(os.fsencode(scene.name))
    if scene.surface is not None:
        gain = np.random.default_rng(seed).uniform(*SAMPLE_GAIN)
        scene = replace(scene, surface=cv2.convertScaleAbs(scene.surface, alpha=gain))
    if source == 'motion' and len(scene.shots) == 1 and scene.shots[0].frame.depth is not None:
        return glide(scene, seed)
    return scene


def config_for(config: Config, frames: int | None) -> Config:
    """Turn persistence off for a still, in which nothing could ever persist."""
    return replace(config, persistence=False) if frames == 1 else config


def _delivered(frame: Frame, source: str) -> Frame:
    """Only what this source is sure to have: motion is calibrated only with poses."""
    camera = None if source == 'motion' and frame.pose is None else frame.camera
    if camera is not None and source != 'stereo':
        camera = replace(camera, baseline=0.0)
    return replace(as_source(frame, source), camera=camera)
