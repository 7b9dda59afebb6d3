import numpy as np
import pytest

from fixseg_ros import Camera, Frame, InputError
from fixseg_ros.evaluation.glide import NOISE, STEP, glide
from fixseg_ros.io.scene import Scene, Shot

FOCAL = 300


def still(depth=None):
    """A red square half a metre away, and a green one on the wall at a metre."""
    image, label = np.full((120, 160, 3), 40, np.uint8), np.zeros((120, 160), np.uint8)
    image[30:50, 70:90, 2] = image[70:90, 70:90, 1] = 220
    label[30:50, 70:90] = 1
    depth = np.where(label, 0.5, 1.0).astype(np.float32) if depth is None else depth
    frame = Frame(image, depth=depth, camera=Camera(FOCAL, FOCAL, 80, 60))
    return Scene('still', [Shot(frame, label)])


def travel(scene, channel):
    """How far a square's leading edge moves sideways. What it uncovers is smeared."""
    first, last = (np.nonzero(scene.shots[i].frame.image[..., channel] > 130)[1] for i in (0, 2))
    return max(first.max() - last.max(), last.min() - first.min())


@pytest.mark.parametrize('seed', range(3))
def test_what_is_twice_as_near_moves_twice_as_far(seed):
    moving = glide(still(), seed)
    assert 2 * STEP[0] * FOCAL - 1 < travel(moving, 1) < 2 * STEP[1] * FOCAL + 1
    assert travel(moving, 2) == pytest.approx(2 * travel(moving, 1), abs=2)


def test_it_ends_on_the_real_view_and_only_that_is_labelled():
    [real], shots = still().shots, glide(still(), 0).shots
    assert [shot.label is None for shot in shots] == [True, True, False]
    assert [shot.frame.source for shot in shots] == ['motion'] * 3
    assert np.array_equal(shots[2].label, real.label)
    assert np.std(shots[2].frame.image - real.frame.image.astype(float)) == pytest.approx(
        NOISE, 0.1
    )


def test_the_seed_decides_everything():
    a, b, c = (glide(still(), seed).shots[0].frame.image for seed in (1, 1, 2))
    assert np.array_equal(a, b)
    assert not np.array_equal(a, c)


@pytest.mark.parametrize('unknown', [0, np.nan, np.inf])
def test_background_without_depth_continues_the_plane(unknown):
    depth = still().shots[0].frame.depth.copy()
    depth[52:] = unknown
    whole, cropped = glide(still(), 0), glide(still(depth), 0)
    assert travel(cropped, 1) == pytest.approx(travel(whole, 1), abs=0.1)


def test_a_still_with_no_depth_is_refused():
    with pytest.raises(InputError, match='no depth'):
        glide(still(np.zeros((120, 160), np.float32)), 0)
