"""Whether approved steps explain what happened to a path. Pure: contents come through `Blobs`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from gitloop.git.repository import Oid
from gitloop.git.snapshot import EXECUTABLE, FILE, Entry

# The search is exponential at worst. Past this many tries on one path it gives up, and the path is not covered.
_BUDGET = 5000
_MERGE_COST = 25
_MOST_STEPS = 100


class Step(NamedTuple):
    """One approved edit. `replaces` names earlier steps on the path that the signer approved over."""

    path: str
    old: Entry | None
    new: Entry | None
    replaces: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """What it replaces is part of its name, so no step replaces itself or one that came after it."""
        edit = "..".join(":".join(entry) if entry else "absent" for entry in (self.old, self.new))
        if not self.replaces:
            return edit
        from hashlib import sha256

        return f"{edit}+{sha256(' '.join(self.replaces).encode()).hexdigest()[:16]}"


class Blobs(Protocol):
    def content(self, oid: Oid) -> bytes | None:
        """None if the blob is absent or too large to merge."""

    def hash(self, data: bytes) -> Oid: ...

    def merge(self, ours: bytes, base: bytes, theirs: bytes) -> bytes | None:
        """None on a conflict."""

    def versions(self, path: str) -> Sequence[Entry]:
        """What the path held in the commits of the change."""


def in_force(steps: Sequence[Step], start: Entry | None) -> list[Step]:
    """A path's steps without those that were replaced, or that led up to what the base already has."""
    replaced = {name for step in steps for name in step.replaces}
    kept = [step for step in steps if step.name not in replaced]
    ahead = _reachable(start, [(step.old, step.new) for step in kept])
    behind = _reachable(start, [(step.new, step.old) for step in kept])
    return [step for step in kept if step.old in ahead or step.new not in behind]


def covers(steps: Sequence[Step], start: Entry | None, end: Entry | None, blobs: Blobs) -> bool:
    """Whether a path's steps, all of them, chain from `start` to `end`."""
    if end in exact_ends(steps, start):
        return True
    steps = in_force(steps, start)
    if len(steps) > _MOST_STEPS:
        return False
    results = {step.new for step in steps}
    first_things_first = sorted(steps, key=lambda step: step.old in results)
    return _Search(blobs, end).reaches(start, tuple(first_things_first), ())


def exact_ends(steps: Sequence[Step], start: Entry | None) -> list[Entry | None]:
    """Where a path's steps lead if each starts where another ended. Empty if they do not chain so."""
    edits = [(step.old, step.new) for step in in_force(steps, start)]
    if not {old for old, _ in edits} <= _reachable(start, edits):
        return []
    ends: list[Entry | None] = []
    # Two items may bind the same edit, and then it needs to happen only once.
    for taken in (edits, set(edits)):
        arrivals = Counter([start, *(new for _, new in taken)])
        arrivals.subtract(old for old, _ in taken)
        if min(arrivals.values()) >= 0:
            ends += arrivals.elements()
    return ends


def next_step(earlier: Sequence[Step], path: str, start: Entry | None, end: Entry | None) -> Step:
    """The step that, with the earlier ones, covers a path."""
    for reached in exact_ends(earlier, start):
        if end in exact_ends([*earlier, step := Step(path, reached, end)], start):
            return step
    return Step(path, start, end, tuple(sorted({step.name for step in earlier})))


def _reachable(start: Entry | None, edits: Sequence[tuple[Entry | None, Entry | None]]) -> set[Entry | None]:
    reached = {start}
    while more := {new for old, new in edits if old in reached} - reached:
        reached |= more
    return reached


class _Search:
    """Looks for an order of the steps in which each holds, exactly or carried over other work."""

    def __init__(self, blobs: Blobs, end: Entry | None) -> None:
        self.blobs, self.end, self.budget = blobs, end, _BUDGET

    def reaches(self, now: Entry | None, remaining: tuple[Step, ...], used: tuple[Step, ...]) -> bool:
        if now == self.end and {(s.old, s.new) for s in remaining} <= {(s.old, s.new) for s in used}:
            return True
        for run, rest in _runs(remaining):
            self.budget -= 1
            if self.budget < 0:
                return False
            if any(self.reaches(reached, rest, used + run) for reached in self._outcomes(run, now)):
                return True
        return False

    def _outcomes(self, run: tuple[Step, ...], now: Entry | None) -> Iterator[Entry | None]:
        old, new = run[0].old, run[-1].new
        if old in (now, new):
            yield new if old == now else now
        elif old and new and now:
            for candidate in self._candidates(run[0].path):
                self.budget -= _MERGE_COST
                if self.budget >= 0 and holds(old, new, now, candidate, self.blobs):
                    yield candidate

    def _candidates(self, path: str) -> Iterator[Entry]:
        if self.end:
            yield self.end
        yield from (version for version in self.blobs.versions(path) if version != self.end)


def _runs(steps: tuple[Step, ...], run: tuple[Step, ...] = ()) -> Iterator[tuple[tuple[Step, ...], tuple[Step, ...]]]:
    """Each run of steps that follow one another, as a squash joins them, with the rest. Long runs come first."""
    for index, step in enumerate(steps):
        if (not run or step.old == run[-1].new) and step not in steps[:index]:
            longer, rest = (*run, step), steps[:index] + steps[index + 1 :]
            yield from _runs(rest, longer)
            yield longer, rest


def holds(old: Entry, new: Entry, old_now: Entry, new_now: Entry, blobs: Blobs) -> bool:
    """Whether `old_now` to `new_now` is the approved edit `old` to `new`, carried over other work in the file."""
    if not {old.mode, new.mode, old_now.mode} <= {FILE, EXECUTABLE}:
        return False
    if new_now.mode != (old_now.mode if old.mode == new.mode else new.mode):
        return False
    if old.oid == old_now.oid:
        return new.oid == new_now.oid
    before, before_now, after_now = (blobs.content(entry.oid) for entry in (old, old_now, new_now))
    if before is None or before_now is None or after_now is None:
        return False
    # The approved blob may be in no commit any more. Taking the other work back out must give it again.
    approved = after_now if new_now.oid == new.oid else blobs.merge(after_now, before_now, before)
    if approved is None or blobs.hash(approved) != new.oid:
        return False
    # Putting the other work back must give the file as it is, or the merge dropped some of that work.
    return blobs.merge(approved, before, before_now) == after_now
