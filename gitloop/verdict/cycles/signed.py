"""What people decided in a cycle. Their records are the authority, and the WORK files only show it."""

from collections.abc import Mapping, Sequence
from typing import Any

from gitloop.loops.cycles.model import HUMAN, base_of
from gitloop.loops.model import RETURNING, Node
from gitloop.trust.records import Kind, Record
from gitloop.verdict.cycles.feedback import Feedback, FeedbackMove, FeedbackState
from gitloop.verdict.item import Item

FEEDBACK, REVIEWED, EXTEND, ACCEPT, STOP = "feedback", "reviewed", "extend", "accept", "stop"


def decisions(item: Item, action: str, cycle: str | None = None) -> list[Record]:
    found = [record for record in item.records if record.kind is Kind.CYCLE and record.data.get("action") == action]
    return [record for record in found if cycle in (None, record.data.get("cycle"))]


def move_data(item: Feedback) -> dict[str, Any]:
    """What a record says of the newest move of an item. Every value is text, as it will be when it is read back."""
    about = {"id": item.id, "file": item.file, "text": item.text, "depth": str(len(item.history))}
    return {"action": FEEDBACK, **about, **item.history[0]._asdict()}


def with_signed_moves(items: Sequence[Feedback], records: Sequence[Record]) -> tuple[list[Feedback], list[Feedback]]:
    """The items with every signed move in place, and those that show a person's move which no record backs."""
    by_id = {item.id: item for item in items}
    for data in sorted((record.data for record in records), key=lambda data: (len(data["depth"]), data["depth"])):
        move, item = (
            FeedbackMove(FeedbackState(data["state"]), *(data[key] for key in FeedbackMove._fields[1:])),
            by_id.get(data["id"]),
        )
        if item is None and move.state is FeedbackState.OPEN:
            by_id[data["id"]] = Feedback(data["id"], data["file"], "human", data["text"], move.stage, (move,))
        elif item and str(len(item.history) + 1) == data["depth"]:
            by_id[item.id] = item.after(move)
    signed = {_key(record.data) for record in records}
    shown = {
        _key(move_data(Feedback(item.id, item.file, item.tag, item.text, item.source, item.history[index:])))
        for item in by_id.values()
        for index, move in enumerate(item.history)
        if base_of(move.stage) == HUMAN
    }
    # Of two people who settled one item without knowing of each other, the file can show only one.
    settled = {key[:2] for key in shown & signed}
    disputed = {key[0] for key in shown ^ signed if key[:2] not in settled}
    return list(by_id.values()), [item for item in by_id.values() if item.id in disputed]


def rejections(item: Item, node: Node, is_last: bool) -> list[Record]:
    """Those of later gates that send work back to this cycle. In a flow, that is the last one walked."""
    graph = item.graph
    if graph.cycles_only:
        gates = [graph.closing_gate] if is_last and graph.closing_gate else []
    else:
        gates = [gate for (gate, outcome), to in graph.edges.items() if outcome in RETURNING and to == node.id]
    return [record for gate in gates for record in item.decisions(gate, Kind.REJECT)]


def _key(data: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(data[key] for key in ("id", "depth", "file", "text", *FeedbackMove._fields))
