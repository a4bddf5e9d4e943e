"""The closing records in a change, and which item answers for code that they do not cover."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property

from gitloop.errors import InputError
from gitloop.git.repository import Oid
from gitloop.loops.catalog import Catalog
from gitloop.trust.approvals import Tally
from gitloop.trust.approved import ApprovedEdits, Counted, Steps
from gitloop.trust.change import Change
from gitloop.trust.coverage import Step
from gitloop.trust.layout import Address, has_closing_record, is_bound_by_digest, owner_of
from gitloop.trust.records import Record
from gitloop.verdict.approvals import gate_tally
from gitloop.verdict.item import Item
from gitloop.verdict.unsigned import Unsigned


class Closings:
    def __init__(self, change: Change, catalog: Catalog, item: Callable[[Address], Item]) -> None:
        self._change, self._item = change, item
        self.unsigned = Unsigned(change, catalog)
        self._by_tree: dict[Oid, ApprovedEdits] = {}

    def uncovered(self) -> list[str]:
        """The paths that need an approval and have none, and those that lack their approved edit."""
        return self._uncovered(self._edits(()), None, ())

    def bind(self, address: Address, named: Collection[str] = ()) -> Steps:
        """An item's own change: what the other items' approvals leave unexplained."""
        if address.pr_repo:
            return ()
        edits = self._edits(named)
        with edits.assuming(address):
            return tuple(edits.step_for(path) for path in self._uncovered(edits, address, named))

    def unexplained(self, address: Address, steps: Sequence[Step]) -> list[str]:
        """The paths that `steps` and the other items' approvals do not cover."""
        named = _paths([steps])
        edits = self._edits(named)
        with edits.assuming(address, tuple(steps)):
            return self._uncovered(edits, address, named)

    def paths_changed_since(self, address: Address, steps: Sequence[Step]) -> list[str]:
        """Those unexplained paths that this item answers for.

        A closed item answers for the paths that it bound. It answers for paths that no one bound, too, unless the
        change carries an open item or pull request that may be at work on them, as on a stacked branch.
        """
        paths = self.unexplained(address, steps)
        if not paths or address not in self._counted:
            return paths
        own = _paths([steps, *self._counted[address].versions])
        if any(other.item != address.item or (address.pr and other.pr) for other in self._unclosed):
            return [path for path in paths if path in own]
        return [path for path in paths if path in own or path not in self._bound_paths]

    @cached_property
    def _live(self) -> list[Address]:
        return [address for address in self._change.carried if not (address.pr_repo or self._change.landed(address))]

    @cached_property
    def _unclosed(self) -> list[Address]:
        return [address for address in self._live if address not in self._tallies]

    @cached_property
    def _tallies(self) -> dict[Address, Tally]:
        """Of each item whose last gate passes if the code is as its approvals bound it."""
        tallies = {}
        for address in self._change.carried:
            folder = address.folder(self._change.policy)
            if self._change.landed(address) or not has_closing_record(self._change.snapshot, folder):
                continue
            try:
                item = self._item(address)
                if (gate := item.graph.closing_gate) and (found := gate_tally(item, gate)).passing:
                    tallies[address] = found
            except InputError:
                continue
        return tallies

    @cached_property
    def _bound_paths(self) -> set[str]:
        return _paths(version for counted in self._counted.values() for version in counted.versions)

    @cached_property
    def _counted(self) -> dict[Address, Counted]:
        """People who signed on either side of a rebase or an edit bound different blobs, and not all need still fit."""
        offered = {
            address: _versions(self._tallies[address].passing) for address in self._live if address in self._tallies
        }
        counted = {
            address: Counted(versions[:1], delegated=not self._tallies[address].has_quorum)
            for address, versions in offered.items()
        }
        if disputed := [address for address, versions in offered.items() if len(versions) > 1]:
            edits = self._new_edits(_paths(version for some in offered.values() for version in some), counted)
            for address in disputed:
                counted[address] = counted[address]._replace(versions=self._best(edits, address, offered[address]))
                edits.count(address, counted[address])
        return counted

    def _best(self, edits: ApprovedEdits, address: Address, versions: Sequence[Steps]) -> tuple[Steps, ...]:
        """The fewest of an item's versions that make a quorum, taking first those that explain most."""
        left_over = {}
        for version in versions:
            with edits.assuming(address, version):
                left_over[version] = len(edits.uncovered())
        ranked = tuple(sorted(versions, key=left_over.__getitem__))
        alone = [(version,) for version in ranked if left_over[version] == left_over[ranked[0]]]

        def passes(some: tuple[Steps, ...]) -> bool:
            return bool(self._tallies[address].only(lambda record: (record.binding.change or ()) in some).passing)

        return next(filter(passes, [*alone, *(ranked[:count] for count in range(2, len(ranked) + 1))]))

    def _edits(self, named: Collection[str]) -> ApprovedEdits:
        """An untracked file is part of the change if it is `named`, or an approval binds it."""
        untracked = self._untracked(named)
        tip = self._change.snapshot.code(untracked)
        if tip.oid not in self._by_tree:
            self._by_tree[tip.oid] = self._new_edits(untracked, self._counted)
        return self._by_tree[tip.oid]

    def _untracked(self, named: Collection[str]) -> set[str]:
        untracked = self._change.snapshot.untracked()
        return {*untracked.intersection(named), *(untracked & self._bound_paths)}

    def _new_edits(self, named: Collection[str], counted: dict[Address, Counted]) -> ApprovedEdits:
        guarded = [delta for delta in self._change.deltas(named) if not self.unsigned.allows(delta)]
        return ApprovedEdits(self._change, self._change.snapshot.code(named), guarded, counted)

    def _uncovered(self, edits: ApprovedEdits, closing: Address | None, named: Collection[str]) -> list[str]:
        """An item's documents are bound by digest, once people have closed it or as it is `closing`."""
        paths = edits.uncovered()
        if not any(map(self._change.policy.item_of, paths)):
            return paths
        trees = self._change.fork, self._change.snapshot.code(self._untracked(named))

        def is_bound_document(path: str) -> bool:
            owner = owner_of(self._change.policy, path)
            if owner is None or edits.binds(path) or self.unsigned.is_landed(owner[0]):
                return False
            address, name = owner
            closed = address == closing or (address in self._tallies and self._tallies[address].has_quorum)
            entries = [entry for tree in trees if (entry := tree.entry(path))]
            return closed and all(is_bound_by_digest(name, entry.mode) for entry in entries)

        return [path for path in paths if not is_bound_document(path)]


def _versions(records: Sequence[Record]) -> tuple[Steps, ...]:
    """What some approvals bound, newest first."""
    return tuple(dict.fromkeys(record.binding.change or () for record in reversed(records)))


def _paths(versions: Iterable[Sequence[Step]]) -> set[str]:
    return {step.path for version in versions for step in version}
