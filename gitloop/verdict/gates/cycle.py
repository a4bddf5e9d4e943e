"""The gate of a node that says `cycle:`."""

from gitloop.errors import Finding
from gitloop.loops.cycles.model import HUMAN, base_of
from gitloop.loops.model import TO
from gitloop.trust.layout import WORK
from gitloop.verdict.cycles.router import DONE
from gitloop.verdict.cycles.status import STOPPED, CycleStatus
from gitloop.verdict.gates.approval import closing_approvals
from gitloop.verdict.gates.context import GateContext
from gitloop.verdict.gates.result import HookResult


def cycle_done(context: GateContext) -> HookResult:
    with_code = context.code() is not None
    status = CycleStatus(context.evaluation.judge.change, context.item, context.node, with_code=with_code)
    cycle, arguments = status.cycle, context.item.address.arguments
    if failure := status.failure:
        hint = f"mend the cause, then run `gitloop cycle retry {arguments}`"
        finding = Finding("cycle-failed", f"{cycle.id} failed: {failure}", context.item.path(WORK), hint=hint)
        return HookResult.wait(finding, awaited_command=f"gitloop cycle retry {arguments}")
    if findings := status.tampering():
        return HookResult.block(*findings)
    if missing := missing_inputs(status):
        return HookResult.wait(missing, awaited_command=f"gitloop complete {arguments}")
    if with_code and status.route.stage != DONE:
        status = _done_as_approved(context, status) or status
    stage, reason, at_cap = status.route
    if stage == DONE:
        return _done(status, reason)
    if stage == STOPPED:
        hint = f"`gitloop cleanup {arguments}` closes the item; `gitloop cycle extend {arguments}` takes it up again"
        finding = Finding("cycle-stopped", f"{cycle.id}: {reason}", hint=hint)
        return HookResult.wait(finding, stage=stage, awaited_command=f"gitloop cleanup {arguments}")
    if at_cap:
        finding = Finding("cycle-limit", f"{cycle.id}: {reason}", hint=exits(arguments))
        return HookResult.wait(finding, stage=stage, awaited_command=f"gitloop cycle extend {arguments} --passes 1")
    if base_of(stage) == HUMAN:
        hint = "to ask for changes, a person first runs `gitloop feedback add --file PATH --text TEXT`"
        finding = Finding("awaiting-appraisal", f"{cycle.id} waits for a person: {reason}", hint=hint)
        return HookResult.wait(finding, stage=stage, awaited_command=f"gitloop approve {arguments}")
    finding = Finding("cycle-open", f"{stage} is due: {reason}", hint=f"see `gitloop next {arguments}`")
    return HookResult.block(finding, stage=stage)


def _done_as_approved(context: GateContext, status: CycleStatus) -> CycleStatus | None:
    """Work that was reviewed and then approved needs no second review for a clean merge, as it needs no approval."""
    as_approved = (status.as_approved(record.steps) for record in closing_approvals(context))
    return next((one for one in as_approved if one.route.stage == DONE), None)


def exits(arguments: str) -> str:
    return (
        f"a person runs `gitloop cycle extend {arguments} --passes N`, "
        f"`gitloop cycle accept {arguments} --reason TEXT` or `gitloop cycle stop {arguments}`"
    )


def missing_inputs(status: CycleStatus) -> Finding | None:
    if not (missing := status.missing_inputs()):
        return None
    wanted = (" and " if status.cycle.all_inputs else " or ").join(kind.id for kind in missing)
    hint = f"make a file that matches {', '.join(missing[0].patterns.written)}, and stage it"
    return Finding("input-missing", f"{status.cycle.id} needs {wanted} as input, and there is none", hint=hint)


def _done(status: CycleStatus, reason: str) -> HookResult:
    targets, arguments = status.cycle.targets, status.item.address.arguments
    if len(targets) < 2:
        return HookResult.ok(reason)
    if target := status.target:
        return HookResult.ok(reason, outcome=TO + target)
    message = f"{status.cycle.id} is done, and may be followed by {' or '.join(targets)}"
    finding = Finding("target-unchosen", message, hint=f"choose with `gitloop complete {arguments} --to CYCLE`")
    return HookResult.wait(finding, awaited_command=f"gitloop complete {arguments} --to CYCLE")
