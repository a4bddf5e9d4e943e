"""A change beside the closing approvals of its items, and the paths that those leave uncovered."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from gitloop.git.repository import Oid
from gitloop.git.snapshot import Tree
from gitloop.trust.approvals import Tally
from gitloop.trust.change import Change
from gitloop.trust.edits.approved_edits import ApprovedEdits, Counted, Steps
from gitloop.trust.layout import Address, is_bound_by_digest, owner_of
from gitloop.trust.records import Record
from gitloop.trust.steps import Step
from gitloop.trust.unsigned_files import UnsignedFiles


class ApprovedChange:
    """`tallies` are of the items whose last gate passes, if the code is as their records bound it.

    In a working tree, an untracked file is part of the change if it is `named`, or an approval binds it.
    """

    def __init__(self, change: Change, tallies: Mapping[Address, Tally], unsigned: UnsignedFiles) -> None:
        self._change, self._tallies, self._unsigned = change, tallies, unsigned
        self._edits_by_tree: dict[Oid, ApprovedEdits] = {}

    def uncovered(self, named: Collection[str] = (), closing: Address | None = None) -> list[str]:
        """The paths that need an approval and have none, and those that lack their approved edit.

        An item's documents are bound by digest, once people have closed it or as it is `closing`.
        """
        edits = self.edits(named)
        paths = edits.uncovered()
        if not any(map(self._change.policy.item_of, paths)):
            return paths
        tip = self._change.snapshot.code(self._untracked(named))
        return [path for path in paths if edits.binds(path) or not self._is_bound_document(path, tip, closing)]

    def edits(self, named: Collection[str]) -> ApprovedEdits:
        untracked = self._untracked(named)
        tip = self._change.snapshot.code(untracked)
        if tip.oid not in self._edits_by_tree:
            self._edits_by_tree[tip.oid] = self._new_edits(untracked, self.counted)
        return self._edits_by_tree[tip.oid]

    @cached_property
    def counted(self) -> dict[Address, Counted]:
        """People who signed on either side of a rebase or an edit bound different blobs, and not all need still fit."""
        # A pull request in another repository has its code there.
        offered = {address: _versions(one.passing) for address, one in self._tallies.items() if not address.pr_repo}
        counted = {
            address: Counted(versions[:1], delegated=not self._tallies[address].has_quorum)
            for address, versions in offered.items()
        }
        disputed = [address for address, versions in offered.items() if len(versions) > 1]
        if disputed:
            edits = self._new_edits(paths_of(version for some in offered.values() for version in some), counted)
            for address in disputed:
                counted[address] = counted[address]._replace(versions=self._best(edits, address, offered[address]))
                edits.count(address, counted[address])
        return counted

    @cached_property
    def bound_paths(self) -> set[str]:
        return paths_of(version for counted in self.counted.values() for version in counted.versions)

    def _best(self, edits: ApprovedEdits, address: Address, versions: Sequence[Steps]) -> tuple[Steps, ...]:
        """The fewest of an item's versions that make a quorum, taking first those that explain most."""
        left_over = {}
        for version in versions:
            with edits.assuming(address, version):
                left_over[version] = len(edits.uncovered())
        ranked = tuple(sorted(versions, key=lambda version: left_over[version]))
        alone = [(version,) for version in ranked if left_over[version] == left_over[ranked[0]]]
        together = [ranked[:count] for count in range(2, len(ranked) + 1)]

        def passes(some: tuple[Steps, ...]) -> bool:
            return bool(self._tallies[address].only(lambda record: record.steps in some).passing)

        return next(filter(passes, [*alone, *together]))

    def _untracked(self, named: Collection[str]) -> set[str]:
        untracked = self._change.snapshot.untracked()
        return {*untracked.intersection(named), *(untracked & self.bound_paths)}

    def _new_edits(self, named: Collection[str], counted: Mapping[Address, Counted]) -> ApprovedEdits:
        guarded = [delta for delta in self._change.deltas(named) if not self._unsigned.allows(delta)]
        return ApprovedEdits(self._change, self._change.snapshot.code(named), guarded, counted)

    def _is_bound_document(self, path: str, tip: Tree, closing: Address | None) -> bool:
        owner = owner_of(self._change.policy, path)
        if owner is None:
            return False
        address, name = owner
        closed_by_people = address in self._tallies and self._tallies[address].has_quorum
        if self._unsigned.is_landed(address) or not (closed_by_people or address == closing):
            return False
        entries = (self._change.fork.entry(path), tip.entry(path))
        if entries[1] is None and self._change.policy.owners_of(path):
            return False  # a record has no digest of a deleted document, so nothing else would call for its owners
        return all(is_bound_by_digest(name, entry.mode) for entry in entries if entry)


def paths_of(versions: Iterable[Sequence[Step]]) -> set[str]:
    return {step.path for version in versions for step in version}


def _versions(records: Sequence[Record]) -> tuple[Steps, ...]:
    """What some approvals bound, newest first."""
    return tuple(dict.fromkeys(record.steps for record in reversed(records)))
