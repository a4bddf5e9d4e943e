"""A run for a reader: its tasks as they stand, and the close-out."""

import shlex
from collections.abc import Mapping

from gitloop.batch.ledger import Ledger, LedgerTask, Topic, ledger_json
from gitloop.batch.runs import tally
from gitloop.batch.states import TaskState
from gitloop.hosts.host import PullState
from gitloop.report.data import Json
from gitloop.report.text import columns, padded, printable

_TITLE = 32


def run_json(ledger: Ledger) -> Json:
    content = ledger_json(ledger)
    for task in content["tasks"]:
        task.pop("failureRule", None)  # it is for `resume`; a reader has it in the note
    return {**content, "finished": ledger.finished, "spent": ledger.spent}


def status_rows(ledger: Ledger, steps: Mapping[str, str] | None = None) -> list[str]:
    return [f"run {ledger.run_id}: {tally(ledger)}", *task_rows(ledger, ledger.tasks, steps or {})]


def task_rows(ledger: Ledger, tasks: list[LedgerTask], steps: Mapping[str, str], room: int = _TITLE) -> list[str]:
    """`steps` has what each task that is at work last said. `room` is the most that a title may take."""
    room = min(room, _TITLE)
    titles = [_shortened(printable(task.title), room) for task in tasks]
    id_width = max((len(task.id) for task in tasks), default=0)
    title_width = max(map(columns, titles), default=0)
    rows = []
    for task, title in zip(tasks, titles, strict=True):
        summary = steps.get(task.id) or task_summary(ledger, task)
        rows.append(f"  {task.id:<{id_width}}  {padded(title, title_width)}  {task.state:<11}  {summary}")
    return rows


def _shortened(title: str, room: int) -> str:
    return title if len(title) <= room else f"{title[: room - 1]}…"


def close_out_rows(ledger: Ledger) -> list[str]:
    """Nothing that was deferred, downgraded, promoted or left uncommitted goes unnamed."""
    tasks = ledger.tasks
    ready = [task for task in ledger.first_tasks if task.awaits_merge]
    failed = [task for task in ledger.first_tasks if task.state is TaskState.FAILED]
    uncommitted = [task for task in ledger.first_tasks if task.over and not task.head]
    decisions = [one for one in ledger.decisions if one["at"] not in (Topic.PLAN, Topic.PROMOTION)]
    sections = {
        "waiting for a person": [row for task in ready for row in _how_to_land(ledger, task)],
        "failed": [row for task in failed for row in _failure(task, ledger.run_id)],
        "promoted": [f"{one.id}  to {one.tier} \u00d7 {one.depth}, {one.promoted}" for one in tasks if one.promoted],
        "deferred by the budget": [f"{task.id}  {task.deferred}" for task in tasks if task.deferred],
        "downgraded by the budget": [f"{task.id}  {task.downgraded}" for task in tasks if task.downgraded],
        "not committed (--automode without --afk)": [f"{task.id}  {task.worktree}" for task in uncommitted],
        "decided on the way": [decision["note"] for decision in decisions],
    }
    rows = status_rows(ledger)
    for title, lines in sections.items():
        if lines:
            rows += ["", title, *(f"  {line}" for line in lines)]
    rows.append("")
    if synthetic := [task.id for task in tasks if task.synthetic_id_reason]:
        rows.append(f"tracker: nothing was written for {', '.join(synthetic)}, whose ids are this run's own")
    if ledger.budget is not None:
        rows.append(f"budget: {ledger.spent:,} of {ledger.budget:,} tokens")
    rows.append(f"next: {_next_step(ledger, any_ready=bool(ready), any_failed=bool(failed))}")
    return rows


def _next_step(ledger: Ledger, *, any_ready: bool, any_failed: bool) -> str:
    if ledger.finished:
        return f"`gitloop batch clean {ledger.run_id}` removes the worktrees that have landed"
    any_deferred = any(task.deferred for task in ledger.first_tasks)
    if any_failed and not any_ready and not any_deferred:
        return "mend the cause, by hand if need be, and run the `gitloop batch retry` above"
    command = f"gitloop batch resume {ledger.run_id}"
    if any_deferred:
        command += " --budget TOKENS"
    return f"`{command}`, once one of those has landed" if any_ready else f"`{command}`"


def task_summary(ledger: Ledger, task: LedgerTask) -> str:
    host_says_more = task.pr_state is not PullState.OPEN or not task.note
    if task.awaits_merge and task.host_note and host_says_more:
        return task.host_note.partition("\n")[0]
    if task.note or task.deferred:
        return task.note.partition("\n")[0] or f"deferred ({task.deferred})"
    if task.awaits_merge:
        blocked = dict.fromkeys(other.id for other in ledger.dependents[task.item])
        return f"ready for review; it blocks {', '.join(blocked)}" if blocked else "ready for review"
    return f"on {ledger.base}" if task.over else ""


def _how_to_land(ledger: Ledger, task: LedgerTask) -> list[str]:
    heading = f"{task.id}  {task.branch}"
    if task.stacked_on and not ledger.by_id[task.stacked_on].over:
        heading += f", after {task.stacked_on}"
    command = f"cd {shlex.quote(task.worktree)} && gitloop approve && git commit -m Approve && "
    hosted = task.pr_state is PullState.OPEN
    command += f"git push origin {task.branch}  # then merge it on the host" if hosted else "gitloop land"
    notes = [f"  | {line}" for line in [*task.host_note.splitlines(), *task.note.splitlines()]]
    return [f"{heading}  {task.pr_url}".rstrip(), *notes, f"  {command}"]


def retry_command(task: LedgerTask, run: str) -> str:
    return shlex.join(["gitloop", "batch", "retry", task.at_fault or task.id, "--run", run])


def _failure(task: LedgerTask, run: str) -> list[str]:
    notes = [f"  | {line}" for line in task.note.splitlines()[:30]]
    return [f"{task.at_fault or task.id}  in {task.worktree}", *notes, f"  {retry_command(task, run)}"]
