"""Grades a task on two axes, difficulty to a tier and blast radius to a depth, and settles its goal."""

import re
from dataclasses import replace
from typing import NamedTuple

from gitloop.batch.model import GRADES, HIGH, LOW, NEEDS_SCOUT, Options, Task
from gitloop.errors import Refusal
from gitloop.trust.charter import FULL, LITE, PATCH, TIERS
from gitloop.trust.policy import CONFIG_PATH, Policy

_MANY_FILES = 12
_SENSITIVE = re.compile(
    r"(?<![a-z])(o?auth(?:[nz]|enticat\w*|ori[sz]\w*)?|login|passwords?|secrets?|security|crypto|payments?|billing"
    r"|migrations?)(?![a-z])"
)


class Triage(NamedTuple):
    task: Task
    tier: str
    depth: str
    notes: list[str]


def graded(given: str) -> str:
    """What is missing or malformed is never taken for safe."""
    grade = given.strip().lower()
    return grade if grade in GRADES else HIGH


def triage(task: Task, options: Options, policy: Policy, tier: str = "", depth: str = "") -> Triage:
    """`tier` and `depth` are what amendments ask for."""
    difficulty, radius = graded(task.difficulty), graded(task.blast_radius)
    if radius == HIGH or options.strict:
        if depth not in ("", FULL):
            why = "its blast radius is high" if radius == HIGH else "--strict is given"
            hint = f"if that grade is wrong, set {task.id}.blastRadius" if radius == HIGH else "leave out --strict"
            if radius == HIGH and task.blast_radius.strip().lower() != HIGH:
                why, hint = "its blast radius is unknown, which counts as high", f"set {task.id}.blastRadius first"
            raise Refusal("depth-floor", f"{task.id} cannot run at `{depth}`: {why}", hint=hint)
        depth = FULL
    depth = depth or (PATCH if radius == difficulty == LOW else LITE)
    notes = _flags(task)
    return Triage(_with_goal(task, options, policy, notes), tier or TIERS[GRADES.index(difficulty)], depth, notes)


def _flags(task: Task) -> list[str]:
    """A doubtful grade is pointed out, and left as it is."""
    notes = [] if task.files else [NEEDS_SCOUT]
    for axis, given in (("difficulty", task.difficulty), ("blastRadius", task.blast_radius)):
        if given.strip().lower() not in GRADES:
            notes.append(f"{axis} undeterminable: {task.id}")
    if graded(task.difficulty) == LOW and len(task.files) >= _MANY_FILES:
        notes.append(f"difficulty flagged: low vs {len(task.files)} files touched")
    if graded(task.blast_radius) == LOW and (path := next((f for f in task.files if _SENSITIVE.search(f.lower())), "")):
        notes.append(f"blastRadius flagged: low vs the sensitive path {path}")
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
