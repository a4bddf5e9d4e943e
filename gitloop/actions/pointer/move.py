"""Moves an item's pointer, under its lock. A move follows a verdict and never makes one."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from gitloop.actions.cycle_writer import note_baseline
from gitloop.actions.pointer.context import EffectContext
from gitloop.actions.pointer.effects import EFFECTS
from gitloop.actions.workspace import Workspace
from gitloop.errors import Finding, Refusal
from gitloop.hosts.addresses import issue_of
from gitloop.loops.model import CLEANUP, RETURNING, SKIPPED, Call, Node
from gitloop.loops.terms import Actor
from gitloop.system.clock import now
from gitloop.trust.layout import STATE, Address
from gitloop.trust.policy import Boundary
from gitloop.verdict.evaluation import run_gate, run_hook
from gitloop.verdict.gates.context import Evaluation
from gitloop.verdict.result import COMPLETED, ItemVerdict, NodeVerdict, Status
from gitloop.verdict.state import Completion, State, Transition, dump_state, parse_state


class PointerMove:
    def __init__(self, workspace: Workspace, address: Address) -> None:
        self.workspace, self.judge = workspace, workspace.judge()
        self.item = self.judge.item(address)
        self.graph = self.item.graph
        self.verdict = self.judge.verdict(address)
        self.warnings: list[Finding] = []
        self._path = f"{self.item.folder}/{STATE}"
        self._afterwards: list[Callable[[], object]] = []
        # From the disk, not the snapshot: the index may be behind what another command wrote.
        data = workspace.read(self._path)
        self._found = parse_state(data, self._path) if data else None
        self.state = self._found or State(address.key, self.graph.name, "")

    def start_if_new(self) -> None:
        if self._found is None:
            self.log("graph.started", node=self.graph.start)
            self.enter(self.graph.start, "started")

    def advance(self, through: str | None = None) -> None:
        """Walks on while gates are met. It leaves an agent's node only up to the one that was claimed."""
        limit = self.graph.position(through) if through else -1
        while not self.graph.nodes[self.state.pointer].terminal:
            node = self.graph.nodes[self.state.pointer]
            verdict = self.verdict.node(node.id)
            if self._sends_back(verdict):
                self.send_back(verdict)
                return
            if not self._may_leave(verdict, claimed_up_to=limit):
                return
            target = self.graph.after(node.id, verdict.outcome)
            assert target
            if verdict.status is Status.SKIP:
                self.enter(target, SKIPPED)
            else:
                self.run_effects(node, verdict.outcome)
                self.enter(target, verdict.outcome)

    def _may_leave(self, node: NodeVerdict, *, claimed_up_to: int) -> bool:
        is_off_the_route = not node.walked and node.status is Status.SKIP
        if node.declared or is_off_the_route:
            return True
        position = self.graph.position(node.id)
        if node.actor is Actor.AGENT and position > claimed_up_to:
            return False
        return node.met and not self.verdict.unmet(position)

    def send_back(self, gate: NodeVerdict) -> None:
        """Follows a rejection, or a stale attestation, from wherever the pointer is."""
        self.run_effects(self.graph.nodes[gate.id], gate.outcome)
        target = self.graph.after(gate.id, gate.outcome)
        if target and self.graph.cycles_only:
            target = [node.id for node in self.verdict.nodes if node.walked and node.has_cycle][-1]
        if target:
            self.enter(target, gate.outcome, gate.record)
            self.advance()

    def enter(self, target: str, outcome: str, record: str = "") -> None:
        node, source = self.graph.nodes[target], self.state.pointer
        self.jump(target, outcome, record)
        if source:
            self.log(
                "graph.node_skipped" if outcome == SKIPPED else "graph.advanced",
                node=source,
                to=target,
                outcome=outcome,
            )
        if target in self.item.skips:
            return
        if node.phase and node.phase != self.state.phase:
            if self.state.phase and target != CLEANUP:
                self.publish("phase.completed", phase=self.state.phase, node=source)
            self.publish("phase.started", phase=node.phase, node=target)
            self.state = replace(self.state, phase=node.phase)
        if node.cycle:
            # Before the state: a cycle that is entered without its baseline has to answer for all the earlier work.
            note_baseline(self.workspace, self.item.address, node, source)
        self._afterwards += [self._later(node, call) for call in node.entry]
        if node.terminal and target in self.graph.main_walk:
            self.log("graph.completed", node=target)

    def jump(self, target: str, outcome: str, record: str = "") -> None:
        """Moves the pointer and does nothing else: no entry chain, and no change of phase."""
        transition = Transition(self.state.pointer, target, outcome, now(), record)
        if self.state.pointer == CLEANUP:
            # An item that is taken up again keeps neither its outcome nor the phase of an archived one.
            self.state = replace(self.state, archived="", phase=self.graph.phase_at(target))
        self.state = replace(self.state, pointer=target, attempts={}, transitions=(*self.state.transitions, transition))

    def note_claim(self, node: str, result: str) -> None:
        self.state = replace(self.state, completions=(*self.state.completions, Completion(node, result, now())))

    def run_effects(self, node: Node, outcome: str) -> None:
        for call in node.exit:
            problems = self._run(node, call, Boundary.EXIT, outcome) if call.spec.effect else ()
            if problems:
                raise Refusal("effect-failed", f"{call.hook} could not finish at {node.id}", causes=problems)

    def log(self, event: str, **details: Any) -> None:
        self._afterwards.append(lambda: self.workspace.events.log(event, self.item, **details))

    def publish(self, event: str, **details: Any) -> None:
        """An event for the log and for the `notify` commands."""

        def publish() -> None:
            for error in self.workspace.events.publish(event, self.item, **details):
                self._degraded("notify", error)

        self._afterwards.append(publish)

    def save(self) -> None:
        if self.state != self._found:
            self.workspace.write(self._path, dump_state(self.state))
        self.workspace.stage_writes()

    def announce(self) -> None:
        for action in self._afterwards:
            action()
        self._label()

    def _label(self) -> None:
        """Only the phase in which a move ends is shown. A pull request's loop does not speak for the issue."""
        address, phase = self.item.address, self.state.phase
        number = None if address.pr else issue_of(address.item)
        if number and phase and phase != (self._found and self._found.phase):
            from gitloop.hosts.labels import show_phase

            if error := show_phase(self.workspace.repo, number, phase):
                self.workspace.progress(f"warning: {error}")
                self.workspace.events.log("graph.hook_degraded", self.item, level="warning", hook="label", error=error)

    def _sends_back(self, verdict: NodeVerdict) -> bool:
        returning = verdict.outcome in RETURNING and self.graph.after(verdict.id, verdict.outcome) is not None
        return returning and not self.state.has_routed(verdict.record)

    def _later(self, node: Node, call: Call) -> Callable[[], None]:
        def run() -> None:
            # The move has been made, so an entry hook that objects can only be reported.
            for problem in self._run(node, call, Boundary.ENTRY, ""):
                self._degraded(call.hook, problem.message)

        return run

    def _run(self, node: Node, call: Call, boundary: Boundary, outcome: str) -> tuple[Finding, ...]:
        evaluation = Evaluation(self.judge, self.item)
        context = EffectContext(evaluation, node, call.params, boundary, workspace=self.workspace, outcome=outcome)
        result = run_gate(call, context) if call.is_teams else run_hook(call, EFFECTS[call.hook], context, writes=True)
        if result.data.get("error"):
            self._degraded(call.hook, str(result.data["error"]))
        return result.findings if result.objects else ()

    def _degraded(self, hook: str, error: str) -> None:
        warning = Finding("hook-degraded", f"{hook}: {error}")
        if warning not in self.warnings:
            self.warnings.append(warning)
        self.workspace.events.log("graph.hook_degraded", self.item, level="warning", hook=hook, error=error)


@contextlib.contextmanager
def moving_pointer(
    workspace: Workspace, address: Address, first: Callable[[], None] = lambda: None
) -> Iterator[PointerMove]:
    """`first` writes what the walk should see. People are told last, once the state is safe and the lock is free."""
    with workspace.lock(address):
        first()
        move = PointerMove(workspace, address)
        move.start_if_new()
        yield move
        move.save()
    move.announce()


def require_usable(verdict: ItemVerdict) -> None:
    """Refuses an item that no verb can move."""
    if verdict.landed:
        raise Refusal("item-landed", f"{verdict.id} has landed, and covers nothing more", hint="start a new item")
    if verdict.findings:
        raise Refusal("item-unreadable", f"{verdict.id} cannot be read", causes=verdict.findings)


def require_open(verdict: ItemVerdict) -> None:
    """Refuses an item that was closed unfinished. A complete one may need its approval again before it lands."""
    if verdict.archived_unfinished and verdict.archived != COMPLETED:
        hint = f"a person takes it up again with `gitloop force {verdict.address.arguments} --to NODE --reason TEXT`"
        raise Refusal("off-the-walk", f"{verdict.id} was archived as {verdict.archived}", hint=hint)
