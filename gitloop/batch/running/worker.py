"""Takes one item of a batch as far as it can go without a person. It runs in a thread, in the item's worktree."""

import time
from collections.abc import Callable, Sequence
from threading import Event

from gitloop.actions.workspace import Workspace
from gitloop.batch.landing.relay import Relay
from gitloop.batch.ledger import DONE, PARKED, PROVISIONED, READY, REVIEW, RUNNING, LedgerTask
from gitloop.batch.running import provision
from gitloop.batch.running.rebase import finish_rebase, reopen_if_goal_fails
from gitloop.batch.runs import BatchRun
from gitloop.errors import Finding, Refusal
from gitloop.git import ancestry
from gitloop.git.repository import Oid, Repository
from gitloop.git.writing import rebasing
from gitloop.git.writing.worktrees import uncommitted
from gitloop.loops.cycles.model import APPRAISE, FORGE, base_of
from gitloop.loops.promotions import PROMOTIONS, Promotion, dump_promotions, promoted
from gitloop.loops.task_loop import GOAL
from gitloop.runner import run
from gitloop.system.process import Cancelled
from gitloop.trust.charter import FULL, parse_charter
from gitloop.trust.layout import Address
from gitloop.verdict.cycles.feedback import storable
from gitloop.verdict.cycles.status import CycleStatus
from gitloop.verdict.next_step import assignment

_PROMOTED_FOR = ("cycle-limit", "escalated")


class Worker:
    def __init__(
        self, run: BatchRun, relay: Relay, task: LedgerTask, repo: Repository, say: Callable[[str], None], cancel: Event
    ) -> None:
        self.run, self.relay, self.task, self.repo, self._say, self._cancel = run, relay, task, repo, say, cancel
        self.address, self.ledger = Address(task.item), run.ledger
        path = run.charter_path(task.item)
        self.charter = parse_charter(path.read_bytes(), str(path))

    def workspace(self) -> Workspace:
        """A stacked branch is judged against the commit that it was stacked on, so its change is its own."""
        base, head = self.relay.base(self.repo), self._head()
        fork = self.relay.fork(self.repo, self.task, head) or head
        return Workspace(
            self.repo, base if ancestry.is_ancestor(self.repo, fork, base) else fork, progress=self._progress
        )

    def prepare(self) -> Workspace:
        if rebasing.is_rebasing(self.repo):
            self._finish_rebase(self.workspace())
        workspace = self.workspace()
        provision.set_up(workspace)
        provision.start_item(self.run, workspace, self.task)
        self.run.mark(self.task.item, state=PROVISIONED, note="", at_fault="")
        return workspace

    def work(self) -> None:
        item, workspace = self.task.item, self.prepare()
        self.run.mark(item, state=RUNNING, head="")
        self._converge(workspace)
        if not self.ledger.commits:
            self.run.mark(item, state=DONE, note="its work is in its worktree, and is not committed")
            return
        below = self.relay.stacked_on(self.task)
        if below and not (below.awaits_merge or below.over):
            self.run.mark(item, state=PARKED, built=True, note=f"waits to be put on {below.id}")
            return
        workspace = self._rebase(workspace)
        # In a group, a later task may have broken the goal of an earlier one.
        while (self.task.recheck or self.charter.tasks[1:]) and reopen_if_goal_fails(workspace, item):
            self._converge(workspace)
        state = PARKED if self.ledger.dependents[item] else READY
        self.run.mark(
            item, state=state, built=False, recheck=False, head=self._head(), ready_at=int(time.time()), note=""
        )

    def _converge(self, workspace: Workspace) -> None:
        """Runs the item to its gate, promoting a task at most once."""
        while True:
            ending = run.run(
                workspace, self.address, agent=self.ledger.agent, commits=self.ledger.commits, cancel=self._cancel
            )
            self._count_tokens(workspace, ending.tokens, ending.agent_runs)
            if self._cancel.is_set():
                raise Cancelled
            if ending.result != "stopped":
                return
            judge = workspace.judge()
            item, node = judge.item(self.address), assignment(ending.verdict).node
            charter_task = next(
                (charter_task for charter_task in self.charter.tasks if node and charter_task.cycle == node.id), None
            )
            live = CycleStatus(judge.change, item, item.graph.nodes[charter_task.cycle]).live if charter_task else []
            causes = (*ending.findings[1:], *(Finding("feedback-open", one.text) for one in live))
            first, made = ending.findings[0], item.promotions
            if (
                not charter_task
                or charter_task.depth == FULL
                or charter_task.id in made
                or first.rule not in _PROMOTED_FOR
            ):
                self.run.mark(self.task.item, at_fault=charter_task.id if charter_task else "")
                raise Refusal(first.rule, first.message, causes=causes)
            promotion = Promotion(any(one.source == GOAL for one in live), _said(causes or [first]))
            with workspace.lock(self.address):
                workspace.write(item.path(PROMOTIONS), dump_promotions({**made, charter_task.id: promotion}))
            task, now = self.ledger.by_id[charter_task.id], promoted(charter_task, promotion)
            task.tier, task.depth, task.promoted = (
                now.tier,
                now.depth,
                f"from {charter_task.tier} \u00d7 {charter_task.depth}",
            )
            self._say(said := f"promoted to {now.tier} \u00d7 {now.depth}")
            self.run.decide("promotion", f"{charter_task.id} was {said}: {promotion.failure.splitlines()[0]}")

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
        self._converge(workspace := self.workspace())
        return workspace

    def _finish_rebase(self, workspace: Workspace) -> None:
        agent = self.ledger.agent
        finish_rebase(
            workspace,
            self.task.item,
            self.charter,
            agent,
            lambda answer: self._count_tokens(workspace, answer.tokens, 1),
        )

    def _count_tokens(self, workspace: Workspace, tokens: int | None, runs: int) -> None:
        if runs:
            self.task.tokens += tokens if tokens is not None else runs * workspace.policy.tokens_per_run
            self.run.save()

    def _progress(self, message: str) -> None:
        if state := {FORGE: RUNNING, APPRAISE: REVIEW}.get(base_of(message)):
            self.run.mark(self.task.item, state=state)
        self._say(message)

    def _head(self) -> Oid:
        head = self.repo.commit("HEAD")
        assert head
        return head


def _said(findings: Sequence[Finding]) -> str:
    return storable("\n".join(finding.message for finding in findings))
