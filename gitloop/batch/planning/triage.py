"""Grades a task on two axes, difficulty to a tier and blast radius to a depth, and settles its goal."""

import re
from dataclasses import replace
from typing import NamedTuple

from gitloop.batch.model import GRADES, NEEDS_SCOUT, Grade, Options, Task
from gitloop.errors import Refusal
from gitloop.trust.charter import Depth, Tier
from gitloop.trust.policy import CONFIG_PATH, Policy

_TIER_FOR = {Grade.HIGH: Tier.OPUS, Grade.MEDIUM: Tier.SONNET, Grade.LOW: Tier.HAIKU}
_MANY_FILES = 12
_SENSITIVE = re.compile(
    r"(?<![a-z])(o?auth(?:[nz]|enticat\w*|ori[sz]\w*)?|login|passwords?|secrets?|security|crypto|payments?|billing"
    r"|migrations?)(?![a-z])"
)


class Triage(NamedTuple):
    task: Task
    tier: Tier
    depth: Depth
    notes: list[str]


def graded(given: str) -> Grade:
    """What is missing or malformed is never taken for safe."""
    grade = given.strip().lower()
    return Grade(grade) if grade in GRADES else Grade.HIGH


def triage(task: Task, options: Options, policy: Policy, tier: Tier | None, depth: Depth | None) -> Triage:
    """`tier` and `depth` are what amendments ask for."""
    difficulty, radius = graded(task.difficulty), graded(task.blast_radius)
    if radius is Grade.HIGH or options.strict:
        if depth and depth is not Depth.FULL:
            raise _below_floor(task, depth)
        depth = Depth.FULL
    elif depth is None:
        depth = Depth.PATCH if radius is Grade.LOW and difficulty is Grade.LOW else Depth.LITE
    notes = _flags(task)
    return Triage(_with_goal(task, options, policy, notes), tier or _TIER_FOR[difficulty], depth, notes)


def _below_floor(task: Task, depth: Depth) -> Refusal:
    if graded(task.blast_radius) is not Grade.HIGH:
        why, hint = "--strict is given", "leave out --strict"
    elif _is_grade(task.blast_radius):
        why, hint = "its blast radius is high", f"if that grade is wrong, set {task.id}.blastRadius"
    else:
        why, hint = "its blast radius is unknown, which counts as high", f"set {task.id}.blastRadius first"
    return Refusal("depth-floor", f"{task.id} cannot run at `{depth}`: {why}", hint=hint)


def _is_grade(given: str) -> bool:
    return given.strip().lower() in GRADES


def _flags(task: Task) -> list[str]:
    """A doubtful grade is pointed out, and left as it is."""
    notes = [] if task.files else [NEEDS_SCOUT]
    for axis, given in (("difficulty", task.difficulty), ("blastRadius", task.blast_radius)):
        if not _is_grade(given):
            notes.append(f"{axis} undeterminable: {task.id}")
    if graded(task.difficulty) is Grade.LOW and len(task.files) >= _MANY_FILES:
        notes.append(f"difficulty flagged: low vs {len(task.files)} files touched")
    if graded(task.blast_radius) is Grade.LOW:
        sensitive = [path for path in task.files if _SENSITIVE.search(path.lower())]
        if sensitive:
            notes.append(f"blastRadius flagged: low vs the sensitive path {sensitive[0]}")
    return notes


def _with_goal(task: Task, options: Options, policy: Policy, notes: list[str]) -> Task:
    unseen = bool(task.goal) and task.imported_goal and options.automode
    if task.goal and not unseen:
        return task
    lack = "--automode runs no imported goal" if unseen else "it has no goal of its own"
    if policy.tests:
        notes.append(f"the goal is the policy's tests: {lack}")
    elif options.dry:
        notes.append(f"no goal, so it cannot start: {lack}, and the policy has no tests")
    else:
        hint = f"give --set {task.id}.goal=COMMAND, or land `tests` in {CONFIG_PATH}"
        raise Refusal("no-goal", f"nothing would verify {task.id}: {lack}, and the policy has no tests", hint=hint)
    return replace(task, goal=policy.tests, imported_goal=False)
