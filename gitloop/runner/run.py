"""`run`: drives an item until it is complete or needs a person. Every decision is read afresh from the files."""

import os
from collections.abc import Callable
from dataclasses import replace
from threading import Event
from typing import NamedTuple

from gitloop.actions.complete import claim
from gitloop.actions.cycles.complete import FINISHERS, reopen
from gitloop.actions.cycles.stages import require_at
from gitloop.actions.pointer.move import moving_pointer, require_usable
from gitloop.actions.workspace import Workspace
from gitloop.agents.selector import AgentSelector
from gitloop.errors import Finding, Refusal
from gitloop.keys.identity import refuse_under_run
from gitloop.loops.cycles.model import APPRAISE, FORGE, base_of
from gitloop.loops.model import ESCALATED, RETURNING
from gitloop.loops.terms import Actor
from gitloop.runner import steps
from gitloop.runner.guard import ManagedFileGuard
from gitloop.runner.step_tracker import StepTracker
from gitloop.runner.steps import Findings
from gitloop.system.locks import locked
from gitloop.system.process import Cancelled, cancellable, stop_if_cancelled
from gitloop.trust.layout import Address
from gitloop.verdict.cycles.status import CycleStatus
from gitloop.verdict.judge import Judge
from gitloop.verdict.next_step import assignment
from gitloop.verdict.result import ItemVerdict, NodeVerdict, Status

_ORDINARY_WAITS = ("awaiting-appraisal", "target-unchosen")


class AgentRun(NamedTuple):
    result: str
    """complete, waiting (at a person's gate), or stopped (by something that a person has to look into)."""
    verdict: ItemVerdict
    findings: tuple[Finding, ...]
    commits: list[str]
    agent_runs: int
    tokens: int | None


def run(
    workspace: Workspace,
    address: Address,
    *,
    agent: str = "",
    model: str = "",
    commits: bool = True,
    cancel: Event | None = None,
) -> AgentRun:
    """Threads may call this at once, each with a worktree and a `Repository` of its own.

    Setting `cancel` ends the command at work, as Ctrl-C does. That costs no attempt, and the result is `stopped`.
    """
    refuse_under_run(workspace.repo, "run")
    os.makedirs(folder := os.path.dirname(workspace.note_path(address, "step")), exist_ok=True)
    with locked(folder, "this worktree, running its agents", wait_seconds=0):
        guard = ManagedFileGuard(workspace, address)
        for finding in guard.recover():
            workspace.progress(finding.message)
        judge = workspace.judge()
        verdict = judge.verdict(address)
        if not verdict.landed:
            _require_runnable(workspace, verdict, guard.branch, commits)
        agent = agent or next((text for label, text in verdict.brief if label == "agent"), "")
        selector = AgentSelector(workspace.repo, workspace.policy, agent, model)
        tracker = StepTracker(workspace, address, selector, guard, commits=commits and not verdict.guest)
        findings: tuple[Finding, ...] = ()
        try:
            with cancellable(cancel):
                verdict = _Runner(tracker).drive(judge)
        except Refusal as refusal:
            findings = (refusal.finding, *refusal.causes)
        except Cancelled:
            findings = (Finding("cancelled", "the run was cancelled", hint="run it again: it goes on from the files"),)
        finally:
            tracker.note_stop()
    verdict = workspace.judge().verdict(address) if findings else verdict
    node = assignment(verdict).node
    if node and not findings and not verdict.complete:
        usual = verdict.pointer != ESCALATED and (node.verb or all(f.rule in _ORDINARY_WAITS for f in node.findings))
        findings = () if usual else node.findings or (Finding("escalated", f"{verdict.id} waits for a person"),)
    result = "complete" if verdict.complete and not findings else "waiting" if node and not findings else "stopped"
    counts = [answer.tokens for answer in tracker.answers if answer.tokens is not None]
    return AgentRun(result, verdict, findings, tracker.commits, len(tracker.answers), sum(counts) if counts else None)


def _require_runnable(workspace: Workspace, verdict: ItemVerdict, branch: str | None, commits: bool) -> None:
    require_usable(verdict)
    if not verdict.pointer:
        hint = f"run `gitloop start {verdict.address.arguments}`"
        raise Refusal("not-started", f"{verdict.id} has not been started", hint=hint)
    if commits and not verdict.guest and workspace.base.protects(branch):
        hint = f"run `git switch -c {verdict.address.branch}`"
        raise Refusal("protected-branch", "`run` commits unapproved work, which this branch does not take", hint=hint)


class _Runner:
    def __init__(self, tracker: StepTracker) -> None:
        self.tracker, self.workspace, self.address = tracker, tracker.workspace, tracker.address

    def drive(self, judge: Judge) -> ItemVerdict:
        """A judge costs several git commands, so each serves until something is written."""
        if passed := self.tracker.uncommitted(judge):
            self._commit(passed.message, judge)
            judge = self.workspace.judge()
        last = None
        while True:
            verdict = judge.verdict(self.address)
            node, actor, _ = assignment(verdict)
            if node is None or actor is not Actor.AGENT:
                return verdict
            stop_if_cancelled()
            if last == (last := (self._step_name(judge, node), verdict.pointer)):
                raise Refusal("no-progress", f"{node.id} passed, and the item has not moved", causes=node.findings)
            if node.stage:
                self._stage(judge, verdict, node)
            else:
                self._node(judge, verdict, node)
            judge = self.workspace.judge()

    def _stage(self, judge: Judge, verdict: ItemVerdict, node: NodeVerdict) -> None:
        status, stage = self._status(judge, node), node.stage
        message = f"[{status.cycle.id}] {stage}: {status.route.reason if base_of(stage) == FORGE else verdict.id}"
        self.tracker.begin(judge, node.id, stage, message)
        status = require_at(reopen(self.workspace, status), stage)
        if base_of(stage) == FORGE:
            self._attempts(
                node,
                f"{stage}, {status.route.reason}",
                lambda findings: steps.forge(
                    self.tracker,
                    self._status(self.workspace.judge(), node) if findings else status,
                    verdict,
                    findings,
                ),
            )
        elif base_of(stage) == APPRAISE:
            seats = len(status.cycle.output.seats)
            self.workspace.progress(f"{stage}, {seats} appraiser{'s' if seats > 1 else ''}")
            steps.appraise(self.tracker, status, verdict)
        else:
            self.workspace.progress(stage)
            try:
                FINISHERS[base_of(stage)](self.workspace, status, "")
            except Refusal:
                self.tracker.forget()
                raise
        judge = self.workspace.judge()
        if judge.verdict(self.address).node(node.id).met:
            claim(self.workspace, self.address, node.id)
            judge = self.workspace.judge()
        comment = self._status(judge, node).history[-1].comment
        if base_of(stage) != FORGE:
            self.workspace.progress(f"{stage}: {comment}")
        self._commit(f"[{status.cycle.id}] {stage}: {comment}", judge)

    def _node(self, judge: Judge, verdict: ItemVerdict, node: NodeVerdict) -> None:
        item, message = judge.item(self.address), f"[{verdict.id}] {node.id}"
        self.tracker.begin(judge, node.id, "", message)
        assert item.state
        sent_back = node.id == verdict.pointer and any(m.outcome in RETURNING for m in item.state.transitions[-1:])
        ungated = not node.artifacts and node.status is not Status.SKIP and node.id == verdict.pointer
        anew = node.actor is Actor.AGENT and not node.cycle_paths and (sent_back or ungated)
        findings = () if anew else steps.claim_node(self.tracker, node.id)
        if anew or findings:
            self._require_mendable(node)
            self._attempts(
                node, node.id, lambda now: steps.work_on_node(self.tracker, verdict, node, now or findings, anew)
            )
        self._commit(message)

    def _attempts(self, node: NodeVerdict, title: str, attempt: Callable[[Findings], Findings]) -> None:
        """Each try hears what was wrong with the last. The count is in the state, so that a restart adds none."""
        item = self.workspace.judge().item(self.address)
        limit = item.graph.nodes[node.id].max_attempts
        findings: Findings = ()
        used = item.state.attempts.get(node.id, 0) if item.state else 0
        for number in range(used + 1, limit + 1):
            self.workspace.progress(title + (f" (attempt {number} of {limit})" if number > 1 else ""))
            if not (findings := tuple(attempt(findings))):
                if number > 1:
                    self._count(node.id, 0)
                return
            self.workspace.progress(findings[0].message.partition("\n")[0])
            self._count(node.id, number)
            self._require_mendable(node)
        self._escalate(node, f"{node.id} did not pass in {limit} attempt{'s' if limit > 1 else ''}", findings)

    def _require_mendable(self, node: NodeVerdict) -> None:
        """Stops where another attempt could change nothing."""
        verdict = self.workspace.judge().verdict(self.address)
        require_usable(verdict)
        due, actor, _ = assignment(verdict)
        now = verdict.node(node.id)
        if not now.retriable:
            self._escalate(node, f"no agent can mend {node.id}", now.findings)
        if due and (actor is not Actor.AGENT or (due.status is Status.WAIT and due.hook != "verify-tests")):
            raise Refusal("needs-person", f"{due.id} waits for something that no agent can give", causes=due.findings)

    def _count(self, node: str, attempts: int) -> None:
        with moving_pointer(self.workspace, self.address) as move:
            move.state = replace(move.state, attempts={node: attempts} if attempts else {})

    def _escalate(self, node: NodeVerdict, why: str, findings: Findings) -> None:
        with moving_pointer(self.workspace, self.address) as move:
            move.state = replace(move.state, attempts={})
            if ESCALATED in move.graph.nodes:
                move.enter(ESCALATED, "escalated")
        hint = f"a person sends it back with `gitloop force {self.address.arguments} --to {node.id} --reason TEXT`"
        raise Refusal("escalated", why, hint=hint if ESCALATED in move.graph.nodes else None, causes=tuple(findings))

    def _commit(self, message: str, judge: Judge | None = None) -> None:
        """A cycle's artefacts go in whoever wrote them: the history says that they were reviewed."""
        judge = judge or self.workspace.judge()
        graph = judge.item(self.address).graph
        cycles = [
            CycleStatus(judge.change, judge.item(self.address), node) for node in graph.nodes.values() if node.cycle
        ]
        reviewed = {step.path for status in cycles for step in status.recorded_outputs}
        self.tracker.commit(judge, message, reviewed.__contains__)

    def _status(self, judge: Judge, node: NodeVerdict) -> CycleStatus:
        item = judge.item(self.address)
        return CycleStatus(judge.change, item, item.graph.nodes[node.id])

    def _step_name(self, judge: Judge, node: NodeVerdict) -> str:
        return f"{node.id} {node.stage} {len(self._status(judge, node).entries)}" if node.stage else node.id
