"""`complete`: a claim that a node is done. It carries no verdict; the gates decide."""

from enum import StrEnum
from typing import NamedTuple

from gitloop.actions.pointer.move import PointerMove, moving_pointer, require_usable
from gitloop.actions.pointer.receipts import refresh
from gitloop.actions.workspace import Workspace
from gitloop.errors import Finding, GitloopError, Refusal, nearest
from gitloop.loops.model import CLEANUP, ESCALATED, Graph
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
        return Claim(node or verdict.pointer, ClaimResult.REFUSED, refusal.causes or (refusal.finding,))
    _, refreshed = refresh(workspace, address, max(graph.position(node), verdict.position) + 1, judge)
    with moving_pointer(workspace, address) as move:
        if failed := next((n for n in refreshed.nodes if any(f.rule == "tests-failed" for f in n.findings)), None):
            outcome = _held_by(move, node, failed)
        else:
            outcome = _settle(move, node)
    return outcome._replace(warnings=tuple(move.warnings))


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
    if node in (CLEANUP, ESCALATED) or any(
        n.status is not Status.SKIP and not (n.met and n.actor is not Actor.AGENT) for n in between
    ):
        message = f"{verdict.id} is at {verdict.pointer}, and has not reached {node}"
        raise Refusal("wrong-node", message, hint=f"see `gitloop next {arguments}`")


def _settle(move: PointerMove, node: str) -> Claim:
    verdict, graph, before = move.verdict, move.graph, move.state
    position = graph.position(node)
    if position < graph.position(before.pointer):
        move.note_claim(node, ClaimResult.REPLAYED)
        return Claim(node, ClaimResult.REPLAYED)
    unmet = verdict.unmet(position)
    if sent_back := next(
        (n for n in unmet if n.outcome != "stale" and n.record and not before.has_routed(n.record)), None
    ):
        move.send_back(sent_back)  # a rejection that arrived by a merge
        return Claim(node, ClaimResult.RETURNED, sent_back.findings)
    move.advance(node)
    if graph.position(move.state.pointer) > position:
        move.note_claim(node, ClaimResult.ADVANCED)
        return Claim(node, ClaimResult.ADVANCED)
    if graph.position(move.state.pointer) < graph.position(before.pointer):
        return Claim(node, ClaimResult.RETURNED, verdict.node(before.pointer).findings)
    holder = next(iter(unmet or verdict.unmet(position + 1, forces=False)[-1:]), None)
    return _held_by(move, node, holder) if holder else Claim(node, ClaimResult.COMPLETE)


def _held_by(move: PointerMove, node: str, holder: NodeVerdict) -> Claim:
    result = ClaimResult.BLOCKED if holder.status is Status.BLOCK else ClaimResult.WAITING
    move.log(f"graph.{result}", node=holder.id, hook=holder.hook, rules=[finding.rule for finding in holder.findings])
    # The end of a walk that was forced has no findings of its own.
    causes = holder.findings or tuple(f for n in move.verdict.nodes for f in n.findings)
    return Claim(node, result, causes)
