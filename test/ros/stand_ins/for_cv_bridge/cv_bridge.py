"""The little of cv_bridge that the node uses, for machines that lack it.

test_stand_ins.py holds it and the real one to the same answers. It knows no YUV name and takes no
padded or byte-swapped image, since not every real one gets those right.
"""

import re
from array import array

import cv2
import numpy as np
from sensor_msgs.msg import Image

_MATRIX_TYPES = {'8U': 'uint8', '16U': 'uint16', '32F': 'float32'}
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
    def encoding_to_dtype_with_channels(self, encoding):
        if matrix := re.fullmatch(r'(8U|16U|32F)C([1-4])', encoding):
            return _MATRIX_TYPES[matrix[1]], int(matrix[2])
        if named := re.fullmatch(f'({"|".join(_COLOURS)})(8|16)', encoding):
            return f'uint{named[2]}', _COLOURS[named[1]][0]
        raise CvBridgeError(f'unknown encoding {encoding}')

    def imgmsg_to_cv2(self, message, desired_encoding='passthrough'):
        kind, channels = self.encoding_to_dtype_with_channels(message.encoding)
        shape = (message.height, message.width) + ((channels,) if channels > 1 else ())
        pixels = np.ndarray(shape, kind, message.data)
        assert message.step == pixels.strides[0] and not message.is_bigendian
        if desired_encoding == 'passthrough':
            return pixels
        colours = message.encoding.rstrip('168')
        if desired_encoding != 'bgr8' or colours not in _COLOURS:
            raise CvBridgeError(f'cannot turn {message.encoding} into {desired_encoding}')
        if (conversion := _COLOURS[colours][1]) is not None:
            pixels = cv2.cvtColor(pixels, conversion)
        return pixels if kind == 'uint8' else np.rint(pixels / 257).astype(np.uint8)

    def cv2_to_imgmsg(self, pixels, encoding):
        height, width, channels = np.atleast_3d(pixels).shape
        if (pixels.dtype.name, channels) != self.encoding_to_dtype_with_channels(encoding):
            raise CvBridgeError(f'the array is not {encoding}')
        data = array('B', pixels.tobytes())
        return Image(
            height=height, width=width, encoding=encoding, step=len(data) // height, data=data
        )
