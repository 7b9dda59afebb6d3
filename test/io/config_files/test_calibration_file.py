import cv2
import numpy as np
import pytest

from fixseg_ros import Camera, InputError
from fixseg_ros.io.config_files.calibration import format_calibration, read_calibration

RIGHT_CAMERA = """\
image_width: 640
image_height: 480
camera_name: narrow_stereo/right
camera_matrix:
  rows: 3
  cols: 3
  data: [510, 0, 321, 0, 512, 241, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.2, 0.05, 1e-05, 0, 0]
projection_matrix:
  rows: 3
  cols: 4
  data: [500, 0, 320, -50, 0, 500, 240, 0, 0, 0, 1, 0]
"""


@pytest.fixture
def read(tmp_path):
    def read(text, encoding='utf-8', size=(640, 480), **options):
        (tmp_path / 'camera.yaml').write_bytes(text.encode(encoding))
        calibration = read_calibration(tmp_path / 'camera.yaml', **options)
        return calibration and calibration.camera_for(size)

    return read


@pytest.mark.parametrize('encoding', ['utf-8', 'utf-8-sig', 'utf-16'])
def test_a_raw_image_has_k_and_d(read, encoding):
    camera = read(RIGHT_CAMERA.replace('\n', '\r\n'), encoding)
    assert camera == Camera(510, 512, 321, 241, 0.1, (-0.2, 0.05, 1e-5, 0, 0))


def test_a_rectified_image_has_p_whatever_the_lens(read):
    fisheye = RIGHT_CAMERA.replace('plumb_bob', 'equidistant')
    assert read(fisheye, rectified=True) == Camera(500, 500, 320, 240, 0.1)


def test_an_all_zero_matrix_is_no_calibration(read):
    assert read(f'camera_matrix: {{data: {[0] * 9}}}') is None


@pytest.mark.parametrize('distortion', [(), (0.1, 0, 0, 0, 1e-7), (0.1,) * 8])
def test_what_is_written_reads_back(read, distortion):
    camera = Camera(512, 500, 319.5, 239.5, 0.0625, distortion)
    assert read(format_calibration(camera, 640, 480)) == camera


def test_an_image_of_another_size_is_refused(read):
    with pytest.raises(InputError, match=r'640x480 .* 320x240.*--trust-calibration'):
        read(RIGHT_CAMERA, size=(320, 240))
    assert read(RIGHT_CAMERA, size=(320, 240), check=False) == read(RIGHT_CAMERA).scaled(0.5, 0.5)


@pytest.mark.parametrize(
    'names', [('camera_matrix', 'distortion_coefficients'), ('K', 'distCoeffs')]
)
def test_opencvs_own_file_is_read(read, names):
    camera = Camera(510, 512, 321, 241, distortion=(-0.2, 0.05, 1e-5, 0, 0))
    file = cv2.FileStorage('.yaml', cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    file.write(names[0], camera.matrix)
    file.write(names[1], np.array(camera.distortion)[:, None])
    text = file.releaseAndGetString()
    assert read(text) == read('%YAML:1.0\n' + text.partition('\n')[2]) == camera


def test_a_saved_camera_info_is_read(read):
    text = 'width: 640\nheight: 480\nd: []\nk: [500, 0, 320, 0, 501, 240, 0, 0, 1]\n---\n'
    assert read(text) == Camera(500, 501, 320, 240)


def test_a_fisheye_is_read_only_if_the_file_says_so(read):
    camera = Camera(300, 300, 320, 240, distortion=(0.1, 0, 0, 0), fisheye=True)
    text = format_calibration(camera, 640, 480)
    assert read(text) == read(text.replace('distortion_model: equidistant', 'fisheye_model: 1'))
    assert read(text) == camera
    with pytest.raises(InputError, match="may be a fisheye's"):
        read(text.replace('distortion_model: equidistant', ''))


@pytest.mark.parametrize(
    ('old', 'new', 'cause'),
    [
        ('camera_matrix', 'lens', 'no camera_matrix'),
        ('distortion_coefficients', 'radial_dist', 'not understood'),
        ('510, 0,', '510,5, 0,', '10 numbers'),
        ('510', 'wide', 'list of numbers'),
        ('510', '9' * 400, 'list of numbers'),
        ('510', '.nan', 'finite'),
        ('510', '-510', 'positive'),
        ('-50', '50', 'baseline'),
        ('plumb_bob', 'double_sphere', 'double_sphere'),
        ('640', 'wide', 'image_width'),
        ('  rows: 1', '\trows: 1', 'line 10'),
        (RIGHT_CAMERA, '', 'calibration file'),
    ],
)
def test_a_faulty_file_is_refused_in_one_line(read, old, new, cause):
    with pytest.raises(InputError, match=rf'camera\.yaml.*{cause}') as error:
        read(RIGHT_CAMERA.replace(old, new))
    assert '\n' not in str(error.value)
