"""Applies what a person changes at the gate. Of two amendments to one thing, the last wins."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TypeVar

from gitloop.batch.model import NEEDS_SCOUT, Amendments, Claim, EdgeGrade, Grade, Task, Topology
from gitloop.errors import GitloopError, nearest
from gitloop.formats.globs import GlobTooLarge
from gitloop.loops.task_files import covering
from gitloop.trust.charter import Depth, Tier
from gitloop.trust.policy import is_inside

_FIELDS = (
    "tier",
    "depth",
    "difficulty",
    "blastRadius",
    "files",
    "symbols",
    "goal",
    "title",
    "kind",
    "answer",
    "group",
    "expectRed",
)
_ANSWER = re.compile(r"answer([0-9]{0,6})")
_LISTED = re.compile(r"(?:\{[^{}]*\}|[^,])+")
Choice = TypeVar("Choice", bound=StrEnum)


class _Switch(StrEnum):
    TRUE = "true"
    FALSE = "false"


@dataclass
class Amended:
    """The tasks that are left, and what is asked of their triage and their places. Each mapping is by id."""

    tasks: dict[str, Task]
    tiers: dict[str, Tier] = field(default_factory=dict)
    depths: dict[str, Depth] = field(default_factory=dict)
    groups: dict[str, Topology | str] = field(default_factory=dict)
    """A topology for the task's whole group, or another task, whose worktree it shares. In the order given."""
    edges: dict[tuple[str, str], EdgeGrade] = field(default_factory=dict)
    lifted: set[tuple[str, str]] = field(default_factory=set)
    """The edges that are to go. The first of each may be a claim."""
    notes: list[str] = field(default_factory=list)


def bad_amendment(message: str, hint: str) -> GitloopError:
    return GitloopError("bad-amendment", message, hint=hint)


def amend(tasks: Sequence[Task], amendments: Amendments, claims: Sequence[Claim]) -> Amended:
    amended = Amended({task.id: task for task in tasks})
    for text in amendments.sets:
        _set(amended, text)
    for text in amendments.edges:
        _force_edge(amended, text)
    for text in amendments.no_edges:
        _lift_edge(amended, text, {claim.name for claim in claims})
    if dropped := {_known(name, amended.tasks) for name in amendments.drops}:
        _drop(amended, dropped)
    return amended


def _known(typed: str, tasks: Mapping[str, Task]) -> str:
    name = typed.strip().removeprefix("#")
    if name not in tasks and f"issue-{name}" in tasks:
        return f"issue-{name}"
    found = name if name in tasks else next((one for one in sorted(tasks) if one.casefold() == name.casefold()), None)
    if found is None:
        raise bad_amendment(f"the plan has no task `{name}`", nearest(name, sorted(tasks)))
    return found


def _one_of(value: str, choices: type[Choice], what: str) -> Choice:
    try:
        return choices(value.lower())
    except ValueError:
        raise bad_amendment(f"`{value}` is not a value for {what}", f"choose one of: {', '.join(choices)}") from None


def _set(amended: Amended, text: str) -> None:
    target, equals, value = (part.strip() for part in text.partition("="))
    typed, dot, key = target.rpartition(".")
    if not (equals and dot and value):
        raise bad_amendment(f"`{text}` is not ID.FIELD=VALUE", "write it as 42.depth=full")
    name = _known(typed, amended.tasks)
    task = amended.tasks[name]
    match key.lower():
        case "tier":
            amended.tiers[name] = _one_of(value, Tier, target)
        case "depth":
            amended.depths[name] = _one_of(value, Depth, target)
        case "group":
            amended.groups.pop(name, None)
            is_topology = value.lower() in tuple(Topology)
            amended.groups[name] = Topology(value.lower()) if is_topology else _known(value, amended.tasks)
        case "difficulty":
            task = replace(task, difficulty=_one_of(value, Grade, target))
        case "blastradius":
            task = replace(task, blast_radius=_one_of(value, Grade, target))
        case "files":
            notes = tuple(note for note in task.notes if note != NEEDS_SCOUT)
            task = replace(task, files=_files(value), notes=notes)
        case "symbols":
            task = replace(task, symbols=_listed(value))
        case "goal":
            task = replace(task, goal=(value,), imported_goal=False)
        case "title":
            task = replace(task, title=value)
        case "kind":
            task = replace(task, kind=value)
        case "expectred":
            task = replace(task, red=_one_of(value, _Switch, target) is _Switch.TRUE)
        case other if answer := _ANSWER.fullmatch(other):
            task = _answered(task, answer[1], value)
        case _:
            raise bad_amendment(f"a task has no field `{key}` to amend", nearest(key, _FIELDS))
    amended.tasks[name] = task
    amended.notes.append(f"amended: {name}.{key}={value}")


def _listed(value: str) -> tuple[str, ...]:
    """Split at the commas outside braces."""
    return tuple(dict.fromkeys(entry.strip() for entry in _LISTED.findall(value) if entry.strip()))


def _files(value: str) -> tuple[str, ...]:
    files = tuple(dict.fromkeys(entry.removeprefix("./") for entry in _listed(value)))
    for entry in files or (value,):
        if not (files and is_inside(entry.removesuffix("/"))):
            raise bad_amendment(f"`{entry}` is not a path from the repository's root", "write src/app.py,docs/")
    try:
        covering(files)
    except GlobTooLarge as error:
        raise bad_amendment(str(error), "use a wildcard") from None
    return files


def _answered(task: Task, digits: str, value: str) -> Task:
    questions = list(task.questions)
    if not questions:
        raise bad_amendment(f"{task.id} has no question to answer", "the plan lists them under `open questions`")
    number = int(digits or 1)
    is_ambiguous = not digits and len(questions) > 1
    if is_ambiguous or not 1 <= number <= len(questions):
        fields = ", ".join(f"{task.id}.answer{one}" for one in range(1, len(questions) + 1))
        raise bad_amendment(f"`answer{digits}` does not name one question of {task.id}", f"choose one of: {fields}")
    questions[number - 1] = questions[number - 1]._replace(answer=value)
    return replace(task, questions=tuple(questions))


def _force_edge(amended: Amended, text: str) -> None:
    ends, equals, grade = text.partition("=")
    if ends.count(":") != 1:
        raise bad_amendment(f"`{text}` is not an edge", "write A:B to make B wait for A, or A:B=soft")
    blocker, dependent = (_known(name, amended.tasks) for name in ends.split(":"))
    if blocker == dependent:
        raise bad_amendment(f"{blocker} cannot wait for itself", "name two tasks")
    amended.edges.pop((dependent, blocker), None)
    amended.edges[blocker, dependent] = (
        _one_of(grade.strip(), EdgeGrade, "an edge's grade") if equals else EdgeGrade.HARD
    )


def _lift_edge(amended: Amended, text: str, claims: Container[str]) -> None:
    if text.count(":") != 1:
        raise bad_amendment(f"`{text}` is not an edge", "write A:B to let B start without A")
    first, second = (name.strip() for name in text.split(":"))
    ends = (first if first in claims else _known(first, amended.tasks), _known(second, amended.tasks))
    if ends in amended.edges:
        raise bad_amendment(f"the edge {text} is both forced and lifted", "leave one of the two out")
    amended.lifted.add(ends)
    amended.notes.append(f"lifted: {':'.join(ends)}")


def _drop(amended: Amended, dropped: set[str]) -> None:
    gone = {name: amended.tasks.pop(name) for name in sorted(dropped)}
    if not amended.tasks:
        raise bad_amendment("every task is dropped", "keep at least one")
    for name, task in amended.tasks.items():
        if inherited := _before([*task.blockers, *task.follows], gone):
            kept = [one for one in inherited if one in amended.tasks and one != name]
            amended.tasks[name] = replace(task, follows=tuple(dict.fromkeys([*task.follows, *kept])))
    amended.edges = {ends: grade for ends, grade in amended.edges.items() if dropped.isdisjoint(ends)}
    amended.lifted = {ends for ends in amended.lifted if dropped.isdisjoint(ends)}
    amended.groups = {name: group for name, group in amended.groups.items() if dropped.isdisjoint((name, group))}
    amended.notes.append(f"dropped: {', '.join(gone)}")


def _before(names: Iterable[str], gone: Mapping[str, Task]) -> list[str]:
    """What the dropped tasks among these had to follow. Taking a link out of a chain leaves the rest in order."""
    found: set[str] = set()
    pending = [name for name in names if name in gone]
    while pending:
        task = gone[pending.pop()]
        new = {*task.blockers, *task.follows} - found
        found |= new
        pending += new & gone.keys()
    return sorted(found)
