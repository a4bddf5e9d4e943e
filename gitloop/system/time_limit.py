"""Ends a computation that takes too long, such as a library's regular expression on someone else's text."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_REPEAT_SECONDS = 0.05


class OutOfTime(BaseException):
    """Not an `Exception`, which the code that is being ended might catch."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """For the main thread only. It counts the processor's time, so a busy machine ends nothing early."""

    def end(*_: object) -> None:
        raise OutOfTime

    before = signal.signal(signal.SIGVTALRM, end)
    try:
        # It repeats, because Python drops an exception that is raised while it collects garbage.
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, _REPEAT_SECONDS)
        yield
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)  # here, a last-moment signal cannot cut the `finally` short
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
