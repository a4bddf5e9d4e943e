"""From tasks to a plan. It reads and writes nothing, and the order in which the tasks come changes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gitloop.batch.model import Amendments, Gathered, Options, Placed, Plan
from gitloop.batch.planning.amendments import amend
from gitloop.batch.planning.budget import fit
from gitloop.batch.planning.claims import behind_claims
from gitloop.batch.planning.collisions import Collisions, collide
from gitloop.batch.planning.red_tasks import with_goals_put_off
from gitloop.batch.planning.schedule import MIXED_KIND, Unit, group, schedule
from gitloop.batch.planning.triage import Triage, triage
from gitloop.trust.charter import is_literal
from gitloop.trust.policy import Policy


def make_plan(gathered: Gathered, options: Options, amendments: Amendments, policy: Policy) -> Plan:
    amended = amend(gathered.tasks, amendments, gathered.claims)
    graph = collide(amended, options.order, {claim.name for claim in gathered.claims})
    triaged = [
        triage(task, options, policy, amended.tiers.get(task.id), amended.depths.get(task.id)) for task in graph.tasks
    ]
    units, groups = group(graph, options, amended.groups)
    units = schedule(graph, units, stack=options.stack)
    may_delegate = options.afk and policy.afk and not options.dry
    delegable = _awaited(units) if may_delegate else set()
    behind = behind_claims(graph.tasks, gathered.claims, amended.lifted)
    worktrees = [with_goals_put_off(_placed(unit, graph, triaged, delegable, behind), policy) for unit in units]
    fitted = fit(worktrees, options, policy, gathered.tokens)
    return Plan(
        tasks=tuple(sorted((placed for tasks in fitted.worktrees for placed in tasks), key=lambda one: one.wave)),
        edges=tuple(graph.edges.values()),
        groups=tuple(groups),
        options=replace(options, width=fitted.width),
        notes=(*gathered.notes, *amended.notes, *graph.cycles, *fitted.notes, *_flag_notes(options, policy)),
        goals=gathered.goals,
        tokens=gathered.tokens,
    )


def _awaited(units: Sequence[Unit]) -> set[int | None]:
    return {blocker for unit in units for blocker in (*unit.waits_for, unit.stacked_on)}


def _placed(
    unit: Unit,
    graph: Collisions,
    triaged: Sequence[Triage],
    delegable: set[int | None],
    behind: Mapping[str, Mapping[str, str]],
) -> list[Placed]:
    tasks = graph.tasks
    worktree = f"wt-{tasks[unit.members[0]].id}"
    waits_for = tuple(tasks[blocker].id for blocker in sorted(unit.waits_for))
    below = "" if unit.stacked_on is None else tasks[unit.stacked_on].id
    each_names_a_file = all(any(map(is_literal, tasks[member].files)) for member in unit.members)
    delegated = each_names_a_file and not delegable.isdisjoint(unit.members)
    mixed = [MIXED_KIND] if len({tasks[member].kind.casefold() for member in unit.members}) > 1 else []
    placed = []
    for wave, member in enumerate(unit.members, start=unit.wave):
        task, tier, depth, flags = triaged[member]
        notes = tuple(dict.fromkeys([*task.notes, *graph.notes.get(task.id, ()), *flags, *mixed]))
        claims = tuple(behind.get(task.id, {}).items())
        placed.append(
            Placed(task, tier, depth, wave, worktree, waits_for, below, delegated, notes=notes, behind=claims)
        )
    return placed


def _flag_notes(options: Options, policy: Policy) -> list[str]:
    given = {"afk": options.afk, "budget": options.budget is not None}
    notes = [f"--{flag} is inert: a dry run dispatches nothing" for flag in given if given[flag] and options.dry]
    if options.afk and not policy.afk:
        notes.append("the policy does not allow --afk")
    if not options.commits:
        notes.append("--automode without --afk commits nothing, so a task that waits for another stays parked")
    return notes
