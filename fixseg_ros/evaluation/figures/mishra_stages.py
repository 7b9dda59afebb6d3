"""Find which stage of `mishra` loses objects, by giving each the renderer's truth in turn."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fixseg_ros.evaluation.figures.mishra import RENDERED_SCENES, labels_at
from fixseg_ros.evaluation.metrics import EXACT_IOU, contingency
from fixseg_ros.evaluation.rendering.filming import film
from fixseg_ros.evaluation.rendering.staging import stage
from fixseg_ros.evaluation.scoring import prepare
from fixseg_ros.geometry.motion.flow import dense_flow
from fixseg_ros.imaging.segment import paint
from fixseg_ros.io.scene import UNJUDGED
from fixseg_ros.methods.mishra.boundary.contact_boundary import contact_boundaries
from fixseg_ros.methods.mishra.boundary.cues import Cue, boundary_map
from fixseg_ros.methods.mishra.boundary.depth_boundary import DEPTH_LOGISTIC, depth_boundaries
from fixseg_ros.methods.mishra.boundary.edges import find_edges
from fixseg_ros.methods.mishra.boundary.half_discs import Edges
from fixseg_ros.methods.mishra.fixation import find_fragments, fixate
from fixseg_ros.methods.mishra.segmentation.contours import close_contours
from fixseg_ros.methods.mishra.selection import select_objects

# `boundaries` says which edges are on an outline, and `other edges` which are not.
TRIALS = ((), ('flow',), ('edges',), ('fixations',), ('boundaries',), ('other edges',))
BOTH = ('boundaries', 'other edges')
NEAR = 2  # pixels within which an edge is on an outline, and two objects touch
SURE = 0.95  # the probability of a true boundary
_SQUARE = np.ones((2 * NEAR + 1, 2 * NEAR + 1), np.uint8)


@dataclass(frozen=True, eq=False)
class Case:
    """A rendered frame, its surface sample and measured flow, and the truth of it."""

    image: np.ndarray
    surface: np.ndarray
    flow: np.ndarray
    true_flow: np.ndarray
    depth: np.ndarray
    label: np.ndarray


def render_case(seed: int) -> Case:
    """The third frame of a `paper` scene, which is the one that the other figures judge."""
    staging = replace(stage(seed, 'paper', (640, 480)), sensor=None)
    scene = prepare(film(staging, 3, name=f'paper_{seed:04d}'), 'motion')
    older, newer = scene.shots[1:]
    image, depth, camera = newer.frame.image, newer.frame.depth, staging.camera
    assert depth is not None and newer.label is not None and scene.surface is not None
    flow = dense_flow(*(cv2.cvtColor(i, cv2.COLOR_BGR2GRAY) for i in (image, older.frame.image)))
    pose = staging.path(2)
    points = (camera.rays(depth.shape) * depth[..., None]) @ pose.rotation.T + pose.position
    there = camera.project(staging.path(1).to_camera(points).reshape(-1, 3)).reshape(flow.shape)
    true_flow = (there - np.moveaxis(np.indices(depth.shape)[::-1], 0, -1)).astype(np.float32)
    return Case(image, scene.surface, flow, true_flow, depth, newer.label)


def segment(case: Case, truths: Collection[str] = ()) -> np.ndarray:
    """The label image of `Mishra.find`, given the truths that are named."""
    flow = case.true_flow if 'flow' in truths else case.flow
    edges = find_edges(case.image)
    if 'edges' in truths:
        edges = _with_outlines(edges, case.label)
    true = _true_cue(edges, case)
    told = np.where(true.probability == SURE, 'boundaries' in truths, 'other edges' in truths)
    depth, contact = (
        Cue(np.where(told, true.probability, cue.probability), np.where(told, true.side, cue.side))
        for cue in (
            depth_boundaries(flow, edges),
            contact_boundaries(case.image, case.surface, edges),
        )
    )
    boundary = boundary_map(edges, depth, contact)
    origins = find_fragments(boundary)
    fixations = fixate(origins, boundary)
    if 'fixations' in truths:
        middles, rims = zip(*map(_middle_and_rim, _objects(case.label)), strict=True)
        fixations, origins = np.vstack([middles, fixations]), np.vstack([rims, origins])
    segments = close_contours(case.image, boundary, fixations, origins, np.empty((0, 2)))
    return paint(dict(enumerate(select_objects(segments, boundary)[0], 1)), case.label.shape)


def recalled(predicted: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Whether each true object is matched at IoU over 0.9."""
    table = contingency(predicted, label)
    shared, areas = table.counts[table.objects], table.counts[table.true != UNJUDGED].sum(axis=0)
    iou = shared / (shared.sum(axis=1, keepdims=True) + areas - shared)
    return (iou[:, table.predicted != 0] > EXACT_IOU).any(axis=1)


def touching(label: np.ndarray) -> np.ndarray:
    """Whether each true object touches another in the picture."""
    around = (cv2.dilate(mask.view(np.uint8), _SQUARE) > mask for mask in _objects(label))
    return np.array([label[ring].any() for ring in around])


def main() -> None:
    """Print the share of all objects that is recalled before persistence, as a Markdown table."""
    cases = [render_case(seed) for seed in range(RENDERED_SCENES)]
    touch = np.concatenate([touching(case.label) for case in cases])
    print(f'| truth given | all {len(touch)} | {sum(~touch)} apart | {sum(touch)} touching |')
    print('|---|---|---|---|')
    for truths in (*TRIALS, BOTH):
        hits = np.concatenate([recalled(segment(case, truths), case.label) for case in cases])
        shares = (f'{some.mean():.2f}' for some in (hits, hits[~touch], hits[touch]))
        print(f'| {" and ".join(truths) or "none"} | {" | ".join(shares)} |')


def _objects(label: np.ndarray) -> list[np.ndarray]:
    return [label == each for each in np.setdiff1d(label, [0, UNJUDGED])]


def _with_outlines(edges: Edges, label: np.ndarray) -> Edges:
    """Whole outlines in place of the edges near them. Prints and shadows keep theirs."""
    true = find_edges(np.random.default_rng(0).integers(0, 256, (256, 3), np.uint8)[label])
    near = cv2.dilate(true.paint(np.ones(len(true.pixels), np.uint8)), _SQUARE)
    kept = labels_at(near, edges.pixels) == 0
    pixels = np.vstack([true.pixels, edges.pixels[kept]])
    return Edges(edges.shape, pixels, np.append(true.orientation, edges.orientation[kept]))


def _true_cue(edges: Edges, case: Case) -> Cue:
    """An edge between two labels is a boundary, which the nearer object owns."""
    sides = np.array([edges.pixels + step * edges.normals for step in (NEAR, -NEAR)])
    labels, depths = ([labels_at(a, side) for side in sides] for a in (case.label, case.depth))
    positive, negative = np.where(labels, depths, np.inf)
    probability = np.where(labels[0] != labels[1], SURE, DEPTH_LOGISTIC(np.zeros(1)))
    return Cue(probability, np.where(positive < negative, 1, -1))


def _middle_and_rim(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (x, y) that is deepest inside a mask, and the pixel of its outline nearest to that."""
    inset = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L1, 3)[1:-1, 1:-1]
    middle, rim = (np.argwhere(inset == level)[:, ::-1] for level in (inset.max(), 1))
    return middle[0], rim[np.linalg.norm(rim - middle[0], axis=1).argmin()]


if __name__ == '__main__':
    main()
