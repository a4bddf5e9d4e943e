"""When `--afk` tries to land a task: after the quiet time, and again only when there is a reason to."""

import os
import time

from gitloop.batch.ledger import Row
from gitloop.batch.running.afk_checks import land_unattended
from gitloop.batch.running.context import Crew
from gitloop.batch.running.watcher import FETCH_EVERY, Lookout
from gitloop.git.repository import Oid
from gitloop.hosts import host as hosting

_HOST_PATIENCE = 6
"""How many quiet times `--afk` waits for a host's checks."""


class Vigil:
    def __init__(self, crew: Crew, lookout: Lookout) -> None:
        self.crew, self.repo, self.run, self.ledger, self.relay = crew, crew.repo, crew.run, crew.ledger, crew.relay
        self.publisher, self._lookout = crew.publisher, lookout
        self._tried: dict[str, tuple[float, Oid | None, Oid]] = {}
        self._undecided: dict[str, float] = {}

    def keep(self, row: Row, base: Oid) -> bool:
        """Whether there is still something to wait for. After a failed check there is not, until something moves."""
        below, now = self.relay.stacked_on(row), time.time()
        if (below and not below.over) or not os.path.isdir(row.worktree) or row.pr_state not in ("", hosting.OPEN):
            return False
        tried, *then = self._tried.get(row.item, (0.0, None, None))
        unchanged = then == [self.relay.tip(self.repo, row), base]
        awaited = unchanged and now < self._undecided.get(row.item, 0)
        if now < max(row.ready_at, self.run.last_seen) + self.ledger.quiet_time:
            return awaited or not unchanged
        if awaited and self.publisher:
            if now < tried + min(self.ledger.quiet_time, FETCH_EVERY):
                return True
            if self.publisher.is_undecided(row):
                self._tried[row.item] = (now, self.relay.tip(self.repo, row), base)
                return True
        elif unchanged and now < tried + max(self.ledger.quiet_time, FETCH_EVERY):
            return False
        with self.crew.worker(row) as worker:
            why, undecided = land_unattended(worker.workspace(), row, base, self.ledger.base, self.publisher)
        self._tried[row.item] = (time.time(), self.relay.tip(self.repo, row), base)
        if why is None:
            self.run.decide("afk", f"{row.id} was landed unattended, after the seven checks")
            self._lookout.fetch_next()
            return True
        if why != row.note:
            self.run.mark(row.item, note=why)
            self.crew.tell(row, "batch.task_held", why)
        if not undecided:
            self._undecided.pop(row.item, None)
        elif not unchanged or row.item not in self._undecided:
            self._undecided[row.item] = time.time() + _HOST_PATIENCE * self.ledger.quiet_time
        return time.time() < self._undecided.get(row.item, 0)
