"""Runtime promotion: a task below `full` that fails, or goes beyond its list of files, gets one more try, one depth up.

The note of it is unsigned. It can only add a review, a stronger model, and one or two passes.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from gitloop.formats.versioning import versioned
from gitloop.formats.yaml import load_yaml
from gitloop.formats.yaml_writing import dump_file
from gitloop.trust.charter import CharterTask, Depth, Tier
from gitloop.trust.layout import RECEIPTS

VERSION = 1
PROMOTIONS = f"{RECEIPTS}/promotions.yaml"
_DEEPER = {Depth.PATCH: Depth.LITE, Depth.LITE: Depth.FULL, Depth.FULL: Depth.FULL}
_STRONGER = {Tier.HAIKU: Tier.SONNET, Tier.SONNET: Tier.OPUS, Tier.OPUS: Tier.OPUS}


class Promotion(NamedTuple):
    stronger: bool
    """Whether the failure looked like the model's limit, and not like a slip."""
    failure: str


def dump_promotions(made: Mapping[str, Promotion]) -> bytes:
    return dump_file({"version": VERSION, "tasks": {task: one._asdict() for task, one in made.items()}}).encode()


def promoted(task: CharterTask, promotion: Promotion) -> CharterTask:
    return replace(
        task,
        depth=_DEEPER[task.depth],
        tier=_STRONGER[task.tier] if promotion.stronger else task.tier,
        prompt=f"{task.prompt}\n\nThis task was promoted after an earlier try:\n\n{promotion.failure}",
    )


def parse_promotions(data: bytes, path: str) -> dict[str, Promotion]:
    tasks = versioned(load_yaml(data, path), VERSION, ("tasks",), ("version", "tasks"))["tasks"].mapping()
    rows = {task: row.mapping(known=Promotion._fields, required=Promotion._fields) for task, row in tasks.items()}
    return {task: Promotion(row["stronger"].flag(), row["failure"].text()) for task, row in rows.items()}
