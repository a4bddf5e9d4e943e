"""How many lines some edits add and remove. No setting or attribute has a say, so every clone counts alike."""

from collections.abc import Iterable

from gitloop.git.line_edits import line_edits
from gitloop.git.repository import Repository
from gitloop.git.snapshot import TreeEntry
from gitloop.git.tree_objects import SUBMODULE
from gitloop.limits import RECORD_BYTES

Edit = tuple[TreeEntry | None, TreeEntry | None]


def changed_lines(repo: Repository, edits: Iterable[Edit]) -> int:
    """An edit of a picture, a submodule or anything else that is not text counts as one line."""
    pairs, others = [], 0
    for old, new in edits:
        if old and new and old.oid == new.oid:
            continue
        before, after = _text(repo, old), _text(repo, new)
        if after is None or (before is None and new is None):
            others += 1
        else:
            pairs.append((before or b"", after))
    return others + sum(len(old) + len(new) for hunks in line_edits(repo, pairs) for old, new in hunks)


def _text(repo: Repository, entry: TreeEntry | None) -> bytes | None:
    """A NUL byte alone does not make a file binary here, as it does for git: a program can hold one in a comment."""
    if entry is None:
        return b""
    info = None if entry.mode == SUBMODULE else repo.info(entry.oid)
    if info is None or info.size > RECORD_BYTES:
        return None
    data = repo.read(entry.oid)
    is_utf8 = data.decode(errors="ignore").encode() == data
    return data if is_utf8 or b"\0" not in data else None
