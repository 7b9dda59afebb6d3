"""`version1.npz` is the weights file of release 0.1.0, and stands for those that users made."""

import hashlib
from pathlib import Path

import numpy as np
import pytest

from fixseg_ros import Camera, Config, Frame, Segmenter
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import World, ball, box, look_at, plane
from fixseg_ros.methods.fused.migration import migrate
from fixseg_ros.models.weights import load_weights

OLD = Path(__file__).with_name('version1.npz')
CAMERA = Camera(580, 580, 319.5, 239.5)
# The area and goodness of each object, as that release gave them.
RELEASED = {
    'depth': [(1595, 0.967), (3510, 0.987), (7051, 0.983)],
    'colour': [(1536, 0.942), (3504, 0.949), (7057, 0.965)],
}


@pytest.fixture(scope='module')
def view():
    things = [
        box((0.14, 0.1, 0.06), (-0.1, 0), (40, 40, 200), 20),
        box((0.06, 0.06, 0.06), (-0.1, 0, 0.06), (50, 60, 190)),
        ball(0.03, (0.12, 0), (150, 175, 190)),
    ]
    return render_view(World(plane((170, 190, 205)), things), look_at(), CAMERA)


@pytest.mark.parametrize('source', RELEASED)
def test_it_segments_as_it_did(view, source):
    frame = Frame(view.image, depth=view.depth if source == 'depth' else None, camera=CAMERA)
    result = Segmenter(Config(persistence=False, weights=OLD)).process(frame)
    found = sorted((each.area, each.goodness) for each in result.objects)
    assert np.array(found) == pytest.approx(np.array(RELEASED[source]), rel=0.01)


def test_the_migration_loses_no_array_and_can_be_saved(tmp_path):
    old = load_weights(str(OLD))
    migrate(old).save(tmp_path / 'new.npz')
    new = load_weights(str(tmp_path / 'new.npz'))
    assert (old.version, new.version, len(new.fits())) == (1, 2, 2)
    assert all(np.array_equal(new.arrays[name], array) for name, array in old.arrays.items())


def test_the_order_of_its_columns_never_changes():
    """The migration derives it from today's order. If this fails, list the old one there."""
    arrays = migrate(load_weights(str(OLD))).fits()[1].arrays
    names = ' '.join(
        name for key in sorted(arrays) if key.endswith('names') for name in arrays[key]
    )
    assert hashlib.sha256(names.encode()).hexdigest()[:12] == '478ef0e00839'
