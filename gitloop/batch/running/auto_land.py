"""When `--afk` tries to land a task: after the quiet time, and again only when there is a reason to."""

import os
import time

from gitloop.batch.ledger import LedgerTask
from gitloop.batch.running.afk_checks import land_unattended
from gitloop.batch.running.context import RunContext
from gitloop.batch.running.watcher import FETCH_EVERY, TaskWatcher
from gitloop.git.repository import Oid
from gitloop.hosts import host as hosting

_QUIET_TIMES_FOR_CHECKS = 6
"""How many quiet times `--afk` waits for a host's checks."""


class AutoLander:
    def __init__(self, context: RunContext, watcher: TaskWatcher) -> None:
        self.context, self.repo, self.run, self.ledger, self.relay = (
            context,
            context.repo,
            context.run,
            context.ledger,
            context.relay,
        )
        self.publisher, self._watcher = context.publisher, watcher
        self._tried: dict[str, tuple[float, Oid | None, Oid]] = {}
        self._undecided: dict[str, float] = {}

    def poll(self, task: LedgerTask, base: Oid) -> bool:
        """Whether there is still something to wait for. After a failed check there is not, until something moves."""
        below, now = self.relay.stacked_on(task), time.time()
        if (below and not below.over) or not os.path.isdir(task.worktree) or task.pr_state not in ("", hosting.OPEN):
            return False
        tried, *then = self._tried.get(task.item, (0.0, None, None))
        unchanged = then == [self.relay.tip(self.repo, task), base]
        awaited = unchanged and now < self._undecided.get(task.item, 0)
        if now < max(task.ready_at, self.run.last_seen) + self.ledger.quiet_time:
            return awaited or not unchanged
        if awaited and self.publisher:
            if now < tried + min(self.ledger.quiet_time, FETCH_EVERY):
                return True
            if self.publisher.is_undecided(task):
                self._tried[task.item] = (now, self.relay.tip(self.repo, task), base)
                return True
        elif unchanged and now < tried + max(self.ledger.quiet_time, FETCH_EVERY):
            return False
        with self.context.worker(task) as worker:
            why, undecided = land_unattended(worker.workspace(), task, base, self.ledger.base, self.publisher)
        self._tried[task.item] = (time.time(), self.relay.tip(self.repo, task), base)
        if why is None:
            self.run.decide("afk", f"{task.id} was landed unattended, after the seven checks")
            self._watcher.fetch_next()
            return True
        if why != task.note:
            self.run.mark(task.item, note=why)
            self.context.notify(task, "batch.task_held", why)
        if not undecided:
            self._undecided.pop(task.item, None)
        elif not unchanged or task.item not in self._undecided:
            self._undecided[task.item] = time.time() + _QUIET_TIMES_FOR_CHECKS * self.ledger.quiet_time
        return time.time() < self._undecided.get(task.item, 0)
