"""Two versions of a file, and their difference line by line. Only the bytes have a say: no index, filter or setting."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from gitloop.errors import GitloopError
from gitloop.git.file_merges import Hunk
from gitloop.git.line_edits import line_edits
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import TreeEntry
from gitloop.git.tree_objects import FILE, SUBMODULE
from gitloop.limits import SHOWN_BYTES, SHOWN_FILE_BYTES, SHOWN_FILES
from gitloop.trust.steps import Step

_NOT_TEXT = re.compile("[\0-\x08\x0e-\x1a\udc80-\udcff]")
_SAMPLE_BYTES = 65536


class Version(NamedTuple):
    mode: str
    oid: Oid
    data: bytes | None = None
    """Its bytes, if git may not have them."""

    @classmethod
    def of(cls, entry: TreeEntry | None) -> "Version | None":
        return cls(entry.mode, entry.oid) if entry else None

    @classmethod
    def of_bytes(cls, repo: Repository, data: bytes) -> "Version":
        return cls(FILE, repo.hash(data), data)


class FileChange(NamedTuple):
    """None is a file that is absent."""

    path: str
    old: Version | None
    new: Version | None
    note: str = ""
    """What the reader should know of it, in gitloop's words."""

    @classmethod
    def of(cls, step: Step) -> "FileChange":
        return cls(step.path, Version.of(step.old), Version.of(step.new))

    @property
    def verb(self) -> str:
        if self.new is None:
            return "deleted"
        return "added" if self.old is None else "modified"


class Fold(StrEnum):
    """Why a file's lines are not shown."""

    BINARY = "binary"
    LARGE = "large"
    PAST_THE_LIMIT = "past the limit of one review"
    MISSING = "not in this clone"


class Row(NamedTuple):
    """A line of a diff, by its index on each side. One that was added has no `old`, and one removed no `new`."""

    old: int | None
    new: int | None


@dataclass(frozen=True)
class FileDiff:
    """Lines keep their ends. A byte that is not UTF-8 is a lone surrogate, as in a path."""

    change: FileChange
    old_size: int = 0
    new_size: int = 0
    fold: Fold | None = None
    old_lines: Sequence[str] = ()
    new_lines: Sequence[str] = ()
    edits: Sequence[Hunk] = field(default=())

    @property
    def added(self) -> int:
        return sum(len(edit.new) for edit in self.edits)

    @property
    def removed(self) -> int:
        return sum(len(edit.old) for edit in self.edits)

    def text(self, row: Row) -> str:
        if row.new is not None:
            return self.new_lines[row.new]
        assert row.old is not None
        return self.old_lines[row.old]

    def passages(self, context: int = 3) -> Iterator[list[Row]]:
        """Each run of edits that lie close together, with the lines round them."""
        rows: list[Row] = []
        for number, edit in enumerate(self.edits):
            if not rows:
                before = min(context, edit.new.start)
                rows += _unchanged(edit.old.start - before, edit.new.start - before, before)
            rows += [Row(line, None) for line in edit.old] + [Row(None, line) for line in edit.new]
            is_last = number + 1 == len(self.edits)
            gap = (len(self.new_lines) if is_last else self.edits[number + 1].new.start) - edit.new.stop
            if is_last or gap > 2 * context:
                yield rows + _unchanged(edit.old.stop, edit.new.stop, min(gap, context))
                rows = []
            else:
                rows += _unchanged(edit.old.stop, edit.new.stop, gap)


def compare(
    repo: Repository, changes: Sequence[FileChange], *, file_bytes: int = SHOWN_FILE_BYTES, total: int = SHOWN_BYTES
) -> list[FileDiff]:
    """One for each change, in order. A file whose lines are left out is folded, and has its sizes."""
    diffs: list[FileDiff] = []
    pairs: dict[int, tuple[bytes, bytes]] = {}
    for number, change in enumerate(changes):
        old_size, new_size = _size(repo, change.old), _size(repo, change.new)
        diff = FileDiff(change, old_size or 0, new_size or 0)
        if old_size is None or new_size is None:
            diff = replace(diff, fold=Fold.MISSING)
        elif change.old and change.new and change.old.oid == change.new.oid:
            pass  # at most its mode differs
        elif max(old_size, new_size) > file_bytes:
            diff = replace(diff, fold=Fold.LARGE)
        elif old_size + new_size > total or number >= SHOWN_FILES:
            diff = replace(diff, fold=Fold.PAST_THE_LIMIT)
        else:
            old, new = content(repo, change.old), content(repo, change.new)
            diff = _with_lines(diff, old, new)
            if not diff.fold:
                total -= old_size + new_size
            if diff.old_lines and diff.new_lines:
                pairs[number] = old, new
        diffs.append(diff)
    for number, edits in zip(pairs, line_edits(repo, [*pairs.values()]), strict=True):
        diffs[number] = replace(diffs[number], edits=edits)
    return diffs


def content(repo: Repository, version: Version | None) -> bytes:
    """A link is its target, and a submodule its commit."""
    if version is None:
        return b""
    if version.mode == SUBMODULE:
        return f"commit {version.oid}\n".encode()
    return repo.read(version.oid) if version.data is None else version.data


def _size(repo: Repository, version: Version | None) -> int | None:
    if version is None or version.mode == SUBMODULE or version.data is not None:
        return len(content(repo, version))
    try:
        info = repo.info(version.oid)
    except GitloopError:  # a partial clone that is offline
        return None
    return info.size if info and info.kind == "blob" else None


def _with_lines(diff: FileDiff, old: bytes, new: bytes) -> FileDiff:
    """As if all of one side stood for all of the other."""
    if _is_binary(new) or (_is_binary(old) and not new):
        return replace(diff, fold=Fold.BINARY)
    old_lines, new_lines = _lines(old), _lines(new)
    edits = [Hunk(range(len(old_lines)), range(len(new_lines)))] if old or new else []
    return replace(diff, old_lines=old_lines, new_lines=new_lines, edits=edits)


def _is_binary(data: bytes) -> bool:
    """To git one NUL is enough, and an author could fold a script by putting one in a comment."""
    if b"\0" not in data:
        return False
    sample = data[:_SAMPLE_BYTES].decode(errors="surrogateescape")
    return len(_NOT_TEXT.findall(sample)) > max(len(sample) // 10, 1)


def _lines(data: bytes) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", data.decode(errors="surrogateescape"))


def _unchanged(old: int, new: int, count: int) -> list[Row]:
    return [Row(old + step, new + step) for step in range(count)]
