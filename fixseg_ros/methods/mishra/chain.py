"""Mishra and Aloimonos: segmenting "simple" objects from a moving camera."""

from __future__ import annotations

import numpy as np

from fixseg_ros.imaging.scene_colours import infer_surface
from fixseg_ros.imaging.working_image import WORKING_PIXELS
from fixseg_ros.methods.method import Findings, Observation
from fixseg_ros.methods.mishra.boundary.contact_boundary import contact_boundaries
from fixseg_ros.methods.mishra.boundary.cues import boundary_map
from fixseg_ros.methods.mishra.boundary.depth_boundary import depth_boundaries
from fixseg_ros.methods.mishra.boundary.edges import find_edges
from fixseg_ros.methods.mishra.boundary.half_discs import Edges
from fixseg_ros.methods.mishra.fixation import find_fragments, fixate
from fixseg_ros.methods.mishra.segmentation.contours import close_contours
from fixseg_ros.methods.mishra.selection import select_objects
from fixseg_ros.runtime.stopwatch import Stopwatch
from fixseg_ros.tracking.tracker import Persistence


class Mishra:
    """Sections IV to VII of the paper."""

    needs_consecutive_frames = True
    may_carry = False
    fewest_pixels = WORKING_PIXELS
    persistence = Persistence(consecutive=True)  # VII-C

    def describe(self, image: np.ndarray) -> Edges:
        """Section IV-A."""
        return find_edges(image)

    def find(self, observation: Observation, edges: Edges, clock: Stopwatch) -> Findings:
        """Find the regions that are enclosed by depth and contact boundaries which they own."""
        image, geometry, sample = observation.image, observation.geometry, observation.sample
        depth = depth_boundaries(geometry.shift, edges)  # IV-B
        surface = sample.pixels if sample else infer_surface(image, geometry)
        contact = contact_boundaries(image, surface, edges)  # IV-C
        boundary = boundary_map(edges, depth, contact)
        clock.lap('boundary')

        fragments = find_fragments(boundary)  # V
        fixations = fixate(fragments, boundary)
        clock.lap('fixation')

        requested = observation.fixations
        segments = close_contours(image, boundary, fixations, fragments, requested)  # VI
        clock.lap('segmentation')

        selected, rejected = select_objects(segments, boundary)  # VII-A and VII-B
        clock.lap('selection')
        used = np.vstack([requested, fixations])
        return Findings(selected, lambda: rejected, used, lambda: boundary)
