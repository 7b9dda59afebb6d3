"""The numbers of the map's model. They were tuned on rendered tours, and checked in real rooms."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    """Noises are standard deviations. Gains, gates and existence are natural log odds."""

    # How a sighting differs from its landmark
    range_noise: float = 0.012  # of a centre, as a share of its range
    shape_noise: float = 0.4  # ... and as a share of its radius, since a view shows one side
    size_noise: float = 0.3  # of the logarithm of its radius
    part: float = 2.5  # the factor on those two for a part of an object
    colour_noise: tuple[float, ...] = (0.18, 0.1, 0.05)  # of log brightness and two log hues
    gate: float = 7.0  # the gain of a perfect match

    # How poses drift, in metres for each metre travelled, and at most
    drift: tuple[float, float] = (0.004, 0.04)  # as allowed for each landmark alone
    common_drift: tuple[float, float] = (0.015, 0.25)  # ... and for several that agree
    reach: float = 3.0  # noises beyond which a difference is no drift
    watched: float = 0.6  # metres of travel within which two views are of one look at a thing
    quorum: int = 3  # landmarks that must agree to correct the camera, or to prove a loaded map

    # Existence
    doubt: float = 0.15  # taken from the log odds of each mask's goodness
    partial: float = 0.2  # the share of that evidence from a mask that may be only a part
    one_camera: float = 0.7  # ... and from one camera, whose bearings may cross by chance
    looked: float = 2.0  # the factor on the evidence of a mask that the detector has just chosen
    miss: float = 0.04  # taken when its place is in plain view, and no mask is there
    visit: float = 900.0  # seconds in which evidence that has not listed it fades to 1/e
    listed: float = 2.0  # from here it is listed while out of view
    certain: float = 12.0  # the clamp. Three views of its empty place take this away

    # What is plain view
    smallest: float = 5.0  # px: an object's radius
    hidden: float = 0.3  # the share of it that may be covered
    same_side: float = 0.45  # radians from where it was seen; farther round, furniture may hide it
    darkest: float = 12.0  # grey levels: the view's median
    sharpest_blur: float = 0.2  # the view's fine detail, as a share of its coarse detail

    # Surfaces
    height_noise: float = 0.02  # metres, and as a share of the range
    surface_sightings: int = 3  # that list one while it is out of view


MODEL = Parameters()
