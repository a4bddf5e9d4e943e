"""The collision graph: who must wait for whom, how strictly, and why."""

import re
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from gitloop.batch.model import GRADES, Edge, EdgeGrade, Order, Task
from gitloop.batch.planning.amendments import Amended, bad_amendment
from gitloop.batch.planning.overlaps import overlapping_sets
from gitloop.batch.planning.triage import graded
from gitloop.ordering import Pair, cycles, in_order

_DIGITS = re.compile(r"[0-9]+")


class _Stated(StrEnum):
    """How an edge was stated, in the battle plan's words."""

    FORCED = "forced by an amendment"
    PLAN_ORDER = "plan predecessor"
    DECLARED = "declared blocker"
    IMPLIED = "implied by a lifted edge"
    CYCLE = "stated cycle, ordered by priority"


class _Overlap(NamedTuple):
    grade: EdgeGrade
    where: str


class Collisions(NamedTuple):
    """A pair holds two positions in `tasks`. The blocker's is the lower, so there is no cycle."""

    tasks: list[Task]
    edges: dict[Pair, Edge]
    coupled: set[Pair]
    """The pairs with a hard overlap."""
    notes: dict[str, list[str]]
    """By task."""
    cycles: list[str]


def priority(task: Task) -> tuple[int, int, str, str]:
    """The larger blast radius first, then more files, then the lower id, whose numbers count as numbers."""
    padded = _DIGITS.sub(lambda digits: digits[0].zfill(20), task.id.casefold())
    return GRADES.index(graded(task.blast_radius)), -len(task.files), padded, task.id


def collide(amended: Amended, order: Order, claims: Container[str]) -> Collisions:
    """An order that is lifted still says which of two tasks that overlap goes first."""
    ranked, forced = sorted(amended.tasks.values(), key=priority), amended.edges
    notes: dict[str, list[str]] = defaultdict(list)
    stated = _stated(ranked, forced, notes, claims)
    flagged = _break_cycles(ranked, stated, forced)
    ranks = in_order(range(len(ranked)), stated)
    tasks = [ranked[rank] for rank in ranks]
    at = {task.id: position for position, task in enumerate(tasks)}
    reasons = {(at[ranked[first].id], at[ranked[second].id]): why for (first, second), why in stated.items()}
    if order is Order.FILES:
        reasons = {pair: why for pair, why in reasons.items() if why is not _Stated.PLAN_ORDER or tasks[pair[0]].red}
    lifted = {(at[first], at[second]) for first, second in amended.lifted if first in at}
    _lift(reasons, lifted, tasks)
    softened = {(at[first], at[second]) for (first, second), grade in forced.items() if grade is EdgeGrade.SOFT}
    symbols = [{name.casefold(): name for name in task.symbols} for task in tasks]
    places = _shared_places(tasks, symbols, {position for pair in softened for position in pair})
    edges, coupled = {}, set()
    for pair in sorted(reasons.keys() | places.keys()):
        blocker, dependent = tasks[pair[0]].id, tasks[pair[1]].id
        overlap = _overlap(places[pair], symbols[pair[0]], symbols[pair[1]]) if pair in places else None
        if pair in softened:
            edges[pair] = _softened_edge(blocker, dependent, reasons[pair], overlap)
        elif pair in reasons:
            reason = f"hard, {reasons[pair]}"
            if overlap:
                reason += f"; they overlap on {overlap.where}"
            edges[pair] = Edge(blocker, dependent, EdgeGrade.HARD, reason)
        elif overlap:
            reason = f"{overlap.grade} overlap, {overlap.where}"
            if pair in lifted:
                reason += "; lifting the edge does not part them"
            elif ranks[pair[0]] > ranks[pair[1]]:
                reason += "; stated order overrules priority"
            edges[pair] = Edge(blocker, dependent, overlap.grade, reason)
        if overlap and overlap.grade is EdgeGrade.HARD and pair not in softened:
            coupled.add(pair)
    return Collisions(tasks, edges, coupled, notes, flagged)


def _lift(reasons: dict[Pair, _Stated], lifted: set[Pair], tasks: Sequence[Task]) -> None:
    """The rest keep their order: B waits for what A waited for, and what waited for B waits for A too."""
    left = set(lifted)
    while pair := min(left & reasons.keys(), default=None):
        left.remove(pair)
        del reasons[pair]
        implied = [(other, pair[1]) for other, later in reasons if later == pair[0]]
        implied += [(pair[0], other) for earlier, other in reasons if earlier == pair[1]]
        for one in implied:
            if one in left or one not in lifted:
                reasons.setdefault(one, _Stated.IMPLIED)
    if left:
        blocker, dependent = (tasks[position].id for position in min(left))
        hint = "lift an edge that the plan shows; tasks that share a file keep their order"
        raise bad_amendment(f"nothing states that {dependent} waits for {blocker}", hint)


def _softened_edge(blocker: str, dependent: str, stated: _Stated, overlap: _Overlap | None) -> Edge:
    if stated is _Stated.FORCED and overlap:
        return Edge(blocker, dependent, EdgeGrade.SOFT, f"soft overlap, {overlap.where}; {stated}")
    why = "they share no file" if stated is _Stated.FORCED else f"it is stated ({stated})"
    raise bad_amendment(f"{blocker}:{dependent} cannot be soft: {why}", "only an overlap can be soft")


def _stated(
    ranked: Sequence[Task],
    forced: Mapping[tuple[str, str], EdgeGrade],
    notes: dict[str, list[str]],
    claims: Container[str],
) -> dict[Pair, _Stated]:
    rank = {task.id: number for number, task in enumerate(ranked)}
    folded = {name.casefold(): number for name, number in rank.items()}
    stated = {(rank[first], rank[second]): _Stated.FORCED for first, second in forced}
    for number, task in enumerate(ranked):
        for names, role in ((task.follows, _Stated.PLAN_ORDER), (task.blockers, _Stated.DECLARED)):
            for name in names:
                other = rank.get(name, folded.get(name.casefold()))
                if other is None and name in claims:
                    continue
                if other is None:
                    notes[task.id].append(f"{role} outside this run: {name}")
                elif other == number:
                    notes[task.id].append(f"it is its own {role}, which is ignored")
                else:
                    stated[other, number] = role
    return stated


def _break_cycles(
    ranked: Sequence[Task], stated: dict[Pair, _Stated], forced: Mapping[tuple[str, str], EdgeGrade]
) -> list[str]:
    """Turns each edge of a cycle the way that priority goes, and says what was declared."""
    cycle_of = {node: number for number, nodes in enumerate(cycles(len(ranked), stated)) for node in nodes}
    declared = defaultdict(list)
    for (first, second), why in sorted(stated.items()):
        if first in cycle_of and cycle_of[first] == cycle_of.get(second):
            blocker, dependent = ranked[first].id, ranked[second].id
            if (blocker, dependent) in forced:
                message = f"the edge {blocker}:{dependent} makes a cycle: {blocker} already has to follow {dependent}"
                raise bad_amendment(message, "leave the edge out, or change what the tasks declare")
            declared[cycle_of[first]].append(f"{blocker} before {dependent} ({why})")
            del stated[first, second]
            stated[min(first, second), max(first, second)] = _Stated.CYCLE
    return [f"stated cycle, ordered by priority instead: {', '.join(said)}" for said in declared.values()]


def _shared_places(tasks: Sequence[Task], symbols: Sequence[Mapping[str, str]], softened: set[int]) -> dict[Pair, str]:
    """A task follows the one before it at a place, and the last one there with each of its symbols.

    Those imply every other overlap, unless one of them is softened. So a task of a softened edge keeps all of its own.
    """
    places: dict[Pair, str] = {}
    for place, sharers in overlapping_sets(tasks):
        pairs = list(pairwise(sharers))
        last: dict[str, int] = {}
        for position in sharers:
            pairs += [(last[name], position) for name in symbols[position] if name in last]
            last.update(dict.fromkeys(symbols[position], position))
            if position in softened:
                pairs += [(min(position, other), max(position, other)) for other in sharers if other != position]
        for pair in pairs:
            places.setdefault(pair, place)
    return places


def _overlap(place: str, ours: Mapping[str, str], theirs: Mapping[str, str]) -> _Overlap:
    """`ours` and `theirs` are the two tasks' symbols."""
    if not (ours and theirs):
        return _Overlap(EdgeGrade.HARD, f"{place}, symbols undeterminable")
    if shared := ours.keys() & theirs.keys():
        return _Overlap(EdgeGrade.HARD, f"{place}:{ours[min(shared)]}")
    return _Overlap(EdgeGrade.SOFT, place)
