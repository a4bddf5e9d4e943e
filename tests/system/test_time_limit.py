"""The limit on a computation's time."""

import re
import signal

import pytest

from gitloop.system.time_limit import OutOfTime, time_limit


def test_it_ends_a_regular_expression_that_would_never_end_and_leaves_no_timer():
    with pytest.raises(OutOfTime), time_limit(0.01):
        re.match("(a+)+$", "a" * 100 + "b")
    assert signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)
    assert signal.getsignal(signal.SIGVTALRM) == signal.SIG_DFL
