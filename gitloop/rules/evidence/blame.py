"""`blame`: which file and lines are meant, and where each line came from."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from gitloop.errors import GitloopError, closest
from gitloop.git import changes
from gitloop.git.repository import Repository
from gitloop.git.snapshot import Tree, TreeEntry
from gitloop.git.tree_objects import EXECUTABLE, FILE
from gitloop.git.working_tree import WorkingTree
from gitloop.limits import DATA_BYTES
from gitloop.rules.evidence.history import History, audited_tip
from gitloop.rules.evidence.trace import Origin, Trace, Version

_BYTES_THAT_TELL_BINARY = 8000
_WITH_LINES = re.compile(r"(?s)(?P<file>.+):(?P<first>[0-9]{1,12})(?:-(?P<last>[0-9]{1,12}))?")


class BlamedLine(NamedTuple):
    number: int | None
    """None for a file that is not text, and is taken as a whole."""
    text: str
    origin: Origin


class Blame(NamedTuple):
    base: str
    path: str
    lines: Sequence[BlamedLine]

    @property
    def ok(self) -> bool:
        return not any(line.origin.enforced for line in self.lines)


def blame(repo: Repository, revision: str | None, place: str) -> Blame:
    """`place` is `FILE`, `FILE:LINE` or `FILE:FIRST-LAST`, as it was typed."""
    history = History(repo, *audited_tip(repo, revision))
    if history.adoption == len(history.line) and not history.is_cut_off:
        message = f"no commit of {history.name} is under a policy"
        raise GitloopError("nothing-judged", message, hint="`gitloop init` writes one; commit it")
    shown, numbers = _find(repo, Tree.of(history.repo, history.tip), place)
    assert shown.entry
    texts = _lines(history.repo, shown.entry)
    if texts is None:
        if numbers:
            raise GitloopError("usage", f"{shown.path} is not text, so it has no lines", hint="give the file alone")
        origin = Trace(history, by_line=False).origins(shown, [0])[0]
        return Blame(history.name, shown.path, [BlamedLine(None, "", origin)])
    if numbers and numbers[-1] > len(texts):
        hint = f"its last line is {len(texts)}" if texts else "it is empty"
        raise GitloopError("usage", f"{shown.path} has no line {numbers[-1]}", hint=hint)
    indexes = [number - 1 for number in numbers] if numbers else range(len(texts))
    origins = Trace(history, by_line=True).origins(shown, indexes)
    return Blame(history.name, shown.path, [BlamedLine(index + 1, texts[index], origins[index]) for index in indexes])


def _find(repo: Repository, on_base: Tree, place: str) -> tuple[Version, range | None]:
    """A file of that very name comes before a line of another, and the working tree's copy before the base's."""
    with_lines = _WITH_LINES.fullmatch(place)
    whole = _from_the_root(repo, place)
    path = _from_the_root(repo, with_lines["file"]) if with_lines else whole
    trees = [on_base] if repo.bare else [WorkingTree(repo).code([whole, path]), on_base]
    for name in (whole, path):
        for version in (Version(tree, name) for tree in trees):
            if version.entry:
                return version, _numbers(with_lines) if with_lines and name != whole else None
    if path == "." or any(tree.fingerprint(path) for tree in trees):
        raise GitloopError("unknown-file", f"{path} is a folder", hint="name one file")
    meant = closest(path, changes.all_paths(trees[0]))
    hint = "give the path from this folder, as FILE or FILE:LINE, of a file that git does not ignore"
    if meant:
        hint = f"did you mean `{meant if repo.bare else os.path.relpath(os.path.join(repo.root, meant))}`?"
    raise GitloopError("unknown-file", f"there is no file {path}, here or on the base", hint=hint)


def _from_the_root(repo: Repository, typed: str) -> str:
    """Links are followed as far as the file's folder. The file itself may be one."""
    if repo.bare:
        return os.path.normpath(typed)
    folder, name = os.path.split(os.path.abspath(typed))
    path = os.path.relpath(os.path.join(os.path.realpath(folder), name), os.path.realpath(repo.root))
    if path.partition("/")[0] == "..":
        raise GitloopError("unknown-file", f"{typed} is outside this repository", hint=f"name a file in {repo.root}")
    return path


def _numbers(place: re.Match[str]) -> range:
    first, last = int(place["first"]), int(place["last"] or place["first"])
    if not 1 <= first <= last:
        raise GitloopError("usage", f"`{place[0]}` names no line", hint="lines count from 1, as in FILE:7 or FILE:7-12")
    return range(first, last + 1)


def _lines(repo: Repository, entry: TreeEntry) -> list[str] | None:
    """As git counts them. None for a link, a submodule, and a binary or very large file."""
    info = repo.info(entry.oid) if entry.mode in (FILE, EXECUTABLE) else None
    if info is None or info.size > DATA_BYTES:
        return None
    data = repo.read(entry.oid)
    if b"\0" in data[:_BYTES_THAT_TELL_BINARY]:
        return None
    rows = data.removesuffix(b"\n").split(b"\n") if data else []
    return [row.removesuffix(b"\r").decode(errors="backslashreplace") for row in rows]
