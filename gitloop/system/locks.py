"""Advisory locks. Each is on a folder or an open file, so it leaves nothing behind and ends with its holder."""

import contextlib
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


def is_locked(folder: str) -> bool:
    """Whether someone holds it through `locked`. Two who only ask do not see each other."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        lock_file(handle, shared=True, wait=False)
    except BlockingIOError:
        return True
    finally:
        os.close(handle)
    return False


def lock_file(handle: int, *, shared: bool = False, wait: bool = True) -> None:
    """Until the handle is closed. Without `wait`, a lock that another holds raises `BlockingIOError`."""
    # Imported here, so that the commands that only read run where there is none.
    try:
        import fcntl  # noqa: TID251
    except ImportError:
        message = "this command writes under a lock, and this system has no POSIX locks"
        raise GitloopError("io-error", message, hint="run it on Linux or macOS; on Windows, use WSL") from None
    operation = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    if not wait:
        operation |= fcntl.LOCK_NB
    fcntl.flock(handle, operation)


def _try_lock(handle: int) -> bool:
    try:
        lock_file(handle, wait=False)
    except BlockingIOError:
        return False
    return True
