"""Takes one item of a batch as far as it can go without a person. It runs in a thread, in the item's worktree."""

import time
from collections.abc import Callable, Sequence
from threading import Event

from gitloop.actions.workspace import Workspace
from gitloop.batch.landing.relay import Relay
from gitloop.batch.ledger import DONE, PARKED, PROVISIONED, READY, REVIEW, RUNNING, Row
from gitloop.batch.running import provision
from gitloop.batch.running.rebase import finish_rebase, reopen_if_red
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
        self, run: BatchRun, relay: Relay, row: Row, repo: Repository, say: Callable[[str], None], cancel: Event
    ) -> None:
        self.run, self.relay, self.row, self.repo, self._say, self._cancel = run, relay, row, repo, say, cancel
        self.address, self.ledger = Address(row.item), run.ledger
        path = run.charter_path(row.item)
        self.charter = parse_charter(path.read_bytes(), str(path))

    def workspace(self) -> Workspace:
        """A stacked branch is judged against the commit that it was stacked on, so its change is its own."""
        base, head = self.relay.base(self.repo), self._head()
        fork = self.relay.fork(self.repo, self.row, head) or head
        return Workspace(
            self.repo, base if ancestry.is_ancestor(self.repo, fork, base) else fork, progress=self._progress
        )

    def prepare(self) -> Workspace:
        if rebasing.is_rebasing(self.repo):
            self._finish_rebase(self.workspace())
        workspace = self.workspace()
        provision.set_up(workspace)
        provision.start_item(self.run, workspace, self.row)
        self.run.mark(self.row.item, state=PROVISIONED, note="", at_fault="")
        return workspace

    def work(self) -> None:
        item, workspace = self.row.item, self.prepare()
        self.run.mark(item, state=RUNNING, head="")
        self._converge(workspace)
        if not self.ledger.commits:
            self.run.mark(item, state=DONE, note="its work is in its worktree, and is not committed")
            return
        below = self.relay.stacked_on(self.row)
        if below and not (below.awaits_merge or below.over):
            self.run.mark(item, state=PARKED, built=True, note=f"waits to be put on {below.id}")
            return
        workspace = self._catch_up(workspace)
        # In a group, a later task may have broken the goal of an earlier one.
        while (self.row.recheck or self.charter.tasks[1:]) and reopen_if_red(workspace, item):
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
            self._pay(workspace, ending.tokens, ending.agent_runs)
            if self._cancel.is_set():
                raise Cancelled
            if ending.result != "stopped":
                return
            judge = workspace.judge()
            item, node = judge.item(self.address), assignment(ending.verdict).node
            duty = next((duty for duty in self.charter.tasks if node and duty.cycle == node.id), None)
            live = CycleStatus(judge.change, item, item.graph.nodes[duty.cycle]).live if duty else []
            causes = (*ending.findings[1:], *(Finding("feedback-open", one.text) for one in live))
            first, made = ending.findings[0], item.promotions
            if not duty or duty.depth == FULL or duty.id in made or first.rule not in _PROMOTED_FOR:
                self.run.mark(self.row.item, at_fault=duty.id if duty else "")
                raise Refusal(first.rule, first.message, causes=causes)
            promotion = Promotion(any(one.source == GOAL for one in live), _said(causes or [first]))
            with workspace.lock(self.address):
                workspace.write(item.path(PROMOTIONS), dump_promotions({**made, duty.id: promotion}))
            row, now = self.ledger.by_id[duty.id], promoted(duty, promotion)
            row.tier, row.depth, row.promoted = now.tier, now.depth, f"from {duty.tier} \u00d7 {duty.depth}"
            self._say(said := f"promoted to {now.tier} \u00d7 {now.depth}")
            self.run.decide("promotion", f"{duty.id} was {said}: {promotion.failure.splitlines()[0]}")

    def _catch_up(self, workspace: Workspace) -> Workspace:
        repo, head = self.repo, self._head()
        onto = self.relay.footing(repo, self.row)
        fork = self.relay.fork(repo, self.row, head) or head
        if ancestry.is_ancestor(repo, onto, head):
            return workspace
        if dirty := uncommitted(repo):
            raise Refusal("uncommitted-change", f"{dirty[0]} is not committed, so the branch cannot be rebased")
        self.run.mark(self.row.item, recheck=True)
        self._say(f"rebasing onto {onto[:12]}")
        # After a squash or a rebase of the branch below, its old commits are left behind.
        rebasing.rebase(repo, onto, onto if ancestry.is_ancestor(repo, fork, onto) else fork)
        self._finish_rebase(workspace)
        self._converge(workspace := self.workspace())
        return workspace

    def _finish_rebase(self, workspace: Workspace) -> None:
        agent = self.ledger.agent
        finish_rebase(
            workspace, self.row.item, self.charter, agent, lambda answer: self._pay(workspace, answer.tokens, 1)
        )

    def _pay(self, workspace: Workspace, tokens: int | None, runs: int) -> None:
        if runs:
            self.row.tokens += tokens if tokens is not None else runs * workspace.policy.tokens_per_run
            self.run.save()

    def _progress(self, message: str) -> None:
        if state := {FORGE: RUNNING, APPRAISE: REVIEW}.get(base_of(message)):
            self.run.mark(self.row.item, state=state)
        self._say(message)

    def _head(self) -> Oid:
        head = self.repo.commit("HEAD")
        assert head
        return head


def _said(findings: Sequence[Finding]) -> str:
    return storable("\n".join(finding.message for finding in findings))
