"""A line of commits that a branch may have stood at, and what each one changed."""

import contextlib
from collections.abc import Mapping, Sequence
from functools import cached_property

from gitloop.errors import InputError
from gitloop.git import ancestry, changes
from gitloop.git.changes import Delta
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import TreeEntry
from gitloop.git.tree_objects import FILE
from gitloop.limits import RECORD_BYTES
from gitloop.rules.ranges.policies import policy_at
from gitloop.trust.layout import RECORDS, claims_to_close
from gitloop.trust.records import parse_record
from gitloop.trust.steps import Step


class Line:
    """`commits` follow `start`, oldest first. `sides` has the parents of each merge that are not on the line.

    Nothing that a line says of its records is verified. It only tells where to cut, and the merge rule judges the cuts.
    """

    def __init__(
        self, repo: Repository, start: Oid | None, commits: Sequence[Oid], sides: Mapping[Oid, Sequence[Oid]]
    ) -> None:
        self.repo, self.start, self.commits, self.sides = repo, start, commits, sides

    @classmethod
    def between(cls, repo: Repository, start: Oid | None, tip: Oid, *options: str) -> "Line":
        """The first parents of `tip` that `start` lacks.

        Where `git pull` has made `start` a second parent, the line begins at that merge.
        """
        if start and not options and ancestry.is_only_parent(repo, start, tip):
            return cls(repo, start, [tip], {tip: []})
        parents = ancestry.with_parents(repo, "--first-parent", "--reverse", *options, *ancestry.span(start, [tip]))
        commits = list(parents)
        if not commits:
            return cls(repo, tip, [], {})
        before = next(iter(ancestry.parents(repo, commits[0])), None)
        if start and before != start:
            descendants = set(ancestry.commits(repo, "--ancestry-path", tip, f"^{start}"))
            if tip in descendants:
                before, commits = start, [commit for commit in commits if commit in descendants]
        previous = dict(zip(commits, [before, *commits], strict=False))
        sides = {commit: [one for one in parents[commit] if one != previous[commit]] for commit in commits}
        return cls(repo, before, commits, sides)

    @classmethod
    def along(cls, repo: Repository, start: Oid | None, tip: Oid) -> "Line":
        """The first parents of `tip` after `start`, which is one of them. That is what an audit of `tip` walks."""
        parents = ancestry.with_parents(repo, "--first-parent", "--reverse", *ancestry.span(start, [tip]))
        return cls(repo, start, list(parents), {commit: own[1:] for commit, own in parents.items()})

    def __len__(self) -> int:
        return len(self.commits)

    def before(self, index: int) -> Oid | None:
        return self.commits[index - 1] if index else self.start

    def part(self, first: int, stop: int | None = None) -> "Line":
        part = Line(self.repo, self.before(first), self.commits[first:stop], self.sides)
        vars(part).update({name: vars(self)[name][first:stop] for name in ("edits", "closings") if name in vars(self)})
        return part

    def through(self, repo: Repository) -> "Line":
        """The same line and what has been read of it, with other pipes to the repository."""
        line = self.part(0)
        line.repo = repo
        return line

    @cached_property
    def edits(self) -> list[dict[str, Delta]]:
        """For each commit, by path."""
        by_commit: dict[Oid, dict[str, Delta]] = {commit: {} for commit in self.commits}
        for commit, delta in changes.successive(self.repo, self.start, self.commits):
            by_commit[commit][delta.path] = delta
        return [by_commit[commit] for commit in self.commits]

    @cached_property
    def closings(self) -> list[dict[str, Oid]]:
        """For each commit, the closing records that it adds, by path."""
        added = ([(path, new) for path, old, new in edits.values() if new and not old] for edits in self.edits)
        return [{path: entry.oid for path, entry in files if self._closes(path, entry)} for files in added]

    @cached_property
    def ends(self) -> list[int]:
        """Where a stretch may end: at a closing record, a merge, a change of the policy, and the last commit."""
        ends = []
        policy = policy_at(self.repo, self.start)
        for index, commit in enumerate(self.commits):
            edits_policy = any(map(policy.is_policy, self.edits[index]))
            if edits_policy:
                policy = policy_at(self.repo, commit)
            is_landing = bool(self.closings[index] or self.sides.get(commit))
            if is_landing or edits_policy or index == len(self) - 1:
                ends.append(index)
        return ends

    def closed_folders(self, index: int) -> set[str]:
        return {path.rpartition(f"/{RECORDS}/")[0] for path in self.closings[index]}

    def bound_steps(self, index: int) -> list[Step]:
        steps: list[Step] = []
        for path, blob in self.closings[index].items():
            with contextlib.suppress(InputError):
                steps += parse_record(self.repo.read(blob), path).binding.change or ()
        return steps

    def _closes(self, path: str, entry: TreeEntry) -> bool:
        if entry.mode != FILE or not (path.endswith(".yaml") and path.rpartition("/")[0].endswith(f"/{RECORDS}")):
            return False
        return claims_to_close(self.repo.read_up_to(entry.oid, RECORD_BYTES) or b"")
