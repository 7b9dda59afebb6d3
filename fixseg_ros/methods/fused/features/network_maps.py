"""What the image network is shown: the colours, and whatever geometry the source gives."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.imaging.working_image import WORKING_PIXELS, resize_colour
from fixseg_ros.methods.fused.features.regions import soft
from fixseg_ros.methods.fused.features.shape_maps import ShapeMaps
from fixseg_ros.models.image_network import GEOMETRY_CHANNELS, STRIDE, ImageNetwork, NetworkMaps

FEWEST_PIXELS = 480 * 360  # of a working image. With fewer, small objects are lost
SCALES = (0.667, 0.6)  # of such an image, and of a whole one: 384x288 for 640x480
# Windows in cells, and the gain on how much nearer a cell is than its window, as a share.
SURROUNDS = ((5, 150.0), (25, 30.0))


def network_image(image: np.ndarray) -> np.ndarray:
    """A working image at the network's size."""
    scale = float(np.interp(image.size / 3, (FEWEST_PIXELS, WORKING_PIXELS), SCALES))
    width, height = (STRIDE * max(round(scale * side / STRIDE), 1) for side in image.shape[1::-1])
    return resize_colour(image, (width, height))


def run_network(
    network: ImageNetwork | None, image: np.ndarray, maps: ShapeMaps, geometry: Geometry
) -> NetworkMaps | None:
    """The network's answer on a `network_image`, if the weights have a network."""
    return network(image, network_geometry(image, maps, geometry)) if network else None


def network_geometry(image: np.ndarray, maps: ShapeMaps, geometry: Geometry) -> np.ndarray:
    """The geometry's channels, at half the size of a `network_image`.

    No channel depends on the scale of lengths or on which way up the camera is. All are 0 where
    nothing was measured.
    """
    size = image.shape[1] // 2, image.shape[0] // 2
    if not geometry.parallax:
        return np.zeros((size[1], size[0], GEOMETRY_CHANNELS), np.float32)
    weight, weighted, rise, x, y, z = (
        cv2.resize(each, size)
        for each in (maps.weight, maps.weight * maps.nearness, maps.rise, *maps.normal)
    )
    known = (weight > 0).astype(np.float32)
    nearness, channels = weighted / (weight + np.float32(1e-9)), [weight]
    for side, gain in SURROUNDS:
        total, count = (cv2.blur(each, (side, side)) for each in (weighted, weight))
        channels.append(soft((nearness * count - total) / (np.abs(total) + np.float32(1e-6)), gain))
    up = (0.0, 0.0, 0.0) if geometry.plane is None else geometry.plane.normal.tolist()
    flatness = np.sum([np.square(cv2.blur(each, (3, 3))) for each in (x, y, z)], axis=0)
    channels += [
        soft(rise, maps.pixels / 4) / 2,
        up[0] * x + up[1] * y + up[2] * z,
        z,
        1 - flatness,
    ]
    channels.append(known * (geometry.source == 'motion'))
    return cv2.merge([each * known for each in channels])
