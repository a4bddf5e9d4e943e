"""A charter is what one item of a batch may do: its tasks, their files and their goals. The batch record binds it."""

import re
from dataclasses import asdict, dataclass
from enum import StrEnum

from gitloop.errors import InputError
from gitloop.formats.fields import Field
from gitloop.formats.versioning import versioned
from gitloop.formats.yaml import load_yaml
from gitloop.formats.yaml_writing import dump_file
from gitloop.trust.item_folder import ItemFolder
from gitloop.trust.layout import CHARTER
from gitloop.trust.records import Kind, Record

VERSION = 1


class Tier(StrEnum):
    """How strong a model a task needs, strongest first. An agent's `models` say what each stands for."""

    OPUS = "opus"
    SONNET = "sonnet"
    HAIKU = "haiku"


class Depth(StrEnum):
    """How much review a task gets, deepest first."""

    FULL = "full"
    LITE = "lite"
    PATCH = "patch"


TIERS = tuple(tier.value for tier in Tier)
"""As the names of models, among which an agent's settings may have others."""

# Brackets are left out: `app/[id]/page.tsx` is a file's name far more often than a character class.
WILDCARD = re.compile(r"[*?]|\{[^{}]*,[^{}]*\}")


@dataclass(frozen=True)
class CharterTask:
    """One task."""

    id: str
    title: str
    tier: Tier
    depth: Depth
    files: tuple[str, ...]
    goal: tuple[str, ...]
    prompt: str
    retries: int = 0
    """The passes that people have added."""

    @property
    def cycle(self) -> str:
        return f"task-{self.id}"


@dataclass(frozen=True)
class Charter:
    run: str
    delegated: bool
    tasks: tuple[CharterTask, ...]


def dump_charter(charter: Charter) -> bytes:
    return dump_file({"version": VERSION, **asdict(charter)}).encode(errors="replace")


def parse_charter(data: bytes, path: str) -> Charter:
    keys = Charter.__dataclass_fields__
    fields = versioned(load_yaml(data, path), VERSION, keys, ("version", *keys))
    if not (tasks := tuple(map(_task, fields["tasks"].items()))):
        raise fields["tasks"].error("there is no task", "restore the file with git")
    return Charter(fields["run"].text(), fields["delegated"].flag(), tasks)


def signed_charter(item: ItemFolder) -> tuple[Charter, Record]:
    """An item's charter, and the record that binds it as it is."""
    records = [record for record in item.starts if record.kind is Kind.BATCH]
    if not records:
        hint = "a person starts a task with `gitloop batch start`"
        raise InputError("loop-unsigned", "no signed batch record lists this item", path=item.folder, hint=hint)
    name, digest = f"{item.address.key}/{CHARTER}", item.exact_digest(CHARTER)
    if any(record.binding.documents[name] != digest for record in records):
        hint = "restore it with git; a person widens a task with `gitloop batch retry TASK --add-file PATH`"
        raise InputError("charter-edited", "this is not the task that was signed", path=item.path(CHARTER), hint=hint)
    return item.parsed(CHARTER, parse_charter), records[-1]


def _task(row: Field) -> CharterTask:
    fields = row.mapping(known=CharterTask.__dataclass_fields__, required=CharterTask.__dataclass_fields__)
    return CharterTask(
        fields["id"].text(),
        fields["title"].text(),
        fields["tier"].choice(*Tier),
        fields["depth"].choice(*Depth),
        fields["files"].texts(),
        fields["goal"].texts(),
        fields["prompt"].text(),
        fields["retries"].integer(),
    )


def is_literal(entry: str) -> bool:
    """Whether it names one file."""
    return not (entry.endswith("/") or WILDCARD.search(entry))
