"""A task that ends with failing tests cannot land alone. It shares a worktree and a gate with its dependents."""

from collections.abc import Sequence
from dataclasses import replace

from gitloop.batch.model import Placed
from gitloop.batch.planning.collisions import Collisions
from gitloop.ordering import Pair, cycles
from gitloop.trust.policy import Policy


def joined_to_red(graph: Collisions, joined: Sequence[Pair]) -> list[Pair]:
    """The tasks that have to share a worktree, beyond those that are `joined`. Any that lies between them is one."""
    red = [pair for pair in graph.edges if graph.tasks[pair[0]].red]
    if not red:
        return []
    both_ways = [one for first, second in (*red, *joined) for one in ((first, second), (second, first))]
    rings = cycles(len(graph.tasks), [*graph.edges, *both_ways])
    with_red = [ring for ring in rings if any(graph.tasks[member].red for member in ring)]
    return [(ring[0], member) for ring in with_red for member in ring[1:]]


def with_goals_put_off(tasks: Sequence[Placed], policy: Policy) -> list[Placed]:
    """Of one worktree. From its first red task on, a goal that may still fail is the last task's to meet."""
    *earlier, last = tasks
    placed = []
    owed: list[str] = []
    tests_may_fail = False
    for one in earlier:
        tests_may_fail |= one.task.red
        if one.task.red or (tests_may_fail and one.task.goal == policy.tests):
            owed += one.task.goal
            placed.append(_with_goal(one, (), f"it may end red, so its goal is due after {last.task.id}"))
        else:
            placed.append(one)
    if last.task.red:
        note = "it may end red, and no task waits for it: it has no goal, and cannot land while a test fails"
        return [*placed, _with_goal(last, (), note)]
    return [*placed, _with_goal(last, tuple(dict.fromkeys([*last.task.goal, *owed])))]


def _with_goal(placed: Placed, goal: tuple[str, ...], *notes: str) -> Placed:
    return replace(placed, task=replace(placed.task, goal=goal), notes=(*placed.notes, *notes))
