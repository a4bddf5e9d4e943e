"""Advisory locks. Each is on a folder or an open file, so it leaves nothing behind and ends with its holder."""

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator

from gitloop.errors import GitloopError

_LOCK_WAIT_SECONDS = 30.0


@contextlib.contextmanager
def locked(folder: str, what: str, wait_seconds: float = _LOCK_WAIT_SECONDS) -> Iterator[int]:
    handle = os.open(folder, os.O_RDONLY)
    deadline = time.monotonic() + wait_seconds
    try:
        while not _try_lock(handle):
            if time.monotonic() >= deadline:
                raise GitloopError(
                    "busy", f"another gitloop command is at work on {what}", hint="try again when it ends"
                )
            time.sleep(0.02)
        yield handle
    finally:
        os.close(handle)


def _try_lock(handle: int) -> bool:
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
