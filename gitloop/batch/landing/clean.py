"""`batch clean`: removes a run's worktrees where nothing can be lost. Branches stay."""

import contextlib
import os

from gitloop.batch.landing.relay import Relay
from gitloop.batch.ledger import LedgerTask
from gitloop.batch.runs import BatchRun
from gitloop.errors import GitloopError
from gitloop.git.repository import Repository
from gitloop.git.writing import worktrees
from gitloop.system.process import clean_environment
from gitloop.trust.policy import Policy


def clean_worktrees(run: BatchRun, policy: Policy) -> dict[str, str | None]:
    """By worktree, why it was kept. None for one that was removed."""
    relay, results = Relay(run, policy), {}
    for task in run.ledger.first_tasks:
        if os.path.isdir(task.worktree):
            try:
                results[task.worktree] = _why_kept(run, relay, task)
                if results[task.worktree] is None:
                    run.mark(task.item, head=relay.tip(run.repo, task) or task.head)
                    worktrees.remove(run.repo, task.worktree)
                    with contextlib.suppress(OSError):
                        os.rmdir(os.path.dirname(task.worktree))
            except GitloopError as error:
                results[task.worktree] = error.finding.message
    return results


def _why_kept(run: BatchRun, relay: Relay, task: LedgerTask) -> str | None:
    if not os.path.dirname(task.worktree).endswith(f"-batch-{run.id}"):
        return "gitloop did not put it there"
    if os.path.samefile(task.worktree, run.repo.root):
        return "this command is running in it"
    with Repository.discover(task.worktree, clean_environment()) as repo:
        if repo.branch() != task.branch:
            return f"it is not on {task.branch}"
        if why := relay.why_not_landed(run.repo, task, relay.base(run.repo)):
            return f"it has not landed: {why}"
        extra = worktrees.leftovers(repo)
    if len(extra) > 1:
        return f"{extra[0]} is not committed, nor are {len(extra) - 1} more"
    return f"{extra[0]} is not committed" if extra else None
