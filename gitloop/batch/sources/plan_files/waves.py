"""Kiro's dependency graph: a JSON fence that sorts a plan's tasks into waves."""

import re
from collections.abc import Sequence

from gitloop.batch.sources.plan_files.entries import PlanEntry
from gitloop.batch.sources.plan_files.located_json import load_located, refusal
from gitloop.formats.fields import Field
from gitloop.markdown.blocks import BlockKind
from gitloop.markdown.document import Document

_HAS_WAVES = re.compile(r'"waves"\s*:')
_HINT = 'write the graph as {"waves": [{"tasks": ["1.1", "1.2"]}]}, or delete it to run the tasks in order'


def read_waves(document: Document, entries: Sequence[PlanEntry]) -> list[list[Field]]:
    """The task numbers of each wave. A fence inside a task is that task's own example."""
    owned = {block.line for entry in entries for block in entry.blocks}
    for block in document.blocks:
        is_json = block.kind is BlockKind.FENCE and block.text.lstrip().startswith("{")
        if is_json and block.line not in owned and _HAS_WAVES.search(block.text):
            waves = load_located(block.text, document.path, block.line + 1).mapping().get("waves")
            if waves is not None:
                return [_numbers(wave) for wave in _items(waves)]
    return []


def stages(entries: Sequence[PlanEntry], waves: Sequence[Sequence[Field]]) -> tuple[list[list[int]], list[str]]:
    """The positions of the tasks that may run together, stage by stage, and a note for each unknown number.

    A task that is in no wave, as a checkpoint is, has a stage of its own after every task above it.
    """
    known = {one.key.casefold() for entry in entries for one in (entry, *entry.parents)}
    wave_of: dict[str, int] = {}
    notes = []
    for number, wave in enumerate(waves):
        for task in wave:
            key = task.text().strip().rstrip(".").casefold()
            wave_of.setdefault(key, number)
            if key not in known:
                notes.append(f"line {task.line}: the graph names task {key[:40]}, which is not in the plan")
    members: dict[tuple[int, int], list[int]] = {}
    latest = -1
    for at, entry in enumerate(entries):
        if entry.key.casefold() in wave_of:
            its_wave = wave_of[entry.key.casefold()]
            members.setdefault((its_wave, -1), []).append(at)
            latest = max(latest, its_wave)
        else:
            members[latest, at] = [at]
    return [members[stage] for stage in sorted(members)], notes


def _numbers(wave: Field) -> list[Field]:
    tasks = _items(wave.mapping().get("tasks", wave) if wave.is_mapping else wave)
    for task in tasks:
        if not task.is_text:
            raise refusal(task, "a wave holds something other than a task's number", _HINT)
    return tasks


def _items(field: Field) -> list[Field]:
    if not field.is_list:
        raise refusal(field, "the graph needs a list of waves, each with a list of tasks", _HINT)
    return field.items()
