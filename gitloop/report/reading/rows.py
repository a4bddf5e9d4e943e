"""Files for a terminal. Each line of one comes after a gutter, so none can pass for gitloop's own words."""

import re
from collections.abc import Iterator

from gitloop.report.reading.files import FileDiff, Fold, Row
from gitloop.report.reading.hidden import line_end, remarks, spelled_out
from gitloop.report.text import VerdictRow
from gitloop.verdict.result import Status

_WIDTH = 5


def size_text(diff: FileDiff) -> str:
    if diff.fold is Fold.MISSING:
        return str(diff.fold)
    if diff.fold:
        sizes = [
            f"{size:,}" for size, there in ((diff.old_size, diff.change.old), (diff.new_size, diff.change.new)) if there
        ]
        return f"{diff.fold}, {' -> '.join(sizes)} bytes"
    return f"+{diff.added:,} -{diff.removed:,}"


def diff_rows(diff: FileDiff) -> Iterator[str]:
    """A line's number is the new file's, as `--comment` takes it."""
    yield from _heading_rows(diff, f"{diff.change.verb}, {size_text(diff)}")
    end = line_end(diff)
    for number, passage in enumerate(diff.passages()):
        if number:
            yield f"{'…':>{_WIDTH}}"
        for row in passage:
            yield _line_row(row, diff.text(row).removesuffix(end))
            is_changed = row.old is None or row.new is None
            if is_changed and not diff.text(row).endswith("\n"):
                yield f"{'':>{_WIDTH}} \\ no line end"


def document_rows(diff: FileDiff) -> Iterator[str]:
    if diff.change.old or diff.fold:
        yield from diff_rows(diff)
        return
    yield from _heading_rows(diff, "document")
    end = line_end(diff)
    for number, line in enumerate(diff.new_lines, start=1):
        yield f"{number:>{_WIDTH}} | {spelled_out(line.removesuffix(end))}"


def _heading_rows(diff: FileDiff, what: str) -> Iterator[str]:
    yield ""
    yield VerdictRow("", f"=== {spelled_out(diff.change.path)}", f"  ({what})", Status.WAIT)
    yield from (f"  ! {remark}" for remark in remarks(diff))
    if diff.fold and diff.fold is not Fold.MISSING:
        yield f"  ! its lines are not shown here: {_how_to_read(diff)}"


def _how_to_read(diff: FileDiff) -> str:
    """By the objects' ids, which no later edit and no attribute can change."""
    versions = [version for version in (diff.change.old, diff.change.new) if version]
    if any(version.data is not None for version in versions):
        return "open the file"
    if len(versions) == 2 and diff.fold is not Fold.BINARY:
        return f"`git diff --text --no-ext-diff --no-textconv {versions[0].oid} {versions[1].oid}` shows them"
    return f"`git cat-file blob {versions[-1].oid}` prints it"


def _line_row(row: Row, line: str) -> str:
    text = spelled_out(line).expandtabs(4)
    gutter = f"{'' if row.new is None else row.new + 1:>{_WIDTH}} "
    if row.old is not None and row.new is not None:
        return f"{gutter} {text}"
    text = re.sub(r"(?<! ) +\Z", lambda spaces: "·" * len(spaces[0]), text)
    if row.old is None:
        return VerdictRow(gutter, f"+{text}", "", Status.PASS)
    return VerdictRow(gutter, f"-{text}", "", Status.BLOCK)
