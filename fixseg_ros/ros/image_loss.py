"""How many of a best-effort camera's images are lost on the way, and the cure."""

from __future__ import annotations

import os
from collections import deque
from itertools import pairwise
from pathlib import Path

from rclpy.utilities import get_rmw_implementation_identifier

from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.messages.message import Message

ENOUGH = 0.9  # the share of images that must arrive
_PROFILE = 'config/fastdds.xml'  # in a checkout, or in an install space's share folder
_VARIABLES = 'FASTRTPS_DEFAULT_PROFILES_FILE', 'FASTDDS_DEFAULT_PROFILES_FILE'
_WINDOW = 45  # images
_LEAST_MISSING = 5
_PAUSE = 10 * NANOSECONDS  # a longer gap is a camera that had stopped
_ANNOUNCED = 1000  # calibrations: a window's worth where one image in twenty arrives


def profile() -> tuple[str, str]:
    """The variable that names a Fast DDS profile, and the path of the one for large images."""
    renamed = os.environ.get('ROS_DISTRO', '') >= 'kilted'  # which warns of the old name
    roots = (up / down for up in Path(__file__).parents for down in ('', 'share/fixseg_ros'))
    found = (root / _PROFILE for root in roots if (root / _PROFILE).is_file())
    return _VARIABLES[renamed], str(next(found, _PROFILE))


def cure() -> str:
    """What gets large best-effort messages through this middleware."""
    middleware, (variable, ours) = get_rmw_implementation_identifier(), profile()
    other = 'make the driver reliable, or use a compressed transport'
    if 'cyclone' in middleware:
        return f'raise net.core.rmem_max and the SocketReceiveBufferSize of Cyclone DDS, or {other}'
    if 'fastrtps' not in middleware:
        return other
    given = (os.environ.get(name, '') for name in _VARIABLES)
    if own := next((each for each in given if each not in ('', ours)), None):
        return (
            f"add the transport in {ours} to the driver's profile, which may be {own}; or {other}"
        )
    return (
        f'start the driver with {variable}={ours}, or if it has a profile, add the transport in '
        f'that file to it; or {other}'
    )


class LossMeter:
    """Counts one topic's missing images by the gaps in their stamps.

    Where nearly all are lost, no gap is a single period. But small calibrations still arrive.
    """

    def __init__(self) -> None:
        self._stamps: deque[int] = deque(maxlen=_WINDOW)
        self._announced: deque[int] = deque(maxlen=_ANNOUNCED)

    def add_image(self, image: Message) -> None:
        """Note an image. One with no stamp goes by its arrival."""
        stamp = image.stamp or image.time
        if self._stamps and not 0 < stamp - self._stamps[-1] < _PAUSE:
            self._stamps.clear()
        self._stamps.append(stamp)

    def add_calibration(self, info: Message) -> None:
        """Note the calibration that the driver sends with each image."""
        self._announced.append(info.stamp)

    def clear(self) -> None:
        """Forget the images, as when the subscription has ended."""
        self._stamps.clear()

    def too_few(self) -> float | None:
        """The share of the recent images that arrived, if that is not enough."""
        stamps = self._stamps
        gaps = sorted(later - earlier for earlier, later in pairwise(stamps))
        if len(gaps) < 2:
            return None
        period = gaps[len(gaps) // 5]  # the very shortest may be jitter, and the longest a pause
        by_gaps = sum(max(round(gap / period) - 1, 0) for gap in gaps[:-1])
        announced = len({stamp for stamp in self._announced if stamps[0] <= stamp <= stamps[-1]})
        missing = max(by_gaps, announced - len(stamps))
        share = len(stamps) / (len(stamps) + missing)
        return share if missing >= _LEAST_MISSING and share < ENOUGH else None
