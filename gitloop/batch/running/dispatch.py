"""Drives a run: starts what may start, sees what has landed, and ends when all that is left waits for a person."""

import contextlib
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from gitloop.actions.workspace import Workspace
from gitloop.batch.ledger import DONE, FAILED, MERGED, PARKED, PLANNED, PROVISIONED, REVIEW, RUNNING, LedgerTask
from gitloop.batch.model import AGENT_RUNS
from gitloop.batch.running.auto_land import AutoLander
from gitloop.batch.running.context import RunContext
from gitloop.batch.running.provision import add_worktree
from gitloop.batch.running.watcher import TaskWatcher
from gitloop.batch.running.worker import Worker
from gitloop.batch.runs import BatchRun
from gitloop.git.repository import Oid
from gitloop.hosts import host as hosting
from gitloop.system.process import Cancelled, cancellable

_POLL = 1.0
_OUT_OF_BUDGET = "rung 2: the budget ran out"


class Dispatcher:
    """`changed` hears that the ledger has changed."""

    def __init__(
        self,
        workspace: Workspace,
        run: BatchRun,
        say: Callable[[str, str], None],
        changed: Callable[[], None],
        host: hosting.Host | None = None,
    ) -> None:
        context = RunContext(workspace, run, say, host)
        self.context, self.repo, self.run, self.ledger, self.relay = (
            context,
            context.repo,
            context.run,
            context.ledger,
            context.relay,
        )
        self._watcher = TaskWatcher(context)
        self._auto_lander = AutoLander(context, self._watcher)
        self._firsts = [tasks[0] for tasks in self.ledger.by_item.values()]
        self._working: dict[str, Future[None]] = {}
        self._preparing: dict[str, Future[None]] = {}

        def on_change() -> None:
            context.wake.set()
            changed()

        run.changed = on_change

    def drive(self, *, watch: bool) -> None:
        with ThreadPoolExecutor(self.ledger.max + 1) as pool:
            try:
                self._verify()
                while self._tick(pool) or (watch and any(task.awaits_merge for task in self._firsts)):
                    self.context.wake.wait(_POLL)
            finally:
                self.context.cancel.set()

    def _verify(self) -> None:
        """The ledger says what was true when it was written."""
        for task in self._firsts:
            begun = task.state in (PROVISIONED, RUNNING, REVIEW) or task.awaits_merge or task.built
            if begun and not os.path.isdir(task.worktree):
                self.run.mark(task.item, state=PLANNED, note="its worktree was gone")

    def _tick(self, pool: ThreadPoolExecutor) -> bool:
        """Whether anything will happen without a person."""
        self.context.wake.clear()
        for jobs in (self._working, self._preparing):
            for item in [item for item, job in jobs.items() if job.done()]:
                jobs.pop(item).result()
        base = self._watcher.base()
        idle = [task for task in self._firsts if task.item not in self._working and task.item not in self._preparing]
        for task in idle:
            self._watcher.check(task, base)
        for task in reversed(idle):
            if task.state == MERGED and all(other.over for other in self.ledger.dependents[task.item]):
                self.run.mark(task.item, state=DONE)
        with self.run.at_once():
            startable = [task for task in idle if self._may_start(task, base)]
        self._start(pool, startable)
        pending = [
            self._watcher.sync(self.context.publisher, task)
            for task in idle
            if task.awaits_merge and self.context.publisher
        ]
        pending += [self._auto_lander.poll(task, base) for task in idle if task.awaits_merge and task.delegated]
        return bool(self._working or self._preparing) or any(pending)

    def _may_start(self, task: LedgerTask, base: Oid) -> bool:
        if task.over or task.awaits_merge or task.state == FAILED or task.deferred:
            return False
        if why := self._why_parked(task, base):
            self.run.mark(task.item, state=PARKED, head="", note=why)
        return not why

    def _why_parked(self, task: LedgerTask, base: Oid) -> str | None:
        blockers = [self.ledger.by_id[name] for one in self.ledger.by_item[task.item] for name in one.blockers]
        for blocker in blockers:
            if why := self._why_held_by(blocker, base):
                return why
        below = self.relay.stacked_on(task)
        if below is None or below.awaits_merge:
            return None
        if not task.built and self.ledger.commits and (below.state in (RUNNING, REVIEW) or below.built):
            return None
        return self._why_held_by(below, base)

    def _why_held_by(self, blocker: LedgerTask, base: Oid) -> str | None:
        if not blocker.over:
            how = ", which failed" if blocker.state == FAILED else ", which is deferred" if blocker.deferred else ""
            return f"waits for {blocker.id}{how}"
        why = self.relay.why_not_landed(self.repo, blocker, base)
        if why and not self.ledger.commits:
            why = "--automode without --afk commits nothing"
        return why and f"waits for {blocker.id}: {why}"

    def _start(self, pool: ThreadPoolExecutor, startable: list[LedgerTask]) -> None:
        """While every slot is taken, the next few worktrees are made ready, one at a time."""
        waiting: list[LedgerTask] = []
        for task in startable:
            if waiting or len(self._working) >= self.ledger.max:
                waiting.append(task)
            elif self._is_affordable(task):
                self._submit(pool, self._working, task, Worker.work)
            elif self._working:
                waiting.append(task)  # the pool narrows before anything is deferred
            else:
                self.context.say(task.id, "deferred: the budget ran out")
                self.run.mark(task.item, state=PLANNED, deferred=_OUT_OF_BUDGET, note="")
        settled = all(self.ledger.by_item[item][0].state in (RUNNING, REVIEW) for item in self._working)
        bare = [task for task in waiting[: self.ledger.max] if not os.path.isdir(task.worktree)]
        if bare and settled and self.ledger.budget is None and not self._preparing:
            self._submit(pool, self._preparing, bare[0], Worker.prepare)

    def _is_affordable(self, task: LedgerTask) -> bool:
        """A task that has begun is always finished."""
        if self.ledger.budget is None or os.path.isdir(task.worktree):
            return True
        runs = sum(AGENT_RUNS[one.depth] for item in (*self._working, task.item) for one in self.ledger.by_item[item])
        return self.ledger.spent + runs * self.context.workspace.policy.tokens_per_run <= self.ledger.budget

    def _submit(
        self, pool: ThreadPoolExecutor, jobs: dict[str, Future[None]], task: LedgerTask, job: Callable[[Worker], object]
    ) -> None:
        def attempt() -> None:
            with (
                self.context.failing_on_error(task),
                contextlib.suppress(Cancelled),
                cancellable(self.context.cancel),
                self.context.worker(task) as one,
            ):
                job(one)
                if task.awaits_merge:
                    self.context.notify(task, "batch.task_ready", f"ready on {task.branch}")

        with self.context.failing_on_error(task):
            add_worktree(self.run, self.context.workspace.policy, task, self.relay.start_point(self.repo, task))
        jobs[task.item] = pool.submit(attempt if task.state != FAILED else lambda: None)
        jobs[task.item].add_done_callback(lambda _: self.context.wake.set())
