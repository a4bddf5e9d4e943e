"""The closing records in a change, and which item answers for code that they do not cover."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from gitloop.errors import Finding, InputError
from gitloop.graph.item import Item
from gitloop.graph.model import TASK_LOOP
from gitloop.graph.registry import layer
from gitloop.trust.coverage import Step
from gitloop.trust.layout import Address, has_closing_record
from gitloop.trust.records import Record, standing_approvals
from gitloop.trust.signatures import count_people

if TYPE_CHECKING:
    from gitloop.graph.judge import Judge


def current_approvals(item: Item, node: str) -> list[Record]:
    """A gate's approvals that stand, and that were given to the documents as they are now."""
    approvals = standing_approvals(item.decisions(node, "approve", "reject"))
    closing = node == item.graph.closing_gate
    return [r for r in approvals if r.closes == closing and r.binding.documents == item.binding(node)]


def has_quorum(item: Item, node: str, records: Sequence[Record]) -> bool:
    return count_people((record.signer, record.key) for record in records) >= item.rule(node).quorum


def delegations(item: Item, node: str) -> tuple[list[Record], list[Finding]]:
    """Those that stand in for a gate's approval, and what is wrong with the others."""
    if item.loop != TASK_LOOP or node != item.graph.closing_gate:
        return [], []
    held, faults = layer("batch.delegation").delegations(item)
    return held, faults


class Closings:
    def __init__(self, judge: "Judge") -> None:
        self._judge, self._change = judge, judge.change

    @cached_property
    def _live(self) -> list[Address]:
        return [address for address in self._judge.carried if not self._judge.landed(address)]

    @cached_property
    def steps(self) -> dict[Address, tuple[Step, ...]]:
        """What each closed item in the change had approved."""
        variants = {address: found for address in self._live if (found := self._variants(address))}
        chosen = {address: found[-1] for address, found in variants.items()}
        # Reviewers who signed on either side of a rebase bound different blobs. The set that explains most stands in.
        for address, found in variants.items():
            if len(found) > 1:
                others = _without(chosen, address)
                chosen[address] = min(reversed(found), key=lambda own: len(self._change.uncovered([*others, *own])))
        return chosen

    def uncovered(self) -> list[str]:
        return self._change.uncovered(_without(self.steps, None))

    def bind(self, address: Address, named: Collection[str] = ()) -> tuple[Step, ...]:
        """An item's own change: what the other items' approvals leave unexplained."""
        return () if address.pr_repo else self._change.bind(_without(self.steps, address), named)

    def unexplained(self, address: Address, steps: Sequence[Step]) -> list[str]:
        """The paths that `steps` and the other items' approvals do not cover."""
        return self._change.uncovered([*_without(self.steps, address), *steps])

    def drift(self, address: Address, steps: Sequence[Step]) -> list[str]:
        """Those unexplained paths that this item answers for.

        A closed item answers for the paths that it bound. It answers for paths that no one bound, too, unless the
        change carries an open item or pull request that may be at work on them, as on a stacked branch.
        """
        paths = self.unexplained(address, steps)
        if not paths or address not in self.steps:
            return paths
        own = {step.path for step in (*steps, *self.steps[address])}
        unclosed = [other for other in self._live if other not in self.steps and not other.pr_repo]
        if any(other.item != address.item or (address.pr and other.pr) for other in unclosed):
            return [path for path in paths if path in own]
        theirs = {step.path for step in _without(self.steps, address)}
        return [path for path in paths if path in own or path not in theirs]

    def _variants(self, address: Address) -> list[tuple[Step, ...]]:
        if address.pr_repo or not has_closing_record(self._judge.snapshot, address.folder(self._judge.policy)):
            return []
        item = self._judge.item(address)
        try:
            gate = item.graph.closing_gate
            approvals = current_approvals(item, gate) if gate else []
            if gate and not has_quorum(item, gate, approvals):
                approvals = delegations(item, gate)[0]
        except InputError:
            return []
        return list(dict.fromkeys(record.binding.change or () for record in approvals))


def _without(steps: dict[Address, tuple[Step, ...]], address: Address | None) -> list[Step]:
    return [step for other, bound in steps.items() if other != address for step in bound]
