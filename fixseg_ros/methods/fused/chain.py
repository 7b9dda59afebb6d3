"""The default method: both papers' chain, with small learned models in place of constants."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.imaging.superpixels import Superpixels
from fixseg_ros.imaging.working_image import WORKING_PIXELS
from fixseg_ros.methods.fused.boundary.cascade import Level, classify, first_level
from fixseg_ros.methods.fused.boundary.history import History, warp_history
from fixseg_ros.methods.fused.boundary.region_boundaries import boundary_map
from fixseg_ros.methods.fused.boundary.temporal_filter import filter_boundaries
from fixseg_ros.methods.fused.features.appearance import add_appearance
from fixseg_ros.methods.fused.features.extraction import RegionFeatures, extract_features
from fixseg_ros.methods.fused.features.image import ImageFeatures
from fixseg_ros.methods.fused.features.network_maps import FEWEST_PIXELS, network_image, run_network
from fixseg_ros.methods.fused.features.parallax_fit import parallax_fits
from fixseg_ros.methods.fused.features.sample_fit import sample_fits
from fixseg_ros.methods.fused.features.shape_maps import shape_maps_of
from fixseg_ros.methods.fused.fixation import owner_fixations
from fixseg_ros.methods.fused.migration import migrate
from fixseg_ros.methods.fused.networks import Networks, choose_networks, load_networks
from fixseg_ros.methods.fused.segmentation.contour_refinement import (
    CONTOUR,
    REFINER_LAYERS,
    refine_contours,
)
from fixseg_ros.methods.fused.segmentation.growth import grow
from fixseg_ros.methods.fused.segmentation.masks import to_masks
from fixseg_ros.methods.fused.selection.goodness import select_candidates
from fixseg_ros.methods.fused.selection.requests import add_requested
from fixseg_ros.methods.method import Findings, Observation
from fixseg_ros.models.image_network import ImageNetwork
from fixseg_ros.models.network import Network
from fixseg_ros.models.weights import Weights
from fixseg_ros.runtime.stopwatch import Stopwatch
from fixseg_ros.runtime.threads import background
from fixseg_ros.tracking.tracker import Persistence

REJECTS_SHOWN = 20


class Fused:
    """Works alike on every source, and remembers earlier keyframes while motion links them.

    Args:
        provider: Where the image network runs.
        refine: False leaves contours on the superpixels' borders, as training the refiner needs.
    """

    needs_consecutive_frames = False
    may_carry = True
    persistence = Persistence(sure=0.7, bridge=3)

    def __init__(self, weights: Weights, provider: str = 'cpu', refine: bool = True) -> None:
        weights = migrate(weights)
        self._sets = load_networks(weights, provider)
        self.fewest_pixels = FEWEST_PIXELS if self._sets[-1].image else WORKING_PIXELS
        self._refiner = Network.load(weights, 'rim', REFINER_LAYERS, CONTOUR) if refine else None
        self._networks: Networks | None = None
        self._history: History | None = None
        self._sample_fits = True

    def describe(self, image: np.ndarray) -> ImageFeatures:
        """Colour cells and histograms."""
        return ImageFeatures.of(image)

    def find(self, observation: Observation, image: ImageFeatures, clock: Stopwatch) -> Findings:
        """Find the objects in one keyframe."""
        last = self._networks if observation.motion else None
        networks = self._networks = choose_networks(self._sets, observation.image, last)
        superpixels, features, level = self._features(observation, image, networks.image)
        prior = warp_history(self._history, image.thumbnail, observation.motion)
        boundaries = classify(features, level, networks.cascade, prior)
        boundaries, history = filter_boundaries(boundaries, prior, image, observation.geometry)
        clock.lap('boundary')

        fixations = np.vstack([observation.fixations, owner_fixations(superpixels, boundaries)])
        fixated = superpixels.at(fixations)
        clock.lap('fixation')

        hypotheses = grow(boundaries, boundaries.groups[fixated])
        clock.lap('segmentation')

        selection = select_candidates(hypotheses, boundaries, networks.goodness, history)
        self._history = replace(history, selected=selection.regions)
        chosen = add_requested(selection, fixated[: len(observation.fixations)], features.graph)
        clock.lap('selection')

        segments = to_masks(chosen, superpixels, fixations)
        if self._refiner is not None:
            segments = refine_contours(segments, observation.image, self._refiner)
        clock.lap('segmentation')
        return Findings(
            segments,
            lambda: to_masks(selection.rejected[:REJECTS_SHOWN], superpixels, fixations),
            fixations,
            lambda: boundary_map(superpixels, boundaries),
            self._sample_fits,
            networks.familiarity is not None or len(self._sets) == 1,
        )

    def _features(
        self, observation: Observation, image: ImageFeatures, network: ImageNetwork | None
    ) -> tuple[Superpixels, RegionFeatures, Level]:
        """They start on the last verdict on the sample, so that the network can run beside them."""
        geometry, sample, fitted = observation.geometry, observation.sample, self._sample_fits
        small = background(network_image, observation.image)
        if network and not parallax_fits(geometry, observation.ignore):  # it does better with none
            geometry = Geometry.unknown(geometry.camera, observation.image.shape)
        maps = shape_maps_of(geometry)
        running = background(run_network, network, small.result(), maps, geometry)
        extract = partial(extract_features, image, maps, geometry)
        superpixels, features = extract(sample if fitted else None)
        level, answers = first_level(features), running.result()
        fits = (
            sample is None or answers is None or sample_fits(sample, image.colours, answers, fitted)
        )
        if fits != fitted:
            superpixels, features = extract(sample if fits else None)
            level = first_level(features)
        self._sample_fits = fits
        return superpixels, add_appearance(features, answers), level
