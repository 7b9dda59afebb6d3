"""The soak's checks, on figures that are known by construction."""

from dataclasses import replace

import pytest

from fixseg_ros.ros.soak.report import Measurements, check_limits

GOOD = Measurements(
    frames=1000,
    latencies=[0.1] * 199 + [5.0],
    memory=[100 * 10**6] * 100 + [400 * 10**6] * 900,
    periods=[(30, 40.0, 2.0, 70.0), (10, 80.0, 6.0, 110.0)],
    counts={
        'frames_received': '1000',
        'frames_processed': '200',
        'frames_skipped': '790',
        'frames_refused': '10',
    },
    posed=[True] * 7 + [False],
    receiving=1.5,
    idle=0.005,
    answered=True,
    exit_status=0,
    saves=[True] * 4,
    saved_objects=7,
)


def test_a_good_run_gives_its_figures():
    holds, lines = zip(*check_limits(GOOD), strict=True)
    assert all(holds)
    assert '400 MB after warm-up, then at most +0.0%' in lines[2]
    assert '100 ms, 1.25 times the 80 ms' in lines[3] and 'takes 50 ms' in lines[3]
    assert '3.0 ms of CPU' in lines[4] and '1.5 ms to receive' in lines[4]


@pytest.mark.parametrize(
    ('change', 'failed'),
    [
        ({'exit_status': 1}, ['stayed up']),
        ({'tracebacks': 1}, ['stayed up']),
        ({'answered': False}, ['stayed up', 'too few results to measure']),
        ({'counts': GOOD.counts | {'frames_skipped': '0'}}, ['overloaded']),
        ({'memory': [400 * 10**6 + 40_000 * frame for frame in range(1000)]}, ['memory']),
        ({'latencies': [0.1] * 95 + [0.2] * 5}, ['latency']),
        ({'periods': [(40, 50.0, 5.5, 80.0)]}, ['added to a frame']),
        ({'periods': [(40, 50.0, 11.5, 80.0)], 'every_topic': True}, []),
        ({'periods': [(40, 50.0, 12.5, 80.0)], 'every_topic': True}, ['added to a frame']),
        ({'saves': [True, False]}, ['saving']),
        ({'saved_objects': None}, ['saving']),
        ({'idle': 0.05}, ['idle']),
        ({'posed': [True, False]}, ['poses']),
    ],
)
def test_each_fault_fails_its_own_line(change, failed):
    checks = check_limits(replace(GOOD, **change))
    assert [line.split(':')[0] for holds, line in checks if not holds] == failed
