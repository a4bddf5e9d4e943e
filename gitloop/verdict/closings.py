"""A change's closing approvals as the items' loops see them, and which item answers for code that they do not cover.

This asks more than `trust/signed_change.py`: an approval must be at its loop's last gate and fit every document, and a
draft must be one that a loop names.
"""

import contextlib
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from gitloop.errors import InputError
from gitloop.loops.catalog import Catalog
from gitloop.loops.named_files import NamedFiles
from gitloop.trust.approvals import Tally
from gitloop.trust.change import Change
from gitloop.trust.edits.approved_change import ApprovedChange, paths_of
from gitloop.trust.edits.approved_edits import Steps
from gitloop.trust.layout import Address
from gitloop.trust.records import Record
from gitloop.trust.signed_change import closing_items
from gitloop.trust.steps import Step
from gitloop.trust.unsigned_files import UnsignedFiles
from gitloop.verdict.approvals import gate_tally
from gitloop.verdict.item import Item


class Closings:
    def __init__(self, change: Change, catalog: Catalog, item: Callable[[Address], Item]) -> None:
        self._change, self._item = change, item
        self.unsigned = UnsignedFiles(change, NamedFiles(catalog).has)

    def uncovered(self) -> list[str]:
        return self._approved.uncovered()

    def counted(self, address: Address) -> Sequence[Record]:
        """The approvals, or the delegations, whose edits are taken for an item's change."""
        if address not in self._tallies:
            return ()
        tally, taken = self._tallies[address], self._approved.counted.get(address)
        return tally.only(lambda record: taken is None or record.steps in taken.versions).passing

    def bind(self, address: Address, named: Collection[str] = ()) -> Steps:
        """An item's own change: what the other items' approvals leave unexplained."""
        if address.pr_repo:
            return ()
        edits = self._approved.edits(named)
        with edits.assuming(address):
            return tuple(edits.step_for(path) for path in self._approved.uncovered(named, closing=address))

    def unexplained(self, address: Address, steps: Sequence[Step]) -> list[str]:
        """The paths that `steps` and the other items' approvals do not cover."""
        named = paths_of([steps])
        with self._approved.edits(named).assuming(address, tuple(steps)):
            return self._approved.uncovered(named, closing=address)

    def paths_changed_since(self, address: Address, steps: Sequence[Step]) -> list[str]:
        """Those unexplained paths that this item answers for.

        A closed item answers for the paths that it bound. It answers for paths that no one bound, too, unless the
        change carries an open item or pull request that may be at work on them, as on a stacked branch.
        """
        paths = self.unexplained(address, steps)
        if not paths or address not in self._approved.counted:
            return paths
        own = paths_of([steps, *self._approved.counted[address].versions])
        if any(other.item != address.item or (address.pr and other.pr) for other in self._unclosed):
            return [path for path in paths if path in own]
        return [path for path in paths if path in own or path not in self._approved.bound_paths]

    @cached_property
    def _approved(self) -> ApprovedChange:
        return ApprovedChange(self._change, self._tallies, self.unsigned)

    @cached_property
    def _unclosed(self) -> list[Address]:
        return [address for address in self._change.in_flight if not address.pr_repo and address not in self._tallies]

    @cached_property
    def _tallies(self) -> dict[Address, Tally]:
        tallies = {}
        for address in closing_items(self._change):
            with contextlib.suppress(InputError):  # an item that cannot be read covers nothing
                item = self._item(address)
                if item.graph.closing_gate is None:
                    continue
                closing = gate_tally(item, item.graph.closing_gate)
                if closing.passing:
                    tallies[address] = closing
        return tallies
