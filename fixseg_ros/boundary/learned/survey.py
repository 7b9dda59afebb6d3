"""Gather all the evidence of one frame on its superpixels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.boundary.learned.border_evidence import border_evidence
from fixseg_ros.boundary.learned.graph import RegionGraph
from fixseg_ros.boundary.learned.junctions import Junctions
from fixseg_ros.boundary.learned.region_evidence import (
    colour_evidence,
    map_means,
    shape_evidence,
)
from fixseg_ros.boundary.learned.relief import Relief, measure_relief
from fixseg_ros.boundary.learned.shape import measure_shapes
from fixseg_ros.boundary.learned.surface_evidence import (
    ColourMap,
    surface_evidence,
)
from fixseg_ros.boundary.picture import Picture
from fixseg_ros.boundary.scene_colours import SceneColours
from fixseg_ros.boundary.superpixels import Superpixels
from fixseg_ros.boundary.surface import ALIKE, Sample
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.speed.second_core import beside
from fixseg_ros.speed.shortcuts import every


@dataclass(frozen=True, eq=False)
class Survey:
    """The superpixels' graph, and what it takes to judge them again once more is known.

    Attributes:
        bare: (n,) a first guess at each one's chance of being bare surface.
        edges: (2, m) the trust in each border's own nearness, and that nearness.
    """

    graph: RegionGraph
    junctions: Junctions
    colours: ColourMap
    bare: np.ndarray
    edges: np.ndarray

    def against_surface(self, chance: np.ndarray) -> np.ndarray:
        """How each superpixel's colour differs from the surface's, given its chance of being it."""
        return surface_evidence(self.colours, self.graph.regions, self.graph.moments[:, :2], chance)


def survey(
    picture: Picture, geometry: Geometry, sample: Sample | None
) -> tuple[Superpixels, Survey]:
    """Cut a working-size picture into superpixels, and describe them and their borders."""
    chance = beside(_surface_chance, picture.colours, geometry, sample)
    relief = measure_relief(geometry)
    parts = Superpixels.of(picture.cells, relief.channels() if geometry.parallax else None)
    labels = parts.labels[::2, ::2].astype(np.int16)

    borders = beside(border_evidence, parts, picture.lab, relief, geometry)
    area, moments, hull = measure_shapes(parts.runs, parts.count)
    solids = beside(shape_evidence, labels, moments[:, :2] + labels.shape[::-1], relief, geometry)
    junctions = beside(Junctions.of, parts)
    named, look = colour_evidence(parts, labels, picture, sample)
    colours = ColourMap(labels, picture.colours.bins, picture.colours.counts)
    bare = map_means(every(2, labels), parts.count, chance.result()[None])
    contrast = surface_evidence(colours, named, moments[:, :2], bare[:, 0] ** 2)

    ends, (even, odd, edges) = junctions.result(), borders.result()
    regions = np.hstack([named, solids.result(), look, bare, contrast])
    graph = RegionGraph(
        area,
        moments,
        hull,
        _frame(parts),
        regions,
        parts.pairs,
        parts.lengths,
        even,
        odd,
        _scene(geometry, relief, sample is not None),
    )
    return parts, Survey(graph, ends, colours, bare[:, 0], edges)


def _surface_chance(colours: SceneColours, geometry: Geometry, sample: Sample | None) -> np.ndarray:
    chance = colours.surface_chance(geometry)
    if sample is None:
        return chance
    return (
        (0.6 + 0.4 * chance) * (sample.model.shaded.take(colours.coarse) > ALIKE) + 0.1 * chance
    ) / 1.1


def _frame(parts: Superpixels) -> np.ndarray:
    labels = parts.labels
    sides = labels[0], np.concatenate([labels[:, 0], labels[:, -1]]), labels[-1]
    contacts = [np.bincount(side, minlength=parts.count) for side in sides]
    return np.column_stack(contacts).astype(np.float32)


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
        relief.footing if moved else 0,
    ]
    return np.array(facts, np.float32)
