"""Gather all the features of one frame on its superpixels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.imaging.scene_colours import SceneColours
from fixseg_ros.imaging.superpixels import Superpixels
from fixseg_ros.imaging.surface_model import ALIKE, SurfaceSample
from fixseg_ros.methods.fused.features.borders import border_features
from fixseg_ros.methods.fused.features.columns import named
from fixseg_ros.methods.fused.features.graph import RegionGraph
from fixseg_ros.methods.fused.features.hulls import measure_shapes
from fixseg_ros.methods.fused.features.image import ImageFeatures
from fixseg_ros.methods.fused.features.junctions import Junctions
from fixseg_ros.methods.fused.features.regions import (
    colour_features,
    map_means,
    shape_features,
)
from fixseg_ros.methods.fused.features.shape_maps import ShapeMaps
from fixseg_ros.methods.fused.features.surface_contrast import (
    ColourMap,
    contrast_names,
    surface_contrast,
)
from fixseg_ros.runtime.fast_arrays import subsample
from fixseg_ros.runtime.threads import background

SURFACE_NAMES = ('scene_colours/bare', *contrast_names('surface_contrast'))
SCENE_NAMES = named('scene', 'depth stereo moved plane sample noise parallax tilt footing')


@dataclass(frozen=True, eq=False)
class RegionFeatures:
    """The superpixels' graph, and what it takes to classify them again once more is known.

    Attributes:
        bare: (n,) a first guess at each one's chance of being bare surface.
        edges: (2, m) the trust in each border's own nearness, and that nearness.
        probes: (k, 3) int16 (border, x, y): a few pixels along each border.
    """

    graph: RegionGraph
    junctions: Junctions
    colours: ColourMap
    bare: np.ndarray
    edges: np.ndarray
    probes: np.ndarray


def extract_features(
    image: ImageFeatures, maps: ShapeMaps, geometry: Geometry, sample: SurfaceSample | None
) -> tuple[Superpixels, RegionFeatures]:
    """Cut a working-size picture into superpixels, and describe them and their borders."""
    chance = background(_surface_chance, image.colours, geometry, sample)
    superpixels = Superpixels.of(image.cells, maps.channels() if geometry.parallax else None)
    labels = superpixels.labels[::2, ::2].astype(np.int16)

    borders = background(border_features, superpixels, image.lab, maps, geometry)
    area, moments, hull = measure_shapes(superpixels.runs, superpixels.count)
    solids = background(shape_features, labels, moments[:, :2] + labels.shape[::-1], maps, geometry)
    junctions = background(Junctions.of, superpixels)
    looks, usual = colour_features(superpixels, labels, image, sample)
    colours = ColourMap(labels, image.colours.bins, image.colours.counts)
    bare = map_means(subsample(2, labels), superpixels.count, chance.result()[None])
    contrast = surface_contrast(colours, looks, moments[:, :2], bare[:, 0] ** 2)

    ends, (even, odd, edges, probes) = junctions.result(), borders.result()
    regions = np.hstack([looks, solids.result(), usual, bare, contrast])
    graph = RegionGraph(
        area,
        moments,
        hull,
        _frame(superpixels),
        regions,
        superpixels.pairs,
        superpixels.lengths,
        even,
        odd,
        geometry.camera.fx,
        _scene(geometry, maps, sample is not None),
        regions[:, :0],
        even[:, :0],
    )
    return superpixels, RegionFeatures(graph, ends, colours, bare[:, 0], edges, probes)


def _surface_chance(
    colours: SceneColours, geometry: Geometry, sample: SurfaceSample | None
) -> np.ndarray:
    chance = colours.surface_chance(geometry)
    if sample is None:
        return chance
    return (
        (0.6 + 0.4 * chance) * (sample.model.shaded.take(colours.coarse) > ALIKE) + 0.1 * chance
    ) / 1.1


def _frame(superpixels: Superpixels) -> np.ndarray:
    labels = superpixels.labels
    sides = labels[0], np.concatenate([labels[:, 0], labels[:, -1]]), labels[-1]
    contacts = [np.bincount(side, minlength=superpixels.count) for side in sides]
    return np.column_stack(contacts).astype(np.float32)


def _scene(geometry: Geometry, maps: ShapeMaps, sampled: bool) -> np.ndarray:
    """Which cues there are and how good: `SCENE_NAMES`."""
    moved = geometry.source == 'motion' and geometry.parallax > 0
    facts = [
        geometry.source == 'depth',
        geometry.source == 'stereo',
        moved,
        geometry.plane is not None,
        sampled,
        np.log1p(maps.noise * maps.pixels),
        np.log1p(geometry.parallax) if moved else 0,
        0 if geometry.plane is None else geometry.plane.normal[2],
        maps.footing if moved else 0,
    ]
    return np.array(facts, np.float32)
