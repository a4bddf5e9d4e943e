"""The one place that writes to the terminal, and that turns a failure into a message."""

import os
import sys
from collections.abc import Sequence
from enum import StrEnum
from typing import TextIO

from gitloop.errors import CANNOT_WRITE, GitloopError
from gitloop.report.text import lines


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"
    SARIF = "sarif"
    GITHUB = "github"
    MERMAID = "mermaid"


def show(rows: Sequence[str], *, error: bool = False) -> None:
    emit(rendered(rows, sys.stderr if error else sys.stdout), error=error)


def rendered(rows: Sequence[str], stream: TextIO) -> str:
    if rows and stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        from gitloop.report.colour import coloured_lines

        return coloured_lines(rows)
    return lines(rows)


def emit(text: str, *, error: bool = False) -> None:
    stream = sys.stderr if error else sys.stdout
    try:
        stream.buffer.write(text.encode(stream.encoding or "utf-8", "backslashreplace"))
        stream.flush()
    except OSError as failure:
        # Python would otherwise complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A reader may go, as `head` does. A result that could not be saved is a failure.
        if not (error or isinstance(failure, BrokenPipeError)):
            raise


def as_failure(error: GitloopError | OSError) -> GitloopError:
    if isinstance(error, GitloopError):
        return error
    message = f"{error.strerror or error}" + (f": {error.filename}" if error.filename else "")
    return GitloopError("io-error", message, hint=CANNOT_WRITE)
