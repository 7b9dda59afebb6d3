"""An image file with several frames: an animated PNG, WebP or AVIF, or a TIFF stack."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from fixseg_ros.frame import Frame
from fixseg_ros.io.images import count_frames, open_image, picture_pixels
from fixseg_ros.io.pictures import BitDepth, check_not_oversized
from fixseg_ros.io.recording import FRAME_RATE, Clock, Recording


def open_animation(path: Path) -> Recording | None:
    """Its frames, stamped by how long each is shown. None if it is a still."""
    with open_image(path) as picture:
        count = count_frames(picture)
        first = int(picture.info.get('default_image', False))  # a poster, which is no frame

    def frames() -> Iterator[Frame]:
        stamp, bits = 0.0, BitDepth()
        with open_image(path) as picture:
            for index in range(first, count):
                picture.seek(index)
                check_not_oversized(*picture.size, str(path))
                yield Frame(picture_pixels(picture, bits), stamp)
                stamp += picture.info.get('duration', 0) / 1000 or 1 / FRAME_RATE

    def stamps() -> Iterator[float]:
        return (frame.stamp for frame in frames())

    return (
        Recording(frames, count - first, clock=Clock.RELATIVE, stamps=stamps) if count > 1 else None
    )
