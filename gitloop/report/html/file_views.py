"""A file's diff as JSON for files.js: its summary, its lines and their colours, which a page may ask for apart."""

from collections.abc import Sequence
from contextlib import suppress
from time import process_time
from typing import Any

from gitloop.report.html.changed_words import Pair, pairs
from gitloop.report.html.highlighting import file_colours
from gitloop.report.html.rendering import rendered
from gitloop.report.reading.files import FileDiff
from gitloop.report.reading.hidden import line_end, pieces, remarks
from gitloop.system.time_limit import OutOfTime, time_limit

FILE_STYLES = ("files.css", "documents.css")
FILE_SCRIPTS = ("code.js", "diff.js", "documents.js", "files.js")

Shown = str | list[str]
"""Someone's text. In a list, every second entry is the name of a hidden character."""

_PAIRING_SECONDS = 0.5
_ROWS_ROUND_AN_EDIT = 7


def shown(text: str) -> Shown:
    parts = [piece for piece, _ in pieces(text)]
    return parts if len(parts) > 1 else text


def shown_lines(text: str) -> list[Shown]:
    return [shown(line) for line in text.split("\n")]


def file_views(diffs: Sequence[FileDiff], *, documents: bool = False, seconds: float = 5) -> list[dict[str, Any]]:
    """All of each file, for a page with no server. After `seconds` of work, the rest have only their plain lines."""
    deadline = process_time() + seconds
    views = []
    for diff in diffs:
        view = summary(diff, is_document=documents)
        if process_time() < deadline:
            view |= {"lines": lines(diff), "colours": colours(diff)}
        else:
            view |= {"lines": lines(diff, plain=True)}
        views.append(view)
    return views


def summary(diff: FileDiff, *, is_document: bool = False) -> dict[str, Any]:
    """A document is shown whole, and not as lines that were added."""
    change = diff.change
    return {
        "path": shown(change.path),
        "verb": change.verb,
        "isDocument": is_document and change.verb == "added",
        "added": diff.added,
        "removed": diff.removed,
        "rows": _estimated_rows(diff),
        "remarks": [shown(remark) for remark in remarks(diff)],
        "fold": diff.fold,
        "oldSize": diff.old_size,
        "newSize": diff.new_size,
    }


def lines(diff: FileDiff, *, plain: bool = False) -> dict[str, Any]:
    """All the new lines, and of the old those that were removed. `plain` marks no words and renders nothing."""
    old, new = _without_ends(diff)
    paired: list[Pair] = []
    document = None
    if not plain:
        with suppress(OutOfTime), time_limit(_PAIRING_SECONDS):
            for edit in diff.edits:
                paired += pairs(edit, old, new)
        if new and diff.change.path.lower().endswith((".md", ".markdown")):
            document = rendered(diff.change.path, new)
    return {
        "old": {line: shown(old[line]) for edit in diff.edits for line in edit.old},
        "new": [shown(line) for line in new],
        "edits": [[edit.old.start, edit.old.stop, edit.new.start, edit.new.stop] for edit in diff.edits],
        "pairs": paired,
        "unended": {"old": _unended_line(diff.old_lines), "new": _unended_line(diff.new_lines)},
        "rendered": document,
    }


def colours(diff: FileDiff) -> dict[str, Any]:
    old, new = _without_ends(diff)
    of_old = file_colours(diff.change.path, old) if diff.removed else []
    return {
        "old": {line: of_old[line] for edit in diff.edits for line in edit.old if of_old},
        "new": file_colours(diff.change.path, new),
    }


def _estimated_rows(diff: FileDiff) -> int:
    """For the room that a file takes before it is drawn. With no edits there are none."""
    unchanged = len(diff.new_lines) - diff.added
    return diff.added + diff.removed + min(unchanged, _ROWS_ROUND_AN_EDIT * len(diff.edits))


def _without_ends(diff: FileDiff) -> tuple[list[str], list[str]]:
    end = line_end(diff)
    return [line.removesuffix(end) for line in diff.old_lines], [line.removesuffix(end) for line in diff.new_lines]


def _unended_line(side: Sequence[str]) -> int | None:
    return len(side) - 1 if side and not side[-1].endswith("\n") else None
