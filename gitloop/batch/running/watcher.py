"""Sees what people and hosts have done to a run's tasks: what has landed, and what has to be taken up again."""

import contextlib
import os
import time

from gitloop.batch.landing.publish import Publisher
from gitloop.batch.ledger import FAILED, MERGED, PLANNED, PROVISIONED, LedgerTask
from gitloop.batch.running.context import RunContext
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


class TaskWatcher:
    def __init__(self, context: RunContext) -> None:
        self.context, self.repo, self.run, self.ledger, self.relay = (
            context,
            context.repo,
            context.run,
            context.ledger,
            context.relay,
        )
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

    def check(self, task: LedgerTask, base: Oid) -> None:
        if task.over or not (task.head or task.state == FAILED):
            return
        if self.relay.why_not_landed(self.repo, task, base) is None:
            self.context.say(task.id, f"its change is on {self.ledger.base}")
            self.run.mark(task.item, state=MERGED, head=self.relay.tip(self.repo, task), note="")
            return
        if task.state == PLANNED or not os.path.isdir(task.worktree):
            return
        records = os.path.join(task.worktree, Address(task.item).folder(self.context.workspace.policy), RECORDS)
        tip = self.relay.tip(self.repo, task)
        below = self.relay.stacked_on(task)
        seen = (
            tip,
            base,
            below and (below.head, below.over),
            sorted(os.listdir(records)) if os.path.isdir(records) else (),
        )
        if self._looked.get(task.item) != seen:
            self._looked[task.item] = seen
            with contextlib.suppress(GitloopError):
                if why := self._why_reopened(task, tip, base):
                    self.context.say(task.id, why)
                    self.run.mark(task.item, state=PROVISIONED, head="", note="", failed_from="")

    def _why_reopened(self, task: LedgerTask, tip: Oid | None, base: Oid) -> str | None:
        with self.context.worker(task) as worker:
            if tip is None or is_rebasing(worker.repo):
                return None
            verdict = worker.workspace().judge().verdict(worker.address)
            node, actor, _ = assignment(verdict)
            if node is None or verdict.loop != TASK_LOOP:
                return None
            if task.state == FAILED:
                if node.cycle_paths and actor is Actor.AGENT and task.note.startswith("[cycle-limit]"):
                    return "a person has let its cycle go on"
                mended = not node.cycle_paths and task.note.startswith(_CYCLE_FAILURES)
                return "a person has brought it to its gate" if mended else None
            if actor is Actor.AGENT and verdict.node(verdict.closing_gate).outcome == "changes-requested":
                return "a person asked for changes"
            why = self.relay.why_needs_rebase(self.repo, task, tip, base)
            return why if why and not uncommitted(worker.repo) else None

    def sync(self, publisher: Publisher, task: LedgerTask) -> bool:
        """At each fetch, and when the branch moves. Whether the host has just told of a merge, to be looked for."""
        below = self.relay.stacked_on(task)
        seen = (self.relay.tip(self.repo, task), below and (below.over, below.pr), self._fetched)
        if self._synced.get(task.item) == seen:
            return False
        self._synced[task.item], state, note = seen, task.pr_state, task.host_note
        publisher.sync(task)
        if task.pr_state == hosting.MERGED != state:
            self.fetch_next()
            return True
        if task.pr_state == hosting.CLOSED != state:
            self.context.notify(task, "batch.task_held", task.host_note)
        elif task.host_note != note:
            self.context.say(task.id, task.host_note.partition("\n")[0])
        return False

    def fetch_next(self) -> None:
        self._fetched = -FETCH_EVERY
        self.context.wake.set()
