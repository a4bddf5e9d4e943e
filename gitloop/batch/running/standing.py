"""A run as it stands now, for a reader. The ledger says only how it stood when a process last drove it."""

import contextlib

from gitloop.actions.workspace import Workspace
from gitloop.batch.running.context import RunContext
from gitloop.batch.running.waiting import park_or_release
from gitloop.batch.running.watcher import TaskWatcher
from gitloop.batch.runs import BatchRun, read_run
from gitloop.batch.states import AT_WORK, TaskState
from gitloop.batch.steering import requests
from gitloop.batch.steering.changes import apply
from gitloop.errors import GitloopError

_RESUME = "`gitloop batch resume` goes on with it"


def seen_afresh(workspace: Workspace, known: BatchRun) -> BatchRun:
    """A copy, checked against git with no fetch. It is never saved."""
    is_live = known.is_live
    run = read_run(known.repo, known.id)
    run.is_saved = False
    if not is_live:
        for _, request in requests.pending(run):  # whoever made it was cut short
            apply(run, request)
    context = RunContext(workspace, run, lambda task, message: None)
    idle = [task for task in run.ledger.first_tasks if task.state not in AT_WORK]
    with contextlib.suppress(GitloopError):
        base = context.relay.base(workspace.repo)
        TaskWatcher(context).check_all(idle, base)
        for task in park_or_release(context, idle, base):
            if not (is_live or task.note):
                run.mark(task.item, note=_RESUME)
    if not is_live:
        note_interruption(run)
    return run


def note_interruption(run: BatchRun) -> None:
    """For a run in which nothing is at work any more."""
    for task in run.ledger.first_tasks:
        task.since = 0
        if task.state in AT_WORK:
            run.move(task.item, TaskState.PLANNED, head="", note=f"interrupted; {_RESUME}")
