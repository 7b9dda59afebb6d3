"""The share of a 15 Hz camera's images that is lost, from those that arrive."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from fixseg_ros.ros import image_loss
from fixseg_ros.ros.image_loss import LossMeter, cure


def measured(arrives, calibrations=False, jitter=0.002):
    meter, rng = LossMeter(), np.random.default_rng(0)
    for index, arrived in enumerate(arrives):
        stamp = round(1e9 * (10 + index / 15 + rng.uniform(-jitter, jitter)))
        for _ in range(2 * calibrations):  # a latched one comes through two subscriptions
            meter.add_calibration(SimpleNamespace(stamp=stamp))
        if arrived:
            meter.add_image(SimpleNamespace(stamp=stamp))
    return meter.too_few()


@pytest.mark.parametrize('calibrations', [False, True])
def test_jitter_a_lost_image_or_a_pause_is_no_loss(calibrations):
    assert measured([True] * 200, calibrations, jitter=0.01) is None
    assert measured([index % 30 for index in range(200)], calibrations) is None
    assert measured([True] * 50 + [False] * 200 + [True] * 9, calibrations) is None


@pytest.mark.parametrize('share', [0.06, 0.3, 0.7])
def test_loss_shows_in_the_gaps_and_is_counted_by_the_calibrations(share):
    arrives = np.random.default_rng(1).random(300) < share
    assert measured(arrives) < 0.9
    recent = np.flatnonzero(arrives)[-45:]
    true = len(recent) / (np.ptp(recent) + 1)
    assert measured(arrives, calibrations=True) == pytest.approx(true)


def test_regular_loss_shows_only_against_the_calibrations():
    assert measured([True, False, False] * 50, calibrations=True) == pytest.approx(1 / 3, abs=0.01)


@pytest.mark.parametrize(
    ('distro', 'name'),
    [('humble', 'RTPS'), ('jazzy', 'RTPS'), ('kilted', 'DDS'), ('lyrical', 'DDS')],
)
def test_the_cure_names_the_distros_variable(monkeypatch, distro, name):
    monkeypatch.setenv('ROS_DISTRO', distro)
    path = re.search(f'FAST{name}_DEFAULT_PROFILES_FILE=(/.*?), or', cure())[1]
    assert 'segment_size' in Path(path).read_text()


@pytest.mark.parametrize(
    ('middleware', 'own', 'advice'),
    [
        ('rmw_fastrtps_cpp', '/etc/turtlebot4/fastdds_rpi.xml', 'add the transport in /'),
        ('rmw_cyclonedds_cpp', '', 'raise net.core.rmem_max'),
        ('rmw_zenoh_cpp', '', 'make the driver reliable'),
    ],
)
def test_the_cure_suits_the_middleware_and_replaces_no_profile(
    monkeypatch, middleware, own, advice
):
    monkeypatch.setattr(image_loss, 'get_rmw_implementation_identifier', lambda: middleware)
    monkeypatch.setenv('FASTRTPS_DEFAULT_PROFILES_FILE', own)
    assert cure().startswith(advice) and own in cure() and 'PROFILES_FILE' not in cure()
