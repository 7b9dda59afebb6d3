import numpy as np
import pytest

from fixseg_ros import Camera, Config, Frame, InputError, Segmenter

IMAGE = np.zeros((48, 64, 3), np.uint8)


@pytest.mark.parametrize(
    ('make', 'cause'),
    [
        (lambda: Frame(None), 'image must be a uint8 BGR array .* not NoneType'),
        (lambda: Frame(IMAGE[..., 0]), r'not uint8 of shape \(48, 64\)'),
        (lambda: Frame(IMAGE.astype(float)), 'not float64'),
        (lambda: Frame(IMAGE[:8]), 'image is 64x8'),
        (lambda: Frame(np.broadcast_to(IMAGE[:1, :1], (11000, 11000, 3))), 'image is 11000x11000'),
        (lambda: Frame(IMAGE, float('nan')), 'stamp must be a finite number'),
        (lambda: Frame(IMAGE, depth=np.zeros((48, 64), np.uint16)), 'divide millimetres by 1000'),
        (lambda: Frame(IMAGE, depth=np.zeros((24, 32))), 'register it'),
        (lambda: Frame(IMAGE, right=IMAGE[:40]), 'right has shape'),
        (lambda: Frame(IMAGE, camera=(1, 1, 0, 0)), 'camera must be a Camera'),
        (lambda: Frame(IMAGE, fixations=(3, 4)), r'list of \(x, y\) pairs'),
        (lambda: Frame(IMAGE, fixations=[('a', 4)]), 'pairs of numbers'),
        (lambda: Frame(IMAGE, fixations=[(64, 4)]), 'outside the 64x48 image'),
        (lambda: Frame(IMAGE, fixations=[(np.nan, 4)]), 'outside the 64x48 image'),
        (lambda: Frame(IMAGE, fixations=[(1, 1)] * 65), 'at most 64'),
        (lambda: Camera(0, 0, 0, 0), 'must be positive'),
        (lambda: Camera(1, 1, 0, 0, baseline=-0.05), 'baseline'),
        (lambda: Camera(1, 1, 0, 0, distortion=(1, 2, 3)), '3 coefficients'),
        (lambda: Config(method='best'), "unknown method 'best': choose one of fused"),
        (lambda: Config(persistence='no'), 'true or false'),
        (lambda: Config(min_goodness=2), 'from 0.0 to 1.0'),
        (lambda: Config(min_goodness=10**400), 'from 0.0 to 1.0'),
        (lambda: Config(threads=True), 'threads must be a whole number'),
        (lambda: Config(threads=-1), 'from 0 to 256'),
        (lambda: Segmenter('mishra'), 'must be a Config'),
        (lambda: Segmenter().process(IMAGE), 'takes a Frame'),
        (lambda: Segmenter().set_surface(IMAGE[:0]), 'the surface sample must be'),
        (lambda: Segmenter().warm_up('lidar'), "unknown source 'lidar'"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(make, cause):
    with pytest.raises(InputError, match=cause) as error:
        make()
    assert '\n' not in str(error.value)


def test_depth_is_chosen_before_stereo_before_motion():
    depth = np.ones((48, 64))
    frames = Frame(IMAGE, depth=depth, right=IMAGE), Frame(IMAGE, right=IMAGE), Frame(IMAGE)
    assert [frame.source for frame in frames] == ['depth', 'stereo', 'motion']


def test_projection_undoes_unprojection_through_a_wide_lens():
    camera = Camera(580, 580, 319.5, 239.5, distortion=np.array([-0.3, 0.05, 0, 0, 0]))
    pixels = np.array([[20.0, 20], [319.5, 239.5], [600, 400]])
    rays = np.column_stack([camera.unproject(pixels), np.ones(3)])
    assert np.abs(camera.project(rays) - pixels).max() < 0.01
