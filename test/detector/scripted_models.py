"""Stand-ins for the large networks, which see flat rectangles of pure colour."""

import json

import cv2
import numpy as np

from fixseg_ros.detector import folder
from fixseg_ros.detector.vocabulary import NAMES

WIDTH, CHANNELS = 512, 384
# The name that each of blue, green and red goes by.
SEEN = ('mug', 'book', 'faucet')


def embedding(name):
    """Every name is at right angles to every other."""
    return np.eye(WIDTH, dtype=np.float32)[NAMES.index(name)]


def write_folder(path):
    """Whole by its manifest, though no network in it could run."""
    path.mkdir(exist_ok=True)
    for name in folder.FILES:
        (path / name).write_text(name)
    for file in (folder.BOX_NAMES, folder.CROP_NAMES):
        np.save(path / file, np.array([embedding(name) for name in NAMES]))
    sums = {name: folder.checksum(path / name) for name in folder.FILES}
    manifest = {'format': folder.FORMAT, 'version': folder.VERSION, 'name': 'test', 'files': sums}
    (path / folder.MANIFEST).write_text(json.dumps(manifest))
    return path


def boxes(image):
    found, names = [(0.5, 0.5, 1.0, 1.0)], ['wall']
    for channel, name in enumerate(SEEN):
        x, y, width, height = cv2.boundingRect((image[..., channel] > 200).view(np.uint8))
        if width:
            found.append(np.array([x + width / 2, y + height / 2, width, height]) / len(image))
            names.append(name)
    ones = np.ones((len(found), 1), np.float32)
    embeddings = np.array([embedding(name) for name in names])
    return [np.array(found, np.float32), embeddings, -ones, 10 * ones]


def mask_decoder(image, prompts):
    """Whatever is bright within each box."""
    logits = np.full((len(prompts), *image.shape[:2]), -10, np.float32)
    for own, (left, top, right, bottom) in zip(
        logits, np.rint(prompts * len(image)).astype(int), strict=True
    ):
        if (right - left, bottom - top) != image.shape[:2]:
            window = np.s_[top:bottom, left:right]
            own[window][image[window].max(axis=2) > 200] = 10
    return [logits, np.full(len(prompts), 0.9, np.float32)]


NETWORKS = {
    'boxes': boxes,
    'mask_encoder': lambda image: [image],
    'mask_decoder': mask_decoder,
    'crop': lambda image: [embedding(SEEN[image.sum(axis=(0, 1)).argmax()])[None]],
    'features': lambda image: [np.ones((24, 32, CHANNELS), np.float32)],
}


def session(path, provider, threads):
    return NETWORKS[path.stem]
