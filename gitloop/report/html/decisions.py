"""What each of an item's decisions is worth now; or, once it has landed, what each was worth then."""

from collections.abc import Callable, Sequence
from enum import StrEnum

from gitloop.errors import Finding
from gitloop.loops.terms import Verb
from gitloop.report.data import Json
from gitloop.trust.approvals import Tally, standing_approvals
from gitloop.trust.edits.approved_change import paths_of
from gitloop.trust.records import Kind, Record
from gitloop.trust.verification import RecordFile
from gitloop.verdict.approvals import gate_delegations, gate_tally
from gitloop.verdict.gates.approval import current_tally
from gitloop.verdict.gates.context import Evaluation, GateContext
from gitloop.verdict.item import Item
from gitloop.verdict.judge import Judge

_DECISIONS = (Kind.APPROVE, Kind.REJECT, Kind.ATTEST, Kind.FORCE, Kind.DELEGATION)
Tallies = dict[str, Tally]
"""By gate."""


class DecisionState(StrEnum):
    """decisions.js has the words for each."""

    CURRENT = "current"
    COUNTED = "counted"
    STALE = "stale"
    SUPERSEDED = "superseded"
    ANSWERED = "answered"
    UNANSWERED = "unanswered"
    RECORDED = "recorded"
    DELEGATED = "delegated"
    UNTRUSTED = "untrusted"
    INERT = "inert"
    UNJUDGED = "unjudged"


def tallies_now(judge: Judge, item: Item) -> Tallies:
    evaluation = Evaluation(judge, item)
    return {gate: current_tally(GateContext(evaluation, item.graph.nodes[gate], {})) for gate in _gates(item)}


def tallies_at_landing(item: Item, judge_of_code: Callable[[], Judge]) -> Tallies:
    """The whole change is looked at only if the closing approvals differ from each other, or from what landed."""
    tallies = {gate: gate_tally(item, gate) for gate in _gates(item)}
    gate = item.graph.closing_gate or ""
    if gate not in tallies:
        return tallies
    versions = {record.steps for record in (*tallies[gate].approvals, *tallies[gate].delegations.valid)}
    tree = item.snapshot.code()
    landed_as_bound = all(tree.entry(step.path) == step.new for steps in versions for step in steps)
    if len(versions) <= 1 and landed_as_bound:
        return tallies
    closings = judge_of_code().closings
    bound = paths_of(versions)

    def fits_code(record: Record) -> bool:
        return bound.isdisjoint(closings.paths_changed_since(item.address, record.steps))

    return tallies | {gate: gate_tally(item, gate, fits_code)}


def decisions_json(item: Item, tallies: Tallies, *, landed: bool) -> list[Json]:
    states = _states(item, tallies, landed)
    rows = []
    for record, problem in item.record_files:
        if not record or record.kind not in _DECISIONS:
            continue
        if problem:
            rows.append(_decision_json(record, DecisionState.UNTRUSTED, problem))
        else:
            rows.append(_decision_json(record, states.get(record.id, DecisionState.INERT)))
    gate = item.graph.closing_gate
    if gate and gate in tallies:
        for record in gate_delegations(item, gate).valid:
            in_force = record in tallies[gate].passing and not item.rejections(gate)
            rows.append(_decision_json(record, DecisionState.DELEGATED if in_force else DecisionState.INERT))
    return rows


def unjudged_json(record_files: Sequence[RecordFile]) -> list[Json]:
    """For a landed item whose day cannot be looked up."""
    records = (record for record, _ in record_files if record and record.kind in _DECISIONS)
    return [_decision_json(record, DecisionState.UNJUDGED) for record in records]


def _gates(item: Item) -> list[str]:
    return [node.id for node in item.graph.nodes.values() if node.verb is Verb.APPROVE]


def _states(item: Item, tallies: Tallies, landed: bool) -> dict[str, DecisionState]:
    """By record id, what each trusted decision is worth at its gate. A later state replaces an earlier one."""
    states = {record.id: DecisionState.RECORDED for record in item.records if record.kind in (Kind.ATTEST, Kind.FORCE)}
    for gate, tally in tallies.items():
        decisions = item.decisions(gate, Kind.APPROVE, Kind.REJECT)
        for record in decisions:
            states[record.id] = DecisionState.ANSWERED if record.kind is Kind.REJECT else DecisionState.SUPERSEDED
        for record in item.rejections(gate):
            states[record.id] = DecisionState.UNANSWERED
        for record in standing_approvals(decisions):
            states[record.id] = DecisionState.STALE
        for record in tally.approvals:
            if not landed:
                states[record.id] = DecisionState.CURRENT
            elif record in tally.passing:
                states[record.id] = DecisionState.COUNTED
            else:
                states[record.id] = DecisionState.INERT
    return states


def _decision_json(record: Record, state: DecisionState, problem: Finding | None = None) -> Json:
    return {
        **{key: getattr(record, key) for key in ("id", "kind", "node", "signer", "comment")},
        "at": record.time,
        "state": state,
        "doubt": problem and problem.message,
        "bound": [*sorted(record.binding.documents), *(step.path for step in record.steps)],
    }
