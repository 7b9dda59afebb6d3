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
    def read(text, encoding='utf-8', **options):
        (tmp_path / 'camera.yaml').write_bytes(text.encode(encoding))
        return read_calibration(tmp_path / 'camera.yaml', **options)

    return read


@pytest.mark.parametrize('encoding', ['utf-8', 'utf-8-sig', 'utf-16'])
def test_a_raw_image_has_k_and_d(read, encoding):
    calibration = read(RIGHT_CAMERA.replace('\n', '\r\n'), encoding)
    assert calibration.camera == Camera(510, 512, 321, 241, 0.1, (-0.2, 0.05, 1e-5, 0, 0))
    assert calibration.size == (640, 480)


def test_a_rectified_image_has_p_whatever_the_lens(read):
    fisheye = RIGHT_CAMERA.replace('plumb_bob', 'equidistant')
    assert read(fisheye, rectified=True).camera == Camera(500, 500, 320, 240, 0.1)


def test_an_all_zero_matrix_is_no_calibration(read):
    assert read(f'camera_matrix: {{data: {[0] * 9}}}') is None


@pytest.mark.parametrize('distortion', [(), (0.1, 0, 0, 0, 1e-7), (0.1,) * 8])
def test_what_is_written_reads_back(read, distortion):
    camera = Camera(512, 500, 319.5, 239.5, 0.0625, distortion)
    assert read(format_calibration(camera, 640, 480)).camera == camera


def test_an_image_of_another_size_is_refused(read):
    with pytest.raises(InputError, match=r'320x240 .* 640x480'):
        read(RIGHT_CAMERA).camera_for(np.zeros((240, 320, 3), np.uint8))


@pytest.mark.parametrize(
    ('old', 'new', 'cause'),
    [
        ('camera_matrix', 'K', 'no camera_matrix'),
        ('510, 0,', '510,5, 0,', '10 numbers'),
        ('510', 'wide', 'list of numbers'),
        ('510', '9' * 400, 'list of numbers'),
        ('510', '.nan', 'finite'),
        ('510', '-510', 'positive'),
        ('-50', '50', 'baseline'),
        ('plumb_bob', 'equidistant', 'equidistant'),
        ('640', 'wide', 'image_width'),
        ('  rows: 1', '\trows: 1', 'line 10'),
        (RIGHT_CAMERA, '', 'calibration file'),
    ],
)
def test_a_faulty_file_is_refused_in_one_line(read, old, new, cause):
    with pytest.raises(InputError, match=rf'camera\.yaml.*{cause}') as error:
        read(RIGHT_CAMERA.replace(old, new))
    assert '\n' not in str(error.value)
