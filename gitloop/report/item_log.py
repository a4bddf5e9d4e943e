"""An item's history: its records, its moves and its claims, oldest first."""

import contextlib
from collections.abc import Iterable

from gitloop.errors import InputError
from gitloop.report.data import Json
from gitloop.trust.verification import RecordFile
from gitloop.verdict.item import Item


def history_json(subject: Item, record_files: Iterable[RecordFile]) -> list[Json]:
    entries: list[Json] = []
    for record, problem in record_files:
        if record:
            facts = {"kind": record.kind, "node": record.node, "signer": record.signer, "comment": record.comment}
            entries.append({"type": "record", "at": record.time, "id": record.id, **facts, "trusted": problem is None})
    with contextlib.suppress(InputError):  # the records are the history; unreadable state hides none of it
        for move in subject.state.transitions if subject.state else ():
            entries.append(
                {"type": "transition", "at": move.at, "from": move.source, "to": move.target, "outcome": move.outcome}
            )
        for claim in subject.state.completions if subject.state else ():
            entries.append({"type": "completion", "at": claim.at, "node": claim.node, "result": claim.result})
    entries.sort(key=lambda entry: entry["at"])
    return entries
