"""Which nodes an item walks, as its people declared."""

from collections.abc import Callable, Sequence

from gitloop.loops.model import Graph, Node
from gitloop.loops.terms import Actor
from gitloop.trust.policy import GateRule, Policy
from gitloop.trust.records import Kind, Record, live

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
    return live([record for record in made if gate_rule(policy, graph, record.node).admits(record.signer)])


def declared_skips(
    policy: Policy, graph: Graph, records: Sequence[Record], inert: Callable[[Record, str, str], None]
) -> dict[str, str]:
    """The reason for each node that is routed round. Every declaration is checked against the graph, every time.

    Of selections that do not know each other the stricter wins: a node is skipped only if all of them skip it.
    """
    chosen = selections(policy, graph, records)
    later = [record for record in live(records) if record.kind is Kind.SKIP]
    skips = {}
    for node in graph.nodes.values():
        naming = [record for record in (*chosen, *later) if node.id in record.texts("skip")]
        allowed = []
        for record in naming:
            if reason := why_kept(policy, graph, node, record.signer):
                inert(record, node.id, reason)
            elif record.closes or node.id != graph.closing_gate:
                allowed.append(record)
        if by := [r for r in allowed if r.kind is Kind.SKIP] or (allowed if len(allowed) == len(chosen) else []):
            skips[node.id] = f"skipped by {by[0].signer}" + (f": {by[0].comment}" if by[0].comment else "")
        elif node.opt_in and not any(node.id in record.texts("with") for record in chosen):
            skips[node.id] = "not selected"
        elif _never_offered(policy, graph, node, chosen):
            skips[node.id] = "not-offered: it joined the graph after the selection"
    return skips


def _never_offered(policy: Policy, graph: Graph, node: Node, chosen: Sequence[Record]) -> bool:
    unseen = bool(chosen) and not any(node.id in record.texts("offered") for record in chosen)
    return (
        unseen and node.skippable and node.id != graph.closing_gate and not gate_rule(policy, graph, node.id).required
    )
