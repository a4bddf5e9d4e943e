"""Takes one item of a batch as far as it can go without a person. It runs in a thread, in the item's worktree."""

import time
from threading import Event

from gitloop.actions.workspace import Workspace
from gitloop.agents.calls import Answer
from gitloop.batch.ledger import LedgerTask
from gitloop.batch.running import provision
from gitloop.batch.running.context import RunContext
from gitloop.batch.running.last_checks import reopen_if_goal_fails, reopen_if_tests_fail
from gitloop.batch.running.meter import Meter
from gitloop.batch.running.promotion import promote_or_fail
from gitloop.batch.running.rebase import finish_rebase
from gitloop.batch.running.retried import ask_goal_again
from gitloop.batch.running.set_up import set_up
from gitloop.batch.running.stray_edits import reporting_stray_edits
from gitloop.batch.running.task_scope import TaskScope
from gitloop.batch.running.trial import red_before_the_run, set_up_and_try
from gitloop.batch.states import WITH_AN_AGENT, TaskState
from gitloop.errors import Refusal
from gitloop.git.repository import Oid, Repository
from gitloop.git.working_tree import WorkingTree
from gitloop.git.writing import rebasing
from gitloop.git.writing.worktrees import uncommitted
from gitloop.loops.cycles.model import APPRAISE, FORGE, base_of
from gitloop.runner import run
from gitloop.runner.run import RunResult
from gitloop.runner.step_tracker import Listeners
from gitloop.system.process import Cancelled
from gitloop.trust.layout import Address
from gitloop.verdict.litter import untracked_work
from gitloop.verdict.task_base import starting_at

_STATE_AT_STAGE = {FORGE: TaskState.RUNNING, APPRAISE: TaskState.REVIEW}


class Worker:
    def __init__(self, context: RunContext, task: LedgerTask, repo: Repository, cancel: Event) -> None:
        self._context, self._run, self._ledger = context, context.run, context.ledger
        self._task, self._repo, self._cancel = task, repo, cancel
        self._charter = context.run.charter(task.item)
        self._meter = Meter(context.run, task, context.workspace.policy.tokens_per_run)
        self._listeners = Listeners(self._at_stage, self._meter.on_call, self._on_answer)

    def prepare(self) -> Workspace:
        if rebasing.is_rebasing(self._repo):
            with self._meter.timing():
                self._finish_rebase(self._workspace())
        workspace = self._workspace()
        set_up_and_try(self._run, workspace, self._task)
        provision.start_item(self._run, workspace, self._task)
        self._run.move(self._task.item, TaskState.PROVISIONED, note="", at_fault="")
        return workspace

    def work(self) -> None:
        workspace = self.prepare()
        with self._meter.timing(), reporting_stray_edits(self._run, workspace):
            self._run.move(self._task.item, TaskState.RUNNING, head="")
            if self._may_catch_up():
                workspace = self._rebase(workspace)
            ask_goal_again(self._run, workspace, self._task)
            self._converge(workspace)
            if self._ledger.commits:
                self._make_ready(workspace)
            else:
                self._run.move(
                    self._task.item, TaskState.DONE, note="its work is in its worktree, and is not committed"
                )

    def _may_catch_up(self) -> bool:
        """Whether it can be rebased before its agent starts, so that the agent sees what is new."""
        if not self._ledger.commits or self._context.stacking.unready_beneath(self._task):
            return False
        return not (self._is_in_place() or uncommitted(self._repo) or untracked_work(WorkingTree(self._repo)))

    def _make_ready(self, workspace: Workspace) -> None:
        item, stacking = self._task.item, self._context.stacking
        if below := stacking.unready_beneath(self._task):
            self._run.move(item, TaskState.PARKED, built=True, note=f"waits to be put on {below.id}")
            return
        if not self._is_in_place():
            workspace = self._rebase(workspace)
            self._converge(workspace)
        while self._is_reopened(workspace):
            self._converge(workspace)
        state = TaskState.PARKED if self._ledger.dependents[item] else TaskState.READY
        self._run.move(item, state, built=False, recheck=False, head=self._head(), ready_at=int(time.time()), note="")

    def _is_reopened(self, workspace: Workspace) -> bool:
        # In a group, a later task may have broken the goal of an earlier one.
        is_group = len(self._charter.tasks) > 1
        if (self._task.recheck or is_group) and reopen_if_goal_fails(workspace, self._task.item):
            return True
        return reopen_if_tests_fail(workspace, self._task.item, red_before_the_run(self._run))

    def _converge(self, workspace: Workspace) -> None:
        """Runs the item to its gate, promoting a task at most once."""
        while True:
            ending = run.run(
                workspace,
                Address(self._task.item),
                agent=self._ledger.agent,
                commits=self._ledger.commits,
                cancel=self._cancel,
                listeners=self._listeners,
                batch_scope=TaskScope(self._run, workspace),
            )
            if self._cancel.is_set():
                raise Cancelled
            if ending.result is not RunResult.STOPPED:
                return
            promote_or_fail(self._run, self._task.item, workspace, ending)

    def _is_in_place(self) -> bool:
        return self._context.stacking.is_in_place(self._repo, self._task, self._head())

    def _rebase(self, workspace: Workspace) -> Workspace:
        repo, head = self._repo, self._head()
        if dirty := uncommitted(repo):
            raise Refusal("uncommitted-change", f"{dirty[0]} is not committed, so the branch cannot be rebased")
        onto = self._context.stacking.start_point(repo, self._task)
        fork = self._context.relay.fork(repo, self._task, head) or head
        self._run.mark(self._task.item, recheck=True)
        workspace.progress(f"rebasing onto {onto[:12]}")
        rebasing.rebase(repo, onto, fork)
        self._finish_rebase(workspace)
        workspace = self._workspace()
        set_up(self._run, workspace)
        return workspace

    def _finish_rebase(self, workspace: Workspace) -> None:
        finish_rebase(workspace, self._task.item, self._charter, self._ledger.agent, self._listeners)

    def _workspace(self) -> Workspace:
        workspace = self._context.workspace_of(self._task, self._repo)
        if self._ledger.beneath(self._task) and not self._context.relay.fork(self._repo, self._task, self._head()):
            workspace.base = starting_at(workspace.base, self._head())  # no commit says yet where it began
        return workspace

    def _on_answer(self, answer: Answer) -> None:
        self._meter.on_answer(answer)
        if not answer.failure:
            self._run.mark(self._task.item, refusals=0)
            self._context.pause.end()

    def _at_stage(self, stage: str) -> None:
        state = _STATE_AT_STAGE.get(base_of(stage))
        if state and self._task.state in WITH_AN_AGENT:
            self._run.move(self._task.item, state)

    def _head(self) -> Oid:
        head = self._repo.commit("HEAD")
        assert head
        return head
