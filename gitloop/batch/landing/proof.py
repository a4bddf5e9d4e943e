"""Proves by content that a branch's change is on the base. Ancestry only says where to look, and messages nothing."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from gitloop.errors import GitloopError
from gitloop.git import ancestry, changes, replaying
from gitloop.git.changes import Delta
from gitloop.git.replaying import Replayed, ScratchRepository
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree, TreeEntry

Steps = dict[Oid, list[Delta]]


class Verdict(StrEnum):
    INTACT = "intact"
    MODIFIED = "modified"
    REVERTED = "reverted"
    PARTIAL = "partial"
    ABSENT = "absent"
    EMPTY = "empty"
    UNPROVEN = "unproven"

    @property
    def landed(self) -> bool:
        return self in (Verdict.INTACT, Verdict.MODIFIED)


class _Span(NamedTuple):
    start: Oid
    """The commit that the change is measured from."""
    earlier_tip: Oid | None = None
    """If the branch merged that in, its tip before it did."""


def prove(
    repo: Repository, tip: Oid, base: Oid, fork: Oid | None = None, keep: Callable[[str], bool] = lambda path: True
) -> Verdict:
    """`fork` is where the branch began, which a fast-forward hides. `keep` chooses the changed paths that count."""
    try:
        verdict = _verdict(repo, tip, base, fork, keep)
    except GitloopError:
        if not replaying.is_incomplete(repo):
            raise
        verdict = Verdict.UNPROVEN
    if verdict is not Verdict.INTACT and ancestry.is_shallow(repo):
        verdict = Verdict.UNPROVEN  # every other verdict rests on history
    return verdict


def _verdict(repo: Repository, tip: Oid, base: Oid, fork: Oid | None, keep: Callable[[str], bool]) -> Verdict:
    while span := _span(repo, tip, base, fork):
        start, earlier_tip = span
        deltas = [delta for delta in changes.diff(Tree.of(repo, start), Tree.of(repo, tip)) if keep(delta.path)]
        if deltas:
            return _judge(repo, start, tip, base, deltas)
        if earlier_tip is None:
            return Verdict.EMPTY
        # A branch that merges the base after it has landed adds nothing to it. Its change is what it held before.
        tip = earlier_tip
    return Verdict.UNPROVEN


def _span(repo: Repository, tip: Oid, base: Oid, fork: Oid | None) -> _Span | None:
    own = replaying.line(repo, tip, fork) if fork else {}
    rests_on_fork = fork == tip or any(parents[:1] == [fork] for parents in own.values())
    if fork and (rests_on_fork or ancestry.is_ancestor(repo, fork, tip)):
        if merges := [parents for parents in own.values() if len(parents) > 1]:
            before, _ = replaying.merge_of(repo, tip, base) or (base, None)
            for first, *others in merges:
                for other in others:
                    if ancestry.is_ancestor(repo, other, before) and ancestry.is_ancestor(repo, fork, other):
                        return _Span(other, first)
        return _Span(fork)
    start = ancestry.merge_base(repo, base, [tip])
    merge = replaying.merge_of(repo, tip, base) if start == tip else None
    if merge:
        start = ancestry.merge_base(repo, merge[0], [tip])
    return _Span(start) if start else None


def _judge(repo: Repository, start: Oid, tip: Oid, base: Oid, deltas: list[Delta]) -> Verdict:
    now = Tree.of(repo, base)
    if all(now.entry(path) == new for path, _, new in deltas):
        return Verdict.INTACT
    steps, paths = _touching(replaying.steps(repo, replaying.line(repo, base, start)), deltas)
    if not steps and all(now.entry(path) == old for path, old, _ in deltas):
        return Verdict.ABSENT

    with replaying.scratch_repository(repo) as scratch:
        change = _Change(scratch, start, deltas)
        if change.done_on(base).is_idle:
            return Verdict.INTACT
        before, landing = replaying.merge_of(repo, tip, base) or (None, None)
        left_out: frozenset[str] = frozenset()
        if landing and landing in steps and not change.undone_on(landing).is_idle:
            done = change.done_on(landing)
            if not done.is_idle:
                renames = changes.renames(scratch.repo, tip, landing)
                paths.update(renames[path] for path in done.changed if path in renames)
                left_out = done.changed.difference(renames)
                if not left_out:
                    # Whoever resolved the conflict decided what landed, and that is what a revert takes back.
                    change = _Change(scratch, before, [delta for delta in steps[landing] if delta.path in paths])
        else:
            landing = next((commit for commit in steps if change.done_on(commit).is_idle), None)
        if landing is None:
            return Verdict.ABSENT if change.undone_on(base).is_idle else Verdict.UNPROVEN
        later = dict([*steps.items()][[*steps].index(landing) + 1 :])
        drafts = _drafts(repo, start, tip, deltas)
        if verdict := _since_landing(change, later, drafts):
            return verdict
        return Verdict.PARTIAL if left_out else Verdict.MODIFIED


def _drafts(repo: Repository, start: Oid, tip: Oid, deltas: list[Delta]) -> set[tuple[str, TreeEntry]]:
    """The versions of the change's files that the branch wrote and then wrote over."""
    final = {path: new for path, _, new in deltas}
    steps = replaying.steps(repo, replaying.line(repo, tip, start)).values()
    return {(path, new) for step in steps for path, _, new in step if new and final.get(path, new) != new}


def _touching(steps: Steps, deltas: list[Delta]) -> tuple[Steps, set[str]]:
    """The steps that touch the change's paths, and those paths. A file added as one is deleted may be that one."""
    paths = {delta.path for delta in deltas}
    found = {}
    for commit, step in steps.items():
        if ours := [delta for delta in step if delta.path in paths]:
            found[commit] = step
            if any(delta.new is None for delta in ours):
                paths.update(delta.path for delta in step if delta.old is None)
    return found, paths


class _Change:
    """Some paths before and after, which can be done or undone on any commit."""

    def __init__(self, scratch: ScratchRepository, start: Oid | None, deltas: list[Delta]) -> None:
        self.scratch, self.deltas = scratch, deltas
        self._old = Tree.of(scratch.repo, start)
        self._new = scratch.edited(self._old, deltas)

    def done_on(self, commit: Oid) -> Replayed:
        return self.scratch.replay(self._old, self._new, Tree.of(self.scratch.repo, commit))

    def undone_on(self, commit: Oid) -> Replayed:
        return self.scratch.replay(self._new, self._old, Tree.of(self.scratch.repo, commit))


def _since_landing(change: _Change, later: Steps, drafts: set[tuple[str, TreeEntry]]) -> Verdict | None:
    """The newest commit that plainly holds the change, or plainly lacks some of it, decides."""
    moved = _moved(change, later)
    verdict = None
    for commit in reversed(later):
        done = change.done_on(commit)
        if done.is_idle:
            return verdict or Verdict.MODIFIED
        undone = change.undone_on(commit)
        if undone.is_idle and not moved[commit]:
            return Verdict.REVERTED
        # A revert of one commit conflicts where the branch had built on its own lines, and leaves a draft.
        if done.changed - moved[commit] or any((path, new) in drafts for path, _, new in later[commit]):
            verdict = Verdict.PARTIAL
            # With none of it plainly left, an older commit may show that all of it was taken back.
            if undone.changed or moved[commit]:
                break
    return verdict


def _moved(change: _Change, later: Steps) -> dict[Oid, set[str]]:
    """At each commit, the files that the change added and that live under another name. A merge takes them for lost."""
    names = {path: path for path, old, _ in change.deltas if old is None}
    removed = {path for path, _, new in change.deltas if new is None}
    moved = {}
    for commit, step in later.items():
        if gone := {path for path, _, new in step if new is None}.intersection(names.values()):
            renames = changes.renames(change.scratch.repo, ancestry.parents(change.scratch.repo, commit)[0], commit)
            names |= {first: renames.get(name, first) for first, name in names.items() if name in gone}
        moved[commit] = {first for first, name in names.items() if name != first and name not in removed}
    return moved
