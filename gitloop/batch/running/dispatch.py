"""Drives a run: starts what may start, sees what has landed, and ends when all that is left waits for a person."""

import contextlib
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from gitloop.batch.ledger import LedgerTask
from gitloop.batch.model import AGENT_RUNS
from gitloop.batch.running.auto_land import AutoLander
from gitloop.batch.running.context import RunContext
from gitloop.batch.running.provision import add_worktree
from gitloop.batch.running.watcher import TaskWatcher
from gitloop.batch.running.worker import Worker
from gitloop.batch.states import AT_WORK, WITH_AN_AGENT, TaskState
from gitloop.git.repository import Oid
from gitloop.system.process import Cancelled, cancellable

_POLL = 1.0
_OUT_OF_BUDGET = "rung 2: the budget ran out"


class Dispatcher:
    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._watcher = TaskWatcher(context)
        self._auto_lander = AutoLander(context, self._watcher)
        self._working: dict[str, Future[None]] = {}
        self._preparing: dict[str, Future[None]] = {}

    def drive(self, changed: Callable[[], None], *, watch: bool) -> None:
        """`changed` hears that the ledger has changed."""
        context = self._context

        def on_change() -> None:
            context.wake.set()
            changed()

        context.run.changed = on_change
        with ThreadPoolExecutor(context.ledger.max + 1) as pool:
            try:
                self._replan_lost_worktrees()
                while self._tick(pool) or (watch and any(task.awaits_merge for task in context.ledger.first_tasks)):
                    context.wake.wait(_POLL)
            finally:
                context.cancel.set()

    def _replan_lost_worktrees(self) -> None:
        """The ledger says what was true when it was written."""
        for task in self._context.ledger.first_tasks:
            begun = task.state in AT_WORK or task.awaits_merge or task.built
            if begun and not os.path.isdir(task.worktree):
                self._context.run.move(task.item, TaskState.PLANNED, note="its worktree was gone")

    def _tick(self, pool: ThreadPoolExecutor) -> bool:
        """Whether anything will happen without a person."""
        context = self._context
        context.wake.clear()
        self._collect_finished_jobs()
        base = self._watcher.base()
        idle = self._idle()
        for task in idle:
            self._watcher.check(task, base)
        for task in reversed(idle):
            if task.state is TaskState.MERGED and all(other.over for other in context.ledger.dependents[task.item]):
                context.run.move(task.item, TaskState.DONE)
        self._start(pool, self._park_or_release(idle, base))
        landing = self._poll_ready_tasks(base)
        return bool(self._working or self._preparing) or landing

    def _collect_finished_jobs(self) -> None:
        for jobs in (self._working, self._preparing):
            for item in [item for item, job in jobs.items() if job.done()]:
                jobs.pop(item).result()

    def _idle(self) -> list[LedgerTask]:
        """The main thread may move only these. Any other is its worker's."""
        busy = self._working.keys() | self._preparing.keys()
        return [task for task in self._context.ledger.first_tasks if task.item not in busy]

    def _poll_ready_tasks(self, base: Oid) -> bool:
        """Whether the host or `--afk` is about to land one."""
        ready = [task for task in self._idle() if task.awaits_merge]
        pending = False
        if publisher := self._context.publisher:
            for task in ready:
                pending |= self._watcher.sync(publisher, task)
        for task in ready:
            if task.delegated:
                pending |= self._auto_lander.poll(task, base)
        return pending

    def _park_or_release(self, idle: list[LedgerTask], base: Oid) -> list[LedgerTask]:
        """Parks the tasks that must wait, and gives those that may start."""
        run = self._context.run
        startable = []
        with run.at_once():
            for task in idle:
                if task.over or task.awaits_merge or task.state is TaskState.FAILED or task.deferred:
                    continue
                if why := self._why_parked(task, base):
                    run.move(task.item, TaskState.PARKED, head="", note=why)
                else:
                    startable.append(task)
        return startable

    def _why_parked(self, task: LedgerTask, base: Oid) -> str | None:
        ledger = self._context.ledger
        blockers = [ledger.by_id[name] for one in ledger.by_item[task.item] for name in one.blockers]
        for blocker in blockers:
            if why := self._why_held_by(blocker, base):
                return why
        below = self._context.relay.stacked_on(task)
        if below is None or below.awaits_merge:
            return None
        below_has_begun = below.state in WITH_AN_AGENT or below.built
        if below_has_begun and not task.built and ledger.commits:
            return None
        return self._why_held_by(below, base)

    def _why_held_by(self, blocker: LedgerTask, base: Oid) -> str | None:
        context = self._context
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

    def _start(self, pool: ThreadPoolExecutor, startable: list[LedgerTask]) -> None:
        context = self._context
        waiting: list[LedgerTask] = []
        for task in startable:
            if waiting or len(self._working) >= context.ledger.max:
                waiting.append(task)
            elif self._is_affordable(task):
                self._working[task.item] = self._submit(pool, task, Worker.work)
            elif self._working:
                waiting.append(task)  # the pool narrows before anything is deferred
            else:
                context.say(task.id, "deferred: the budget ran out")
                context.run.move(task.item, TaskState.PLANNED, deferred=_OUT_OF_BUDGET, note="")
        self._prepare_next(pool, waiting)

    def _prepare_next(self, pool: ThreadPoolExecutor, waiting: list[LedgerTask]) -> None:
        """While every slot is taken, the next few worktrees are made ready, one at a time."""
        ledger = self._context.ledger
        settled = all(ledger.by_item[item][0].state in WITH_AN_AGENT for item in self._working)
        bare = [task for task in waiting[: ledger.max] if not os.path.isdir(task.worktree)]
        if bare and settled and ledger.budget is None and not self._preparing:
            self._preparing[bare[0].item] = self._submit(pool, bare[0], Worker.prepare)

    def _is_affordable(self, task: LedgerTask) -> bool:
        """A task that has begun is always finished."""
        ledger = self._context.ledger
        if ledger.budget is None or os.path.isdir(task.worktree):
            return True
        runs = sum(AGENT_RUNS[one.depth] for item in (*self._working, task.item) for one in ledger.by_item[item])
        return ledger.spent + runs * self._context.workspace.policy.tokens_per_run <= ledger.budget

    def _submit(self, pool: ThreadPoolExecutor, task: LedgerTask, job: Callable[[Worker], object]) -> Future[None]:
        context = self._context

        def attempt() -> None:
            if task.state is TaskState.FAILED:
                return  # it got no worktree
            with (
                context.failing_on_error(task),
                contextlib.suppress(Cancelled),
                cancellable(context.cancel),
                context.worker(task) as worker,
            ):
                job(worker)
                if task.awaits_merge:
                    context.notify(task, "batch.task_ready", f"ready on {task.branch}")

        with context.failing_on_error(task):
            add_worktree(context.run, context.workspace.policy, task, context.relay.start_point(context.repo, task))
        future = pool.submit(attempt)
        future.add_done_callback(lambda _: context.wake.set())
        return future
