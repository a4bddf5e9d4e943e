"""An item's memory: entities and edges that extractors found, one NDJSON file a type."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from gitloop.actions.cycles.validators import ENVIRONMENT
from gitloop.errors import GitloopError, InputError, nearest
from gitloop.formats.text import decode
from gitloop.limits import MEMORY_BYTES
from gitloop.loops.cycles.model import Extractor
from gitloop.loops.cycles.vocabulary import Vocabulary
from gitloop.system.process import run_command
from gitloop.trust.policy import MEMORY
from gitloop.verdict.item import Item

Row = dict[str, Any]
Relation = dict[tuple[str, ...], Row]
_ENTITY_KEY, _EDGE_KEY = ("name",), ("from_type", "from_name", "to_type", "to_name")
_VALUE_BYTES = 4096


class Memory:
    def __init__(self, item: Item, vocabulary: Vocabulary) -> None:
        self._item, self.vocabulary = item, vocabulary
        self._relations: dict[str, Relation] = {}

    def path(self, kind: str) -> str:
        return f"{self._item.folder}/{MEMORY}/{kind}.ndjson"

    def relation(self, kind: str) -> Relation:
        if kind not in (known := [*self.vocabulary.entities, *self.vocabulary.edges]):
            raise GitloopError("unknown-type", f"memory has no type `{kind}`", hint=nearest(kind, known))
        if kind not in self._relations:
            self._relations[kind] = {self._key(kind, row): row for row in self._stored(kind)}
        return self._relations[kind]

    def neighbours(self, kind: str, name: str) -> list[Row]:
        """The edges that start or end at an entity."""
        self.relation(kind)
        return [
            {"edge": edge, **row}
            for edge in self.vocabulary.edges
            for key, row in self.relation(edge).items()
            if (kind, name) in (key[:2], key[2:])
        ]

    def extract(self, extractor: Extractor, folder: str) -> dict[str, bytes]:
        """Runs an extractor, and gives the files that its rows change. ValueError says why it has none to give."""
        outcome = run_command(extractor.command, folder, extractor.timeout, env=ENVIRONMENT, whole=True)
        if outcome.code != 0:
            raise ValueError(f"it {outcome.describe(extractor.timeout)}: {outcome.tail(3)}".removesuffix(": "))
        rows = []
        for number, line in enumerate(outcome.output.split("\n"), start=1):
            if line.strip() and not line.lstrip().startswith("#"):
                try:
                    rows.append(self._extracted(json.loads(line), extractor))
                except (ValueError, RecursionError) as error:
                    raise ValueError(f"line {number} of its output: {error}") from None
        for kind, row in rows:
            self.relation(kind)[self._key(kind, row)] = row
        files = {self.path(kind): _dump(self.relation(kind)) for kind in {kind for kind, _ in rows}}
        if any(len(data) > MEMORY_BYTES for data in files.values()):
            raise ValueError("its rows would take a relation past the limit of 50 MiB")
        return files

    def _key(self, kind: str, row: Mapping[str, Any]) -> tuple[str, ...]:
        return tuple(_name(row.get(key)) for key in (_EDGE_KEY if kind in self.vocabulary.edges else _ENTITY_KEY))

    def _stored(self, kind: str) -> Iterator[Row]:
        path = self.path(kind)
        text = decode(self._item.snapshot.read(path, MEMORY_BYTES) or b"", path, MEMORY_BYTES)
        for number, line in enumerate(text.split("\n"), start=1):
            try:
                if line.strip():
                    self._key(kind, row := json.loads(line))
                    yield row
            except (ValueError, AttributeError, RecursionError):
                hint = "restore the file with git, or delete the line"
                raise InputError(
                    "bad-json", f"this is not a row of `{kind}`", path=path, line=number, hint=hint
                ) from None

    def _extracted(self, row: Any, extractor: Extractor) -> tuple[str, Row]:
        if isinstance(row, dict) and row.get("kind") == "entity":
            _, kind, name, value = _exactly(row, "kind", "type", "name", "value")
            if kind not in extractor.writes:
                raise ValueError(f"`{kind}` is not in the extractor's `memory.write`")
            if not isinstance(value, str) or len(value.encode()) > _VALUE_BYTES:
                raise ValueError(f"a value is text of at most {_VALUE_BYTES} bytes")
            return kind, {"name": _name(name), "value": value}
        marker, start, kind, end = _exactly(row, "kind", "from", "edge", "to")
        if marker != "edge" or (edge := self.vocabulary.edges.get(_name(kind))) is None:
            raise ValueError(f"`{kind}` is not an edge type" if marker == "edge" else "`kind` is entity or edge")
        ends = [_name(part) for one in (start, end) for part in _exactly(one, "type", "name")]
        if ends[0] not in edge.sources or ends[2] not in edge.targets:
            raise ValueError(f"`{kind}` does not lead from `{ends[0]}` to `{ends[2]}`")
        if ends[0] not in extractor.writes and ends[2] not in extractor.writes:
            raise ValueError("neither end of the edge is in the extractor's `memory.write`")
        return kind, dict(zip(_EDGE_KEY, ends, strict=True))


def _exactly(row: Any, *keys: str) -> list[Any]:
    if not isinstance(row, dict) or row.keys() != {*keys}:
        raise ValueError(f"expected an object with exactly the keys {', '.join(keys)}")
    return [row[key] for key in keys]


def _name(name: Any) -> str:
    if not isinstance(name, str) or not name.encode() or {*name} & {*"\0\n\r\t"}:
        raise ValueError("a name is text on one line, with no tab")
    return name


def _dump(relation: Relation) -> bytes:
    keys = sorted(relation, key=lambda key: [part.encode("utf-16-be") for part in key])
    rows = (json.dumps(relation[key], ensure_ascii=False, sort_keys=True, separators=(",", ":")) for key in keys)
    return "".join(f"{row}\n" for row in rows).encode()
