"""Ends a stage. Each kind has its own conditions, and none takes anyone's word for the result."""

import contextlib
from collections.abc import Iterator, Sequence

from gitloop.actions.cycle_writer import CycleWriter
from gitloop.actions.cycles.memory import Memory
from gitloop.actions.cycles.validators import validate
from gitloop.actions.workspace import Workspace
from gitloop.errors import Finding, Refusal
from gitloop.loops.cycles.model import FORGE, HUMAN, base_of
from gitloop.verdict.cycles import scope
from gitloop.verdict.cycles.feedback import ANSWERED, Feedback, FeedbackState, NewFeedback, reconcile
from gitloop.verdict.cycles.router import first_forge
from gitloop.verdict.cycles.status import CycleStatus


def finish_forge(
    workspace: Workspace, seen: CycleStatus, summary: str, *, answer_all: bool = False, may_be_empty: bool = False
) -> None:
    """With `answer_all`, an edit is the answer to every item left open. The stage that raised each still judges it."""
    with _still_at(workspace, seen) as (status, writer):
        stage, patterns = seen.route.stage, ", ".join(status.cycle.output.patterns.written)
        if not (status.outputs or may_be_empty):
            message = f"no file of the type {status.cycle.output.id} differs from the base"
            raise _unfinished(stage, [Finding("no-artefacts", message, hint=f"write files that match {patterns}")])
        waiting = status.awaiting_forge
        actioned = any(
            item.state is FeedbackState.ACTIONED and item.history[0].stage == stage for item in status.unresolved
        )
        asked = stage == first_forge(status.cycle.stages) and (actioned or status.unanswered)
        if status.digest == status.recorded_digest and (asked or (waiting and answer_all)):
            hint = "make the change that the feedback asks for; or a person runs `gitloop cycle accept --reason TEXT`"
            raise _unfinished(
                stage, [Finding("forge-idle", "the artefacts are as the last review saw them", hint=hint)]
            )
        if waiting and not answer_all:
            hint = "answer each with `gitloop feedback action ID`, or `gitloop feedback wontfix ID --reason TEXT`"
            raise _unfinished(stage, _pointing_at(waiting, "has no answer", hint))
        for item in waiting:
            writer.moved(item, FeedbackState.ACTIONED, stage)
        writer.finish(stage, summary, [record.id for record in status.unanswered])


def finish_quench(workspace: Workspace, seen: CycleStatus, summary: str) -> None:
    require_in_scope(seen)
    results = validate(
        seen.cycle.output, seen.outputs, workspace.repo.root, workspace.policy.timeout, workspace.progress
    )
    if results.faults:
        raise _unfinished(seen.route.stage, results.faults)
    file_review(workspace, seen, results.remarks, summary)


def file_review(workspace: Workspace, seen: CycleStatus, remarks: Sequence[NewFeedback], summary: str) -> None:
    """Ends a stage with all that it found. That also settles the items which it raised before."""
    with _still_at(workspace, seen) as (status, writer):
        stage = seen.route.stage
        verdicts, new = reconcile(remarks, status.unresolved, stage)
        for item, state, reason in verdicts:
            writer.moved(item, state, stage, reason)
        for remark in new:
            writer.raised(remark, stage)
        found = len({*remarks})
        said = {0: "no findings", 1: "1 finding"}.get(found, f"{found} findings")
        writer.finish(stage, summary or said)


def finish_appraise(workspace: Workspace, seen: CycleStatus, summary: str) -> None:
    """By hand: the reviewer has filed its findings, and settled its earlier ones, with `feedback`."""
    with _still_at(workspace, seen) as (status, writer):
        require_settled(status)
        writer.finish(seen.route.stage, summary)


def finish_assay(workspace: Workspace, seen: CycleStatus, summary: str) -> None:
    require_in_scope(seen)
    memory = Memory(seen.item, seen.item.catalog.cycles.vocabulary)
    for extractor in seen.cycle.extractors:
        workspace.progress(f"running {extractor.command}")
        try:
            files = memory.extract(extractor, workspace.repo.root)
        except ValueError as error:
            reason = f"the extractor {extractor.name}: {error}"
            with workspace.lock(seen.item.address):
                CycleWriter(workspace, seen).show(failure=reason)
            hint = f"mend the cause, then run `gitloop cycle retry {seen.item.address.arguments}`"
            raise _unfinished(seen.route.stage, [Finding("cycle-failed", reason, hint=hint)]) from None
        for path, data in files.items():
            workspace.write(path, data)
    with _still_at(workspace, seen) as (_, writer):
        writer.finish(seen.route.stage, summary or ", ".join(extractor.name for extractor in seen.cycle.extractors))


def require_at(status: CycleStatus, stage: str) -> CycleStatus:
    """The caller took `stage`, a name or a kind, from a verdict. Another command may have ended it since."""
    if stage not in (status.route.stage, base_of(status.route.stage)):
        raise _overtaken(stage)
    return status


def require_settled(status: CycleStatus) -> None:
    if waiting := unsettled(status):
        hint = "settle each with `gitloop feedback resolve ID`, or `gitloop feedback reject ID --reason TEXT`"
        raise _unfinished(status.route.stage, _pointing_at(waiting, "is not settled", hint))


def unsettled(status: CycleStatus) -> list[Feedback]:
    """The answers that wait for this stage. A person also settles what no listed stage would come back for."""
    stage, listed = status.route.stage, status.cycle.stages
    personal = base_of(stage) == HUMAN

    def is_waiting(item: Feedback) -> bool:
        if item.state is FeedbackState.DEADLOCKED:
            return personal
        return item.state in ANSWERED and (item.source == stage or (personal and item.source not in listed))

    return list(filter(is_waiting, status.unresolved))


def require_in_scope(status: CycleStatus) -> None:
    """The item's own documents have gates of their own. A later cycle that has begun answers for its own paths."""
    item, stage = status.item, status.route.stage
    if item.state and not item.graph.nodes[item.state.pointer].cycle:
        return  # the cycle is not reopened yet, so what changed is the work of the nodes after it
    entered = item.state.entered if item.state else set()
    owners = [status, *(later for later in status.onward() if later.node.id in entered)]
    beyond = [
        path
        for path in scope.changed_since(scope.read_baseline(item).change, status.steps)
        if not any(owner.may_write(path) for owner in owners) and item.policy.item_of(path) != item.address.item
    ]
    if beyond and base_of(stage) == FORGE:
        raise _unfinished(stage, scope.forge_violations(item, status.cycle, stage, beyond))
    if beyond:
        raise _unfinished(stage, scope.violations(stage, beyond))


@contextlib.contextmanager
def _still_at(workspace: Workspace, seen: CycleStatus) -> Iterator[tuple[CycleStatus, CycleWriter]]:
    """Validators and appraisers work without the lock, so what they judged is compared with what is there now."""
    stage = seen.route.stage
    with workspace.lock(seen.item.address):
        judge = workspace.judge()
        status = CycleStatus(judge.change, judge.item(seen.item.address), seen.node)
        if status.entries != seen.entries:
            raise _overtaken(stage)
        if base_of(stage) != FORGE and (edited := scope.changed_since(seen.steps, status.steps)):
            raise _unfinished(stage, scope.violations(stage, edited))
        require_in_scope(status)
        yield status, CycleWriter(workspace, status)


def _pointing_at(items: Sequence[Feedback], what: str, hint: str) -> list[Finding]:
    headlines = {item.id: item.text.partition("\n")[0][:100] for item in items}
    return [Finding("feedback-open", f"{name} {what}: {text}", hint=hint) for name, text in headlines.items()]


def _overtaken(stage: str) -> Refusal:
    return Refusal("wrong-stage", f"another command ended {stage} meanwhile", hint="see `gitloop next`")


def _unfinished(stage: str, causes: Sequence[Finding]) -> Refusal:
    return Refusal("stage-unfinished", f"{stage} is not finished", causes=tuple(causes))
