"""An item's history: its records, its moves and its claims, oldest first."""

import contextlib
from collections.abc import Iterable
from enum import StrEnum

from gitloop.errors import InputError
from gitloop.report.data import Json
from gitloop.trust.verification import RecordFile
from gitloop.verdict.item import Item


class EntryType(StrEnum):
    RECORD = "record"
    TRANSITION = "transition"
    COMPLETION = "completion"


def history_json(subject: Item, record_files: Iterable[RecordFile]) -> list[Json]:
    entries: list[Json] = []
    for record, problem in record_files:
        if record:
            facts = {"kind": record.kind, "node": record.node, "signer": record.signer, "comment": record.comment}
            trusted = problem is None
            entries.append({"type": EntryType.RECORD, "at": record.time, "id": record.id, **facts, "trusted": trusted})
    with contextlib.suppress(InputError):  # the records are the history; unreadable state hides none of it
        if state := subject.state:
            for move in state.transitions:
                facts = {"from": move.source, "to": move.target, "outcome": move.outcome}
                entries.append({"type": EntryType.TRANSITION, "at": move.at, **facts})
            for claim in state.completions:
                facts = {"node": claim.node, "result": claim.result}
                entries.append({"type": EntryType.COMPLETION, "at": claim.at, **facts})
    entries.sort(key=lambda entry: entry["at"])
    return entries
