"""Runs a team's Python in this process so that a mistake in it spoils nothing else. It is no sandbox."""

import contextlib
import os
import sys
import threading
import traceback
from collections.abc import Iterator

# The folder, the environment and the streams belong to the whole process.
_ONE_AT_A_TIME = threading.RLock()


@contextlib.contextmanager
def set_apart() -> Iterator[None]:
    """Output goes to stderr and input is empty, for child processes too. The folder and environment are put back."""
    with _ONE_AT_A_TIME, _redirected():
        yield


@contextlib.contextmanager
def _redirected() -> Iterator[None]:
    folder, environment, search_path, stdin = os.getcwd(), dict(os.environ), sys.path[:], sys.stdin
    sys.stdout.flush()
    real_stdout = sys.stdout
    with open(os.devnull) as nothing, _descriptor(0, nothing.fileno()), _descriptor(1, 2):
        try:
            # `python -m gitloop` puts the checkout on the path, where a change could stand in for a library.
            sys.path[:] = [entry for entry in search_path if entry not in ("", folder)]
            sys.stdin = nothing
            with contextlib.redirect_stdout(sys.stderr):
                yield
        finally:
            real_stdout.flush()
            sys.path[:], sys.stdin = search_path, stdin
            os.chdir(folder)
            if os.environ != environment:
                os.environ.clear()
                os.environ.update(environment)


def described(error: BaseException) -> str:
    return traceback.format_exception_only(error)[-1].strip()


def line_of(error: BaseException, path: str) -> int | None:
    """The innermost line of one module that an error passed through."""
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == path]
    return lines[-1] if lines else None


@contextlib.contextmanager
def _descriptor(number: int, stand_in: int) -> Iterator[None]:
    saved = os.dup(number)
    try:
        os.dup2(stand_in, number)
        yield
    finally:
        os.dup2(saved, number)
        os.close(saved)
