"""The little of cv_bridge that the node uses, for machines that lack it.

test_stand_ins.py holds it and the real one to the same answers. It knows no YUV name and takes no
padded or byte-swapped image, since not every real one gets those right.
"""

import re

import cv2
import numpy as np

_COLOURS = {  # channels, and the conversion to BGR
    'mono': (1, cv2.COLOR_GRAY2BGR),
    'bgr': (3, None),
    'rgb': (3, cv2.COLOR_RGB2BGR),
    'bgra': (4, cv2.COLOR_BGRA2BGR),
    'rgba': (4, cv2.COLOR_RGBA2BGR),
    # ROS names a Bayer tile from its first pixel, and OpenCV from the second of its second row.
    'bayer_rggb': (1, cv2.COLOR_BayerBG2BGR),
    'bayer_bggr': (1, cv2.COLOR_BayerRG2BGR),
    'bayer_gbrg': (1, cv2.COLOR_BayerGR2BGR),
    'bayer_grbg': (1, cv2.COLOR_BayerGB2BGR),
}


class CvBridgeError(TypeError):
    pass


class CvBridge:
    def imgmsg_to_cv2(self, message, desired_encoding):
        named = re.fullmatch(f'({"|".join(_COLOURS)})(8|16)', message.encoding)
        if not named or desired_encoding != 'bgr8':
            raise CvBridgeError(f'cannot turn {message.encoding} into {desired_encoding}')
        kind, (channels, conversion) = f'uint{named[2]}', _COLOURS[named[1]]
        shape = (message.height, message.width) + ((channels,) if channels > 1 else ())
        pixels = np.ndarray(shape, kind, message.data)
        assert message.step == pixels.strides[0] and not message.is_bigendian
        if conversion is not None:
            pixels = cv2.cvtColor(pixels, conversion)
        return pixels if kind == 'uint8' else np.rint(pixels / 257).astype(np.uint8)
