"""Whether approved steps explain what happened to a path. Pure: merges come through `Merge`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from gitloop.git.snapshot import TreeEntry

# The search is exponential at worst. Past this many tries on one path it gives up, and the path is not covered.
_BUDGET = 5000
_MERGE_COST = 25
_MOST_STEPS = 100


class Step(NamedTuple):
    """One approved edit. `replaces` names earlier steps on the path that the signer approved over."""

    path: str
    old: TreeEntry | None
    new: TreeEntry | None
    replaces: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """What it replaces is part of its name, so no step replaces itself or one that came after it."""
        edit = "..".join(":".join(entry) if entry else "absent" for entry in (self.old, self.new))
        if not self.replaces:
            return edit
        from hashlib import sha256

        return f"{edit}+{sha256(' '.join(self.replaces).encode()).hexdigest()[:16]}"


Merge = Callable[[TreeEntry, TreeEntry, TreeEntry, TreeEntry | None], Iterable[TreeEntry]]
"""Given an edit's old and new file, another version, and the last version: each clean merge of the first three."""


def unreplaced(steps: Sequence[Step]) -> list[Step]:
    replaced = {name for step in steps for name in step.replaces}
    return [step for step in steps if step.name not in replaced] if replaced else list(steps)


def in_force(steps: Sequence[Step], start: TreeEntry | None) -> list[Step]:
    """A path's steps without those that were replaced, or that led up to what the base already has."""
    kept = unreplaced(steps)
    ahead = _reachable(start, [(step.old, step.new) for step in kept])
    behind = _reachable(start, [(step.new, step.old) for step in kept])
    return [step for step in kept if step.old in ahead or step.new not in behind]


def covers(steps: Sequence[Step], start: TreeEntry | None, end: TreeEntry | None, merge: Merge) -> bool:
    """Whether a path's steps, all of them, chain from `start` to `end`."""
    if len(steps) == 1 and (steps[0].old, steps[0].new) == (start, end):
        return True
    if end in exact_ends(steps, start):
        return True
    steps = in_force(steps, start)
    if len(steps) > _MOST_STEPS:
        return False
    results = {step.new for step in steps}
    first_things_first = sorted(steps, key=lambda step: step.old in results)
    return _Search(merge, end).reaches(start, tuple(first_things_first), ())


def exact_ends(steps: Sequence[Step], start: TreeEntry | None) -> list[TreeEntry | None]:
    """Where a path's steps lead if each starts where another ended. Empty if they do not chain so."""
    edits = [(step.old, step.new) for step in in_force(steps, start)]
    if not {old for old, _ in edits} <= _reachable(start, edits):
        return []
    ends: list[TreeEntry | None] = []
    # Two items may bind the same edit, and then it needs to happen only once.
    for taken in (edits, set(edits)):
        arrivals = Counter([start, *(new for _, new in taken)])
        arrivals.subtract(old for old, _ in taken)
        if min(arrivals.values()) >= 0:
            ends += arrivals.elements()
    return ends


def covering_step(earlier: Sequence[Step], path: str, start: TreeEntry | None, end: TreeEntry | None) -> Step:
    """The step that, with the earlier ones, covers a path."""
    for reached in exact_ends(earlier, start) if earlier else ():
        step = Step(path, reached, end)
        if end in exact_ends([*earlier, step], start):
            return step
    return replacing(earlier, path, start, end)


def replacing(earlier: Iterable[Step], path: str, start: TreeEntry | None, end: TreeEntry | None) -> Step:
    """The step that covers a path by itself."""
    return Step(path, start, end, tuple(sorted({step.name for step in earlier})))


def across_rename(at_old: Sequence[Step], at_new: Sequence[Step]) -> list[Step] | None:
    """The steps on a file's two names, as steps on one file. None if they delete it, or make another under one name."""
    at_old, at_new = unreplaced(at_old), unreplaced(at_new)
    deletions = list(dict.fromkeys(step for step in at_old if step.new is None))
    additions = list(dict.fromkeys(step for step in at_new if step.old is None))
    if len(deletions) != len(additions) or len(deletions) > 1:
        return None
    edits = [step._replace(replaces=()) for step in (*at_old, *at_new) if step not in (*deletions, *additions)]
    if deletions:
        edits.append(Step(additions[0].path, deletions[0].old, additions[0].new))
    return edits


def _reachable(
    start: TreeEntry | None, edits: Sequence[tuple[TreeEntry | None, TreeEntry | None]]
) -> set[TreeEntry | None]:
    onward = defaultdict(list)
    for old, new in edits:
        onward[old].append(new)
    reached, pending = {start}, [start]
    while pending:
        arrivals = onward.pop(pending.pop(), [])
        reached.update(arrivals)
        pending += arrivals
    return reached


class _Search:
    """Looks for an order of the steps in which each holds, exactly or merged with other work."""

    def __init__(self, merge: Merge, end: TreeEntry | None) -> None:
        self.merge, self.end, self.budget = merge, end, _BUDGET

    def reaches(self, now: TreeEntry | None, remaining: tuple[Step, ...], used: tuple[Step, ...]) -> bool:
        if now == self.end and {(s.old, s.new) for s in remaining} <= {(s.old, s.new) for s in used}:
            return True
        for run, rest in _runs(remaining):
            self.budget -= 1
            if self.budget < 0:
                return False
            # Merged ahead of the edit that it takes back, a step would do nothing and still count as done.
            if run[0].old != now and any(step.new == run[0].old for step in rest):
                continue
            if any(self.reaches(reached, rest, used + run) for reached in self._outcomes(run, now)):
                return True
        return False

    def _outcomes(self, run: tuple[Step, ...], now: TreeEntry | None) -> Iterable[TreeEntry | None]:
        old, new = run[0].old, run[-1].new
        if old == now:
            return [new]
        if new in (old, now):
            return [now]
        if not (old and new and now):
            return []  # a file that one side added or deleted, and the other has in another form
        self.budget -= _MERGE_COST
        return self.merge(old, new, now, self.end)


def _runs(steps: tuple[Step, ...], run: tuple[Step, ...] = ()) -> Iterator[tuple[tuple[Step, ...], tuple[Step, ...]]]:
    """Each run of steps that follow one another, as a squash joins them, with the rest. Long runs come first."""
    for index, step in enumerate(steps):
        if (not run or step.old == run[-1].new) and step not in steps[:index]:
            longer, rest = (*run, step), steps[:index] + steps[index + 1 :]
            yield from _runs(rest, longer)
            yield longer, rest
