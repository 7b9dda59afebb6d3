"""Redraw the manual's animation and its picture of each stage."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

from fixseg_ros.evaluation.figures.pictures import stage_pictures, table_frame, tour

DOCS = Path(__file__).parents[1] / 'docs'
FRAME_MS = 100
WEBP_QUALITY = 45  # keeps the animation under 1.5 MB
JPEG_QUALITY = 85


def main() -> None:
    parser = argparse.ArgumentParser(prog='scripts/pictures', description=__doc__)
    parser.add_argument('--out', type=Path, default=DOCS, metavar='DIR', help='(default: docs)')
    args = parser.parse_args()
    (args.out / 'stages').mkdir(parents=True, exist_ok=True)

    for name, picture in stage_pictures(*table_frame()).items():
        save(from_bgr(picture), args.out / 'stages' / name, quality=JPEG_QUALITY, subsampling=0)

    first, *rest = map(from_bgr, tour())
    save(
        first,
        args.out / 'demo.webp',
        save_all=True,
        append_images=rest,
        duration=FRAME_MS,
        quality=WEBP_QUALITY,
        method=4,  # the default for animations is quicker, and makes a far larger file
        kmax=1,  # only key frames, or stale blocks trail behind; OpenCV has no such setting
    )


def from_bgr(picture: np.ndarray) -> Image.Image:
    return Image.fromarray(picture[..., ::-1])


def save(image: Image.Image, path: Path, **options: object) -> None:
    image.save(path, **options)
    print(f'{path.stat().st_size / 1000:6.0f} kB  {path}')


if __name__ == '__main__':
    main()
