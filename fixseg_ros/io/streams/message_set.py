"""An image with its depth or right image, and with its calibrations."""

from __future__ import annotations

from dataclasses import dataclass, field

from fixseg_ros.io.messages.message import Message

DEFAULT_TOLERANCE = 0.016  # seconds between the stamps of a pair: just under a frame at 60 Hz
MAX_BYTES = 256 << 20  # in any queue of images: ten raw 4K ones
CALIBRATIONS = ('camera-info', 'right-camera-info', 'depth-camera-info')


@dataclass(eq=False)
class MessageSet:
    """The messages of one frame, not yet decoded.

    Attributes:
        source: 'depth' or 'stereo' if it needs a partner, and otherwise 'motion'.
        jumps: How often time had run backward on the image's topic, and on the partner's.
        partner: The depth or right image whose stamp is nearest.
        offset: Seconds between the two.
        tolerance: The most that `offset` may be.
        infos: For each of `CALIBRATIONS`, the messages that may describe the image, best first.
        surface: A surface sample that came since the image before.
    """

    image: Message
    source: str = 'motion'
    jumps: tuple[int, ...] = (0, 0)
    partner: Message | None = None
    offset: float = 0.0
    tolerance: float = DEFAULT_TOLERANCE
    infos: dict[str, list[Message]] = field(default_factory=dict)
    surface: Message | None = None

    @property
    def length(self) -> int:
        """The bytes of its pictures."""
        return self.image.length + (self.partner.length if self.partner else 0)

    def add_calibration(self, role: str, info: Message) -> None:
        """Put the image's own calibration first, and keep a spare for each other size."""
        infos = self.infos.setdefault(role, [])
        if infos and info.stamp == self.image.stamp != infos[0].stamp:
            infos.insert(0, info)
        elif all(_size(info) != _size(known) for known in infos):
            infos.append(info)


def _size(info: Message) -> tuple[int, ...]:
    body = info.body
    return body.width, body.height, body.binning_x, body.binning_y, body.roi.width, body.roi.height
