"""`run`: drives an item until it is complete or needs a person. Every decision is read afresh from the files."""

import os
from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from threading import Event
from typing import NamedTuple, NoReturn

from gitloop.actions.complete import claim
from gitloop.actions.cycles.complete import FINISHERS, reopen
from gitloop.actions.cycles.stages import require_at
from gitloop.actions.pointer.move import moving_pointer, require_usable, save_pending_moves
from gitloop.actions.workspace import Workspace
from gitloop.agents.selector import AgentSelector
from gitloop.errors import Finding, Refusal
from gitloop.keys.identity import refuse_under_run
from gitloop.loops.cycles.model import APPRAISE, FORGE, base_of
from gitloop.loops.hook_specs import TESTS_FAIL_FIRST, VERIFY_TESTS
from gitloop.loops.model import ESCALATED, IMPLEMENTATION, RETURNING
from gitloop.loops.terms import Actor
from gitloop.runner import critics, steps
from gitloop.runner.forge import BatchScope, forge
from gitloop.runner.guard import ManagedFileGuard
from gitloop.runner.step_tracker import NO_LISTENERS, Listeners, StepTracker
from gitloop.runner.steps import Findings
from gitloop.system.process import Cancelled, cancellable, stop_if_cancelled
from gitloop.trust.layout import Address, branch_to_start
from gitloop.verdict.cycles.status import CycleStatus
from gitloop.verdict.gates.receipts import receipt_path
from gitloop.verdict.item import Item
from gitloop.verdict.judge import Judge
from gitloop.verdict.next_step import assignment
from gitloop.verdict.result import ItemVerdict, NodeVerdict, Status

_ORDINARY_WAITS = ("awaiting-appraisal", "target-unchosen")


class RunResult(StrEnum):
    COMPLETE = "complete"
    WAITING = "waiting"
    """At a person's gate."""
    STOPPED = "stopped"
    """By something that a person has to look into."""


class AgentRun(NamedTuple):
    result: RunResult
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
    listeners: Listeners = NO_LISTENERS,
    batch_scope: BatchScope | None = None,
) -> AgentRun:
    """Threads may call this at once, each with a worktree and a `Repository` of its own.

    Setting `cancel` ends the command at work, as Ctrl-C does. That costs no attempt, and the result is `stopped`.
    Without `batch_scope`, a batch's task keeps to its list of files.
    """
    refuse_under_run(workspace.repo, "run")
    os.makedirs(workspace.notes_folder, exist_ok=True)
    with workspace.hold_for_run():
        branch = workspace.repo.branch()
        guard = ManagedFileGuard(workspace, address, branch)
        for finding in guard.recover():
            workspace.progress(finding.message)
        judge = workspace.judge()
        verdict = judge.verdict(address)
        patterns: list[str] = []
        if not verdict.landed:
            _require_runnable(workspace, verdict, branch, commits)
            agent = agent or judge.item(address).selection.agent
            patterns = judge.item(address).graph.cycle_patterns
        selector = AgentSelector.load(workspace.repo, workspace.policy, agent, model)
        tracker = StepTracker(
            workspace, address, selector, guard, listeners, patterns=patterns, commits=commits and not verdict.guest
        )
        tracker.resume()
        findings: tuple[Finding, ...] = ()
        try:
            with cancellable(cancel):
                verdict = _Runner(tracker, batch_scope).drive(judge)
        except Refusal as refusal:
            findings = (refusal.finding, *refusal.causes)
        except Cancelled:
            findings = (Finding("cancelled", "the run was cancelled", hint="run it again: it goes on from the files"),)
        finally:
            tracker.note_stop()
    if findings:
        verdict = workspace.judge().verdict(address)
    else:
        findings = _why_stopped(verdict)
    counts = [answer.tokens for answer in tracker.answers if answer.tokens is not None]
    tokens = sum(counts) if counts else None
    return AgentRun(_result(verdict, findings), verdict, findings, tracker.commits, len(tracker.answers), tokens)


def _why_stopped(verdict: ItemVerdict) -> tuple[Finding, ...]:
    """Nothing, if the item is complete or waits for a person in the ordinary way."""
    node = assignment(verdict).node
    if node is None or verdict.complete:
        return ()
    is_ordinary_wait = bool(node.verb) or all(finding.rule in _ORDINARY_WAITS for finding in node.findings)
    if is_ordinary_wait and verdict.pointer != ESCALATED:
        return ()
    return node.findings or (Finding("escalated", f"{verdict.id} waits for a person"),)


def _result(verdict: ItemVerdict, findings: Findings) -> RunResult:
    if findings:
        return RunResult.STOPPED
    if verdict.complete:
        return RunResult.COMPLETE
    return RunResult.WAITING if assignment(verdict).node else RunResult.STOPPED


def _require_runnable(workspace: Workspace, verdict: ItemVerdict, branch: str | None, commits: bool) -> None:
    require_usable(verdict)
    if not verdict.pointer:
        hint = f"run `gitloop start {verdict.address.arguments}`"
        raise Refusal("not-started", f"{verdict.id} has not been started", hint=hint)
    if commits and not verdict.guest and workspace.base.protects(branch):
        hint = f"run `git switch -c {branch_to_start(workspace.policy, verdict.address)}`"
        raise Refusal("protected-branch", "`run` commits unapproved work, which this branch does not take", hint=hint)


def _needs_change(item: Item, verdict: ItemVerdict, node: NodeVerdict) -> bool:
    """Whether an agent has work to do at a node even if its gates pass as they are."""
    if node.id != verdict.pointer or node.actor is not Actor.AGENT or node.cycle_paths:
        return False
    transitions = [*(item.state.transitions if item.state else ()), *verdict.pending]
    was_sent_back = bool(transitions) and transitions[-1].outcome in RETURNING
    has_nothing_to_judge = not node.artifacts and node.status is not Status.SKIP
    return was_sent_back or has_nothing_to_judge or _has_no_task_to_tick(item, node)


def _has_no_task_to_tick(item: Item, node: NodeVerdict) -> bool:
    declared = item.graph.nodes[node.id]
    if declared.phase != IMPLEMENTATION or not node.artifacts or node.status is Status.BLOCK:
        return False
    return not any(item.document(name).boxes for name in item.present(*declared.produces))


class _Runner:
    def __init__(self, tracker: StepTracker, batch_scope: BatchScope | None) -> None:
        self._batch_scope = batch_scope
        self.tracker, self.workspace, self.address = tracker, tracker.workspace, tracker.address

    def drive(self, judge: Judge) -> ItemVerdict:
        """A judge costs several git commands, so each is used until something is written."""
        if passed := self.tracker.uncommitted(judge):
            self._commit(passed.message, judge)
            judge = self.workspace.judge()
        last_position = None
        while True:
            verdict = judge.verdict(self.address)
            node, actor, _ = assignment(verdict)
            if node is None or actor is not Actor.AGENT:
                return verdict
            stop_if_cancelled()
            if verdict.pending:
                save_pending_moves(self.workspace, self.address)
                judge = self.workspace.judge()
                verdict = judge.verdict(self.address)
            position = (self._step_name(judge, node), verdict.pointer)
            if position == last_position:
                raise Refusal("no-progress", f"{node.id} passed, and the item has not moved", causes=node.findings)
            last_position = position
            if node.stage:
                self._stage(judge, verdict, node)
            else:
                self._node(judge, verdict, node)
            judge = self.workspace.judge()

    def _stage(self, judge: Judge, verdict: ItemVerdict, node: NodeVerdict) -> None:
        status, stage, kind = self._status(judge, node), node.stage, base_of(node.stage)
        subject = status.route.reason if kind == FORGE else verdict.id
        self.tracker.begin(judge, node.id, stage, f"[{status.cycle.id}] {stage}: {subject}")
        status = require_at(reopen(self.workspace, status), stage)
        self.tracker.listeners.on_stage(stage)
        if kind == FORGE:
            self._forge(status, verdict, node)
        elif kind == APPRAISE:
            seats = len(status.cycle.output.seats)
            self.workspace.progress(f"{stage}, {seats} appraiser{'s' if seats > 1 else ''}")
            steps.appraise(self.tracker, status, verdict)
        else:
            self.workspace.progress(stage)
            try:
                FINISHERS[kind](self.workspace, status, "")
            except Refusal:
                self.tracker.forget()
                raise
        judge = self.workspace.judge()
        if judge.verdict(self.address).node(node.id).met:
            claim(self.workspace, self.address, node.id)
            judge = self.workspace.judge()
        comment = self._status(judge, node).history[-1].comment
        if kind != FORGE:
            self.workspace.progress(f"{stage}: {comment}")
        self._commit(f"[{status.cycle.id}] {stage}: {comment}", judge)

    def _forge(self, status: CycleStatus, verdict: ItemVerdict, node: NodeVerdict) -> None:
        def attempt(findings: Findings) -> Findings:
            now = self._status(self.workspace.judge(), node) if findings else status  # a failed attempt changed files
            return forge(self.tracker, now, verdict, findings, self._batch_scope)

        self._attempts(node, f"{node.stage}, {status.route.reason}", attempt)

    def _node(self, judge: Judge, verdict: ItemVerdict, node: NodeVerdict) -> None:
        message = f"[{verdict.id}] {node.id}"
        self.tracker.begin(judge, node.id, "", message)
        if not self._has_refused_this_code(judge, node):
            self._work_on(judge, verdict, node)
        if critique := self._critique(node):
            self._send_back(node, critique)
            message += ": changes requested"
        self._commit(message)

    def _work_on(self, judge: Judge, verdict: ItemVerdict, node: NodeVerdict) -> None:
        item = judge.item(self.address)
        declared = item.graph.nodes[node.id]
        critiques = critics.critiques_for(judge.change, item, declared) if node.id == verdict.pointer else []
        needs_change = _needs_change(item, verdict, node) and not critiques
        needs_agent = needs_change or bool(critiques) or critics.is_due_again(item, declared)
        unmet = () if needs_agent else steps.claim_node(self.tracker, node.id)
        earlier_critique = critics.critique_of(judge.change, item, declared)

        def attempt(findings: Findings) -> Findings:
            faults = steps.work_on_node(self.tracker, verdict, node, findings or unmet, needs_change, critiques)
            if faults and self._critique(node) not in (None, earlier_critique):
                self._escalate(node, f"{node.id} asked for changes, in an attempt that failed", faults)
            return faults

        if needs_agent or unmet:
            self._require_mendable(node)
            self._attempts(node, node.id, attempt)

    def _critique(self, node: NodeVerdict) -> critics.Critique | None:
        if not node.artifacts:
            return None
        judge = self.workspace.judge()
        item = judge.item(self.address)
        return critics.critique_of(judge.change, item, item.graph.nodes[node.id])

    def _has_refused_this_code(self, judge: Judge, node: NodeVerdict) -> bool:
        """Whether the node's review asks for changes, and is not an earlier round's, which the code has answered."""
        item = judge.item(self.address)
        critique = critics.critique_of(judge.change, item, item.graph.nodes[node.id])
        if critique is None:
            return False
        is_new = critics.last_sent_back(item, node.id).review != critique.digest
        return is_new or critics.has_sent_back(judge.change, item, node.id)

    def _send_back(self, node: NodeVerdict, critique: critics.Critique) -> None:
        """The receipt is written first. After a crash, it shows that the critic has seen this code."""
        judge = self.workspace.judge()
        item = judge.item(self.address)
        declared = item.graph.nodes[node.id]
        reviewed = critics.Reviewed(critics.code_digest(judge.change, item), critique.digest)
        with self.workspace.lock(self.address):
            self.workspace.write(receipt_path(item, node.id), reviewed.receipt())
        author, done = critics.author_of(item, declared), critics.rounds(item)
        asks = [Finding("changes-requested", f"{node.id} asks for changes", critique.path)]
        if author is None:
            self._escalate(node, f"no node that an agent implements comes before {node.id}", asks)
        if done >= declared.max_attempts:
            why = f"{node.id} still asks for changes after {done} round{'s' if done > 1 else ''} of rework"
            self._escalate(node, why, asks, back_to=author.id)
        self.workspace.progress(f"{node.id} asks for changes: back to {author.id}")
        with moving_pointer(self.workspace, self.address) as move:
            move.enter(author.id, critics.CHANGES_REQUESTED)

    def _attempts(self, node: NodeVerdict, title: str, attempt: Callable[[Findings], Findings]) -> None:
        """Each attempt is told what was wrong with the last. The count is in the state, so that a restart adds none."""
        item = self.workspace.judge().item(self.address)
        limit = item.graph.nodes[node.id].max_attempts
        findings: Findings = ()
        used = item.state.attempts.get(node.id, 0) if item.state else 0
        for number in range(used + 1, limit + 1):
            self.workspace.progress(title if number == 1 else f"{title} (attempt {number} of {limit})")
            findings = tuple(attempt(findings))
            if not findings:
                if number > 1:
                    self._store_attempts(node.id, 0)
                return
            self.workspace.progress(findings[0].headline)
            self._store_attempts(node.id, number)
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
        if due is None:
            return
        waits_for_another = due.status is Status.WAIT and due.hook not in (VERIFY_TESTS, TESTS_FAIL_FIRST)
        if actor is not Actor.AGENT or waits_for_another or due.has_only_questions:
            raise Refusal("needs-person", f"{due.id} waits for something that no agent can give", causes=due.findings)

    def _store_attempts(self, node: str, attempts: int) -> None:
        with moving_pointer(self.workspace, self.address) as move:
            move.state = replace(move.state, attempts={node: attempts} if attempts else {})

    def _escalate(self, node: NodeVerdict, why: str, findings: Findings, back_to: str = "") -> NoReturn:
        hint = None
        with moving_pointer(self.workspace, self.address) as move:
            move.state = replace(move.state, attempts={})
            if ESCALATED in move.graph.nodes:
                move.enter(ESCALATED, "escalated")
                command = f"gitloop force {self.address.arguments} --to {back_to or node.id} --reason TEXT"
                hint = f"a person sends it back with `{command}`"
        raise Refusal("escalated", why, hint=hint, causes=tuple(findings))

    def _commit(self, message: str, judge: Judge | None = None) -> None:
        """A cycle's artefacts go in whoever wrote them: the history says that they were reviewed."""
        judge = judge or self.workspace.judge()
        item = judge.item(self.address)
        cycles = [CycleStatus(judge.change, item, node) for node in item.graph.nodes.values() if node.cycle]
        reviewed = {step.path for status in cycles for step in status.recorded_outputs}
        self.tracker.commit(judge, message, reviewed)

    def _status(self, judge: Judge, node: NodeVerdict) -> CycleStatus:
        item = judge.item(self.address)
        return CycleStatus(judge.change, item, item.graph.nodes[node.id])

    def _step_name(self, judge: Judge, node: NodeVerdict) -> str:
        return f"{node.id} {node.stage} {len(self._status(judge, node).entries)}" if node.stage else node.id
