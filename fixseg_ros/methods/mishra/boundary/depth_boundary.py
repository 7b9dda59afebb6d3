"""Edges across which the flow jumps (Mishra and Aloimonos, IV-B)."""

from __future__ import annotations

import numpy as np

from fixseg_ros.methods.mishra.boundary.cues import Cue, Logistic
from fixseg_ros.methods.mishra.boundary.half_discs import Edges, disc_size, half_disc_means

PAPER_LOGISTIC = Logistic(slope=4.519, midpoint=0.4313)
# DIS smooths steps more than the paper's flow. The midpoint is the paper's fit, repeated on our
# renderer; the slope leaves an edge with no step about as likely as the paper does.
DEPTH_LOGISTIC = Logistic(slope=6.0, midpoint=0.3)


def flow_gradient(shift: np.ndarray, edges: Edges) -> tuple[np.ndarray, np.ndarray]:
    """Compare the mean of a (height, width, 2) flow or disparity in each edge's half discs.

    Returns:
        (n,) ‖V+ - V-‖ in pixels, and (n,) the side that moves more, and so is nearer: +1 or -1.
    """
    means = half_disc_means(shift, edges, *disc_size(edges.shape))
    speed = np.linalg.norm(means, axis=2)
    gradient = np.linalg.norm(means[:, 0] - means[:, 1], axis=1)
    return gradient, np.where(speed[:, 0] > speed[:, 1], 1, -1)


def depth_boundaries(shift: np.ndarray, edges: Edges) -> Cue:
    """Each edge's probability of being a step in depth, which its nearer side owns."""
    gradient, nearer = flow_gradient(shift, edges)
    # Flow is a guess where the disc's pixels have no match inside the other view.
    radius, _ = disc_size(edges.shape)
    there = edges.pixels + shift[edges.pixels[:, 1], edges.pixels[:, 0]]
    matched = ((there >= radius) & (there < np.subtract(edges.shape[::-1], radius))).all(axis=1)
    return Cue(DEPTH_LOGISTIC(np.where(matched, gradient, 0)), nearer)
