"""What people decided in a cycle. Their records are the authority, and the WORK files only show it."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from gitloop.loops.cycles.model import HUMAN, base_of
from gitloop.loops.model import RETURNING, Node
from gitloop.trust.records import Kind, Record
from gitloop.verdict.cycles.feedback import HUMAN_TAG, Feedback, FeedbackMove, FeedbackState
from gitloop.verdict.item import Item


class Action(StrEnum):
    """What a `cycle` record decides."""

    FEEDBACK = "feedback"
    REVIEWED = "reviewed"
    EXTEND = "extend"
    ACCEPT = "accept"
    STOP = "stop"


class Review(NamedTuple):
    """A person's word on the outputs, which ends their stage."""

    stage: str
    digest: str
    seq: int
    """Of the entry in the history that it backs."""

    @classmethod
    def of(cls, record: Record) -> "Review":
        return cls(record.data["stage"], record.data["digest"], int(record.data["seq"]))

    def data(self) -> dict[str, Any]:
        return {"action": Action.REVIEWED, "stage": self.stage, "digest": self.digest, "seq": str(self.seq)}


class CycleDecision(NamedTuple):
    """An extension, an acceptance or a stop."""

    action: Action
    passes: int = 0
    waived: tuple[str, ...] = ()
    """The feedback that an acceptance sets aside."""
    answers: tuple[str, ...] = ()
    """The same for rejections."""
    time: str = ""
    """By the cycle's own clock, which never runs backwards."""

    @classmethod
    def of(cls, record: Record) -> "CycleDecision":
        action, passes = Action(record.data["action"]), int(record.data.get("passes", 0))
        return cls(action, passes, record.texts("waived"), record.texts("answers"), record.data["time"])

    def data(self) -> dict[str, Any]:
        particular: dict[Action, dict[str, Any]] = {
            Action.EXTEND: {"passes": str(self.passes)},
            Action.ACCEPT: {"waived": self.waived, "answers": self.answers},
            Action.STOP: {},
        }
        return {"action": self.action, **particular[self.action], "time": self.time}


class SignedMove(NamedTuple):
    """A person's move of a feedback item. `depth` counts the item's moves, this one included."""

    id: str
    depth: int
    file: str
    text: str
    move: FeedbackMove

    @classmethod
    def of(cls, record: Record) -> "SignedMove":
        data = record.data
        move = FeedbackMove(
            FeedbackState(data["state"]), data["stage"], data["cycle"], data["timestamp"], data["reason"]
        )
        return cls(data["id"], int(data["depth"]), data["file"], data["text"], move)

    @classmethod
    def shown(cls, item: Feedback, index: int = 0) -> "SignedMove":
        """What a record would have to say of one of an item's moves; by default, the newest."""
        return cls(item.id, len(item.history) - index, item.file, item.text, item.history[index])

    def data(self) -> dict[str, Any]:
        about = {"id": self.id, "file": self.file, "text": self.text, "depth": str(self.depth)}
        return {"action": Action.FEEDBACK, **about, **self.move._asdict()}


def cycle_records(item: Item, action: Action, cycle: str | None = None) -> list[Record]:
    found = [record for record in item.records if record.kind is Kind.CYCLE and record.data.get("action") == action]
    return [record for record in found if cycle in (None, record.data.get("cycle"))]


def with_signed_moves(items: Sequence[Feedback], records: Sequence[Record]) -> tuple[list[Feedback], list[Feedback]]:
    """The items with every signed move in place, and those that show a person's move which no record backs."""
    by_id = {item.id: item for item in items}
    signed = [SignedMove.of(record) for record in records]
    for one in sorted(signed, key=lambda one: one.depth):
        item = by_id.get(one.id)
        if item is None and one.move.state is FeedbackState.OPEN:
            by_id[one.id] = Feedback(one.id, one.file, HUMAN_TAG, one.text, one.move.stage, (one.move,))
        elif item and len(item.history) + 1 == one.depth:
            by_id[item.id] = item.after(one.move)
    shown = {
        SignedMove.shown(item, index)
        for item in by_id.values()
        for index, move in enumerate(item.history)
        if base_of(move.stage) == HUMAN
    }
    # Of two people who settled one item without knowing of each other, the file can show only one.
    settled = {(one.id, one.depth) for one in shown.intersection(signed)}
    disputed = {one.id for one in shown.symmetric_difference(signed) if (one.id, one.depth) not in settled}
    return list(by_id.values()), [item for item in by_id.values() if item.id in disputed]


def rejections(item: Item, node: Node, is_last: bool) -> list[Record]:
    """Those of later gates that send work back to this cycle. In a flow, that is the last one walked."""
    graph = item.graph
    if not graph.cycles_only:
        gates = [gate for (gate, outcome), to in graph.edges.items() if outcome in RETURNING and to == node.id]
    elif is_last and graph.closing_gate:
        gates = [graph.closing_gate]
    else:
        gates = []
    return [record for gate in gates for record in item.decisions(gate, Kind.REJECT)]
