"""Which tasks may start, and why the others may not."""

import contextlib
from collections.abc import Sequence

from gitloop.batch.claims import holds_its_files
from gitloop.batch.ledger import LedgerTask
from gitloop.batch.running.context import RunContext
from gitloop.batch.runs import read_run
from gitloop.batch.states import WITH_AN_AGENT, TaskState
from gitloop.errors import GitloopError
from gitloop.git.repository import Oid


def park_or_release(context: RunContext, idle: Sequence[LedgerTask], base: Oid) -> list[LedgerTask]:
    """Parks the tasks that must wait, and gives those that may start."""
    run, startable = context.run, []
    with run.at_once():
        for task in idle:
            if task.over or task.awaits_merge or task.state is TaskState.FAILED or task.deferred or task.held:
                continue
            if why := _why_waiting(context, task, base):
                run.move(task.item, TaskState.PARKED, head="", note=why)
                continue
            startable.append(task)
            if task.state is TaskState.PARKED and not task.refusals:
                run.move(task.item, TaskState.PLANNED, note="")
    return startable


def _why_waiting(context: RunContext, task: LedgerTask, base: Oid) -> str | None:
    ledger = context.ledger
    for name in (name for one in ledger.by_item[task.item] for name in one.behind):
        if _is_under_way_elsewhere(context, name):
            return f"waits for {name} to land"
    for blocker in ledger.blockers(task):
        may_build_on_it = ledger.works_ahead and blocker.awaits_merge
        if not may_build_on_it and (why := _why_held_by(context, blocker, base)):
            return why
    return _why_not_stackable(context, task, base) or context.stacking.why_no_start_point(context.repo, task, base)


def _why_not_stackable(context: RunContext, task: LedgerTask, base: Oid) -> str | None:
    ledger = context.ledger
    below = ledger.stacked_on(task)
    if below is None or below.awaits_merge:
        return None
    below_has_begun = below.state in WITH_AN_AGENT or below.built
    if below_has_begun and not task.built and ledger.commits:
        return None
    return _why_held_by(context, below, base)


def _why_held_by(context: RunContext, blocker: LedgerTask, base: Oid) -> str | None:
    waits = f"waits for {blocker.id}"
    if blocker.state is TaskState.FAILED:
        return f"{waits}, which failed"
    if not blocker.over:
        return f"{waits}, which is deferred" if blocker.deferred else waits
    why = context.relay.why_not_landed(context.repo, blocker, base)
    if why is None:
        return None
    if not context.ledger.commits:
        return f"{waits}: --automode without --afk commits nothing"
    return f"{waits}: {why}"


def _is_under_way_elsewhere(context: RunContext, name: str) -> bool:
    """A run that is gone, or cannot be read, holds nothing back."""
    run_id, _, task_id = name.partition("/")
    with contextlib.suppress(GitloopError):
        other = read_run(context.repo, run_id)
        return holds_its_files(other, other.task(task_id), context.workspace.policy)
    return False
