"""The approvals of one gate of an item, as its loop narrows them: to that gate, and to its documents as they are."""

from collections.abc import Callable

from gitloop.loops.model import TASK_LOOP
from gitloop.trust.approvals import Delegations, Tally, standing_approvals, tally
from gitloop.trust.records import Kind, Record
from gitloop.verdict.edited_documents import edited_documents, edited_premises
from gitloop.verdict.item import Item


def gate_tally(item: Item, node: str, fits_code: Callable[[Record], bool] = lambda record: True) -> Tally:
    """An approval counts if it answers every rejection, and was given to the documents and the code as they are."""
    is_closing = node == item.graph.closing_gate
    approvals = [
        record
        for record in standing_approvals(item.decisions(node, Kind.APPROVE, Kind.REJECT))
        if record.closes == is_closing and _fits_documents(item, record) and fits_code(record)
    ]

    def fitting_delegations() -> Delegations:
        valid, faults = gate_delegations(item, node)
        return Delegations(list(filter(fits_code, valid)), faults)

    return tally(item.policy, item.rule(node), approvals, fitting_delegations)


def _fits_documents(item: Item, record: Record) -> bool:
    return not (edited_documents(item, record.node, record) or edited_premises(item, record.node, record))


def gate_delegations(item: Item, node: str) -> Delegations:
    """Only the last gate of a batch's task can have any."""
    if item.loop != TASK_LOOP or node != item.graph.closing_gate:
        return Delegations()
    from gitloop.trust.delegation import read_delegations

    return read_delegations(item, lambda record: not edited_documents(item, node, record))
