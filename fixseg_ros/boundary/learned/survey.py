"""Gather all the evidence of one frame on its superpixels."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.boundary.learned.border_evidence import border_evidence
from fixseg_ros.boundary.learned.graph import RegionGraph
from fixseg_ros.boundary.learned.region_evidence import (
    LAB,
    colour_evidence,
    colour_table,
    map_mean,
    pixel_means,
    shape_evidence,
)
from fixseg_ros.boundary.learned.relief import Relief, measure_relief
from fixseg_ros.boundary.learned.surface_evidence import height_over_surface, surface_evidence
from fixseg_ros.boundary.superpixels import Superpixels, merge_basins, smooth_lab
from fixseg_ros.boundary.surface import ALIKE, SurfaceModel, colour_bins, surface_chance
from fixseg_ros.boundary.watershed import watershed
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.second_core import beside


@dataclass(frozen=True, eq=False)
class Survey:
    """The superpixels' graph, and what it takes to compare them with the surface again.

    Attributes:
        labels, bins: (rows, columns) each second pixel's superpixel and colour bin.
    """

    graph: RegionGraph
    labels: np.ndarray
    bins: np.ndarray

    def against_surface(self, chance: np.ndarray) -> np.ndarray:
        """How each superpixel differs from the surface, given each one's chance of being it."""
        centres = self.graph.moments[:, :2] + self.labels.shape[::-1]
        labels, bins = (each.astype(np.int32, copy=False) for each in (self.labels, self.bins))
        colour = surface_evidence(labels, bins, self.graph.regions[:, LAB], centres, chance)
        return np.hstack([colour, height_over_surface(self.graph, chance)])


def survey(
    image: np.ndarray, geometry: Geometry, sample: np.ndarray | None
) -> tuple[Superpixels, Survey]:
    """Cut a working-size BGR image into superpixels, and describe them and their borders."""
    relief_later = beside(measure_relief, geometry)
    colours_later = beside(_colours, image, geometry, sample)
    lab = smooth_lab(image)
    basins = watershed(lab)
    relief = relief_later.result()
    parts = merge_basins(basins, lab, relief.channels() if geometry.parallax else None)
    borders_later = beside(border_evidence, parts, lab, relief, geometry)

    labels = np.ascontiguousarray(parts.labels[::2, ::2])
    area, moments, colours = pixel_means(parts.labels, parts.count, lab)
    centres = moments[:, :2] + labels.shape[::-1]
    shape_later = beside(shape_evidence, labels, centres, relief, geometry)
    bins, table, chance = colours_later.result()
    named, look = colour_evidence(labels, colours, bins, table)
    chance = map_mean(labels[::2, ::2], parts.count, chance)[:, None]
    contrast = surface_evidence(labels, bins, colours[:, :3], centres, chance[:, 0] ** 2)
    regions = np.hstack([named, shape_later.result(), look, chance, contrast])
    edge = parts.labels
    sides = edge[0], np.concatenate([edge[:, 0], edge[:, -1]]), edge[-1]
    frame = np.column_stack([np.bincount(side, minlength=parts.count) for side in sides])
    even, odd = borders_later.result()
    scene = _scene(geometry, relief, sample is not None)
    graph = RegionGraph(
        area,
        moments,
        frame.astype(np.float32),
        regions,
        parts.pairs,
        parts.lengths,
        even,
        odd,
        scene,
    )
    return parts, Survey(graph, labels, bins)


def _colours(
    image: np.ndarray, geometry: Geometry, sample: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each second pixel's colour bin, the `colour_table`, and a coarse `surface_chance`."""
    bins = colour_bins(cv2.blur(image, (3, 3))[::2, ::2])
    some = np.ascontiguousarray(bins[::2, ::2])
    model = None if sample is None else SurfaceModel.from_sample(sample)
    chance = surface_chance(some, geometry)
    if model is not None:
        chance = (0.6 + 0.4 * chance) * (model.shaded[some] > ALIKE) + 0.1 * chance
        chance /= 1.1
    return bins, colour_table(some, model), chance


def _scene(geometry: Geometry, relief: Relief, sampled: bool) -> np.ndarray:
    """The focal length, then which cues there are and how good."""
    moved = geometry.source == 'motion' and geometry.parallax > 0
    facts = [
        geometry.camera.fx,
        geometry.source == 'depth',
        geometry.source == 'stereo',
        moved,
        geometry.plane is not None,
        sampled,
        np.log1p(relief.noise * relief.pixels),
        np.log1p(geometry.parallax) if moved else 0,
        0 if geometry.plane is None else geometry.plane.normal[2],
    ]
    return np.array(facts, np.float32)
