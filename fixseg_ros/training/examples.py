"""Observations with their truth, as the real geometry stage makes them, errors and all."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.glide import glide
from fixseg_ros.evaluation.observations import observe
from fixseg_ros.evaluation.rendering.filming import shoot, surface_sample
from fixseg_ros.evaluation.rendering.noise import pick, spread
from fixseg_ros.evaluation.rendering.staging import Staging, stage
from fixseg_ros.io.scene import Scene, Shot, as_source
from fixseg_ros.methods.method import Observation
from fixseg_ros.training.augment import falsely_moved, recolour, reframe, roughen, shaken
from fixseg_ros.training.camouflage import camouflaged, unlit
from fixseg_ros.training.distractors import glaring, printed_still, printed_world
from fixseg_ros.training.ground_truth import GroundTruth, ground_truth
from fixseg_ros.training.resurface import resurfaced

# Rendered scenes below this seed are never trained on, so tests and reports can use them.
FIRST_SEED = 1_000_000
KIND_ODDS = {'table': 8, 'pile': 12, 'blocks': 8, 'flat': 6, 'paper': 2, 'drive': 4}
KIND_ODDS |= {'workcell': 15, 'station': 12, 'room': 5, 'tote': 6, 'shelf': 3}
KIND_ODDS |= {'dining': 12, 'closeup': 7}
UNSAMPLED = 0.3  # the share of examples with no surface sample
STEREO = 0.15  # the share of rendered scenes that also give a stereo example
DEPTH = 0.6  # ... and a depth example
PARKED = 0.35  # ... and, if they have no prints, an example with no geometry at all
RECOLOURED = 0.3  # the share of rendered scenes that are altered as real ones are
PRINTED = 0.25  # ... of scenes that get prints which the sample does not show
CAMOUFLAGED = 0.08  # ... of rendered ones in which colour does not show some objects
UNLIT = 0.04  # ... and of depth examples with the lights off
GLARING = 0.15  # the share of rendered scenes that get more glare
TRAVELLED = 0.75  # the share of rendered scenes in which the camera has built up a baseline
BASELINES = (5.0, 80.0)  # px by which that has moved the view
SHAKEN = 0.4  # the share of motion examples whose earlier view a rolling shutter bends
RESURFACED = 0.45  # the share of real stills that get another surface
GENTLE = 0.4  # ... and that move as little as a hand-held camera does
GENTLE_SHARES = (0.08, 0.6)  # of the usual simulated motion
LEAST_FOR_PRINTS = 0.35  # ... with less, a print cannot be told from an object
AS_STILL = 0.4  # the share of draws from a video with depth that take one frame as a still
LONGEST_RUN = 20  # frames that a real video's example may span


@dataclass(frozen=True, eq=False)
class Example:
    """What a method is given, and what it should find."""

    observation: Observation
    truth: GroundTruth


def rendered_examples(seed: int, kind: str = '') -> Iterator[Example]:
    """Examples of each source from one rendered scene, of this kind or of any."""
    rng = np.random.default_rng(seed)
    kind = kind or pick(rng, KIND_ODDS)
    stereo, printed = rng.random() < STEREO, rng.random() < PRINTED
    staging = stage(FIRST_SEED + seed, kind)
    sample, last = surface_sample(staging), int(rng.integers(1, 4))
    if rng.random() < CAMOUFLAGED:
        still = camouflaged(staging, rng)
        earlier = glide(Scene(kind, [still]), seed, rng.uniform(LEAST_FOR_PRINTS, 1)).shots[0]
        yield from _examples(Scene(kind, [earlier, still], sample), rng, deceptive=True)
        return
    if printed:
        staging = replace(staging, world=printed_world(staging.world, rng))
    if printed or rng.random() < TRAVELLED:
        last = _after(staging, spread(rng, *BASELINES))
    shots = [shoot(staging, 0), shoot(staging, last, right=stereo)]
    if not stereo and rng.random() < GLARING:
        shots = glaring(shots, rng)
    scene = Scene(kind, shots, sample)
    scene = recolour(scene, rng) if rng.random() < RECOLOURED else scene
    yield from _examples(scene, rng, printed, depth=rng.random() < DEPTH)


def _after(staging: Staging, pixels: float) -> int:
    """The first frame whose camera has moved the view's middle by this much, or nearly."""
    start = staging.path(0).position
    metres = pixels * max(float(np.linalg.norm(start)), 0.5) / staging.camera.fx
    frames = np.unique(np.geomspace(1, 150, 25).round().astype(int))
    gone = np.array([np.linalg.norm(staging.path(n).position - start) for n in frames])
    return int(frames[np.argmax(gone >= min(metres, 0.8 * gone.max()))])


def real_examples(scene: Scene, labelled: Sequence[int], seed: int) -> Iterator[Example]:
    """Examples from one of a scene's `labelled` shots, altered at random.

    A still with depth gets simulated motion.
    """
    rng = np.random.default_rng(seed)
    last = int(rng.choice(labelled))
    # A video is as good played backwards, so the run may start on either side.
    span = max(last - LONGEST_RUN, 0), min(last + LONGEST_RUN + 1, len(scene.shots))
    first = int(rng.integers(*span))
    first = last if rng.random() < AS_STILL and scene.shots[last].frame.depth is not None else first
    run = np.linspace(first, last, min(abs(last - first), 3) + 1).round().astype(int)
    shots = reframe([scene.shots[int(index)] for index in run], rng)
    depth, printed = shots[-1].frame.depth, False
    if len(shots) == 1 and depth is not None and (np.isfinite(depth) & (depth > 0)).any():
        if scene.surface is not None and rng.random() < RESURFACED:
            shots[0], sample = resurfaced(shots[0], scene.surface, rng)
            scene = replace(scene, surface=sample)
        if printed := rng.random() < PRINTED:
            shots = [printed_still(shots[0], rng)]
        share = spread(rng, *GENTLE_SHARES) if rng.random() < GENTLE else 1.0
        share = max(share, LEAST_FOR_PRINTS * printed)
        shots = [glide(replace(scene, shots=shots), seed, share).shots[0], shots[-1]]
    shots[-1] = roughen(shots[-1], rng)
    yield from _examples(recolour(replace(scene, shots=shots), rng), rng, printed)


def misleading_examples(scene: Scene, labelled: Sequence[int], seed: int) -> Iterator[Example]:
    """One of a scene's `labelled` shots, with parallax that is wrong."""
    rng = np.random.default_rng(seed)
    shot = scene.shots[int(rng.choice(labelled))]
    (shot,) = reframe([replace(shot, frame=replace(shot.frame, right=None))], rng)
    scene = recolour(replace(scene, shots=[falsely_moved(shot, rng), shot]), rng)
    yield from _examples(scene, rng, deceptive=True, depth=False)


def plain_example(scene: Scene, index: int) -> Iterator[Example]:
    """One labelled shot as it was recorded, with the best source that it has."""
    shot = scene.shots[index]
    yield Example(next(observe([shot.frame], scene.surface)), ground_truth(shot, scene.surface))


def _examples(
    scene: Scene, rng: Generator, deceptive: bool, depth: bool = True
) -> Iterator[Example]:
    """A `deceptive` scene, with prints or camouflage, is never shown by its colours alone."""
    *earlier, last = scene.shots
    runs: list[tuple[str, Sequence[Shot]]] = []
    if earlier:
        earlier = [shaken(earlier[0], rng), *earlier[1:]] if rng.random() < SHAKEN else earlier
        runs.append(('motion', [*earlier, last]))
    if last.frame.right is not None:
        runs.append(('stereo', [last]))
    if depth and last.frame.depth is not None:
        image = unlit(last.frame.image, rng) if rng.random() < UNLIT else last.frame.image
        runs.append(('depth', [replace(last, frame=replace(last.frame, image=image))]))
    if (rng.random() < PARKED and not deceptive) or not runs:
        runs.append(('motion', [last]))
    truth = ground_truth(last, scene.surface)
    for source, shots in runs:
        surface = None if rng.random() < UNSAMPLED else scene.surface
        calibrated = source != 'motion' or rng.random() < 0.3
        frames = [replace(as_source(shot.frame, source), stamp=0) for shot in shots]
        frames = frames if calibrated else [replace(each, camera=None) for each in frames]
        *_, observation = observe(frames, surface)
        if observation.geometry.parallax or not deceptive:
            yield Example(observation, truth)
