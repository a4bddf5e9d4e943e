"""What was said while a batch's tasks were worked on. The file is an unsigned receipt, and no approval rests on it."""

from collections.abc import Mapping
from typing import NamedTuple

from gitloop.formats.fields import Field
from gitloop.formats.versioning import versioned
from gitloop.formats.yaml import load_yaml
from gitloop.formats.yaml_writing import dump_file

VERSION = 1


class Exchange(NamedTuple):
    question: str
    """The agent's. With none, the answer is what a person said unasked."""
    answer: str = ""


class TaskNotes(NamedTuple):
    summary: str = ""
    """The words with which the agent ended its last forge."""
    exchanges: tuple[Exchange, ...] = ()
    unlisted: tuple[str, ...] = ()
    """Files beyond the charter's list that the task was let change."""

    @property
    def open_question(self) -> str:
        if self.exchanges and not self.exchanges[-1].answer:
            return self.exchanges[-1].question
        return ""

    @property
    def answered(self) -> tuple[Exchange, ...]:
        return tuple(exchange for exchange in self.exchanges if exchange.answer)


def dump_task_notes(notes: Mapping[str, TaskNotes]) -> bytes:
    tasks = {}
    for task, one in notes.items():
        exchanges = [exchange._asdict() for exchange in one.exchanges]
        row = {"summary": one.summary, "exchanges": exchanges, "unlisted": list(one.unlisted)}
        tasks[task] = {key: value for key, value in row.items() if value}
    return dump_file({"version": VERSION, "tasks": tasks}).encode()


def parse_task_notes(data: bytes, path: str) -> dict[str, TaskNotes]:
    tasks = versioned(load_yaml(data, path), VERSION, ("tasks",), ("version", "tasks"))["tasks"].mapping()
    return {task: _notes(row) for task, row in tasks.items()}


def _notes(row: Field) -> TaskNotes:
    fields = row.mapping(known=TaskNotes._fields)
    return TaskNotes(
        summary=fields["summary"].text() if "summary" in fields else "",
        exchanges=tuple(map(_exchange, fields["exchanges"].items())) if "exchanges" in fields else (),
        unlisted=fields["unlisted"].texts() if "unlisted" in fields else (),
    )


def _exchange(row: Field) -> Exchange:
    fields = row.mapping(known=Exchange._fields, required=Exchange._fields)
    return Exchange(fields["question"].text(), fields["answer"].text())
