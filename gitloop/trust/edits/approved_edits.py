"""The approved edits of a change, over all its items, and the paths that they leave unexplained."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from math import prod
from typing import NamedTuple

from gitloop.git import changes
from gitloop.git.changes import Delta
from gitloop.git.snapshot import Tree, TreeEntry
from gitloop.trust.change import Change
from gitloop.trust.edits.merging import EditMerger
from gitloop.trust.edits.renames import renamed_on_base
from gitloop.trust.layout import Address
from gitloop.trust.steps import Step, across_rename, covering_step, covers, replacing, unreplaced

Steps = tuple[Step, ...]
_MOST_READINGS = 256


class Counted(NamedTuple):
    """What the approvals that make up one item's quorum bound. People who signed the same edits share one version."""

    versions: tuple[Steps, ...] = ()
    delegated: bool = False


class ApprovedEdits:
    """A path is covered only if it is covered whichever version is taken from each item.

    So an edit needs an item all of whose versions have it, and that is a quorum. One person's version of one item
    cannot make up for what another person did not sign in the next.
    """

    def __init__(self, change: Change, tip: Tree, guarded: Sequence[Delta], counted: Mapping[Address, Counted]) -> None:
        self._change, self._tip, self._merger = change, tip, EditMerger(change, tip)
        self._guarded = {delta.path: delta for delta in guarded}
        self._counted: dict[Address, Counted] = {}
        self._by_path: dict[str, dict[Address, list[Steps]]] = defaultdict(dict)
        self._known: dict[tuple[object, ...], bool] = {}
        for address, own in counted.items():
            self._enter(address, own)
        # In order, so that each folder's tree is read once.
        self._failing = {path for path in sorted({*self._guarded, *self._by_path}) if not self._covers(path)}

    def uncovered(self) -> list[str]:
        """The guarded paths that lack an approval, and those that lack their approved edit."""
        return sorted(self._failing - self._renamed()) if self._failing else []

    def binds(self, path: str) -> bool:
        return bool(self._by_path.get(path))

    def step_for(self, path: str) -> Step:
        """The step that would cover a path."""
        start, end = self._ends(path)
        readings = self._readings(path)
        if len(readings) == 1:
            return covering_step(readings[0][0], path, start, end)
        earlier = (step for versions in self._by_path[path].values() for steps in versions for step in steps)
        return replacing(earlier, path, start, end)

    def count(self, address: Address, own: Counted) -> None:
        """Takes these for an item's approvals, in place of any that it had."""
        if self._counted.get(address, Counted()) == own:
            return
        for path in sorted(self._enter(address, own)):
            if self._covers(path):
                self._failing.discard(path)
            else:
                self._failing.add(path)

    @contextlib.contextmanager
    def assuming(self, address: Address, *versions: Steps) -> Iterator[None]:
        before = self._counted.get(address, Counted())
        self.count(address, before._replace(versions=versions))
        try:
            yield
        finally:
            self.count(address, before)

    def _enter(self, address: Address, own: Counted) -> set[str]:
        """Gives the paths whose steps that changes."""
        dropped = {step.path for steps in self._counted.get(address, Counted()).versions for step in steps}
        for path in dropped:
            del self._by_path[path][address]
        self._counted[address] = own
        for number, steps in enumerate(own.versions):
            for step in steps:
                self._by_path[step.path].setdefault(address, [()] * len(own.versions))[number] += (step,)
        return dropped | {step.path for steps in own.versions for step in steps}

    def _readings(self, *paths: str) -> list[list[Steps]]:
        """Each way to take one version from every item, as the steps on each path. Empty, if there are too many."""
        choices = []
        for address in dict.fromkeys(address for path in paths for address in self._by_path.get(path, ())):
            unbound: list[Steps] = [()] * len(self._counted[address].versions)
            versions = zip(*(self._by_path[path].get(address, unbound) for path in paths), strict=True)
            choices.append(list(dict.fromkeys(versions)))
        if prod(map(len, choices)) > _MOST_READINGS:
            return []
        return [
            [tuple(step for version in taken for step in version[place]) for place in range(len(paths))]
            for taken in product(*choices)
        ]

    def _ends(self, path: str) -> tuple[TreeEntry | None, TreeEntry | None]:
        if delta := self._guarded.get(path):
            return delta.old, delta.new
        return self._change.fork.entry(path), self._tip.entry(path)

    def _covers(self, path: str) -> bool:
        if path not in self._guarded and not self.binds(path):
            return True
        start, end = self._ends(path)
        readings = self._readings(path)
        if not readings:
            return False
        # A branch that is behind starts from the fork. One stacked on a squashed branch starts from the base.
        return all(
            self._chains((path,), steps, start, end) or self._chains_from_base(path, steps, end) for [steps] in readings
        )

    def _chains_from_base(self, path: str, steps: Steps, end: TreeEntry | None) -> bool:
        base = self._change.base.tree
        return base.oid != self._change.fork.oid and self._chains((path,), steps, base.entry(path), end)

    def _chains(self, names: tuple[str, ...], steps: Steps, start: TreeEntry | None, end: TreeEntry | None) -> bool:
        key = (names, steps, start)
        if key not in self._known:
            self._known[key] = covers(steps, start, end, partial(self._merger.merge, names))
        return self._known[key]

    def _renamed(self) -> set[str]:
        """The paths that are covered once a file's two names are taken together, as git's merge takes them."""
        covered: set[str] = set()
        for old, new in self._renames():
            if not {old, new} & covered and {old, new} & self._failing and self._covers_rename(old, new):
                covered |= {old, new}
        return covered

    def _renames(self) -> Iterator[tuple[str, str]]:
        fork, tip = self._change.fork, self._tip
        # An approval renamed a file that the base has edited.
        if any(self.binds(path) and self._ends(path)[1] is None for path in self._failing & self._guarded.keys()):
            yield from changes.renames(tip.repo, fork.oid, tip.oid).items()
        # The base renamed a file that an approval edits. A delegation is for the files that its plan named.
        for path, by_item in sorted(self._by_path.items()):
            if self._ends(path) == (None, None) and not any(self._counted[item].delegated for item in by_item):
                yield from ((path, new) for new in renamed_on_base(self._change, path, _starts(by_item.values())))

    def _covers_rename(self, old: str, new: str) -> bool:
        (old_start, old_end), (new_start, end) = self._ends(old), self._ends(new)
        is_two_files = old_end or (old_start and new_start)
        if is_two_files or not self._change.policy.asks_the_same_of(old, new):
            return False
        readings = self._readings(old, new)
        for at_old, at_new in readings:
            steps = across_rename(at_old, at_new)
            if steps is None:
                return False
            # A file that the base still has under its old name moves only if an approval moves it.
            if old_start and not any(step.new is None for step in unreplaced(at_old)):
                return False
            if not self._chains((old, new), tuple(steps), old_start or new_start, end):
                return False
        return bool(readings)


def _starts(by_item: Collection[list[Steps]]) -> list[TreeEntry]:
    return list(dict.fromkeys(step.old for versions in by_item for steps in versions for step in steps if step.old))
