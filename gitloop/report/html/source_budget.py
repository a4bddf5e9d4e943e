"""As many specs and diffs as one file has room for. Each of the others has its size, and the command that shows it."""

import shlex
from collections.abc import Sequence
from itertools import islice
from time import process_time
from typing import NamedTuple

from gitloop.git.repository import Repository
from gitloop.git.tree_objects import SUBMODULE
from gitloop.limits import MIB, SHOWN_FILES
from gitloop.report.data import Json
from gitloop.report.html.file_views import file_views
from gitloop.report.html.sources import Sources
from gitloop.report.reading.files import FileChange, FileDiff, Fold, compare

REPORT_BYTES = 8 * MIB
"""Of the old and the new versions together."""
FILE_BYTES = MIB // 4
_COLOURING_SECONDS = 3
_SHORT = 12


class _Part(NamedTuple):
    """An item's spec or its diff, which is in the report whole or not at all."""

    content: Json
    changes: Sequence[FileChange]
    is_spec: bool


def sources_json(repo: Repository, wanted: Sequence[Sources], *, with_source: bool) -> list[Json]:
    """One for each, in order. The earlier ones have the first claim on the room."""
    bytes_left, files_left = (REPORT_BYTES, SHOWN_FILES) if with_source else (0, 0)
    shown, parts = [], []
    for sources in wanted:
        spec = _Part({"command": _spec_command(sources)}, sources.documents, is_spec=True)
        diff = _Part({"command": _diff_command(sources)}, sources.code, is_spec=False)
        shown.append({"spec": spec.content, "diff": diff.content, "uncommitted": sources.uncommitted})
        for part in (spec, diff):
            sized = compare(repo, part.changes, file_bytes=FILE_BYTES, total=0)
            cost = sum(_size(file) for file in sized if file.fold is not Fold.LARGE)
            part.content.update(count=len(sized), size=sum(map(_size, sized)))
            if cost <= bytes_left and len(sized) <= files_left:
                bytes_left, files_left = bytes_left - cost, files_left - len(sized)
                parts.append(part)
    _add_files(repo, parts)
    return shown


def _add_files(repo: Repository, parts: Sequence[_Part]) -> None:
    changes = [change for part in parts for change in part.changes]
    diffs = iter(compare(repo, changes, file_bytes=FILE_BYTES, total=REPORT_BYTES))
    deadline = process_time() + _COLOURING_SECONDS
    for part in parts:
        own = list(islice(diffs, len(part.changes)))
        views = file_views(own, documents=part.is_spec, seconds=deadline - process_time())
        for view, diff in zip(views, own, strict=True):
            if diff.fold and diff.fold is not Fold.MISSING:
                view["command"] = _file_command(diff.change)
        part.content["files"] = views


def _size(diff: FileDiff) -> int:
    return diff.old_size + diff.new_size


def _spec_command(sources: Sources) -> str:
    """Empty if a document is not committed."""
    is_committed = all(change.new and change.new.data is None for change in sources.documents)
    if not (sources.documents and sources.end and is_committed):
        return ""
    patterns = [f":/{sources.folder}/*.md"]
    patterns += [f":/{change.path}" for change in sources.documents if not change.path.endswith(".md")]
    return shlex.join(["git", "grep", "--heading", "", sources.end[:_SHORT], "--", *patterns])


def _diff_command(sources: Sources) -> str:
    if not (sources.code and sources.end):
        return ""
    if sources.start is None:
        return f"git log --patch {sources.end[:_SHORT]}"
    return f"git diff {sources.start[:_SHORT]} {sources.end[:_SHORT]}"


def _file_command(change: FileChange) -> str:
    versions = [version for version in (change.old, change.new) if version and version.mode != SUBMODULE]
    if any(version.data is not None for version in versions):
        return ""
    return " ".join(["git diff" if len(versions) == 2 else "git show", *(version.oid[:_SHORT] for version in versions)])
