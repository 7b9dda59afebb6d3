"""How poses earn belief, and the ways in which they fail."""

from __future__ import annotations

from enum import Enum, auto

# Right poses hardly ever fail a check, and wrong ones often pass, since some motions hide a fault.
FAILURE = 2  # the passed checks that make up for a failed one
REFUSING = 2 * FAILURE - 1
MOST_DOUBT = 40, 8  # before they are confirmed, and after
CONFIRMING = 8  # passed checks, less failed ones


class PoseFault(str, Enum):
    """How a frame's `pose` or `up` contradicts the pictures."""

    JUMP = 'the pose jumped, but the picture did not; this is allowed for, best with odometry too'
    NOT_FIXED = 'the picture moves, but the pose does not; use a fixed frame, such as odom'
    WRONG_AXES = (
        'the pose moves another way than the picture; it must be that of the optical frame '
        '(x right, y down, z forward), from the camera to the world'
    )
    WRONG_UP = (
        'no surface is level by the given gravity; the camera must be given as its optical frame '
        '(x right, y down, z forward), in a frame with z up'
    )
    WRONG_SCALE = (
        'the pose moves by another distance than the picture; check the scale of the poses, and '
        'the unit of any depth: both must be metres'
    )
    LATE = (
        'the poses run late or early against the pictures; the delay is allowed for, but stamp '
        'both by one clock'
    )
    SLIP = (
        'the pose moves, but the picture does not follow, as when wheels slip or a gyro drifts; '
        'this is allowed for'
    )

    def __str__(self) -> str:
        return self.value


class Trust(Enum):
    """Where one property of the poses stands: their axes, their scale or their up."""

    PROVISIONAL = auto()  # they count for now
    CONFIRMED = auto()
    REFUSED = auto()  # they were never right, so what rests on them is taken back
    SUSPENDED = auto()  # they were right, and are not used until they are again


class Tally:
    """The checks of one property so far."""

    def __init__(self) -> None:
        self._doubt = self._credit = 0
        self.failing = False

    @property
    def trust(self) -> Trust:
        """What they add up to."""
        if self._credit >= CONFIRMING:
            return Trust.SUSPENDED if self.failing else Trust.CONFIRMED
        return Trust.REFUSED if self.failing else Trust.PROVISIONAL

    def vote(self, passed: bool, weight: int = 1) -> None:
        """Count a check, as so many."""
        proven = self._credit >= CONFIRMING
        change = weight * (-FAILURE if not passed else FAILURE if proven else 1)
        self._doubt = min(max(self._doubt - change, 0), MOST_DOUBT[proven])
        self.failing = self._doubt >= (1 if self.failing else REFUSING)
        if not proven:
            self._credit = 0 if self.failing else max(self._credit + change, 0)

    def pardon(self) -> None:
        """Forget the failed checks."""
        self._doubt, self.failing = 0, False
