"""Takes one item of a batch as far as it can go without a person. It runs in a thread, in the item's worktree."""

import time
from collections.abc import Callable
from threading import Event

from gitloop.actions.workspace import Workspace
from gitloop.agents.calls import Answer
from gitloop.batch.landing.relay import Relay
from gitloop.batch.ledger import LedgerTask
from gitloop.batch.running import provision
from gitloop.batch.running.promotion import promote_or_fail
from gitloop.batch.running.rebase import finish_rebase, reopen_if_goal_fails
from gitloop.batch.runs import BatchRun
from gitloop.batch.states import WITH_AN_AGENT, TaskState
from gitloop.errors import Refusal
from gitloop.git import ancestry
from gitloop.git.repository import Oid, Repository
from gitloop.git.writing import rebasing
from gitloop.git.writing.worktrees import uncommitted
from gitloop.loops.cycles.model import APPRAISE, FORGE, base_of
from gitloop.runner import run
from gitloop.runner.run import RunResult
from gitloop.runner.step_tracker import Listeners
from gitloop.system.process import Cancelled
from gitloop.trust.layout import Address

_STATE_AT_STAGE = {FORGE: TaskState.RUNNING, APPRAISE: TaskState.REVIEW}


class Worker:
    def __init__(
        self, run: BatchRun, relay: Relay, task: LedgerTask, repo: Repository, say: Callable[[str], None], cancel: Event
    ) -> None:
        self.run = run
        self.ledger = run.ledger
        self.relay = relay
        self.task = task
        self.address = Address(task.item)
        self.repo = repo
        self._say = say
        self._cancel = cancel
        self.charter = run.charter(task.item)

    def workspace(self) -> Workspace:
        """A stacked branch is judged against the commit that it was stacked on, so its change is its own."""
        base, head = self.relay.base(self.repo), self._head()
        fork = self.relay.fork(self.repo, self.task, head) or head
        is_on_base = ancestry.is_ancestor(self.repo, fork, base)
        return Workspace(self.repo, base if is_on_base else fork, progress=self._say)

    def prepare(self) -> Workspace:
        if rebasing.is_rebasing(self.repo):
            self._finish_rebase(self.workspace())
        workspace = self.workspace()
        provision.set_up(workspace)
        provision.start_item(self.run, workspace, self.task)
        self.run.move(self.task.item, TaskState.PROVISIONED, note="", at_fault="")
        return workspace

    def work(self) -> None:
        item = self.task.item
        workspace = self.prepare()
        self.run.move(item, TaskState.RUNNING, head="")
        self._converge(workspace)
        if not self.ledger.commits:
            self.run.move(item, TaskState.DONE, note="its work is in its worktree, and is not committed")
            return
        below = self.relay.stacked_on(self.task)
        if below and not (below.awaits_merge or below.over):
            self.run.move(item, TaskState.PARKED, built=True, note=f"waits to be put on {below.id}")
            return
        workspace = self._rebase(workspace)
        # In a group, a later task may have broken the goal of an earlier one.
        is_group = len(self.charter.tasks) > 1
        while (self.task.recheck or is_group) and reopen_if_goal_fails(workspace, item):
            self._converge(workspace)
        state = TaskState.PARKED if self.ledger.dependents[item] else TaskState.READY
        self.run.move(item, state, built=False, recheck=False, head=self._head(), ready_at=int(time.time()), note="")

    def _converge(self, workspace: Workspace) -> None:
        """Runs the item to its gate, promoting a task at most once."""
        while True:
            ending = run.run(
                workspace,
                self.address,
                agent=self.ledger.agent,
                commits=self.ledger.commits,
                cancel=self._cancel,
                listeners=Listeners(on_stage=self._at_stage),
            )
            self._count_tokens(workspace, ending.tokens, ending.agent_runs)
            if self._cancel.is_set():
                raise Cancelled
            if ending.result is not RunResult.STOPPED:
                return
            promote_or_fail(self.run, self.task.item, workspace, ending)

    def _rebase(self, workspace: Workspace) -> Workspace:
        repo, head = self.repo, self._head()
        onto = self.relay.start_point(repo, self.task)
        fork = self.relay.fork(repo, self.task, head) or head
        if ancestry.is_ancestor(repo, onto, head):
            return workspace
        if dirty := uncommitted(repo):
            raise Refusal("uncommitted-change", f"{dirty[0]} is not committed, so the branch cannot be rebased")
        self.run.mark(self.task.item, recheck=True)
        self._say(f"rebasing onto {onto[:12]}")
        # After a squash or a rebase of the branch below, its old commits are left behind.
        rebasing.rebase(repo, onto, onto if ancestry.is_ancestor(repo, fork, onto) else fork)
        self._finish_rebase(workspace)
        workspace = self.workspace()
        self._converge(workspace)
        return workspace

    def _finish_rebase(self, workspace: Workspace) -> None:
        def on_answer(answer: Answer) -> None:
            self._count_tokens(workspace, answer.tokens, 1)

        finish_rebase(workspace, self.task.item, self.charter, self.ledger.agent, on_answer)

    def _count_tokens(self, workspace: Workspace, tokens: int | None, runs: int) -> None:
        if runs:
            self.task.tokens += tokens if tokens is not None else runs * workspace.policy.tokens_per_run
            self.run.save()

    def _at_stage(self, stage: str) -> None:
        state = _STATE_AT_STAGE.get(base_of(stage))
        if state and self.task.state in WITH_AN_AGENT:
            self.run.move(self.task.item, state)

    def _head(self) -> Oid:
        head = self.repo.commit("HEAD")
        assert head
        return head
