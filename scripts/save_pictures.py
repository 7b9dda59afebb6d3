"""Redraw the manual's animation and its picture of each stage."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

from fixseg_ros.evaluation.figures.pictures import LOOP, side_by_side, stage_pictures, swing
from fixseg_ros.evaluation.rendering.filming import FRAME_RATE

DOCS = Path(__file__).parents[1] / 'docs'
WEBP_QUALITY = 60  # keeps the animation under 1.5 MB
JPEG_QUALITY = 85


def main() -> None:
    parser = argparse.ArgumentParser(prog='scripts/pictures', description=__doc__)
    parser.add_argument('--out', type=Path, default=DOCS, metavar='DIR', help='(default: docs)')
    parser.add_argument(
        '--frame',
        type=int,
        choices=range(LOOP),
        metavar='N',
        help='the frame whose stages are drawn (default: an early one with many rejected segments)',
    )
    args = parser.parse_args()
    (args.out / 'stages').mkdir(parents=True, exist_ok=True)

    run = list(swing())
    rejected = [len(result.stages.rejected) for _, result in run[: LOOP // 5]]
    chosen = int(np.argmax(rejected)) if args.frame is None else args.frame
    for name, picture in stage_pictures(*run[chosen]).items():
        save(from_bgr(picture), args.out / 'stages' / name, quality=JPEG_QUALITY, subsampling=0)

    first, *rest = (from_bgr(side_by_side(*each)) for each in run)
    save(
        first,
        args.out / 'demo.webp',
        save_all=True,
        append_images=rest,
        duration=round(1000 / FRAME_RATE),
        quality=WEBP_QUALITY,
        method=4,  # the default for animations is quicker, and makes a far larger file
        kmax=1,  # only key frames, or stale blocks trail behind; OpenCV has no such setting
    )
    ids = {found.id for _, result in run for found in result.objects}
    print(f'The stages are of frame {chosen}. The animation shows {len(ids)} ids.')


def from_bgr(picture: np.ndarray) -> Image.Image:
    return Image.fromarray(picture[..., ::-1])


def save(image: Image.Image, path: Path, **options: object) -> None:
    image.save(path, **options)
    print(f'{path.stat().st_size / 1000:6.0f} kB  {path}')


if __name__ == '__main__':
    main()
