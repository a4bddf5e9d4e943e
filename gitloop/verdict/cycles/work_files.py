"""The formats of `WORK.md`, `WORK.feedback.yaml` and `WORK.history.yaml`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from gitloop.errors import InputError
from gitloop.formats.fields import Field
from gitloop.formats.front_matter import split_front_matter
from gitloop.formats.text import decode
from gitloop.formats.yaml import load_yaml
from gitloop.formats.yaml_writing import dump_file, dump_formatted
from gitloop.limits import ARTIFACT_BYTES
from gitloop.loops.cycles.model import Cycle
from gitloop.system.clock import timestamp
from gitloop.trust.records import dump_steps, parse_steps
from gitloop.trust.steps import Step
from gitloop.verdict.cycles.feedback import STATES, Feedback, FeedbackMove, FeedbackState

SORT = "sort"
_REASON_CHARACTERS = 500
_ITEM_KEYS = ("id", "file", "tag", "text", "source")
_TIME = re.compile(r"[2-8]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z")


@dataclass(frozen=True)
class HistoryEntry:
    """One row of the history. Its fields are in the order in which they are written."""

    cycle: str
    stage: str
    iteration: int
    comment: str
    timestamp: str
    seq: int
    open_feedback: int
    route: str | None = None
    changed_files: tuple[str, ...] | None = None
    digest: str | None = None
    artefacts: tuple[Step, ...] | None = None
    """What the digest is of. Only an entry whose digest differs from the one before has it."""
    records: tuple[str, ...] | None = None
    """For a person's stage, their record. For a forge, the rejections that it answers."""
    extra: Mapping[str, Any] = field(default_factory=dict)


def parse_feedback(data: bytes, path: str) -> tuple[Feedback, ...]:
    root = load_yaml(data, path)
    items: dict[str, Feedback] = {}
    for row in () if root.is_null else root.mapping(required=("items",))["items"].items():
        fields = row.mapping(required=(*_ITEM_KEYS, "history"))
        name, file, tag, text, source = (fields.pop(key).text() for key in _ITEM_KEYS)
        history = tuple(map(_move, fields.pop("history").items()))
        if not history or name in items:
            why = "is given twice" if history else "has no history"
            raise row.error(f"the item {name} {why}", "restore the file with git", "bad-feedback")
        extra = {key: value.plain() for key, value in fields.items()}
        items[name] = Feedback(name, file, tag, text, source, history, extra, row.line)
    return tuple(items.values())


def dump_feedback(items: Sequence[Feedback]) -> bytes:
    rows = [
        {
            **{key: getattr(item, key) for key in _ITEM_KEYS},
            "history": [
                {key: value for key, value in move._asdict().items() if value or key != "reason"}
                for move in item.history
            ],
            **item.extra,
        }
        for item in items
    ]
    return dump_file({"items": rows}).encode()


def parse_history(data: bytes, path: str) -> tuple[HistoryEntry, ...]:
    """In the file's order: a clock that went backwards must not reorder it."""
    return tuple(map(_entry, load_yaml(data, path).items()))


def dump_history(entries: Sequence[HistoryEntry]) -> bytes:
    rows = []
    for entry in entries:
        row = {key: value for key, value in vars(entry).items() if value is not None and key != "extra"}
        rows.append(
            row | ({} if entry.artefacts is None else {"artefacts": dump_steps(entry.artefacts)}) | {**entry.extra}
        )
    return dump_file(rows).encode()


def parse_failure(data: bytes, path: str) -> str | None:
    """Why the flow failed, if it did. That is all that is ever read from `WORK.md`."""
    fields = {key.lower(): value for key, value in _split(data, path)[0].items() if not value.is_null}
    if "status" not in fields or fields["status"].text().lower() != "failed":
        return None
    return fields["reason"].text() if "reason" in fields else "no reason is given"


def dump_work(before: bytes, path: str, flow: str, cycle: Cycle, goal: str, failure: str | None = None) -> bytes:
    """The goal is written once, and keys that gitloop does not know survive."""
    try:
        fields, body = _split(before, path)
    except InputError:
        fields, body = {}, ""
    shown = {
        "flow": flow,
        "cycle": cycle.id,
        "stages": cycle.stages,
        "max-iterations": cycle.settings.max_iterations,
        "always-human-appraise": cycle.settings.always_human,
        "deadlock-human-appraise": cycle.settings.deadlock_human,
        "models": dict(cycle.models) or None,
        "assay": {"extractors": [extractor.name for extractor in cycle.extractors]} if cycle.extractors else None,
        "status": "failed" if failure else None,
        "reason": _shortened(failure) if failure else None,
    }
    others = {key: value.plain() for key, value in fields.items() if key.lower() not in shown}
    front = {key: value for key, value in shown.items() if value is not None} | others
    if body.strip():
        return f"---\n{dump_formatted(front)}---\n{body}".encode(errors="replace")
    from gitloop.formats.new_document import new_document  # a verdict reads this file, and should not wait for that

    return new_document(front, f"# Goal\n\n{goal.strip()}").encode(errors="replace")


def _shortened(reason: str) -> str:
    reason = reason.encode(errors="replace").decode()
    return reason if len(reason) <= _REASON_CHARACTERS else f"{reason[:_REASON_CHARACTERS]}..."


def _split(data: bytes, path: str) -> tuple[dict[str, Field], str]:
    front, body = split_front_matter(decode(data, path, ARTIFACT_BYTES), path)
    return front.fields, body


def _move(row: Field) -> FeedbackMove:
    fields = row.mapping(known=FeedbackMove._fields, required=FeedbackMove._fields[:4])
    reason = fields["reason"].text() if "reason" in fields and not fields["reason"].is_null else ""
    state = fields["state"].choice(*STATES, FeedbackState.DEADLOCKED)
    return FeedbackMove(state, fields["stage"].text(), fields["cycle"].text(), _time(fields["timestamp"]), reason)


def _entry(row: Field) -> HistoryEntry:
    fields = row.mapping(required=("cycle", "stage", "iteration", "comment", "timestamp"))
    readers: dict[str, Any] = {
        **dict.fromkeys(("cycle", "stage", "comment", "route", "digest"), Field.text),
        **dict.fromkeys(("iteration", "seq", "open_feedback"), Field.integer),
        **dict.fromkeys(("changed_files", "records"), Field.texts),
        "timestamp": _time,
        "artefacts": parse_steps,
    }
    values = {key: readers[key](value) for key, value in fields.items() if key in readers}
    if "route" in values and values["stage"] != SORT:
        raise fields["route"].error("only a `sort` entry has a route", "restore the file with git", "bad-history")
    extra = {key: value.plain() for key, value in fields.items() if key not in readers}
    return HistoryEntry(**{"seq": 0, "open_feedback": 0, **values}, extra=extra)


def _time(value: Field) -> str:
    try:
        if _TIME.fullmatch(value.text()):
            return timestamp(datetime.fromisoformat(value.text()))
    except ValueError:
        pass
    raise value.error(f"`{value.text()[:40]}` is not a time in UTC", "write it as '2026-05-24T10:00:00.000Z'")
