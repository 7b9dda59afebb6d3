"""Gather all the evidence of one frame on its superpixels."""

from __future__ import annotations

from dataclasses import dataclass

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
from fixseg_ros.boundary.picture import Picture
from fixseg_ros.boundary.superpixels import Superpixels, merge_basins
from fixseg_ros.boundary.surface import ALIKE, SurfaceModel, surface_chance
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
    picture: Picture, geometry: Geometry, sample: np.ndarray | None
) -> tuple[Superpixels, Survey]:
    """Cut a working-size picture into superpixels, and describe them and their borders."""
    lab, bins, relief = picture.lab, picture.bins, measure_relief(geometry)
    colours_later = beside(_colours, bins, geometry, sample)
    parts = merge_basins(picture.basins, lab, relief.channels() if geometry.parallax else None)
    borders_later = beside(border_evidence, parts, lab, relief, geometry)

    labels = np.ascontiguousarray(parts.labels[::2, ::2])
    area, moments, colours = pixel_means(parts.labels, parts.count, lab)
    centres = moments[:, :2] + labels.shape[::-1]
    shape_later = beside(shape_evidence, labels, centres, relief, geometry)
    table, chance = colours_later.result()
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
    bins: np.ndarray, geometry: Geometry, sample: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The `colour_table`, and a coarse `surface_chance`."""
    some = np.ascontiguousarray(bins[::2, ::2])
    model = None if sample is None else SurfaceModel.from_sample(sample)
    chance = surface_chance(some, geometry)
    if model is not None:
        chance = (0.6 + 0.4 * chance) * (model.shaded[some] > ALIKE) + 0.1 * chance
        chance /= 1.1
    return colour_table(some, model), chance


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
