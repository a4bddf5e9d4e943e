import contextlib
import fcntl
import time

import pytest


class Children:
    """Scripted processes that would run for minutes. They share a lock, which is free once the last has ended."""

    # One stays in the process group, one leaves it, and the script itself hangs.
    HANG = 'exec 9>> "$HOME/alive"; flock -s 9; sleep 200 & setsid sleep 200 & echo >&9; sleep 200\n'

    def __init__(self, sandbox):
        self._path = sandbox.root / "home/alive"

    def await_start(self, count=1):
        self._await(lambda: self._path.exists() and self._path.stat().st_size >= count, "no script started")

    def await_end(self):
        with open(self._path) as file:

            def free():
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    return True

            self._await(free, "a child process was left behind")
        self._path.unlink()

    def _await(self, condition, otherwise):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, otherwise
            time.sleep(0.02)


@pytest.fixture
def children(sandbox):
    return Children(sandbox)
