"""Which of a gate's approvals count. The gates and the merge rule both ask here."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitloop.errors import Finding
from gitloop.graph.item import Item
from gitloop.graph.model import TASK_LOOP
from gitloop.graph.registry import layer
from gitloop.trust.records import Record, standing_approvals
from gitloop.trust.signatures import count_people


class Tally(NamedTuple):
    approvals: list[Record]
    """People's approvals that stand, and fit things as they are."""
    has_quorum: bool
    delegations: list[Record]
    """What stands in for a quorum, under `afk`."""
    faults: list[Finding]
    """What is wrong with the other delegations."""

    @property
    def passing(self) -> list[Record]:
        """The records by which the gate passes. Short of a quorum, an approval counts for nothing."""
        return self.approvals if self.has_quorum else self.delegations


def tally(item: Item, node: str, fits_code: Callable[[Record], bool] = lambda record: True) -> Tally:
    """An approval counts if it answers every rejection, and was given to the documents and the code as they are."""
    closing = node == item.graph.closing_gate
    approvals = [
        record
        for record in standing_approvals(item.decisions(node, "approve", "reject"))
        if record.closes == closing and record.binding.documents == item.binding(node) and fits_code(record)
    ]
    if has_quorum(item, node, approvals):
        return Tally(approvals, True, [], [])
    held, faults = delegations(item, node)
    return Tally(approvals, False, [record for record in held if fits_code(record)], faults)


def has_quorum(item: Item, node: str, records: Sequence[Record]) -> bool:
    return count_people((record.signer, record.key) for record in records) >= item.rule(node).quorum


def delegations(item: Item, node: str) -> tuple[list[Record], list[Finding]]:
    """Those that could stand in for a gate's approval, and what is wrong with the others."""
    if item.loop != TASK_LOOP or node != item.graph.closing_gate:
        return [], []
    held, faults = layer("batch.delegation").delegations(item)
    return held, faults
