"""Colour for verdict words. It goes on text that is already escaped, and only where a row says that it has one."""

from collections.abc import Iterable

from gitloop.report.text import VerdictRow, lines, printable
from gitloop.verdict.result import Status

_GREEN, _YELLOW, _RED = 32, 33, 31
_COLOURS = {Status.PASS: _GREEN, Status.WAIT: _YELLOW, Status.BLOCK: _RED}


def coloured_lines(rows: Iterable[str]) -> str:
    return "".join(map(_coloured_line, rows))


def _coloured_line(row: str) -> str:
    line = lines([row])
    if not isinstance(row, VerdictRow) or row.status not in _COLOURS:
        return line
    start = len(printable(row.before))
    end = start + len(row.word)
    return f"{line[:start]}\x1b[{_COLOURS[row.status]}m{line[start:end]}\x1b[0m{line[end:]}"
