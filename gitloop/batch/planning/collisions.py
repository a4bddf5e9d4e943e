"""The collision graph: who must wait for whom, how strictly, and why."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from gitloop.batch.model import GRADES, HARD, SOFT, Edge, Task
from gitloop.batch.planning.amendments import bad_amendment
from gitloop.batch.planning.overlaps import overlapping_sets
from gitloop.batch.planning.triage import graded
from gitloop.ordering import Pair, cycles, in_order

_FORCED = "forced by an amendment"
_DIGITS = re.compile(r"[0-9]+")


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


def collide(given: Sequence[Task], forced: Mapping[tuple[str, str], str]) -> Collisions:
    """`forced` has the grade of each edge that an amendment names."""
    ranked = sorted(given, key=priority)
    notes: dict[str, list[str]] = defaultdict(list)
    stated = _stated(ranked, forced, notes)
    flagged = _break_cycles(ranked, stated, forced)
    ranks = in_order(range(len(ranked)), stated)
    tasks = [ranked[rank] for rank in ranks]
    at = {task.id: position for position, task in enumerate(tasks)}
    reasons = {(at[ranked[first].id], at[ranked[second].id]): why for (first, second), why in stated.items()}
    softened = {(at[first], at[second]) for (first, second), grade in forced.items() if grade == SOFT}
    symbols = [{name.casefold(): name for name in task.symbols} for task in tasks]
    places = _overlaps(tasks, symbols, {position for pair in softened for position in pair})
    edges, coupled = {}, set()
    for pair in sorted(reasons.keys() | places.keys()):
        blocker, dependent = tasks[pair[0]].id, tasks[pair[1]].id
        grade, where = _graded(places[pair], symbols[pair[0]], symbols[pair[1]]) if pair in places else ("", "")
        if pair in softened:
            if reasons[pair] != _FORCED or not where:
                why = f"it is stated ({reasons[pair]})" if reasons[pair] != _FORCED else "they share no file"
                raise bad_amendment(f"{blocker}:{dependent} cannot be soft: {why}", "only an overlap can be soft")
            grade, reason = SOFT, f"soft overlap, {where}; {_FORCED}"
        elif pair in reasons:
            reason = f"hard, {reasons[pair]}" + (f"; they overlap on {where}" if where else "")
        else:
            overruled = "; stated order overrules priority" if ranks[pair[0]] > ranks[pair[1]] else ""
            reason = f"{grade} overlap, {where}{overruled}"
        if grade == HARD:
            coupled.add(pair)
        edges[pair] = Edge(blocker, dependent, HARD if pair in reasons and pair not in softened else grade, reason)
    return Collisions(tasks, edges, coupled, notes, flagged)


def _stated(
    ranked: Sequence[Task], forced: Mapping[tuple[str, str], str], notes: dict[str, list[str]]
) -> dict[Pair, str]:
    rank = {task.id: number for number, task in enumerate(ranked)}
    folded = {name.casefold(): number for name, number in rank.items()}
    stated = {(rank[first], rank[second]): _FORCED for first, second in forced}
    for number, task in enumerate(ranked):
        for names, role in ((task.follows, "plan predecessor"), (task.blockers, "declared blocker")):
            for name in names:
                other = rank.get(name, folded.get(name.casefold()))
                if other is None:
                    notes[task.id].append(f"{role} outside this run: {name}")
                elif other == number:
                    notes[task.id].append(f"it is its own {role}, which is ignored")
                else:
                    stated[other, number] = role
    return stated


def _break_cycles(ranked: Sequence[Task], stated: dict[Pair, str], forced: Mapping[tuple[str, str], str]) -> list[str]:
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
            stated[min(first, second), max(first, second)] = "stated cycle, ordered by priority"
    return [f"stated cycle, ordered by priority instead: {', '.join(said)}" for said in declared.values()]


def _overlaps(tasks: Sequence[Task], symbols: Sequence[Mapping[str, str]], softened: set[int]) -> dict[Pair, str]:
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


def _graded(place: str, ours: Mapping[str, str], theirs: Mapping[str, str]) -> tuple[str, str]:
    if not (ours and theirs):
        return HARD, f"{place}, symbols undeterminable"
    shared = ours.keys() & theirs.keys()
    return (HARD, f"{place}:{ours[min(shared)]}") if shared else (SOFT, place)
