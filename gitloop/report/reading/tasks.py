"""What a person reads of each task of a batch's item."""

from collections.abc import Iterator, Sequence

from gitloop.errors import Finding, InputError
from gitloop.loops.promotions import promoted
from gitloop.loops.task_loop import GOAL
from gitloop.report.reading.model import Result, TaskReading
from gitloop.trust.change import Change
from gitloop.trust.steps import Step
from gitloop.verdict.cycles.feedback import FeedbackState
from gitloop.verdict.cycles.scope import unlisted
from gitloop.verdict.cycles.status import CycleStatus
from gitloop.verdict.item import Item
from gitloop.verdict.result import Status

UNLISTED = "not in the signed list of files"


def task_readings(change: Change, item: Item) -> Iterator[TaskReading]:
    for task in item.tasks:
        status = CycleStatus(change, item, item.graph.nodes[task.cycle])
        promotion = ""
        if made := item.promotions.get(task.id):
            now, why = promoted(task, made), made.failure.partition("\n")[0]
            promotion = f"from {task.tier} \u00d7 {task.depth} to {now.tier} \u00d7 {now.depth}: {why}"
        try:
            goal, changed_nothing = list(_goal_results(status)), bool(status.history) and not status.outputs
        except InputError as error:  # such a task can still be sent back
            goal, changed_nothing = [Result("goal", Status.WAIT, error.finding.headline)], False
        notes = status.notes
        yield TaskReading(task.id, task.title, goal, changed_nothing, notes.summary, notes.exchanges, promotion)


def task_remarks(task: TaskReading) -> Iterator[tuple[str, str]]:
    """Labels and their texts, for the terminal and the page alike."""
    if task.changed_nothing:
        yield "result", "nothing was changed"
    if task.promotion:
        yield "promoted", task.promotion
    for question, answer in task.exchanges:
        if question:
            yield "the agent asked", question
        yield "answer (unsigned)" if question else "it was told (unsigned)", answer or "none was given"
    if task.summary:
        yield "the agent's words (unverified)", task.summary


def unlisted_notices(change: Change, item: Item, steps: Sequence[Step]) -> list[Finding]:
    """From the signed charter and the bound change alone, so no unsigned note can hide one."""
    paths = unlisted(change, item.tasks, [step.path for step in steps]) if item.tasks else []
    return [Finding("unlisted-file", f"{path} is changed, and is {UNLISTED}", path) for path in paths]


def _goal_results(status: CycleStatus) -> Iterator[Result]:
    last = next((entry for entry in reversed(status.history) if entry.stage == GOAL), None)
    live = [one for one in status.feedback if one.cycle == status.cycle.id and one.state is not FeedbackState.RESOLVED]
    for validator in status.cycle.output.validators:
        command = f"`{validator.command}`"
        if any(one.tag == validator.tag for one in live):
            yield Result("goal", Status.BLOCK, f"{command} failed")
        elif last is None:
            yield Result("goal", Status.WAIT, f"{command} has not been run")
        elif last.digest != status.digest:
            yield Result("goal", Status.WAIT, f"{command} passed, but the task's files have changed since")
        else:
            yield Result("goal", Status.PASS, f"{command} passed, by the unsigned history")
