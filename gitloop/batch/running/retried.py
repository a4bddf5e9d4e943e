"""What `batch retry` does before it spends a pass. The cause may have been outside the code, and be mended."""

import os
from pathlib import Path

from gitloop.actions.cycle_writer import CycleWriter
from gitloop.actions.cycles.complete import at_cycle, move_on
from gitloop.actions.cycles.stages import require_in_scope
from gitloop.actions.cycles.validators import validate
from gitloop.actions.workspace import Workspace
from gitloop.batch.ledger import LedgerTask
from gitloop.batch.running.provision import commit_folder
from gitloop.batch.running.set_up import forget_set_up
from gitloop.batch.runs import BatchRun
from gitloop.errors import Refusal
from gitloop.git.repository import Repository
from gitloop.loops.task_loop import GOAL, IMPLEMENT
from gitloop.system.atomic_write import write_atomic
from gitloop.system.process import clean_environment
from gitloop.trust.layout import Address
from gitloop.verdict.cycles.feedback import FeedbackState
from gitloop.verdict.cycles.status import CycleStatus

_PASSES_NOW = "no findings, with no further pass"


def note_retry(run: BatchRun, task: LedgerTask, *, needs_forge: bool = False) -> None:
    """`needs_forge` is for a retry that tells the agent something, which a goal that passes does not answer."""
    if os.path.exists(f"{task.worktree}/.git"):
        with Repository.discover(task.worktree, clean_environment()) as repo:
            forget_set_up(repo)
    if needs_forge:
        _mark(run, task).unlink(missing_ok=True)
    else:
        write_atomic(_mark(run, task), b"")


def ask_goal_again(run: BatchRun, workspace: Workspace, task: LedgerTask) -> None:
    """Once after a retry, in a worktree that is set up. If only the goal held the task and it passes, it goes on."""
    mark, address = _mark(run, task), Address(task.item)
    if not mark.exists():
        return
    status = at_cycle(workspace.judge(), address)
    if _is_held_only_by_goal(status):
        status = _settle_if_goal_passes(workspace, status)
    # Read from the history, so that a run which was killed here finishes the job.
    was_just_settled = bool(status.history) and status.history[-1].comment == _PASSES_NOW
    if was_just_settled and status.digest == status.recorded_digest:
        move_on(workspace, address, status.node.id)
        if run.ledger.commits:
            message = f"[{status.cycle.id}] {GOAL}: {_PASSES_NOW}"
            commit_folder(workspace, status.item.folder, message, [step.path for step in status.recorded_outputs])
    mark.unlink()


def _mark(run: BatchRun, task: LedgerTask) -> Path:
    return run.charter_path(task.item).with_name("retried")


def _is_held_only_by_goal(status: CycleStatus) -> bool:
    """A goal can pass before any work is done, and it says nothing of what a reviewer or a person asked for."""
    if status.route.stage != IMPLEMENT or status.unanswered or not status.outputs:
        return False
    try:
        require_in_scope(status)
    except Refusal:
        return False
    return {item.source for item in status.awaiting_forge} == {GOAL}


def _settle_if_goal_passes(workspace: Workspace, seen: CycleStatus) -> CycleStatus:
    """Gives the cycle as it then stands."""
    address, root, timeout = seen.item.address, workspace.repo.root, workspace.policy.timeout
    if validate(seen.cycle.output, seen.outputs, root, timeout, workspace.progress).as_findings():
        return seen
    with workspace.lock(address):
        status = _as_it_is_now(workspace, seen)
        if (status.entries, status.steps, status.feedback) != (seen.entries, seen.steps, seen.feedback):
            return seen
        writer = CycleWriter(workspace, status)
        for item in status.awaiting_forge:
            writer.moved(writer.moved(item, FeedbackState.ACTIONED, IMPLEMENT), FeedbackState.RESOLVED, GOAL)
        writer.finish(GOAL, _PASSES_NOW)
    workspace.progress(f"{GOAL}: {_PASSES_NOW}")
    return _as_it_is_now(workspace, seen)


def _as_it_is_now(workspace: Workspace, seen: CycleStatus) -> CycleStatus:
    judge = workspace.judge()
    return CycleStatus(judge.change, judge.item(seen.item.address), seen.node)
