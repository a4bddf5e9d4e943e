"""What a person must have before them when they sign: every rejection, and the decisions left on other branches."""

from collections.abc import Sequence

from gitloop.actions.workspace import Workspace
from gitloop.rules.left_behind import LeftBehind, is_binding, left_behind
from gitloop.trust.layout import RECORDS, Address
from gitloop.trust.records import Kind, Record
from gitloop.verdict.item import Item
from gitloop.verdict.judge import Judge


def decisions_elsewhere(workspace: Workspace, judge: Judge, item: Item) -> list[LeftBehind]:
    return left_behind(judge, workspace.branch_tips, _in_flight(judge, item.address))


def rejections_to_show(judge: Judge, address: Address, elsewhere: Sequence[LeftBehind] = ()) -> list[Record]:
    """Of this item and of the others in the change, answered or not: the one who answered may be the author."""
    records = [decision.record for decision in elsewhere]
    for other in _in_flight(judge, address):
        names = judge.snapshot.files(f"{other.folder(judge.policy)}/{RECORDS}")
        if any(name.endswith("-reject.yaml") for name in names):
            records += judge.item(other).trusted
    return sorted((record for record in records if record.kind is Kind.REJECT), key=lambda record: record.id)


def bring_in(
    workspace: Workspace, judge: Judge, item: Item, elsewhere: Sequence[LeftBehind], *, only_rejections: bool
) -> bool:
    """Stages the item's own, as it cannot land without them, and says whether there were any."""
    wanted = [
        decision
        for decision in elsewhere
        if decision.address == item.address and is_binding(item, decision)
        if decision.record.kind is Kind.REJECT or not only_rejections
    ]
    for decision in wanted:
        record, holder = decision.record, decision.holder
        with workspace.hold(item.address):
            for name, data in decision.files(judge.snapshot).items():
                workspace.write(f"{item.folder}/{name}", data)
        workspace.progress(f"staged {record.signer}'s `{record.kind}` at {record.node}, which {holder.name} holds")
    return bool(wanted)


def _in_flight(judge: Judge, address: Address) -> list[Address]:
    return [one for one in dict.fromkeys((address, *judge.change.carried)) if not judge.change.landed(one)]
