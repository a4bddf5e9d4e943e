"""A change: a snapshot, seen from the place where it left the base."""

from collections.abc import Collection, Sequence
from functools import cached_property

from gitloop.git import ancestry, changes
from gitloop.git.changes import Delta
from gitloop.git.repository import Oid
from gitloop.git.snapshot import Snapshot, Tree
from gitloop.trust.base import Base


class Change:
    """`heads` are the commits that the snapshot is or rests on: HEAD and any incoming merge heads."""

    def __init__(self, base: Base, snapshot: Snapshot, heads: Sequence[Oid], *, pending: bool = False) -> None:
        self.base, self.snapshot, self.heads = base, snapshot, heads
        self.pending = pending
        """Whether the snapshot is a commit that is yet to be made."""
        self.repo = snapshot.repo
        self._diffs: dict[Oid, list[Delta]] = {}

    @cached_property
    def fork_commit(self) -> Oid | None:
        base = self.base.commit
        return ancestry.merge_base(self.repo, base, self.heads) if base and self.heads else None

    @cached_property
    def fork(self) -> Tree:
        return Tree.of(self.repo, self.fork_commit)

    @cached_property
    def commits(self) -> list[Oid]:
        """Oldest first."""
        if not self.heads or list(self.heads) == [self.base.commit]:
            return []
        return ancestry.commits(self.repo, "--reverse", "--topo-order", *ancestry.span(self.base.commit, self.heads))

    @cached_property
    def item_history(self) -> list[tuple[Oid, Delta]]:
        """What each of those commits did in the items' folders."""
        return list(changes.commit_deltas(self.repo, self.commits, self.base.policy.spec_dir))

    def deltas(self, named: Collection[str] = ()) -> list[Delta]:
        tip = self.snapshot.code(named)
        if tip.oid not in self._diffs:
            self._diffs[tip.oid] = changes.diff(self.fork, tip)
        return self._diffs[tip.oid]

    @cached_property
    def touched_paths(self) -> list[str]:
        """The paths in items' folders that differ from the fork."""
        paths = [*(delta.path for delta in self.deltas()), *self.snapshot.untracked()]
        return [path for path in paths if self.base.policy.item_of(path)]

    @property
    def touched_items(self) -> list[str]:
        return sorted({self.base.policy.item_of(path) or "" for path in self.touched_paths})
