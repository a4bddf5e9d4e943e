"""An item's history: its records, its moves and its claims, oldest first."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum

from gitloop.errors import InputError
from gitloop.limits import DATA_BYTES
from gitloop.report.data import Json
from gitloop.rules.evidence.old_records import record_path
from gitloop.trust.policy import Signatures
from gitloop.trust.records import Record
from gitloop.trust.touch import Method, method_of
from gitloop.trust.verification import RecordFile
from gitloop.verdict.item import Item
from gitloop.verdict.record_data import line_comments
from gitloop.verdict.result import Transition


class EntryType(StrEnum):
    RECORD = "record"
    TRANSITION = "transition"
    COMPLETION = "completion"


class Keys(StrEnum):
    """Which keys and policy a record was judged by."""

    TODAY = "today"
    ITS_DAY = "its day"


def history_json(
    subject: Item,
    record_files: Iterable[RecordFile],
    pending: Sequence[Transition] = (),
    of_their_day: Mapping[str, bool] | None = None,
) -> list[Json]:
    """`pending` are the verdict's moves that the state does not have yet.

    `of_their_day` says by path which records were believed when they landed, and comes before what holds today.
    """
    entries: list[Json] = []
    for file in record_files:
        record, problem = file
        if record:
            facts: Json = {"kind": record.kind, "node": record.node, "signer": record.signer, "comment": record.comment}
            comments = [comment._asdict() for comment in line_comments(record)]
            facts |= {"comments": comments, "how": _how_signed(subject, record), "trusted": problem is None}
            if of_their_day is not None:
                then = of_their_day.get(record_path(subject, file))
                facts |= {"keys": Keys.TODAY} if then is None else {"keys": Keys.ITS_DAY, "trusted": then}
            entries.append({"type": EntryType.RECORD, "at": record.time, "id": record.id, **facts})
    state = None
    with contextlib.suppress(InputError):  # the records are the history; unreadable state hides none of it
        state = subject.state
    for move in (*(state.transitions if state else ()), *pending):
        facts = {"from": move.source, "to": move.target, "outcome": move.outcome}
        entries.append({"type": EntryType.TRANSITION, "at": move.at, **facts})
    for claim in state.completions if state else ():
        entries.append({"type": EntryType.COMPLETION, "at": claim.at, "node": claim.node, "result": claim.result})
    entries.sort(key=lambda entry: entry["at"])
    return entries


def _how_signed(subject: Item, record: Record) -> Method | None:
    """A record that has landed is read on the base, since this checkout need not have it."""
    path = subject.path(f"{record.file_name}.sig")
    with contextlib.suppress(InputError):
        signature = subject.base_tree.read(path, DATA_BYTES)
        if signature is None and subject.policy.signatures is Signatures.REQUIRED:
            signature = subject.snapshot.read(path, DATA_BYTES)
        return method_of(signature or b"")
    return None
