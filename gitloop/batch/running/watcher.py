"""Sees what people and hosts have done to a run's tasks: what has landed, and what has to be taken up again."""

import contextlib
import os
import time

from gitloop.batch.landing.publish import Publisher
from gitloop.batch.ledger import FAILED, MERGED, PLANNED, PROVISIONED, Row
from gitloop.batch.running.context import Crew
from gitloop.errors import GitloopError
from gitloop.git.repository import Oid
from gitloop.git.writing import remote
from gitloop.git.writing.rebasing import is_rebasing
from gitloop.git.writing.worktrees import uncommitted
from gitloop.hosts import host as hosting
from gitloop.loops.model import TASK_LOOP
from gitloop.loops.terms import Actor
from gitloop.trust.layout import RECORDS, Address
from gitloop.verdict.next_step import assignment

FETCH_EVERY = 30.0
_CYCLE_FAILURES = ("[cycle-limit]", "[escalated]", "[stage-unfinished]")


class Lookout:
    def __init__(self, crew: Crew) -> None:
        self.crew, self.repo, self.run, self.ledger, self.relay = crew, crew.repo, crew.run, crew.ledger, crew.relay
        self._looked: dict[str, object] = {}
        self._synced: dict[str, object] = {}
        self._fetched = -FETCH_EVERY

    def base(self) -> Oid:
        """The base, fetched if that is due."""
        if time.monotonic() - self._fetched >= FETCH_EVERY:
            if error := remote.fetch(self.repo, self.ledger.base):
                self.run.decide("relay", f"{self.ledger.base} could not be fetched: {error}")
            self._fetched = time.monotonic()
        return self.relay.base(self.repo)

    def look_at(self, row: Row, base: Oid) -> None:
        if row.over or not (row.head or row.state == FAILED):
            return
        if self.relay.why_not_landed(self.repo, row, base) is None:
            self.crew.say(row.id, f"its change is on {self.ledger.base}")
            self.run.mark(row.item, state=MERGED, head=self.relay.tip(self.repo, row), note="")
            return
        if row.state == PLANNED or not os.path.isdir(row.worktree):
            return
        records = os.path.join(row.worktree, Address(row.item).folder(self.crew.workspace.policy), RECORDS)
        tip = self.relay.tip(self.repo, row)
        below = self.relay.stacked_on(row)
        seen = (
            tip,
            base,
            below and (below.head, below.over),
            sorted(os.listdir(records)) if os.path.isdir(records) else (),
        )
        if self._looked.get(row.item) != seen:
            self._looked[row.item] = seen
            with contextlib.suppress(GitloopError):
                if why := self._why_reopened(row, tip, base):
                    self.crew.say(row.id, why)
                    self.run.mark(row.item, state=PROVISIONED, head="", note="", failed_from="")

    def _why_reopened(self, row: Row, tip: Oid | None, base: Oid) -> str | None:
        with self.crew.worker(row) as worker:
            if tip is None or is_rebasing(worker.repo):
                return None
            verdict = worker.workspace().judge().verdict(worker.address)
            node, actor, _ = assignment(verdict)
            if node is None or verdict.loop != TASK_LOOP:
                return None
            if row.state == FAILED:
                if node.cycle_paths and actor is Actor.AGENT and row.note.startswith("[cycle-limit]"):
                    return "a person has let its cycle go on"
                mended = not node.cycle_paths and row.note.startswith(_CYCLE_FAILURES)
                return "a person has brought it to its gate" if mended else None
            if actor is Actor.AGENT and verdict.node(verdict.closing_gate).outcome == "changes-requested":
                return "a person asked for changes"
            why = self.relay.why_unfooted(self.repo, row, tip, base)
            return why if why and not uncommitted(worker.repo) else None

    def sync(self, publisher: Publisher, row: Row) -> bool:
        """At each fetch, and when the branch moves. Whether the host has just told of a merge, to be looked for."""
        below = self.relay.stacked_on(row)
        seen = (self.relay.tip(self.repo, row), below and (below.over, below.pr), self._fetched)
        if self._synced.get(row.item) == seen:
            return False
        self._synced[row.item], state, note = seen, row.pr_state, row.host_note
        publisher.sync(row)
        if row.pr_state == hosting.MERGED != state:
            self.fetch_next()
            return True
        if row.pr_state == hosting.CLOSED != state:
            self.crew.tell(row, "batch.task_held", row.host_note)
        elif row.host_note != note:
            self.crew.say(row.id, row.host_note.partition("\n")[0])
        return False

    def fetch_next(self) -> None:
        self._fetched = -FETCH_EVERY
        self.crew.wake.set()
