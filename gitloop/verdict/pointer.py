"""Where an item's pointer goes, given its verdict. Pure: `actions/pointer/` makes the moves.

A person's decision writes only its record, so that two people's commits never conflict. The moves that follow from it
are worked out here, and count at once. The state gets them with the author's next move.
"""

from gitloop.loops.model import CLEANUP, ESCALATED, PASSED, RETURNING, SKIPPED, STALE
from gitloop.loops.terms import Actor
from gitloop.trust.records import Kind, Record
from gitloop.verdict.item import Item
from gitloop.verdict.result import ItemVerdict, NodeVerdict, Status, Transition
from gitloop.verdict.state import State

FORCED = "forced"
_DECISIONS = (Kind.SELECT, Kind.APPROVE, Kind.REJECT, Kind.ATTEST, Kind.GOAL, Kind.BRIEF)


class Walk:
    """Collects the moves from a state on. Each is dated `time`."""

    def __init__(self, item: Item, verdict: ItemVerdict, state: State, time: str = "") -> None:
        self._item, self._graph, self._verdict, self._time = item, item.graph, verdict, time
        self._earlier, self.pointer = state.transitions, state.pointer
        self.moves: list[Transition] = []

    def advance(self, through: str | None = None, *, on_stale: bool = True) -> None:
        """Walks on while gates are met. It leaves an agent's node only up to the one that was claimed."""
        limit = self._graph.position(through) if through else -1
        while not self._graph.nodes[self.pointer].terminal:
            node = self._verdict.node(self.pointer)
            if self.sends_back(node) and (on_stale or node.outcome != STALE):
                self.send_back(node)
                return
            if not self._may_leave(node, claimed_up_to=limit):
                return
            self._leave(node)

    def sends_back(self, gate: NodeVerdict) -> bool:
        target = self._graph.after(gate.id, gate.outcome) if gate.outcome in RETURNING else None
        history = (*self._earlier, *self.moves)
        if target is None or any(move.record == gate.record for move in history):
            return False
        if gate.outcome != STALE:
            return True
        # Rework that has come through the explainer since the attestation would only go through it again.
        attested = self._record(gate.record).time
        return not any(move.source == target and move.at > attested for move in history)

    def send_back(self, gate: NodeVerdict) -> None:
        """Follows a rejection, or a stale attestation, from wherever the pointer is."""
        target = self._graph.after(gate.id, gate.outcome)
        if target and self._graph.cycles_only:
            target = [node.id for node in self._verdict.nodes if node.walked and node.has_cycle][-1]
        if target:
            # An earlier decision's moves may lead here, and this one cannot come before its own record.
            self._time = max([self._time, *(one.time for one in self._item.records if one.id == gate.record)])
            self._move(target, gate.outcome, gate.record)
            self.advance()

    def follow_decisions(self) -> None:
        """A decision at a gate shows that the item has come that far, unless it has been taken back since."""
        if self.pointer in (CLEANUP, ESCALATED):
            return
        for record in sorted(self._item.records, key=lambda record: record.time):
            if not (self._is_decision(record) and self._is_news(record)):
                continue
            self._time, gate = record.time, self._verdict.node(record.node)
            if record.kind is Kind.REJECT:
                if gate.record == record.id and self.sends_back(gate):
                    self.send_back(gate)
            elif not self._is_of_rejected_work(record):
                self._go_to(gate)
                self.advance(on_stale=False)

    def _is_of_rejected_work(self, record: Record) -> bool:
        """Its signer had not seen a rejection that was made at the same time. The work stays with its author."""
        closing = self._item.rejections(self._graph.closing_gate or record.node)
        is_the_same_code = any(record.steps and record.steps == rejection.steps for rejection in closing)
        return is_the_same_code or bool(self._item.rejections(record.node))

    def _is_decision(self, record: Record) -> bool:
        node = self._graph.nodes.get(record.node)
        if node is None or not node.verb or record.kind not in _DECISIONS:
            return False
        return self._item.may_decide(node.id, record.signer)

    def _is_news(self, record: Record) -> bool:
        history = (*self._earlier, *self.moves)
        if record.node == self.pointer and not (history and history[-1].outcome == FORCED):
            return True  # whatever the signer's clock said
        return all(move.at < record.time for move in history if self._takes_back(move))

    def _takes_back(self, move: Transition) -> bool:
        if move.outcome in (FORCED, *RETURNING):
            return True
        nodes = self._graph.nodes
        is_known = move.source in nodes and move.target in nodes
        return is_known and self._graph.position(move.target) < self._graph.position(move.source)

    def _go_to(self, gate: NodeVerdict) -> None:
        def is_before_it() -> bool:
            is_on_the_way = not self._graph.nodes[self.pointer].terminal
            return is_on_the_way and self._graph.position(self.pointer) < self._graph.position(gate.id)

        while gate.walked and is_before_it():
            self._leave(self._verdict.node(self.pointer))

    def _may_leave(self, node: NodeVerdict, *, claimed_up_to: int) -> bool:
        is_off_the_route = not node.walked and node.status is Status.SKIP
        if node.declared or is_off_the_route:
            return True
        position = self._graph.position(node.id)
        if node.actor is Actor.AGENT and position > claimed_up_to:
            return False
        return node.met and not self._verdict.unmet(position)

    def _leave(self, node: NodeVerdict) -> None:
        outcome = node.outcome if node.met else PASSED
        target = self._graph.after(node.id, outcome)
        assert target
        self._move(target, SKIPPED if node.status is Status.SKIP else outcome)

    def _move(self, target: str, outcome: str, record: str = "") -> None:
        self.moves.append(Transition(self.pointer, target, outcome, self._time, record))
        self.pointer = target

    def _record(self, name: str) -> Record:
        return next(record for record in self._item.records if record.id == name)


def first_state(item: Item) -> State | None:
    """An item with no state has begun if a layout's tool made it, or its change has been decided, as a sign-off has."""
    is_decided = any(record.node == item.graph.closing_gate and record.kind in _DECISIONS for record in item.records)
    if is_decided or item.graph.layout:
        return State(item.address.key, item.loop, item.graph.start, item.graph.phase_at(item.graph.start))
    return None


def phase_after(item: Item, state: State, moves: tuple[Transition, ...]) -> str:
    entered = [item.graph.nodes[move.target].phase for move in moves if move.target not in item.skips]
    return next((phase for phase in reversed([state.phase, *entered]) if phase), "")
