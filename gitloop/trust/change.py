"""A change: a snapshot, seen from the place where it left the base."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from gitloop.git import changes
from gitloop.git.changes import Delta
from gitloop.git.repository import Oid
from gitloop.git.snapshot import Entry, Snapshot, Tree
from gitloop.limits import DATA_BYTES
from gitloop.trust.base import Base
from gitloop.trust.coverage import Step, covers, next_step


class Change:
    """`heads` are the commits that the snapshot is or rests on: HEAD and any incoming merge heads."""

    def __init__(self, base: Base, snapshot: Snapshot, heads: Sequence[Oid], *, pending: bool = False) -> None:
        self.base, self.snapshot, self.heads = base, snapshot, heads
        self.pending = pending
        """Whether the snapshot is a commit that is yet to be made."""
        self.repo = snapshot.repo
        self._diffs: dict[Oid, list[Delta]] = {}
        self._covered: dict[tuple[str, tuple[Step, ...], Entry | None], bool] = {}

    @cached_property
    def fork_commits(self) -> list[Oid]:
        base = self.base.commit
        return changes.merge_bases(self.repo, base, self.heads) if base and self.heads else []

    @property
    def fork_commit(self) -> Oid | None:
        return next(iter(self.fork_commits), None)

    @cached_property
    def fork(self) -> Tree:
        return Tree.of(self.repo, self.fork_commit)

    @cached_property
    def commits(self) -> list[Oid]:
        """Oldest first."""
        if not self.heads or list(self.heads) == [self.base.commit]:
            return []
        return changes.commits(self.repo, "--reverse", "--topo-order", *changes.span(self.base.commit, self.heads))

    def deltas(self, named: Collection[str] = ()) -> list[Delta]:
        tip = self.snapshot.code(named)
        if tip.oid not in self._diffs:
            self._diffs[tip.oid] = changes.diff(self.fork, tip)
        return self._diffs[tip.oid]

    def guarded(self, named: Collection[str] = ()) -> list[Delta]:
        return self.base.policy.guarded(self.deltas(named))

    @cached_property
    def touched_paths(self) -> list[str]:
        """The paths in items' folders that differ from the fork."""
        paths = [*(delta.path for delta in self.deltas()), *self.snapshot.untracked()]
        return [path for path in paths if self.base.policy.item_of(path)]

    @property
    def touched_items(self) -> list[str]:
        return sorted({self.base.policy.item_of(path) or "" for path in self.touched_paths})

    def uncovered(self, steps: Iterable[Step]) -> list[str]:
        """The guarded paths on which the steps do not chain from the base to the snapshot."""
        by_path = _by_path(steps)
        tip = self.snapshot.code(by_path)
        paths = {delta.path for delta in self.guarded(by_path)} | by_path.keys()
        return sorted(path for path in paths if not self._covers(path, by_path.get(path, ()), tip))

    def bind(self, others: Iterable[Step], named: Collection[str] = ()) -> tuple[Step, ...]:
        """The steps that explain what `others` leave uncovered. `named` are untracked files to include."""
        by_path = _by_path(others)
        named = {*named, *by_path}
        tip = self.snapshot.code(named)
        return tuple(
            next_step(by_path.get(path, ()), path, self.fork.entry(path), tip.entry(path))
            for path in sorted({delta.path for delta in self.guarded(named)} | by_path.keys())
            if not self._covers(path, by_path.get(path, ()), tip)
        )

    def _covers(self, path: str, steps: tuple[Step, ...], tip: Tree) -> bool:
        end = tip.entry(path)
        if (path, steps, end) not in self._covered:
            # A branch that is behind starts from the fork. One stacked on a squashed branch starts from the base.
            starts = dict.fromkeys([self.fork.entry(path), self.base.tree.entry(path)])
            self._covered[path, steps, end] = any(covers(steps, start, end, _Blobs(self, tip)) for start in starts)
        return self._covered[path, steps, end]


class _Blobs:
    def __init__(self, change: Change, tip: Tree) -> None:
        self._change, self._repo = change, tip.repo
        self._versions: list[Entry] | None = None

    def content(self, oid: Oid) -> bytes | None:
        info = self._repo.info(oid)
        return self._repo.read(oid) if info and info.kind == "blob" and info.size <= DATA_BYTES else None

    def hash(self, data: bytes) -> Oid:
        return self._change.repo.hash(data)

    def merge(self, ours: bytes, base: bytes, theirs: bytes) -> bytes | None:
        return changes.merge_file(self._change.repo, ours, base, theirs)

    def versions(self, path: str) -> Sequence[Entry]:
        if self._versions is None:
            edits = changes.history(self._change.repo, self._change.commits, path)
            self._versions = list(dict.fromkeys(delta.new for _, delta in edits if delta.new and delta.path == path))
        return self._versions


def _by_path(steps: Iterable[Step]) -> dict[str, tuple[Step, ...]]:
    grouped: dict[str, tuple[Step, ...]] = defaultdict(tuple)
    for step in steps:
        grouped[step.path] += (step,)
    return dict(grouped)
