"""Which way the camera went. A slight motion fits as well backwards, with all relief inverted."""

from __future__ import annotations

import numpy as np

from fixseg_ros.runtime.fast_arrays import percentiles

WEIGHTS = (4.6, 4.4, 1.1, 4.1)  # of the cues: a logistic regression on the training scenes
SURE = (2.0, 2.0)  # a usual shift of over so many turns and pixels is no error of the turn


def translation_sign(
    rays: np.ndarray, nearness: np.ndarray, plane: np.ndarray, pixels: float, turned: float
) -> float:
    """+1, or -1 if the (n,) nearness on (n, 3) rays, and its dominant plane, have the wrong sign.

    Nearness is positive, but a turn can offset it. No offset changes that the view's middle, where
    the table is, bulges towards the camera, and that an upright view's bottom is nearest.

    Args:
        pixels: The shift for a unit of nearness.
        turned: The pixels by which the turn moves the view.
    """
    least, low, middle, high, most = percentiles(nearness, 2, 5, 50, 95, 98)
    if abs(middle) * pixels > SURE[0] * turned + SURE[1]:
        return float(np.sign(middle))
    span, held = high - low + 1e-9, np.clip(nearness, least, most)
    overall, steep = np.linalg.lstsq(rays, held, rcond=None)[0], span / (rays[:, 1].std() + 1e-9)
    relief, outwards = held - rays @ overall, np.square(rays - rays.mean(axis=0)).sum(axis=1)
    cues = (
        middle / (abs(middle) + span),
        overall[1] / steep,  # 0.3 for a bare tilted plane
        plane[1] / (np.hypot(*plane[:2]) + 0.1 * steep),  # which a floor in front does not upset
        -np.mean(relief * outwards) / (relief.std() * outwards.std() + 1e-18),
    )
    return 1.0 if np.dot(WEIGHTS, cues) >= 0 else -1.0
