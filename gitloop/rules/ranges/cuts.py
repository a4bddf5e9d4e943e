"""Where else to cut a line, when a stretch of it fails by itself. A cut decides nothing: the merge rule does.

git does not record which commits a branch stood at. One push can bring an approval, rework and a second approval, so a
stretch may need the commits around it. It is joined only to those that bear on what it failed for: a bypass must not
vanish from the audit because someone put it right later.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from gitloop.git.repository import Oid
from gitloop.git.snapshot import TreeEntry
from gitloop.rules.ranges.line import Line
from gitloop.rules.ruling import Ruling
from gitloop.trust.layout import is_record_path

REACH = 8
"""How many landings are looked past, in either direction."""
_STARTS_TRIED = 3


class Stretch(NamedTuple):
    """Some commits of a line, and the ruling on them as one change."""

    start: Oid | None
    commits: Sequence[Oid]
    first: int
    ruling: Ruling

    @property
    def last(self) -> int:
        return self.first + len(self.commits) - 1


def other_cuts(line: Line, failed: Stretch, passed: Sequence[Stretch]) -> Iterator[tuple[int, int]]:
    """The first and last commit of each longer stretch that is worth a ruling. `passed` lead up to `failed`."""
    policy = failed.ruling.base.policy
    faulted = {finding.path for finding in failed.ruling.findings if finding.path}
    touched = {policy.item_of(path) for path in _edited(line, failed)} - {None}
    folders = tuple(f"{policy.spec_dir}/{item}/" for item in touched)
    ends = [failed.last, *_later_ends(line, failed, faulted, folders)]
    yield from ((failed.first, last) for last in ends[1:])
    for first in _earlier_starts(line, passed, faulted, folders)[:_STARTS_TRIED]:
        # Whatever had landed stays landed, or a change could be rolled back by deleting its records.
        landed = {path for index in range(first, failed.first) for path in line.edits[index]}
        records = {path for path in landed if is_record_path(policy, path)}
        for last in ends:
            if all(records.isdisjoint(line.edits[index]) for index in range(failed.first, last + 1)):
                yield first, last


def _later_ends(line: Line, failed: Stretch, faulted: set[str], folders: tuple[str, ...]) -> list[int]:
    """Until another item lands, any commit that may finish the stretch. After that, only an approval of it."""
    own = range(failed.first, failed.last + 1)
    closed = {folder for index in own for folder in line.closed_folders(index)}
    # An approval that starts from one of these was given on top of the fault, and says nothing of the fault itself.
    tainted = {version for index in own for version in _versions(line, index, faulted)}
    undone = {path: old for index in reversed(own) for path, old, _ in line.edits[index].values() if path in faulted}
    approvals, others, landings = [], [], 0
    for index in range(failed.last + 1, len(line)):
        versions = _versions(line, index, faulted)
        if landings >= REACH or (landings and not versions.isdisjoint(undone.items())):
            break
        steps = [step for step in line.bound_steps(index) if step.path in faulted]
        approves_fault = any((step.path, step.old) not in tainted for step in steps)
        approves_again = not closed.isdisjoint(line.closed_folders(index))
        goes_on = any(path.startswith(folders) for path in line.edits[index]) or bool(versions and not steps)
        may_finish_it = goes_on and not landings
        if approves_fault or approves_again or (may_finish_it and line.closings[index]):
            approvals.append(index)
        elif may_finish_it:
            others.append(index)
        elif line.closings[index]:
            landings += 1
        tainted |= versions
    return [*_some(approvals), *_some(others)]


def _earlier_starts(line: Line, passed: Sequence[Stretch], faulted: set[str], folders: tuple[str, ...]) -> list[int]:
    starts = []
    for stretch in reversed(passed):
        if not _is_joinable(stretch.ruling):
            break
        if any(path in faulted or path.startswith(folders) for path in _edited(line, stretch)):
            starts.append(stretch.first)
    return starts


def _is_joinable(ruling: Ruling) -> bool:
    """What landed with no person's approval would take in whatever was joined to it."""
    return not any(notice.rule in ("set-up", "approval-skipped", "approval-delegated") for notice in ruling.notices)


def _edited(line: Line, stretch: Stretch) -> set[str]:
    return {path for index in range(stretch.first, stretch.last + 1) for path in line.edits[index]}


def _versions(line: Line, index: int, paths: Collection[str]) -> set[tuple[str, TreeEntry | None]]:
    return {(path, new) for path, _, new in line.edits[index].values() if path in paths}


def _some(indexes: list[int]) -> list[int]:
    """The nearest few, and the furthest."""
    return list(dict.fromkeys([*indexes[:REACH], *indexes[-1:]]))
