"""`complete` on a node with a cycle: it ends the current stage, and the node once the cycle is done."""

from gitloop.actions.complete import Claim, ClaimResult, claim
from gitloop.actions.cycle_writer import CycleWriter
from gitloop.actions.cycles import stages
from gitloop.actions.pointer.move import moving_pointer, require_usable
from gitloop.actions.workspace import Workspace
from gitloop.errors import Finding, GitloopError, Refusal, nearest
from gitloop.loops.cycles.model import APPRAISE, ASSAY, FORGE, QUENCH, base_of
from gitloop.loops.model import CLEANUP
from gitloop.loops.terms import Actor
from gitloop.trust.layout import Address
from gitloop.verdict.cycles.status import CycleStatus
from gitloop.verdict.cycles.work_files import SORT
from gitloop.verdict.gates.cycle import missing_inputs
from gitloop.verdict.judge import Judge
from gitloop.verdict.next_step import assignment
from gitloop.verdict.result import Status

FINISHERS = {
    ASSAY: stages.finish_assay,
    FORGE: stages.finish_forge,
    QUENCH: stages.finish_quench,
    APPRAISE: stages.finish_appraise,
}


def at_cycle(judge: Judge, address: Address) -> CycleStatus:
    """The cycle that is due. When none is, the last one that the item walked."""
    verdict, item = judge.verdict(address), judge.item(address)
    require_usable(verdict)
    if not verdict.pointer or verdict.pointer == CLEANUP:
        why = "is archived" if verdict.pointer else "has not been started"
        raise Refusal("no-cycle", f"{verdict.id} {why}", hint=f"see `gitloop next {address.arguments}`")
    due = assignment(verdict).node
    reached = verdict.nodes[: item.graph.position(due.id) + 1] if due else verdict.nodes
    for node in reversed(reached):
        if node.has_cycle and node.status is not Status.SKIP:
            return CycleStatus(judge.change, item, item.graph.nodes[node.id])
    raise Refusal("no-cycle", f"{verdict.id} has not reached a cycle", hint=f"see `gitloop next {address.arguments}`")


def claim_in_cycle(
    workspace: Workspace, address: Address, node: str | None, named: str | None, target: str | None, summary: str
) -> Claim:
    """`named` is the stage that the caller means, so that a repeated claim ends no later one."""
    judge = workspace.judge()
    due, actor, _ = assignment(judge.verdict(address))
    stage = due.stage if due and node in (None, due.id) else ""
    try:
        status = at_cycle(judge, address)
    except Refusal as refusal:
        due_id = due.id if due else ""
        return Claim(node or due_id, ClaimResult.REFUSED, refusal.reasons)
    node = status.node.id
    if named and named not in (stage, base_of(stage)):
        return _claim_of_another_stage(workspace, judge, status, named)
    earlier = [cycle.id for cycle in status.item.graph.cycles.values() if node in cycle.targets]
    if target == node and earlier:
        # The claim that chose this cycle, made again.
        walked = {entry.cycle for entry in status.entries}
        return Claim(next((name for name in reversed(earlier) if name in walked), earlier[0]), ClaimResult.REPLAYED)
    if target:
        _require_target(status, target)
    if stage and actor is not Actor.AGENT:
        return claim(workspace, address, node)
    try:
        if stage:
            FINISHERS[base_of(stage)](workspace, stages.require_at(reopen(workspace, status), stage), summary)
        return move_on(workspace, address, node, target)._replace(stage=stage)
    except Refusal as refusal:
        return Claim(node, ClaimResult.BLOCKED, refusal.reasons, stage=stage)


def _claim_of_another_stage(workspace: Workspace, judge: Judge, status: CycleStatus, named: str) -> Claim:
    """The stage that has just ended may be claimed again, and no other."""
    node, address = status.node.id, status.item.address
    last = next((entry.stage for entry in reversed(status.entries) if entry.stage != SORT), "")
    if named not in (last, base_of(last)):
        finding = Finding("wrong-stage", f"{node} is not at {named}", hint=f"see `gitloop next {address.arguments}`")
        return Claim(node, ClaimResult.REFUSED, (finding,), stage=named)
    verdict = judge.verdict(address)
    if status.item.graph.nodes[verdict.pointer].cycle and verdict.node(verdict.pointer).met:
        claim(workspace, address, verdict.pointer)  # the first claim was cut short before it left the node
    return Claim(node, ClaimResult.REPLAYED, stage=last)


def reopen(workspace: Workspace, status: CycleStatus) -> CycleStatus:
    """Takes the pointer back to a cycle whose artefacts have changed since it was left. Gives it as it then stands."""
    state, address = status.item.state, status.item.address
    if not state or state.pointer == status.node.id:
        return status
    with moving_pointer(workspace, address) as move:
        if move.state.pointer != status.node.id:  # else a decision has taken it there
            move.enter(status.node.id, "reopened")
    judge = workspace.judge()
    return CycleStatus(judge.change, judge.item(address), status.node)


def move_on(workspace: Workspace, address: Address, node: str, target: str | None = None) -> Claim:
    """After a stage: leaves the node if that was the cycle's last."""
    judge = workspace.judge()
    verdict = judge.verdict(address).node(node)
    if target and not verdict.stage:
        choose_target(workspace, address, node, target)
    elif not verdict.met:
        early = f"{node} has {verdict.stage} to come, and takes --to only with its last stage"
        return Claim(node, ClaimResult.ADVANCED, warnings=(Finding("target-unchosen", early),) if target else ())
    outcome = claim(workspace, address, node)
    return outcome if outcome.result is not ClaimResult.REPLAYED else outcome._replace(result=ClaimResult.ADVANCED)


def choose_target(workspace: Workspace, address: Address, node: str, target: str) -> None:
    with workspace.lock(address):
        judge = workspace.judge()
        item = judge.item(address)
        status = CycleStatus(judge.change, item, item.graph.nodes[node])
        _require_target(status, target)
        if missing := missing_inputs(CycleStatus(judge.change, item, item.graph.nodes[target])):
            raise Refusal("input-missing", f"{target} cannot begin", causes=(missing,))
        if status.cycle.targets[1:] and status.target != target:
            CycleWriter(workspace, status).choose(target)


def _require_target(status: CycleStatus, target: str) -> None:
    if target not in (targets := status.cycle.targets):
        raise GitloopError("usage", f"`{target}` is not a target of {status.cycle.id}", hint=nearest(target, targets))
