"""What a policy's `memory/` folder declares: entity types, edge types and extractors."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from gitloop.errors import nearest
from gitloop.formats.fields import Field
from gitloop.loops.cycles.definition_files import DefinitionFiles
from gitloop.loops.cycles.model import Extractor

EXTRACTORS = "memory/extractors/*.md"
_TYPE_NAME = re.compile(r"[a-z][a-z0-9_]*")
_SECONDS = {"": 0.001, "ms": 0.001, "s": 1.0, "m": 60.0}


@dataclass(frozen=True)
class EdgeType:
    sources: tuple[str, ...]
    targets: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class Vocabulary:
    entities: Mapping[str, str]
    """The description of each type."""
    edges: Mapping[str, EdgeType]

    def entity_types(self, field: Field) -> tuple[str, ...]:
        return _declared(field, self.entities)


def load_vocabulary(files: DefinitionFiles) -> Vocabulary:
    entities, edges = {}, {}
    for name, path in files.find("memory/entities/*.md").items():
        file = files.named(path, name, "type", ())
        if not _TYPE_NAME.fullmatch(name):
            raise file.fault(f"`{name}` cannot name a type", "use lower-case letters, digits and `_`")
        entities[name] = file.body
    for name, path in files.find("memory/edges/*.md").items():
        file = files.named(path, name, "type", (), ("sources", "targets"))
        if not _TYPE_NAME.fullmatch(name) or name in entities:
            raise file.fault(f"`{name}` cannot name an edge type", "use a lower-case name that no entity type has")
        ends = [file.fields[end] for end in ("sources", "targets")]
        sources, targets = ((*entities,) if end.texts() == ("any",) else _declared(end, entities) for end in ends)
        edges[name] = EdgeType(sources, targets, file.body)
    return Vocabulary(entities, edges)


def load_extractor(files: DefinitionFiles, vocabulary: Vocabulary, name: str, asker: Field | None) -> Extractor:
    file = files.read(files.require(EXTRACTORS, name, "extractor", asker), ("timeout",), ("command", "memory"))
    writes = vocabulary.entity_types(file.fields["memory"].mapping(known=("write",), required=("write",))["write"])
    if not file.text("command").strip() or not writes:
        raise file.fault("an extractor needs a command, and a type to write", "fill in `command` and `memory.write`")
    found = re.fullmatch(r"([0-9]{1,9})(ms|s|m|)", file.text("timeout") or "60s")
    timeout = int(found[1]) * _SECONDS[found[2]] if found else 0
    if not 0 < timeout <= 600:
        raise file.fields["timeout"].error("`timeout` must be above 0 and at most 10 minutes", "write 30s or 2m")
    return Extractor(name, file.text("command"), writes, timeout, file.body)


def _declared(field: Field, entities: Collection[str]) -> tuple[str, ...]:
    for name in field.texts():
        if name not in entities:
            message = f"there is no entity type `{name}` in memory/entities/"
            raise field.error(message, nearest(name, [*entities]), "bad-definition")
    return field.texts()
