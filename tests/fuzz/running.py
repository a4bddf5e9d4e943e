"""Runs a target on one input, and says what is wrong with the outcome."""

import re
import signal
import traceback
from time import process_time

from gitloop.errors import GitloopError
from tests.fuzz.mutation import COUNTER

CPU_SECONDS = 5


class _Spent(BaseException):
    pass


def _spent(*_):
    raise _Spent


def fault(target, data, seconds=CPU_SECONDS):
    """None for a value, or for an error with a place. Time is counted on the processor, so load does not add to it."""
    before = signal.signal(signal.SIGVTALRM, _spent)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        target.run(data)
    except GitloopError as error:
        _, message, path, line, _ = error.finding
        if not (path or re.match(r"line \d+ of", message)):
            return f"an error with no place, from {_place(error)}"
        if line is not None and line < 1:
            return f"an error on line {line}, from {_place(error)}"
    except _Spent as error:
        return f"too slow in {_place(error)}"
    except Exception as error:
        return f"{type(error).__name__} in {_place(error)}"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    return None


def pumped(shape, size):
    prefix, piece, suffix = shape
    return prefix + b"".join(piece.replace(COUNTER, b"%d" % n) for n in range(size // len(piece))) + suffix


def growth_fault(target, shape, size=30_000):
    """A fault of a long input. One that takes a while gets a quadruple, which may take eight times as long."""
    data, start = pumped(shape, size), process_time()
    if found := fault(target, data):
        return found
    if (spent := process_time() - start) < 0.04:
        return None
    return fault(target, pumped(shape, 4 * size), 8 * spent + 0.1)


def _place(error):
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if "/gitloop/" in frame.filename and "/site-packages/" not in frame.filename]
    frame = own[-1] if own and not isinstance(error, AssertionError) else frames[-1]
    return f"{frame.filename.rpartition('/')[2]}:{frame.lineno}"
