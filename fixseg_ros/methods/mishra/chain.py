"""Mishra and Aloimonos: segmenting "simple" objects from a moving camera."""

from __future__ import annotations

import numpy as np

from fixseg_ros.imaging.scene_colours import infer_surface
from fixseg_ros.methods.method import Findings, Observation
from fixseg_ros.methods.mishra.boundary.contact_boundary import contact_boundaries
from fixseg_ros.methods.mishra.boundary.cues import boundary_map
from fixseg_ros.methods.mishra.boundary.depth_boundary import depth_boundaries
from fixseg_ros.methods.mishra.boundary.edges import find_edges
from fixseg_ros.methods.mishra.fixation import find_fragments, fixate
from fixseg_ros.methods.mishra.segmentation.contours import close_contours
from fixseg_ros.methods.mishra.selection import select_objects
from fixseg_ros.runtime.stopwatch import Stopwatch


class Mishra:
    """Sections IV to VII-B of the paper. Persistence, VII-C, is the Segmenter's."""

    def __call__(self, seen: Observation, clock: Stopwatch) -> Findings:
        """Find the regions that are enclosed by depth and contact boundaries which they own."""
        edges = find_edges(seen.image)  # IV-A
        depth = depth_boundaries(seen.geometry.shift, edges)  # IV-B
        surface = seen.sample.pixels if seen.sample else infer_surface(seen.image, seen.geometry)
        contact = contact_boundaries(seen.image, surface, edges)  # IV-C
        boundary = boundary_map(edges, depth, contact)
        clock.lap('boundary')

        fragments = find_fragments(boundary)  # V
        fixations = fixate(fragments, boundary)
        clock.lap('fixation')

        segments = close_contours(  # VI
            seen.image, boundary, fixations, fragments.middles, seen.fixations
        )
        clock.lap('segmentation')

        selected, rejected = select_objects(segments, boundary)  # VII
        clock.lap('selection')
        used = np.concatenate([seen.fixations, fixations])
        return Findings(selected, lambda: rejected, used, lambda: boundary)
