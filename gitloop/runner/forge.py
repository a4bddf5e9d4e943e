"""One attempt at a forge. It gives what is still wrong, judged by the diff."""

from collections.abc import Collection, Sequence
from typing import Protocol

from gitloop.actions.cycles import stages
from gitloop.actions.cycles.validators import validate
from gitloop.actions.task_notes import note_question, note_summary
from gitloop.agents.calls import Answer
from gitloop.errors import Finding, Refusal
from gitloop.loops.cycles.model import FORGE
from gitloop.runner import prompts
from gitloop.runner.availability import require_available
from gitloop.runner.questions import AGENT_QUESTION, question_in
from gitloop.runner.step_tracker import StepTracker
from gitloop.runner.steps import Findings, faults_of, has_edited, models_for, paths_outside
from gitloop.trust.charter import CharterTask
from gitloop.trust.layout import is_managed
from gitloop.verdict.cycles import scope
from gitloop.verdict.cycles.feedback import storable
from gitloop.verdict.cycles.status import CycleStatus
from gitloop.verdict.judge import Judge
from gitloop.verdict.result import ItemVerdict


class BatchScope(Protocol):
    """What only a task's run can decide, as it knows the plan and the other tasks."""

    def drop_own_tick(self, task: CharterTask, changed: Collection[str]) -> bool:
        """Puts the task's plan back, if it has changed only by the task's own tick. Says whether it did so."""

    def admit(self, task: CharterTask, paths: Sequence[str]) -> Findings:
        """Lets the task change all these paths beyond its list, or else none, and then says which are refused."""


def forge(
    tracker: StepTracker, status: CycleStatus, verdict: ItemVerdict, findings: Findings, batch: BatchScope | None
) -> Findings:
    workspace, stage, task = tracker.workspace, status.route.stage, status.task
    checks = [validator.command for validator in status.cycle.output.validators]
    agent = tracker.selector.agent(FORGE, models_for(status, FORGE), may_run=checks)
    if not _has_worked(tracker, status):
        stages.require_in_scope(status)  # what is out of scope already is not the agent's to mend
    prompt, before = prompts.forge_prompt(status, verdict, findings), tracker.whole_change(status.change)
    with tracker.guard.watching(stage) as undone:
        answer = tracker.ask(agent, prompt, stage, {"node": status.node.id, "stage": stage})
    judge = workspace.judge()
    if task and batch and batch.drop_own_tick(task, tracker.changed(judge.change)):
        judge = workspace.judge()
    now = _afresh(judge, status)
    require_available(answer, changed=has_edited(tracker, judge, before))
    if task and not answer.failure:
        _stop_at_a_question(tracker, now, task, answer)

    own = {artifact.path for artifact in verdict.node(status.node.id).artifacts}
    outside = paths_outside(tracker, judge, lambda path: now.may_write(path) or path in own)
    strays: Findings = scope.forge_violations(now.item, now.cycle, stage, outside)
    if outside and task and batch and not (answer.failure or undone):
        strays = batch.admit(task, outside)
        now = _afresh(workspace.judge(), status)
    if faults := faults_of(answer, undone, strays):
        return faults

    # On a first pass no review has left a digest to compare with, and the artefacts may be an earlier cycle's.
    is_first_pass = all(entry.stage != stage for entry in status.history)
    is_untouched = is_first_pass and not any(map(now.may_write, tracker.changed(now.change)))
    if is_untouched and (idle := _why_idle(tracker, now, answer)):
        return idle
    if task:
        note_summary(workspace, tracker.address, task.id, answer.text)
    comment, has_said_why = f"pass {status.passes + 1} of {now.limit}", bool(task and answer.text.strip())
    try:
        stages.finish_forge(workspace, status, comment, answer_all=True, may_be_empty=has_said_why)
    except Refusal as refusal:
        return refusal.causes or (refusal.finding,)
    return ()


def _afresh(judge: Judge, status: CycleStatus) -> CycleStatus:
    return CycleStatus(judge.change, judge.item(status.item.address), status.node)


def _has_worked(tracker: StepTracker, status: CycleStatus) -> bool:
    """In this stage, by any of its attempts."""
    return not all(is_managed(status.item.policy, path) for path in tracker.changed(status.change))


def _stop_at_a_question(tracker: StepTracker, status: CycleStatus, task: CharterTask, answer: Answer) -> None:
    if question := question_in(answer.text, changed=_has_worked(tracker, status)):
        note_question(tracker.workspace, tracker.address, task.id, question)
        hint = "this cost no attempt, and its edits are kept: answer it, and the task goes on"
        raise Refusal(AGENT_QUESTION, storable(question), hint=hint)


def _why_idle(tracker: StepTracker, status: CycleStatus, answer: Answer) -> Findings:
    """Of an agent that changed nothing. A task may have had nothing to do, if its agent says so and its goal agrees."""
    workspace, kind = tracker.workspace, status.cycle.output
    message = f"the agent changed nothing that matches {', '.join(kind.patterns.written)}"
    if not status.task:
        hint = "do the work in the files; if there is none to do, a person ends the stage with `gitloop complete`"
        return [Finding("agent-idle", message, hint=hint)] if status.outputs else ()
    hint = "do the work in the files; if there is none to do, say why"
    if not answer.text.strip():
        return [Finding("agent-idle", f"{message}, and said nothing", hint=hint)]
    if status.awaiting_forge:
        return [Finding("agent-idle", f"{message}, and feedback is unanswered", hint="mend it in the files")]
    goal = validate(kind, status.outputs, workspace.repo.root, workspace.policy.timeout, workspace.progress)
    if goal.remarks:
        failure = f"{message}, and the goal fails: {goal.remarks[0].text}"
        return [Finding("agent-idle", failure, hint="do the work in the files")]
    return ()
