"""What people have asked of an item, as labelled lines for whoever works on it."""

from gitloop.loops.terms import Verb
from gitloop.trust.records import Kind
from gitloop.verdict.item import Item
from gitloop.verdict.record_data import Statement
from gitloop.verdict.result import BriefLine, Topic
from gitloop.verdict.state import State


def brief_of(item: Item, state: State | None) -> tuple[BriefLine, ...]:
    lines = []
    # A goal that a person signed stands in for the one that `start` was given.
    if state and state.goal and not any(record.comment for record in item.statements(Kind.GOAL)):
        lines.append(BriefLine(Topic.GOAL, state.goal))
    for record in item.statements(Kind.GOAL, Kind.BRIEF):
        if record.comment:
            lines.append(BriefLine(Topic.GOAL if record.kind is Kind.GOAL else Topic.BRIEF, record.comment))
        lines += Statement.of(record).lines()
    lines += [BriefLine(Topic(name), value) for name, value in item.selection.settings.items()]
    for node in item.graph.nodes.values():
        if node.verb is Verb.APPROVE:
            for record in item.rejections(node.id):
                lines.append(BriefLine(Topic.FEEDBACK, f"{record.signer} at {node.id}: {record.comment}"))
    return tuple(lines)
