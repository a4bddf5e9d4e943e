"""Drives a run: starts what may start, sees what has landed, and ends when all that is left waits for a person."""

import contextlib
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from gitloop.actions.workspace import Workspace
from gitloop.batch.ledger import DONE, FAILED, MERGED, PARKED, PLANNED, PROVISIONED, REVIEW, RUNNING, Row
from gitloop.batch.model import AGENT_RUNS
from gitloop.batch.running.auto_land import Vigil
from gitloop.batch.running.context import Crew
from gitloop.batch.running.provision import add_worktree
from gitloop.batch.running.watcher import Lookout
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
        crew = Crew(workspace, run, say, host)
        self.crew, self.repo, self.run, self.ledger, self.relay = crew, crew.repo, crew.run, crew.ledger, crew.relay
        self._lookout = Lookout(crew)
        self._vigil = Vigil(crew, self._lookout)
        self._firsts = [rows[0] for rows in self.ledger.units.values()]
        self._working: dict[str, Future[None]] = {}
        self._preparing: dict[str, Future[None]] = {}

        def on_change() -> None:
            crew.wake.set()
            changed()

        run.changed = on_change

    def drive(self, *, watch: bool) -> None:
        with ThreadPoolExecutor(self.ledger.max + 1) as pool:
            try:
                self._verify()
                while self._tick(pool) or (watch and any(row.awaits_merge for row in self._firsts)):
                    self.crew.wake.wait(_POLL)
            finally:
                self.crew.cancel.set()

    def _verify(self) -> None:
        """The ledger says what was true when it was written."""
        for row in self._firsts:
            begun = row.state in (PROVISIONED, RUNNING, REVIEW) or row.awaits_merge or row.built
            if begun and not os.path.isdir(row.worktree):
                self.run.mark(row.item, state=PLANNED, note="its worktree was gone")

    def _tick(self, pool: ThreadPoolExecutor) -> bool:
        """Whether anything will happen without a person."""
        self.crew.wake.clear()
        for jobs in (self._working, self._preparing):
            for item in [item for item, job in jobs.items() if job.done()]:
                jobs.pop(item).result()
        base = self._lookout.base()
        idle = [row for row in self._firsts if row.item not in self._working and row.item not in self._preparing]
        for row in idle:
            self._lookout.look_at(row, base)
        for row in reversed(idle):
            if row.state == MERGED and all(other.over for other in self.ledger.dependents[row.item]):
                self.run.mark(row.item, state=DONE)
        with self.run.at_once():
            startable = [row for row in idle if self._may_start(row, base)]
        self._start(pool, startable)
        pending = [
            self._lookout.sync(self.crew.publisher, row) for row in idle if row.awaits_merge and self.crew.publisher
        ]
        pending += [self._vigil.keep(row, base) for row in idle if row.awaits_merge and row.delegated]
        return bool(self._working or self._preparing) or any(pending)

    def _may_start(self, row: Row, base: Oid) -> bool:
        if row.over or row.awaits_merge or row.state == FAILED or row.deferred:
            return False
        if why := self._why_parked(row, base):
            self.run.mark(row.item, state=PARKED, head="", note=why)
        return not why

    def _why_parked(self, row: Row, base: Oid) -> str | None:
        blockers = [self.ledger.by_id[name] for one in self.ledger.units[row.item] for name in one.blockers]
        for blocker in blockers:
            if why := self._why_held_by(blocker, base):
                return why
        below = self.relay.stacked_on(row)
        if below is None or below.awaits_merge:
            return None
        if not row.built and self.ledger.commits and (below.state in (RUNNING, REVIEW) or below.built):
            return None
        return self._why_held_by(below, base)

    def _why_held_by(self, blocker: Row, base: Oid) -> str | None:
        if not blocker.over:
            how = ", which failed" if blocker.state == FAILED else ", which is deferred" if blocker.deferred else ""
            return f"waits for {blocker.id}{how}"
        why = self.relay.why_not_landed(self.repo, blocker, base)
        if why and not self.ledger.commits:
            why = "--automode without --afk commits nothing"
        return why and f"waits for {blocker.id}: {why}"

    def _start(self, pool: ThreadPoolExecutor, startable: list[Row]) -> None:
        """While every slot is taken, the next few worktrees are made ready, one at a time."""
        waiting: list[Row] = []
        for row in startable:
            if waiting or len(self._working) >= self.ledger.max:
                waiting.append(row)
            elif self._is_affordable(row):
                self._submit(pool, self._working, row, Worker.work)
            elif self._working:
                waiting.append(row)  # the pool narrows before anything is deferred
            else:
                self.crew.say(row.id, "deferred: the budget ran out")
                self.run.mark(row.item, state=PLANNED, deferred=_OUT_OF_BUDGET, note="")
        settled = all(self.ledger.units[item][0].state in (RUNNING, REVIEW) for item in self._working)
        bare = [row for row in waiting[: self.ledger.max] if not os.path.isdir(row.worktree)]
        if bare and settled and self.ledger.budget is None and not self._preparing:
            self._submit(pool, self._preparing, bare[0], Worker.prepare)

    def _is_affordable(self, row: Row) -> bool:
        """A task that has begun is always finished."""
        if self.ledger.budget is None or os.path.isdir(row.worktree):
            return True
        runs = sum(AGENT_RUNS[one.depth] for item in (*self._working, row.item) for one in self.ledger.units[item])
        return self.ledger.spent + runs * self.crew.workspace.policy.tokens_per_run <= self.ledger.budget

    def _submit(
        self, pool: ThreadPoolExecutor, jobs: dict[str, Future[None]], row: Row, job: Callable[[Worker], object]
    ) -> None:
        def attempt() -> None:
            with (
                self.crew.failing(row),
                contextlib.suppress(Cancelled),
                cancellable(self.crew.cancel),
                self.crew.worker(row) as one,
            ):
                job(one)
                if row.awaits_merge:
                    self.crew.tell(row, "batch.task_ready", f"ready on {row.branch}")

        with self.crew.failing(row):
            add_worktree(self.run, self.crew.workspace.policy, row, self.relay.footing(self.repo, row))
        jobs[row.item] = pool.submit(attempt if row.state != FAILED else lambda: None)
        jobs[row.item].add_done_callback(lambda _: self.crew.wake.set())
