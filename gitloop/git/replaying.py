"""Replays a change on other trees, in a throwaway repository, and finds where in history to try it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from gitloop.git import ancestry, changes
from gitloop.git.changes import Delta
from gitloop.git.merging import merge_trees
from gitloop.git.repository import Oid, Repository, nul_separated
from gitloop.git.scratch import throwaway_repository
from gitloop.git.snapshot import Tree

_MADE_HERE = re.compile(r"commit|cherry-pick|revert|am:|.*: Merge made by")
_REBASED = re.compile(r".*\(finish\): \S+ onto ([0-9a-f]+)$")


class Replayed(NamedTuple):
    """The paths that a replay changed cleanly, and those where it conflicted."""

    changed: frozenset[str]
    conflicts: frozenset[str]

    @property
    def is_idle(self) -> bool:
        return not (self.changed or self.conflicts)


class ScratchRepository:
    """Replays, in a throwaway repository."""

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self._commits: dict[tuple[Oid, Oid | None], Oid] = {}

    def replay(self, old: Tree, new: Tree, onto: Tree) -> Replayed:
        # merge-tree takes a merge base from git 2.40 on. Two commits on one root give it one in any version.
        root = self._commit(old.oid)
        merged = merge_trees(self.repo, self._commit(onto.oid, root), self._commit(new.oid, root))
        changed = frozenset(delta.path for delta in changes.diff(onto, Tree(self.repo, merged.tree)))
        return Replayed(changed.difference(merged.conflicts), frozenset(merged.conflicts))

    def edited(self, tree: Tree, deltas: Sequence[Delta]) -> Tree:
        rows = [f"{new.mode} {new.oid}\t{path}" if new else f"0 {self._zero}\t{path}" for path, _, new in deltas]
        self.repo.git("read-tree", tree.oid)
        self.repo.git("update-index", "-z", "--index-info", stdin=nul_separated(rows))
        return Tree(self.repo, Oid(self.repo.git("write-tree")))

    @cached_property
    def _zero(self) -> str:
        return "0" * len(self.repo.empty_tree)

    def _commit(self, tree: Oid, parent: Oid | None = None) -> Oid:
        if (tree, parent) not in self._commits:
            options = ("-p", parent) if parent else ()
            self._commits[tree, parent] = Oid(self.repo.git("commit-tree", *options, tree))
        return self._commits[tree, parent]


@contextmanager
def scratch_repository(repo: Repository) -> Iterator[ScratchRepository]:
    with throwaway_repository(repo) as scratch:
        yield ScratchRepository(scratch)


def is_incomplete(repo: Repository) -> bool:
    """A shallow clone lacks commits. A partial one lacks objects, and fetches them as they are read."""
    marks = (key for key in repo.settings if re.fullmatch(r"extensions\.partialclone|remote\..*\.promisor", key))
    return ancestry.is_shallow(repo) or any(repo.settings[key] != "false" for key in marks)


def line(repo: Repository, tip: Oid, since: Oid) -> dict[Oid, list[Oid]]:
    """The first-parent commits of `tip` that `since` lacks, newest first, each with its parents."""
    return ancestry.with_parents(repo, "--first-parent", tip, f"^{since}")


def steps(repo: Repository, commits: dict[Oid, list[Oid]]) -> dict[Oid, list[Delta]]:
    """What each commit of a line changed against its first parent, oldest first."""
    found: dict[Oid, list[Delta]] = {}
    for commit, delta in changes.commit_deltas(repo, [*reversed(commits)], "", "--diff-merges=first-parent"):
        found.setdefault(commit, []).append(delta)
    return found


def merge_of(repo: Repository, tip: Oid, base: Oid) -> tuple[Oid, Oid] | None:
    """The merge on the base's own line that brought `tip` in, after its first parent. A fast-forward has none."""
    descendants = ancestry.with_parents(repo, "--ancestry-path", base, f"^{tip}")
    merge, before = None, base
    while before in descendants:
        merge, before = before, descendants[before][0]
    return (before, merge) if merge and before != tip else None


def start_in_reflog(repo: Repository, branch: str) -> Oid | None:
    """The commit that a local branch's own commits rest on, as far as its reflog tells."""
    options = ("--walk-reflogs", "-z", "--no-show-signature", "--format=%H %gs")
    newest_first, own, rebased_onto = [], set(), {}
    for row in repo.fields("log", *options, branch, "--"):
        commit, _, action = row.partition(" ")
        newest_first.append(commit)
        if _MADE_HERE.match(action):
            own.add(commit)
        if rebase := _REBASED.match(action):
            rebased_onto[commit] = rebase[1]
    for commit in newest_first:
        start = rebased_onto.get(commit, commit)
        if start not in own:
            return Oid(start)
    return None
