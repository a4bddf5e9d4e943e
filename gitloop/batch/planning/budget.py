"""The budget ladder: narrow the pool, defer tasks, downgrade them, and never cross a floor."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from gitloop.batch.model import AGENT_RUNS, Grade, Options, Placed
from gitloop.batch.planning.triage import graded
from gitloop.trust.charter import Depth
from gitloop.trust.policy import Policy

_DEFERRED = "rung 2: past the budget"
_DOWNGRADED = "rung 3: full → lite, to fit the budget"


class Fitted(NamedTuple):
    worktrees: list[list[Placed]]
    width: int
    notes: list[str]


def fit(worktrees: list[list[Placed]], options: Options, policy: Policy, spent: int) -> Fitted:
    """Each worktree comes after all that it waits for, so deferring from the end defers a task's dependents too."""
    if options.budget is None or options.dry:
        return Fitted(worktrees, options.width, [])

    def cost(tasks: Sequence[Placed]) -> int:
        return sum(AGENT_RUNS[placed.depth] for placed in tasks) * policy.tokens_per_run

    left, totals = options.budget - spent, list(accumulate(map(cost, worktrees)))
    notes = [f"the run is reckoned at {spent + sum(map(cost, worktrees)):,} tokens, with {spent:,} spent on planning"]
    kept = sum(total <= left for total in totals)
    if kept == len(worktrees):
        return Fitted(worktrees, options.width, notes)
    if options.width > 1:
        notes.append(f"rung 1: the pool narrows from {options.width} to 1")
    if not kept and not options.strict:
        lighter = list(map(_downgraded, worktrees[0]))
        if cost(lighter) <= left:
            worktrees, kept = [lighter, *worktrees[1:]], 1
    if not kept:
        notes.append("rung 4: not even the first task fits the budget, and no floor is crossed for it")
    deferred = [[replace(placed, deferred=_DEFERRED) for placed in tasks] for tasks in worktrees[kept:]]
    return Fitted([*worktrees[:kept], *deferred], 1, notes)


def _downgraded(placed: Placed) -> Placed:
    may = placed.depth is Depth.FULL and graded(placed.task.blast_radius) is Grade.LOW
    return replace(placed, depth=Depth.LITE, downgraded=_DOWNGRADED) if may else placed
