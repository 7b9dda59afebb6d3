"""The weights files of earlier releases, which stand for those that users made with them."""

import hashlib
from pathlib import Path

import numpy as np
import pytest

from fixseg_ros import Camera, Config, Frame, Segmenter
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import World, ball, box, look_at, plane
from fixseg_ros.methods.fused.migration import migrate
from fixseg_ros.models.image_network import SUMMARY, ImageNetwork
from fixseg_ros.models.weights import SHIPPED, load_weights

OLD = Path(__file__).with_name('version1.npz')  # of 0.1.0
VERSION_2 = SHIPPED  # of 0.2.0. Before shipping other weights, copy that file here
CAMERA = Camera(580, 580, 319.5, 239.5)
# The area and goodness of each object, as 0.1.0 gave them, and then as 0.2.0 did.
RELEASED = {
    'depth': [(1595, 0.967), (3510, 0.987), (7051, 0.983)],
    'colour': [(1536, 0.942), (3504, 0.949), (7057, 0.965)],
}
RELEASED_2 = {
    'depth': [(1614, 0.951), (10571, 0.905)],
    'colour': [(1773, 0.904), (10571, 0.952)],
}


@pytest.fixture(scope='module')
def view():
    things = [
        box((0.14, 0.1, 0.06), (-0.1, 0), (40, 40, 200), 20),
        box((0.06, 0.06, 0.06), (-0.1, 0, 0.06), (50, 60, 190)),
        ball(0.03, (0.12, 0), (150, 175, 190)),
    ]
    return render_view(World(plane((170, 190, 205)), things), look_at(), CAMERA)


def segment(view, source, weights):
    frame = Frame(view.image, depth=view.depth if source == 'depth' else None, camera=CAMERA)
    result = Segmenter(Config(persistence=False, weights=weights)).process(frame)
    return np.array(sorted((each.area, each.goodness) for each in result.objects))


@pytest.mark.parametrize('source', RELEASED)
@pytest.mark.parametrize(('file', 'released'), [(OLD, RELEASED), (VERSION_2, RELEASED_2)])
def test_it_segments_as_it_did(view, source, file, released):
    assert segment(view, source, file) == pytest.approx(np.array(released[source]), rel=0.01)


@pytest.mark.parametrize(
    ('likeness', 'released'), [(1, [(1752, 0.904), (10569, 0.952)]), (-1, RELEASED['colour'])]
)
def test_an_adapted_file_answers_with_the_networks_that_it_did(view, tmp_path, likeness, released):
    """It is laid out as 0.2.0 wrote one that was adapted from version 1."""
    adapted, start = load_weights(str(VERSION_2)), migrate(load_weights(str(OLD))).arrays
    arrays = dict(adapted.arrays)
    for name, array in start.items():
        arrays[name if name.startswith(('kootstra/', 'rim/')) else f'earlier/{name}'] = array
    arrays |= {
        'familiarity/mean': np.zeros(SUMMARY),
        'familiarity/scale': np.ones(SUMMARY),
        'familiarity/pictures': likeness * ImageNetwork.load(adapted).summary(view.image)[None],
    }
    np.savez(tmp_path / 'adapted.npz', version=2, **arrays)
    found = segment(view, 'colour', tmp_path / 'adapted.npz')
    assert found == pytest.approx(np.array(released), rel=0.01)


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
