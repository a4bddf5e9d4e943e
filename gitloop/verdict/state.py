"""`work-item-state.json`: where the pointer is, and how it got there. Nothing in it can satisfy a gate."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from gitloop.errors import InputError
from gitloop.formats.fields import Field
from gitloop.formats.text import decode
from gitloop.formats.versioning import versioned
from gitloop.formats.yaml import parse_yaml
from gitloop.limits import DATA_BYTES

VERSION = 1
# What JSON allows and YAML does not: indenting tabs, an escaped surrogate pair, and some unescaped characters.
_NOT_YAML = re.compile(
    r"(?im)^\t+|\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
)


@dataclass(frozen=True)
class Transition:
    source: str
    target: str
    outcome: str
    at: str
    record: str = ""


@dataclass(frozen=True)
class Completion:
    node: str
    result: str
    at: str


@dataclass(frozen=True)
class State:
    item: str
    loop: str
    pointer: str
    phase: str = ""
    goal: str = ""
    archived: str = ""
    repos: tuple[str, ...] = ()
    attempts: Mapping[str, int] = field(default_factory=dict)
    transitions: tuple[Transition, ...] = ()
    completions: tuple[Completion, ...] = ()

    @property
    def entered(self) -> set[str]:
        """The nodes at which the pointer has stopped."""
        return {self.pointer, *(move.source for move in self.transitions if move.outcome != "skipped")}

    def has_routed(self, record: str) -> bool:
        return any(move.record == record for move in self.transitions)


def dump_state(state: State) -> bytes:
    moves = [
        {"from": move.source, "to": move.target, "outcome": move.outcome, "at": move.at}
        | ({"record": move.record} if move.record else {})
        for move in state.transitions
    ]
    content: dict[str, Any] = {"version": VERSION, **asdict(state), "transitions": moves}
    # One ledger entry a line keeps the file, and its diffs, short.
    lines = [
        f'  "{key}": [\n' + ",\n".join(f"    {json.dumps(row)}" for row in value) + "\n  ]"
        if key in ("transitions", "completions") and value
        else f'  "{key}": {json.dumps(value, ensure_ascii=False)}'
        for key, value in content.items()
    ]
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode(errors="replace")


def parse_state(data: bytes, path: str) -> State:
    required = ("version", "item", "loop", "pointer")
    fields = versioned(load_json(data, path), VERSION, State.__dataclass_fields__, required)
    lists = {key: fields.pop(key).items() for key in ("repos", "transitions", "completions") if key in fields}
    attempts = fields.pop("attempts").mapping() if "attempts" in fields else {}
    texts: dict[str, Any] = {key: value.text() for key, value in fields.items()}
    return State(
        **texts,
        repos=tuple(name.text() for name in lists.get("repos", ())),
        attempts={node: count.integer() for node, count in attempts.items()},
        transitions=tuple(
            Transition(*_row(row, ("from", "to", "outcome", "at"), "record")) for row in lists.get("transitions", ())
        ),
        completions=tuple(Completion(*_row(row, ("node", "result", "at"))) for row in lists.get("completions", ())),
    )


def load_json(data: bytes, path: str) -> Field:
    """JSON is YAML, and the YAML reader knows each value's line."""
    text = decode(data, path, DATA_BYTES)
    try:
        return parse_yaml(_NOT_YAML.sub(_as_yaml, text), path)
    except InputError as error:
        if error.finding.rule == "bad-yaml":
            error.finding = error.finding._replace(
                rule="bad-json", message=error.finding.message.replace("YAML", "JSON")
            )
        raise


def _as_yaml(found: re.Match[str]) -> str:
    if found[0].startswith("\t"):
        return " "
    character = json.loads(f'"{found[0]}"')
    return f"\\U{ord(character):08x}"


def _row(row: Field, required: tuple[str, ...], *optional: str) -> list[str]:
    fields = row.mapping(known=(*required, *optional), required=required)
    return [fields[key].text() for key in (*required, *optional) if key in fields]
