"""Which nodes an item walks, as its people declared."""

from collections.abc import Sequence
from typing import NamedTuple

from gitloop.loops.model import Graph, Node
from gitloop.loops.terms import Actor
from gitloop.trust.policy import GateRule, Policy
from gitloop.trust.records import Kind, Record, unsuperseded
from gitloop.verdict.record_data import Selection

_ANYONE = GateRule(required=False)


def gate_rule(policy: Policy, graph: Graph, node: str) -> GateRule:
    if graph.guest or graph.nodes[node].actor is not Actor.HUMAN:
        return _ANYONE
    return policy.approval if node == graph.closing_gate else dict(policy.gates).get(node, _ANYONE)


def why_kept(policy: Policy, graph: Graph, node: Node, signer: str) -> str | None:
    """Why a person cannot skip a node, or None if they can."""
    rule = gate_rule(policy, graph, node.id)
    if not node.skippable:
        return f"{graph.name} does not let it be skipped"
    if rule.required:
        setting = "approval" if node.id == graph.closing_gate else f"gates.{node.id}"
        return f"the policy requires it ({setting}.required)"
    return None if rule.admits(signer) else f"only {', '.join(rule.signers)} may decide it"


def selections(policy: Policy, graph: Graph, records: Sequence[Record]) -> list[Record]:
    """The select records in force. There are several only if their signers did not know of each other."""
    made = [record for record in records if record.kind is Kind.SELECT and record.node in graph.nodes]
    return unsuperseded([record for record in made if gate_rule(policy, graph, record.node).admits(record.signer)])


class IgnoredSkip(NamedTuple):
    record: Record
    node: str
    reason: str


class Skips(NamedTuple):
    reasons: dict[str, str]
    """For each node that is routed round."""
    ignored: list[IgnoredSkip]


def declared_skips(policy: Policy, graph: Graph, records: Sequence[Record]) -> Skips:
    """Every declaration is checked against the graph and the policy, every time."""
    selected = selections(policy, graph, records)
    chosen = [Selection.of(record) for record in selected]
    declarations = [*selected, *(one for one in unsuperseded(records) if one.kind is Kind.SKIP)]
    named = [(record, Selection.of(record).skip) for record in declarations]
    skips = Skips({}, [])
    for node in graph.nodes.values():
        allowed = []
        for record in (record for record, nodes in named if node.id in nodes):
            reason = why_kept(policy, graph, node, record.signer)
            if reason:
                skips.ignored.append(IgnoredSkip(record, node.id, reason))
            elif record.closes or node.id != graph.closing_gate:
                allowed.append(record)
        reason = _why_skipped(allowed, len(chosen)) or _why_off(policy, graph, node, chosen)
        if reason:
            skips.reasons[node.id] = reason
    return skips


def _why_skipped(allowed: Sequence[Record], selections_in_force: int) -> str | None:
    """Of selections that do not know each other the stricter wins: a node is skipped only if all of them skip it."""
    deciding = [record for record in allowed if record.kind is Kind.SKIP]
    if not deciding and len(allowed) == selections_in_force:
        deciding = list(allowed)
    if not deciding:
        return None
    signer, comment = deciding[0].signer, deciding[0].comment
    return f"skipped by {signer}: {comment}" if comment else f"skipped by {signer}"


def _why_off(policy: Policy, graph: Graph, node: Node, chosen: Sequence[Selection]) -> str | None:
    """Why a node that no one skipped is not walked all the same."""
    if node.opt_in and not any(node.id in selection.opt_in for selection in chosen):
        return "not selected"
    was_offered = not chosen or any(node.id in selection.offered for selection in chosen)
    if was_offered or not node.skippable or node.id == graph.closing_gate:
        return None
    if gate_rule(policy, graph, node.id).required:
        return None
    return "not-offered: it joined the graph after the selection"
