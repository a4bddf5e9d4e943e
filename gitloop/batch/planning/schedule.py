"""Puts tasks into worktrees, and worktrees into waves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from gitloop.batch.model import EdgeGrade, Group, Options, Topology
from gitloop.batch.planning.amendments import bad_amendment
from gitloop.batch.planning.collisions import Collisions
from gitloop.batch.planning.red_tasks import joined_to_red
from gitloop.ordering import Pair, components, cycles, in_order

MIXED_KIND = "unified (mixed kind)"


@dataclass(slots=True)
class Unit:
    """One worktree. Its tasks run in turn, a wave each. A task is named by its position in the collision graph."""

    members: list[int]
    unknown: bool
    """Whether a task of it has no files."""
    wave: int = 1
    waits_for: set[int] = field(default_factory=set)
    stacked_on: int | None = None

    @property
    def next_wave(self) -> int:
        return self.wave + len(self.members)


def group(graph: Collisions, options: Options, asked: Mapping[str, Topology | str]) -> tuple[list[Unit], list[Group]]:
    """`asked` has the `group` amendments. The worktrees and the groups are in the order of their first tasks."""
    tasks = graph.tasks
    at = {task.id: position for position, task in enumerate(tasks)}
    forced = {
        at[name]: (turn, value) for turn, (name, value) in enumerate(asked.items()) if isinstance(value, Topology)
    }
    joined = [(at[name], at[other]) for name, other in asked.items() if at[name] not in forced]
    parts = components(len(tasks), [*graph.edges, *joined])
    for part in parts:
        _, topology = max((forced[one] for one in part if one in forced), default=(0, options.topology))
        if topology is Topology.UNIFIED or (not topology and _is_tightly_coupled(graph, part)):
            joined += pairwise(part)
    joined += joined_to_red(graph, joined)
    units = [Unit(part, not all(tasks[one].files for one in part)) for part in components(len(tasks), joined)]
    size = {unit.members[0]: len(unit.members) for unit in units}
    return units, [
        Group(
            Topology.UNIFIED if size[part[0]] == len(part) > 1 else Topology.SPLIT, tuple(tasks[one].id for one in part)
        )
        for part in parts
    ]


def _is_tightly_coupled(graph: Collisions, part: Sequence[int]) -> bool:
    if len(part) != 2 or (part[0], part[1]) not in graph.coupled:
        return False
    return graph.tasks[part[0]].kind.casefold() == graph.tasks[part[1]].kind.casefold() != ""


def schedule(graph: Collisions, units: Sequence[Unit], *, stack: bool) -> list[Unit]:
    """Gives each worktree its wave and what it waits for. Returns them with each after all that it waits for.

    A worktree of unknown scope is a barrier, put as late as it can be: it waits for all that came before it, and all
    that comes after waits for it.
    """
    number_of = {member: number for number, unit in enumerate(units) for member in unit.members}
    unit_of = {member: units[number] for member, number in number_of.items()}
    crossing = [pair for pair in graph.edges if number_of[pair[0]] != number_of[pair[1]]]
    order = _ordered(graph, units, [(number_of[first], number_of[second]) for first, second in crossing])
    incoming: list[list[Pair]] = [[] for _ in units]
    for pair in crossing:
        incoming[number_of[pair[1]]].append(pair)
    barrier: list[int] = []
    since_barrier: set[int] = set()
    for number in order:
        unit = units[number]
        unit.waits_for = {*barrier, *(blocker for blocker, _ in incoming[number])}
        if unit.unknown:
            unit.waits_for |= since_barrier
        elif stack and len(unit.members) == 1:
            soft = [pair[0] for pair in incoming[number] if graph.edges[pair].grade is EdgeGrade.SOFT]
            base = _task_to_stack_on(unit, soft, since_barrier, unit_of)
            if base is not None:
                unit.stacked_on = base
                unit.waits_for.remove(base)
        unit.wave = max((unit_of[blocker].next_wave for blocker in unit.waits_for), default=1)
        if unit.stacked_on is not None:
            below = unit_of[unit.stacked_on]
            unit.wave = max(unit.wave, below.wave)
            unit.waits_for |= below.waits_for
        if unit.unknown:
            barrier, since_barrier = unit.members[-1:], set()
        else:
            since_barrier.add(unit.members[-1])
    return [units[number] for number in order]


def _task_to_stack_on(
    unit: Unit, soft: Sequence[int], since_barrier: set[int], unit_of: Mapping[int, Unit]
) -> int | None:
    """The last of its soft blockers, if that one's branch has all that it needs."""
    bases = [one for one in soft if one in since_barrier and len(unit_of[one].members) == 1]
    if not bases:
        return None
    base = max(bases, key=lambda one: (unit_of[one].wave, one))
    # An overlap with what a soft blocker waits for has no edge of its own, and may be hard.
    hard = unit.waits_for.difference(soft).union(*(unit_of[one].waits_for for one in soft if one != base))
    needed = {one for one in hard if unit_of[one].members[-1] in since_barrier}
    return base if _holds(base, needed, unit_of) else None


def _holds(base: int, needed: set[int], unit_of: Mapping[int, Unit]) -> bool:
    """Whether a task's branch has these tasks' changes: they are in its stack, or landed before that began."""
    missing = needed - {base}
    while missing:
        below = unit_of[base].stacked_on
        if below is None:
            break
        missing.discard(below)
        base = below
    return missing <= unit_of[base].waits_for


def _ordered(graph: Collisions, units: Sequence[Unit], pairs: Sequence[Pair]) -> list[int]:
    order = in_order([unit.unknown for unit in units], pairs)
    if len(order) < len(units):
        in_cycle = [units[number].members for number in cycles(len(units), pairs)[0]]
        names = " and ".join("+".join(graph.tasks[one].id for one in members) for members in in_cycle)
        hint = "put the tasks between them into the same worktree, or leave out the `group` amendment"
        raise bad_amendment(f"the worktrees of {names} would wait for each other", hint)
    return order
