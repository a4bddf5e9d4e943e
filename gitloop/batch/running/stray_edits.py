"""Notices what changes in the main checkout while agents work in worktrees. A person may be editing there."""

import contextlib
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitloop.actions.workspace import Workspace
from gitloop.batch.ledger import Topic
from gitloop.batch.runs import BatchRun
from gitloop.errors import GitloopError
from gitloop.git import changes
from gitloop.git.local_files import copied_files, stamp
from gitloop.git.main_checkout import main_checkout
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.system.process import clean_environment
from gitloop.verdict.litter import is_litter

_NAMED = 20
_SECONDS_FOR_A_LANDING = 0.3


class _Checkout(NamedTuple):
    head: Oid | None
    uncommitted: dict[str, str]
    """The stamp of each path that differs from `head`, or is new and not ignored."""
    originals: dict[str, str]
    """The same for the files that `copy` took, which git may ignore."""


@contextlib.contextmanager
def reporting_stray_edits(run: BatchRun, workspace: Workspace) -> Iterator[None]:
    """A main checkout that cannot be read stops no task."""
    folder, before = main_checkout(workspace.repo), None
    with contextlib.suppress(GitloopError, OSError), Repository.discover(folder, clean_environment()) as main:
        before = _look(main, copied_files(workspace.repo))
    try:
        yield
    finally:
        if before:
            with contextlib.suppress(GitloopError, OSError), Repository.discover(folder, clean_environment()) as main:
                _report(run, workspace, _lasting_edits(main, before))


def _look(main: Repository, copied: Iterable[str]) -> _Checkout:
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
    paths = [row[3:] for row in main.fields("status", *options) if not (row.startswith("??") and is_litter(row[3:]))]
    return _Checkout(main.commit("HEAD"), _stamps(main, paths), _stamps(main, copied))


def _stamps(main: Repository, paths: Iterable[str]) -> dict[str, str]:
    return {path: stamp(f"{main.root}/{path}") for path in paths}


def _lasting_edits(main: Repository, before: _Checkout) -> list[str]:
    if not _edits(main, before):
        return []
    time.sleep(_SECONDS_FOR_A_LANDING)  # one that is under way writes the files before it moves the branch
    return _edits(main, before)


def _edits(main: Repository, before: _Checkout) -> list[str]:
    """An edit that has gone counts too, unless a commit took it."""
    now = _look(main, before.originals)
    edited = {path for path, seen in now.uncommitted.items() if before.uncommitted.get(path) != seen}
    edited |= {path for path, seen in now.originals.items() if before.originals[path] != seen}
    gone = before.uncommitted.keys() - now.uncommitted.keys()
    undone = {path for path in gone if before.uncommitted[path] != stamp(f"{main.root}/{path}")}
    if undone:
        undone -= {delta.path for delta in changes.diff(Tree.of(main, before.head), Tree.of(main, now.head))}
    return sorted(edited | undone)


def _report(run: BatchRun, workspace: Workspace, paths: list[str]) -> None:
    """Several workers see one edit, and it is told once."""
    names = paths[:_NAMED]
    if len(paths) > _NAMED:
        names.append("more files than are named here")
    for name in names:
        note = f"{name} changed in the main checkout while agents worked; nothing was reverted"
        if run.decide(Topic.STRAY_EDIT, note):
            workspace.progress(note)
