import pytest

from fixseg_ros.cli.stopping import Terminated, Unfinished, leaving, signals_as_interrupt


def buried(cause):
    for _ in range(2):
        error = SystemError('returned a result with an exception set')
        error.__cause__, cause = cause, error
    return cause


def test_an_interrupt_that_numba_buries_is_still_an_interrupt():
    with pytest.raises(Terminated), signals_as_interrupt():
        raise buried(Terminated(15))
    with pytest.raises(Unfinished) as caught, leaving(lambda: 'two frames'):
        raise buried(Terminated(15))
    assert isinstance(caught.value.__cause__, Terminated)


def test_any_other_system_error_is_left_alone():
    with pytest.raises(SystemError), signals_as_interrupt():
        raise buried(ValueError())
