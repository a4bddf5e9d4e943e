"""A branch's own line as landings, of which only those that are asked for, and their neighbours, are judged.

Where a stretch ends can depend on its neighbours, since one that fails is tried together with them. That reaches no
further than `REACH` landings. So a longer run of landings that each pass by themselves hides all that lies beyond it,
and the landings between two such runs are those that an audit of the whole history finds.
"""

from bisect import bisect_left
from collections.abc import Callable, Collection
from functools import cached_property
from itertools import chain
from math import ceil

from gitloop.cache import Cache
from gitloop.errors import GitloopError
from gitloop.git import ancestry
from gitloop.git.branches import Tip, local
from gitloop.git.repository import Oid, Repository, literal
from gitloop.git.snapshot import Tree
from gitloop.git.workers import cores, in_parallel
from gitloop.rules.branch_tips import BranchTips
from gitloop.rules.evidence.landing import Landing, landing_of
from gitloop.rules.evidence.period import landing_times
from gitloop.rules.merge import Terms
from gitloop.rules.ranges.checker import RangeChecker, adoption_in
from gitloop.rules.ranges.cuts import REACH, Stretch
from gitloop.rules.ranges.line import Line
from gitloop.trust.base import branch_tip, last_with_policy
from gitloop.trust.policy import CONFIG_PATH
from gitloop.verdict.find_base import base_branch, named_tip

_RUN = REACH + 1
_COMMITS_WORTH_A_PROCESS, _COMMITS_A_JOB = 100, 250

Progress = Callable[[int], None]
"""Told the index of the last commit of each stretch that has been judged."""


class History:
    """The line from `start`, or from as far back as this clone reaches."""

    def __init__(self, repo: Repository, branch: str, tip: Tip, start: Oid | None = None) -> None:
        assert tip.commit
        self.repo, self.name, self.tip = repo.overlay, tip.name, tip.commit
        self._branch, self._checker = branch, _dated_checker(self.repo, branch)
        cut_off = None if start else _end_of_a_shallow_line(repo, tip.commit)
        self.is_cut_off = cut_off is not None
        self.line = Line.between(self.repo, start or cut_off, tip.commit)
        self.position = {commit: index for index, commit in enumerate(self.line.commits)}
        self._landings: dict[int, Landing] = {}
        self._look_back, self._judged_from = _RUN, len(self.line)

    @cached_property
    def adoption(self) -> int:
        """The index of the first commit that is under a policy; past the end, if none is."""
        if not self.line.commits or last_with_policy(self.repo, self.line.start):
            return 0
        span = ancestry.span(self.line.start, [self.tip])
        edits = ancestry.commits(self.repo, "--first-parent", "--reverse", *span, "--", literal(CONFIG_PATH))
        candidates = [self.line.commits[0], *(commit for commit in edits if commit in self.position)]
        found = adoption_in(Line(self.repo, None, candidates, {}))
        return len(self.line) if found is None else self.position[candidates[found]]

    @cached_property
    def times(self) -> dict[Oid, int]:
        return landing_times(self.repo, self.tip)

    def edits(self, commit: Oid) -> Collection[str]:
        """The paths that a commit changed, for one that is under a policy."""
        return self._governed.edits[self.position[commit] - self.adoption]

    def last_edit(self, *paths: str, before: int) -> int | None:
        """The index of the last commit under a policy that changed one of some paths."""
        for index in reversed(range(self.adoption, before)):
            if any(path in self.edits(self.line.commits[index]) for path in paths):
                return index
        return None

    def landing_at(self, index: int) -> Landing:
        """The one that holds a commit. Asked from the newest back, for many in a row, it judges ever more at once."""
        if index not in self._landings:
            self._look_back = 2 * self._look_back if index >= self._judged_from else _RUN
            self._settle(range(index, index + 1), self._look_back, lambda reached: None)
        return self._landings[index]

    def landings(self, period: range, progress: Progress) -> list[Landing]:
        """Those that hold any of some commits."""
        indexes = range(max(period.start, self.adoption), period.stop)
        if (processes := min(cores(), len(indexes) // _COMMITS_WORTH_A_PROCESS)) > 1:
            self._settle_in_parallel(indexes, processes, progress)
        self._settle(indexes, _RUN, progress)
        progress(period.stop - 1)
        return list({self._landings[index].end: self._landings[index] for index in indexes}.values())

    @cached_property
    def _governed(self) -> Line:
        return self.line.part(self.adoption)

    @cached_property
    def _closings(self) -> list[int]:
        return [self.adoption + index for index, records in enumerate(self._governed.closings) if records]

    def _settle_in_parallel(self, indexes: range, processes: int, progress: Progress) -> None:
        """Each job is a period, judged as `audit --since` would judge it."""
        self._closings  # noqa: B018 (asking for them reads the line once, for all the processes)
        count = processes * ceil(len(indexes) / processes / _COMMITS_A_JOB)
        jobs = [indexes[len(indexes) * n // count : len(indexes) * (n + 1) // count] for n in range(count)]
        for job, landings in in_parallel(self.repo, self._landings_through, jobs, processes):
            self._landings.update(zip(job, landings, strict=True))
            progress(job[-1])

    def _landings_through(self, repo: Repository) -> Callable[[range], list[Landing]]:
        """For a fork, which has a copy of this history to itself."""
        self.repo, self._checker = repo, _dated_checker(repo, self._branch)
        self.line, self._governed = self.line.through(repo), self._governed.through(repo)

        def landings(indexes: range) -> list[Landing]:
            self._settle(indexes, _RUN, lambda reached: None)
            return [self._landings[index] for index in indexes]

        return landings

    def _settle(self, indexes: range, back: int, progress: Progress) -> None:
        """Judges a window around some commits, and widens it until their landings are certain."""
        ahead = _RUN
        while unsettled := [index for index in indexes if index not in self._landings]:
            start, stop = self._start(unsettled[0], back), self._stop(unsettled[-1], ahead)
            self._judged_from = start
            self._judge(start, stop, progress)
            if start == self.adoption and self._is_a_cut(stop) and unsettled[0] not in self._landings:
                raise ancestry.shallow_clone(f"the landings before {self.line.commits[unsettled[0]][:12]}")
            back, ahead = 2 * back, 2 * ahead

    def _start(self, index: int, landings: int) -> int:
        """Where some landings before a commit's own begin."""
        place = bisect_left(self._closings, index) - landings - 1
        return self._closings[place] + 1 if place >= 0 else self.adoption

    def _stop(self, index: int, landings: int) -> int:
        """Where some landings after a commit's own end, or those begin that are settled."""
        place = bisect_left(self._closings, index) + landings
        stop = self._closings[place] + 1 if place < len(self._closings) else len(self.line)
        return next((later for later in range(index + 1, stop) if later in self._landings), stop)

    def _is_a_cut(self, stop: int) -> bool:
        if stop == len(self.line):
            return True
        return stop in self._landings and self._landings[stop].commits[0] == self.line.commits[stop]

    def _judge(self, start: int, stop: int, progress: Progress) -> None:
        """Keeps the landings of a window that nothing outside it can change."""
        window = self._governed.part(start - self.adoption, stop - self.adoption)
        ends = {window.commits[index] for index in window.ends}
        has_run_up = start == self.adoption and not (self.is_cut_off and start == 0)
        found: list[list[Landing]] = []
        run = certain = 0
        for stretch in self._checker.stretches(window):
            last = self.position[stretch.commits[-1]]
            progress(last)
            passes_by_itself = not stretch.ruling.findings and ends.isdisjoint(stretch.commits[:-1])
            run = run + bool(window.closings[last - start]) if passes_by_itself else 0
            if has_run_up:
                found.append(self._landings_of(stretch))
            if run >= _RUN:
                has_run_up, certain = True, max(0, len(found) - _RUN)
        for landing in chain.from_iterable(found if self._is_a_cut(stop) else found[:certain]):
            self._landings.update((self.position[commit], landing) for commit in landing.commits)

    def _landings_of(self, stretch: Stretch) -> list[Landing]:
        head, *rest = self._checker.split(stretch) if stretch.ruling.findings else [stretch]
        remainder = (landing_of(self.repo, one)._replace(is_remainder=True) for one in rest)
        return [landing_of(self.repo, head), *remainder]


def _dated_checker(repo: Repository, branch: str) -> RangeChecker:
    return RangeChecker(repo, Terms(branch, BranchTips(repo, branch)), dated=True)


def audited_tip(repo: Repository, revision: str | None) -> tuple[str, Tip]:
    """The base branch's name, and the commit whose line is judged."""
    branch = base_branch(repo, Tree.of(repo, repo.commit("HEAD")), Cache(None))
    tip = named_tip(repo, revision) if revision else _furthest(repo, branch)
    if tip is None or tip.commit is None:
        hint = "fetch it, or name a revision with --base REF"
        raise GitloopError("missing-base", f"`{revision or branch}` has no commit in this clone", hint=hint)
    return branch, tip


def _furthest(repo: Repository, branch: str) -> Tip | None:
    """The local branch when it has all of its upstream, so that what is about to be pushed is audited too."""
    own, base = local(repo, branch), branch_tip(repo, branch)
    if not (own and own.commit and base and base.commit):
        return base
    return own if ancestry.is_ancestor(repo, base.commit, own.commit) else base


def _end_of_a_shallow_line(repo: Repository, tip: Oid) -> Oid | None:
    """The oldest commit that this clone has of a line, if the line goes on beyond it."""
    if not ancestry.is_shallow(repo):
        return None
    oldest = ancestry.commits(repo, "--first-parent", tip)[-1]
    try:
        return oldest if ancestry.parents(repo, oldest) else None
    except GitloopError:
        return oldest
