"""`complete`: a claim that a node is done. It carries no verdict; the gates decide."""

from enum import StrEnum
from typing import NamedTuple

from gitloop.actions.pointer.move import PointerMove, moving_pointer, require_usable
from gitloop.actions.pointer.receipts import refresh
from gitloop.actions.workspace import Workspace
from gitloop.errors import Finding, GitloopError, Refusal, nearest
from gitloop.loops.model import CLEANUP, ESCALATED, STALE, Graph
from gitloop.loops.terms import Actor
from gitloop.trust.layout import Address
from gitloop.verdict.result import ItemVerdict, NodeVerdict, Status


class ClaimResult(StrEnum):
    ADVANCED = "advanced"
    REPLAYED = "replayed"
    COMPLETE = "complete"
    RETURNED = "returned"
    BLOCKED = "blocked"
    WAITING = "waiting"
    REFUSED = "refused"


class Claim(NamedTuple):
    node: str
    result: ClaimResult
    findings: tuple[Finding, ...] = ()
    warnings: tuple[Finding, ...] = ()
    stage: str = ""

    @property
    def accepted(self) -> bool:
        return self.result in (ClaimResult.ADVANCED, ClaimResult.REPLAYED, ClaimResult.COMPLETE)


def claim(workspace: Workspace, address: Address, node: str | None = None) -> Claim:
    judge = workspace.judge()
    verdict = judge.verdict(address)
    if verdict.landed:
        return Claim(node or verdict.pointer, ClaimResult.COMPLETE)
    try:
        require_usable(verdict)
        graph = judge.item(address).graph
        node = known_node(graph, node) if node else verdict.pointer
        _require_claimable(verdict, graph, node)
    except Refusal as refusal:
        return Claim(node or verdict.pointer, ClaimResult.REFUSED, refusal.reasons)
    if verdict.complete and verdict.pending and graph.nodes[node].terminal:
        with moving_pointer(workspace, address, saves=False):  # so that nothing is left to commit
            return Claim(node, ClaimResult.COMPLETE)
    _, refreshed = refresh(workspace, address, max(graph.position(node), verdict.position) + 1, judge)
    with moving_pointer(workspace, address) as move:
        failed = list(filter(_is_blocked_by_a_run, refreshed.nodes))
        outcome = _held_by(move, node, failed[0]) if failed else _settle(move, node)
    return outcome._replace(warnings=tuple(move.warnings))


def _is_blocked_by_a_run(node: NodeVerdict) -> bool:
    """Only the run that has just ended knows of this: no file keeps it."""
    rules = {finding.rule for finding in node.findings}
    return node.status is Status.BLOCK and not rules.isdisjoint(("tests-failed", "no-failing-test"))


def known_node(graph: Graph, name: str) -> str:
    if name not in graph.nodes:
        raise GitloopError("unknown-node", f"{graph.name} has no node `{name}`", hint=nearest(name, [*graph.nodes]))
    return name


def _require_claimable(verdict: ItemVerdict, graph: Graph, node: str) -> None:
    arguments = verdict.address.arguments
    if not verdict.pointer:
        raise Refusal("not-started", f"{verdict.id} has not been started", hint=f"run `gitloop start {arguments}`")
    if verdict.pointer in (CLEANUP, ESCALATED):
        hint = f"a person sends it back with `gitloop force {arguments} --to NODE --reason TEXT`"
        raise Refusal("off-the-walk", f"{verdict.id} is at {verdict.pointer}", hint=hint)
    between = verdict.nodes[verdict.position : graph.position(node)]
    if node in (CLEANUP, ESCALATED) or not all(map(_needs_no_claim, between)):
        message = f"{verdict.id} is at {verdict.pointer}, and has not reached {node}"
        raise Refusal("wrong-node", message, hint=f"see `gitloop next {arguments}`")


def _needs_no_claim(node: NodeVerdict) -> bool:
    return node.status is Status.SKIP or (node.met and node.actor is not Actor.AGENT)


def _settle(move: PointerMove, node: str) -> Claim:
    verdict, graph, before = move.verdict, move.graph, move.state
    position = graph.position(node)
    if position < graph.position(before.pointer):
        move.note_claim(node, ClaimResult.REPLAYED)
        return Claim(node, ClaimResult.REPLAYED)
    unmet = verdict.unmet(position)
    for gate in unmet:
        # A rejection that arrived by a merge.
        if gate.record and gate.outcome != STALE and not before.has_routed(gate.record):
            move.send_back(gate)
            return Claim(node, ClaimResult.RETURNED, gate.findings)
    move.advance(node)
    if graph.position(move.state.pointer) > position:
        move.note_claim(node, ClaimResult.ADVANCED)
        return Claim(node, ClaimResult.ADVANCED)
    if graph.position(move.state.pointer) < graph.position(before.pointer):
        return Claim(node, ClaimResult.RETURNED, verdict.node(before.pointer).findings)
    if unmet:
        return _held_by(move, node, unmet[0])
    unmet_itself = verdict.unmet(position + 1, forces=False)
    return _held_by(move, node, unmet_itself[-1]) if unmet_itself else Claim(node, ClaimResult.COMPLETE)


def _held_by(move: PointerMove, node: str, holder: NodeVerdict) -> Claim:
    result = ClaimResult.BLOCKED if holder.status is Status.BLOCK else ClaimResult.WAITING
    move.log(f"graph.{result}", node=holder.id, hook=holder.hook, rules=[finding.rule for finding in holder.findings])
    # The end of a walk that was forced has no findings of its own.
    causes = holder.findings or tuple(f for n in move.verdict.nodes for f in n.findings)
    return Claim(node, result, causes)
