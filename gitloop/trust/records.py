"""A record is a person's decision, bound to what they saw. This module has its format and its order."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote

from gitloop.formats.fields import Field
from gitloop.formats.text import normalise
from gitloop.formats.versioning import versioned
from gitloop.formats.yaml import load_yaml
from gitloop.formats.yaml_writing import LEAVE_AS_IT_IS, dump_file
from gitloop.git.repository import Oid
from gitloop.git.snapshot import TreeEntry
from gitloop.limits import RECORD_BYTES
from gitloop.trust.layout import RECORDS, claims_to_close
from gitloop.trust.steps import Step

VERSION = 1


class Kind(StrEnum):
    START = "start"
    SELECT = "select"
    SKIP = "skip"
    FORCE = "force"
    APPROVE = "approve"
    REJECT = "reject"
    GOAL = "goal"
    BRIEF = "brief"
    ATTEST = "attest"
    CYCLE = "cycle"
    RENAME = "rename"
    BATCH = "batch"
    DELEGATION = "delegation"


@dataclass(frozen=True)
class Binding:
    """`documents` has a digest by file name. `change` is None for a record that is not about code."""

    documents: Mapping[str, str] = field(default_factory=dict)
    change: tuple[Step, ...] | None = None


@dataclass(frozen=True)
class Record:
    id: str
    kind: Kind
    repository: str
    item: str
    loop: str
    node: str
    signer: str
    time: str
    comment: str = ""
    closes: bool = False
    binding: Binding = Binding()
    data: Mapping[str, Any] = field(default_factory=dict)
    """What is particular to the kind, such as the nodes that a `select` skips."""
    supersedes: tuple[str, ...] = ()
    key: str = field(default="", compare=False)
    """The fingerprint of the key that was found to have signed it. Not stored."""

    @property
    def file_name(self) -> str:
        return f"{RECORDS}/{self.id}-{self.kind}.yaml"

    @property
    def steps(self) -> tuple[Step, ...]:
        """The edits that it binds."""
        return self.binding.change or ()

    @property
    def seconds(self) -> int:
        """Its time, since 1970. One that cannot be read is taken for long ago."""
        try:
            return int(datetime.fromisoformat(self.time).timestamp())
        except ValueError:
            return 0

    @property
    def objects(self) -> bool:
        """Whether it holds work back: a rejection, a cycle's stop, or feedback that is raised or sent back."""
        action, state = self.data.get("action"), self.data.get("state")
        in_cycle = action == "stop" or (action == "feedback" and state in ("open", "rejected"))
        return self.kind is Kind.REJECT or (self.kind is Kind.CYCLE and in_cycle)

    def texts(self, name: str) -> tuple[str, ...]:
        """One of the lists in `data`."""
        return tuple(self.data.get(name) or ())


_PLAIN_KEYS = ("id", "kind", "repository", "item", "loop", "node", "signer", "time")


def dump_record(record: Record) -> bytes:
    binding: dict[str, Any] = {"documents": dict(sorted(record.binding.documents.items()))}
    if record.binding.change is not None:
        binding["change"] = dump_steps(record.binding.change)
    content = {
        "version": VERSION,
        **{key: getattr(record, key) for key in _PLAIN_KEYS},
        "comment": record.comment,
        "closes": record.closes,
        "binding": binding,
        "data": dict(record.data),
        "supersedes": list(record.supersedes),
    }
    return dump_file(content).encode()


def is_reformatted(record: Record, data: bytes) -> bool:
    """Whether its file is laid out as no release writes it. The first wrote no header."""
    header = LEAVE_AS_IT_IS.encode()
    return normalise(data).removeprefix(header) != dump_record(record).removeprefix(header)


@lru_cache(maxsize=32)  # a command judges an item several times, and a large record takes seconds to read
def parse_record(data: bytes, path: str) -> Record:
    keys = (*_PLAIN_KEYS, "comment", "closes", "binding", "data", "supersedes")
    fields = versioned(load_yaml(data, path, RECORD_BYTES), VERSION, keys, ("version", *keys))
    kind = fields["kind"].choice(*Kind)
    binding = fields["binding"].mapping(known=("documents", "change"), required=("documents",))
    documents = {name: digest.text() for name, digest in binding["documents"].mapping().items()}
    plain: dict[str, Any] = {key: fields[key].text() for key in (*_PLAIN_KEYS, "comment")}
    return Record(
        **plain | {"kind": kind},
        closes=claims_to_close(data),
        binding=Binding(documents, parse_steps(binding["change"]) if "change" in binding else None),
        data={name: value.plain() for name, value in fields["data"].mapping().items()},
        supersedes=fields["supersedes"].texts(),
    )


def dump_steps(steps: Iterable[Step]) -> list[dict[str, Any]]:
    rows = []
    for step in steps:
        # A name that is not UTF-8 cannot be YAML text, so those bytes (and `%` itself) are percent-encoded.
        path = re.sub("[%\udc80-\udcff]", lambda found: quote(found[0], errors="surrogateescape"), step.path)
        row: dict[str, Any] = {"path": path, "old": _dump_entry(step.old), "new": _dump_entry(step.new)}
        rows.append(row | ({"replaces": list(step.replaces)} if step.replaces else {}))
    return rows


def parse_steps(rows: Field) -> tuple[Step, ...]:
    steps = []
    for row in rows.items():
        fields = row.mapping(known=Step._fields, required=("path", "old", "new"))
        path = unquote(fields["path"].text(), errors="surrogateescape")
        replaces = fields["replaces"].texts() if "replaces" in fields else ()
        steps.append(Step(path, _parse_entry(fields["old"]), _parse_entry(fields["new"]), replaces))
    return tuple(steps)


def unsuperseded(records: Sequence[Record]) -> list[Record]:
    """Those that none of the others supersedes."""
    superseded = {other for record in records for other in record.supersedes}
    return [record for record in records if record.id not in superseded]


def _dump_entry(entry: TreeEntry | None) -> str:
    return " ".join(entry) if entry else "absent"


def _parse_entry(text: Field) -> TreeEntry | None:
    if text.text() == "absent":
        return None
    if not (found := re.fullmatch(r"(\d{6}) ([0-9a-f]{40}|[0-9a-f]{64})", text.text())):
        raise text.error("expected a mode and an object id, or `absent`")
    return TreeEntry(found[1], Oid(found[2]))
