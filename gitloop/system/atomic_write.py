"""Writing a file so that a reader, or a crash, meets the old content or the new and never a part."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import cache

from gitloop.system.locks import lock_file
from gitloop.system.temporary_names import UNFINISHED


def write_atomic(
    path: str | os.PathLike[str], data: bytes, *, mode: int | None = None, make_way: Callable[[], object] = lambda: None
) -> None:
    """Replace `path` with `data`, making its folders. A link at `path` is replaced, not followed.

    `make_way` runs once the data is safe on the disk, just before it takes its place.
    """
    folder = os.path.dirname(path) or os.curdir
    try:
        os.makedirs(folder, exist_ok=True)
        _sweep_once(folder)
        with _temporary(folder) as temporary:
            with open(temporary, "wb") as file:
                if mode is None:
                    mode = _present_mode(path)
                if mode is not None:
                    os.chmod(temporary, mode)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            make_way()
            os.replace(temporary, path)
    except OSError as error:
        # A write to a full disk names no file, and the temporary name means nothing to the user.
        if not error.filename or fnmatchcase(os.path.basename(error.filename), UNFINISHED):
            error.filename = os.fspath(path)
        raise


def drop_unfinished(folder: str) -> None:
    """Removes what killed writers left under a folder."""
    for parent, _, names in os.walk(folder):
        _drop_abandoned(parent, names)


def _present_mode(path: str | os.PathLike[str]) -> int | None:
    """None unless a regular file is there."""
    try:
        mode = os.lstat(path).st_mode
    except FileNotFoundError:
        return None
    return stat.S_IMODE(mode) if stat.S_ISREG(mode) else None


@cache
def _sweep_once(folder: str) -> None:
    with suppress(OSError):
        _drop_abandoned(folder, os.listdir(folder))


@contextmanager
def _temporary(folder: str) -> Iterator[str]:
    """The name of a new file, which is locked for as long as its writer lives."""
    while True:
        # Not tempfile: it creates files as 0600, and the umask cannot be read without changing it for every thread.
        name = os.path.join(folder, f".gitloop-{os.urandom(8).hex()}.tmp")
        # Read-only, because a hook cannot be run while it is open for writing.
        handle = os.open(name, os.O_RDONLY | os.O_CREAT | os.O_EXCL, 0o666)
        try:
            with suppress(OSError):  # where nothing can be locked, nothing is dropped either
                lock_file(handle, shared=True)
            if os.path.lexists(name):  # until it was locked, it looked abandoned
                yield name
                return
        except BaseException:
            with suppress(OSError):
                os.unlink(name)
            raise
        finally:
            os.close(handle)


def _drop_abandoned(folder: str, names: Iterable[str]) -> None:
    for name in names:
        if fnmatchcase(name, UNFINISHED):
            path = os.path.join(folder, name)
            with suppress(OSError), open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as file:
                lock_file(file.fileno(), wait=False)
                os.unlink(path)
