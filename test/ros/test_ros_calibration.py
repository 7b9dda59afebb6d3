from dataclasses import replace

import pytest
from messages import camera_info
from sensor_msgs.msg import CameraInfo, RegionOfInterest

from fixseg_ros import Camera, InputError
from fixseg_ros.io.messages.calibration import camera_fields, read_camera, read_stereo_camera

SIZE = (640, 480)
PINHOLE = Camera(500, 510, 319.5, 239.5)
LENS = replace(PINHOLE, distortion=(-0.3, 0.1, 0, 0, 0))


def test_a_raw_image_takes_k_and_d_and_a_rectified_one_p():
    info = camera_info(LENS)
    info.p[0] = 450.0
    assert read_camera(info, SIZE, rectified=False) == LENS
    assert read_camera(info, SIZE, rectified=True) == replace(PINHOLE, fx=450)


def test_an_all_zero_k_is_no_calibration():
    assert read_camera(CameraInfo(width=640, height=480), SIZE, rectified=False) is None
    assert read_stereo_camera(camera_info(PINHOLE), CameraInfo(), SIZE) is None


def test_cropping_and_binning_move_the_camera():
    info = camera_info(PINHOLE)
    info.roi = RegionOfInterest(x_offset=160, y_offset=120, width=320, height=240)
    info.binning_x = info.binning_y = 2
    assert read_camera(info, (160, 120), rectified=False) == Camera(250, 255, 79.5, 59.5)


def test_unusable_calibrations_are_named():
    with pytest.raises(InputError, match='describes 640x480 but the image is 320x240'):
        read_camera(camera_info(PINHOLE), (320, 240), rectified=False)
    info = camera_info(LENS)
    info.distortion_model = 'double_sphere'
    with pytest.raises(InputError, match='double_sphere'):
        read_camera(info, SIZE, rectified=False)
    info.p[0] = float('nan')
    with pytest.raises(InputError, match='finite'):
        read_camera(info, SIZE, rectified=True)


def test_the_baseline_comes_from_p():
    left, right = camera_info(LENS), camera_info(LENS, baseline=0.125)
    assert read_stereo_camera(left, right, SIZE) == replace(PINHOLE, baseline=0.125)
    with pytest.raises(InputError, match='swapped'):
        read_stereo_camera(right, left, SIZE)
    right.p[2] += 9
    with pytest.raises(InputError, match='principal points'):
        read_stereo_camera(left, right, SIZE)


def test_what_is_written_reads_back():
    assert read_camera(CameraInfo(**camera_fields(LENS, SIZE)), SIZE, rectified=False) == LENS
    pair = replace(PINHOLE, baseline=0.125)
    left, right = (CameraInfo(**camera_fields(pair, SIZE, right)) for right in (False, True))
    assert right.p[3] == -62.5
    assert read_stereo_camera(left, right, SIZE) == pair
