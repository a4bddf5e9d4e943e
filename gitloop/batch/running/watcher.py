"""Sees what people and hosts have done to a run's tasks: what has landed, and what has to be taken up again."""

import contextlib
import os
import time

from gitloop.batch.landing.publish import Publisher
from gitloop.batch.ledger import LedgerTask, Topic
from gitloop.batch.running.context import RunContext
from gitloop.batch.states import TaskState
from gitloop.errors import GitloopError
from gitloop.git.repository import Oid
from gitloop.git.writing import remote
from gitloop.git.writing.rebasing import is_rebasing
from gitloop.git.writing.worktrees import uncommitted
from gitloop.hosts.host import PullState
from gitloop.loops.model import TASK_LOOP
from gitloop.loops.terms import Actor
from gitloop.trust.layout import RECORDS, Address
from gitloop.verdict.next_step import assignment
from gitloop.verdict.result import NodeVerdict

FETCH_EVERY = 30.0
_CYCLE_FAILURES = ("cycle-limit", "escalated", "stage-unfinished")


class TaskWatcher:
    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._checked: dict[str, object] = {}
        self._synced: dict[str, object] = {}
        self._fetched = -FETCH_EVERY

    def base(self) -> Oid:
        """The base, fetched if that is due."""
        context = self._context
        if time.monotonic() - self._fetched >= FETCH_EVERY:
            if error := remote.fetch(context.repo, context.ledger.base):
                context.run.decide(Topic.RELAY, f"{context.ledger.base} could not be fetched: {error}")
            self._fetched = time.monotonic()
        return context.relay.base(context.repo)

    def fetch_next(self) -> None:
        self._fetched = -FETCH_EVERY
        self._context.wake.set()

    def check(self, task: LedgerTask, base: Oid) -> None:
        """Moves a task that was ready, or has failed, if it has landed or has more to do."""
        context = self._context
        if task.over or not (task.head or task.state is TaskState.FAILED):
            return
        if context.relay.why_not_landed(context.repo, task, base) is None:
            context.say(task.id, f"its change is on {context.ledger.base}")
            context.run.move(task.item, TaskState.MERGED, head=context.tip(task) or "", note="")
            return
        if task.state is TaskState.PLANNED or not os.path.isdir(task.worktree):
            return
        tip = context.tip(task)
        below = context.relay.stacked_on(task)
        seen = (tip, base, below and (below.head, below.over), self._record_names(task))
        if self._checked.get(task.item) == seen:
            return
        self._checked[task.item] = seen
        with contextlib.suppress(GitloopError):
            if why := self._why_reopened(task, tip, base):
                context.say(task.id, why)
                context.run.move(task.item, TaskState.PROVISIONED, head="", note="", failed_from="")

    def _record_names(self, task: LedgerTask) -> list[str]:
        folder = os.path.join(task.worktree, Address(task.item).folder(self._context.workspace.policy), RECORDS)
        return sorted(os.listdir(folder)) if os.path.isdir(folder) else []

    def _why_reopened(self, task: LedgerTask, tip: Oid | None, base: Oid) -> str | None:
        context = self._context
        with context.worker(task) as worker:
            if tip is None or is_rebasing(worker.repo):
                return None
            verdict = worker.workspace().judge().verdict(worker.address)
            node, actor, _ = assignment(verdict)
            if node is None or verdict.loop != TASK_LOOP:
                return None
            if task.state is TaskState.FAILED:
                return _why_mended(task, node, actor)
            if actor is Actor.AGENT and verdict.node(verdict.closing_gate).outcome == "changes-requested":
                return "a person asked for changes"
            why = context.relay.why_needs_rebase(context.repo, task, tip, base)
            return why if why and not uncommitted(worker.repo) else None

    def sync(self, publisher: Publisher, task: LedgerTask) -> bool:
        """At each fetch, and when the branch moves. Whether the host has just told of a merge, to be looked for."""
        context = self._context
        below = context.relay.stacked_on(task)
        seen = (context.tip(task), below and (below.over, below.pr), self._fetched)
        if self._synced.get(task.item) == seen:
            return False
        self._synced[task.item] = seen
        old_state = task.pr_state
        has_news = publisher.sync(task)
        new_state = task.pr_state if task.pr_state is not old_state else None
        if new_state is PullState.MERGED:
            self.fetch_next()
            return True
        if new_state is PullState.CLOSED:
            context.notify(task, "batch.task_held", task.host_note)
        elif has_news:
            context.say(task.id, task.host_note.partition("\n")[0])
        return False


def _why_mended(task: LedgerTask, node: NodeVerdict, actor: Actor) -> str | None:
    """Why a failed task may go on without `batch retry`. `node` is where its item now stands."""
    if node.cycle_paths:
        if task.failure_rule == "cycle-limit" and actor is Actor.AGENT:
            return "a person has let its cycle go on"
    elif task.failure_rule in _CYCLE_FAILURES:
        return "a person has brought it to its gate"
    return None
