"""The files that started tasks hold, for a plan that is made while they are under way."""

import contextlib

from gitloop.batch.landing.relay import Relay
from gitloop.batch.ledger import LedgerTask
from gitloop.batch.model import Claim
from gitloop.batch.runs import BatchRun, read_run, run_ids
from gitloop.batch.states import Hold, TaskState
from gitloop.errors import GitloopError
from gitloop.git.repository import Repository
from gitloop.loops.task_files import EVERYTHING
from gitloop.trust.policy import Policy


def claims(repo: Repository, policy: Policy, own: BatchRun | None = None) -> tuple[Claim, ...]:
    """`own` is the run that the plan is added to. A run that cannot be read is passed over."""
    found = [_claim(task.id, task) for task in own.ledger.tasks] if own else []
    for run_id in run_ids(repo):
        if own and run_id == own.id:
            continue
        with contextlib.suppress(GitloopError):
            run = read_run(repo, run_id)
            held = [task for task in run.ledger.tasks if holds_its_files(run, task, policy)]
            found += [_claim(f"{run_id}/{task.id}", task) for task in held]
    return tuple(found)


def holds_its_files(run: BatchRun, task: LedgerTask, policy: Policy) -> bool:
    """Whether its change is on the way to the base. One that has failed, or whose run has stopped, may never come."""
    is_coming = task.awaits_merge or task.built or task.held is Hold.QUESTION or run.is_live
    if task.over or task.state is TaskState.FAILED or not is_coming:
        return False
    relay = Relay(run, policy)
    return relay.why_not_landed(run.repo, task, relay.base(run.repo)) is not None


def _claim(name: str, task: LedgerTask) -> Claim:
    return Claim(name, tuple(task.files) or (EVERYTHING,), task.plan_slice, task.over)
