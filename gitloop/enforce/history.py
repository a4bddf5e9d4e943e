"""The merge rule on commits: one range, or a branch's history stretch by stretch."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gitloop.cache import Cache
from gitloop.enforce.merge import merge_rule
from gitloop.enforce.ruling import Ruling
from gitloop.errors import Finding, InputError
from gitloop.git import changes
from gitloop.git.branches import Tip
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.graph.judge import Judge
from gitloop.limits import DATA_BYTES
from gitloop.trust.base import base_at, branch_tip, has_policy
from gitloop.trust.layout import RECORDS, claims_to_close
from gitloop.trust.policy import POLICY_DIR

_LOOK_AHEAD = 8
_RECENT = 500


class Stretch(NamedTuple):
    """Some first-parent commits, oldest first, and the ruling on them as one change."""

    start: Oid | None
    commits: Sequence[Oid]
    ruling: Ruling


@dataclass(frozen=True)
class Bench:
    """How commits are judged. `receiving` is a server, which runs no code that the push brings."""

    repo: Repository
    branch: str
    tests_run: bool = False
    receiving: bool = False
    dated: bool = False
    """Keys need only have been valid when each stretch was committed."""

    def judge(self, base: Tip, tip: Oid, *, pushing: bool = False) -> Ruling:
        """The merge rule for a tip against a base."""
        if has_policy(Tree.of(self.repo, base.commit)) or not has_policy(Tree.of(self.repo, tip)):
            return self._merge_rule(base, tip, past=False)
        # The range brings the policy. Each later part of it answers to the policy that was there by then.
        line = self._first_parents(base.commit, tip)
        adoption = next(commit for commit in line if has_policy(Tree.of(self.repo, commit)))
        trunk = branch_tip(self.repo, self.branch)
        on_trunk = pushing or bool(trunk and trunk.commit and changes.is_ancestor(self.repo, adoption, trunk.commit))
        if not on_trunk and trunk and has_policy(Tree.of(self.repo, trunk.commit)):
            # A branch from before the policy answers to the base branch's, not to one that the range brings.
            return self._merge_rule(base, tip, past=False)
        rulings = [s.ruling for s in self.replay(line, forgive_before_policy=on_trunk or base.commit is None)]
        whole = rulings[-1]._replace(items=tuple(item for ruling in rulings for item in ruling.items))
        warned = [finding for ruling in rulings if ruling.ok for finding in ruling.findings]
        refused = [ruling for ruling in rulings if not ruling.ok]
        return whole._replace(findings=(), base=(refused or rulings)[-1].base).adding(
            [finding for ruling in refused for finding in ruling.findings],
            [*warned, *(notice for ruling in rulings for notice in ruling.notices)],
        )

    def latest(self, tip: Oid) -> Ruling | None:
        """The ruling on the last stretch of a branch, which is what there is to check on the base itself."""
        line = self._first_parents(None, tip, f"--max-count={_RECENT}")
        ends = [index for index in self._landings(line) if index < len(line) - 1]
        stretches = list(self.replay(line[ends[-3] + 1 :] if len(ends) >= 3 else line))
        return stretches[-1].ruling if stretches else None

    def line(self, since: Oid | None, tip: Oid) -> list[Oid]:
        """What an audit replays: first parents, oldest first."""
        if since is None and changes.is_shallow(self.repo):
            raise changes.shallow_clone("the whole history")
        return self._first_parents(since, tip)

    def replay(self, line: Sequence[Oid], *, forgive_before_policy: bool = True) -> Iterator[Stretch]:
        """A stretch ends where an item lands, and is judged under the policy at its start."""
        landings = self._landings(line)
        ends = iter([*landings, len(line) - 1])
        held: tuple[int, Stretch] | None = None
        first = 0
        while first < len(line):
            if not has_policy(Tree.of(self.repo, self._before(line, first))):
                last = next((i for i in range(first, len(line)) if has_policy(Tree.of(self.repo, line[i]))), None)
                if last is None:
                    break
                stretch = self._stretch(line, last if forgive_before_policy else first, last)
            else:
                last = next(index for index in ends if index >= first)
                stretch = self._stretch(line, first, last)
                if not stretch.ruling.findings:
                    pass
                elif longer := self._with_later_approvals(line, landings, first, last):
                    last, stretch = longer
                elif held and (joined := self._with_earlier_approvals(line, landings, held[0], first, last)):
                    first, stretch, held = held[0], joined, None
                elif pulled := self._through_second_parent(stretch):
                    stretch = pulled
            if held:
                yield held[1]
            held, first = (first, stretch), last + 1
        if held:
            yield held[1]

    def _with_later_approvals(
        self, line: Sequence[Oid], landings: dict[int, set[str]], first: int, last: int
    ) -> tuple[int, Stretch] | None:
        """A rebase lands an item commit by commit, so its first closing record may not be its last."""
        if last not in landings:
            return None
        for later in [index for index in landings if index > last][:_LOOK_AHEAD]:
            if landings[later] & landings[last] and not (stretch := self._stretch(line, first, later)).ruling.findings:
                return later, stretch
        return None

    def _with_earlier_approvals(
        self, line: Sequence[Oid], landings: dict[int, set[str]], earlier: int, first: int, last: int
    ) -> Stretch | None:
        """The same for an item that was approved, reworked and approved again. A removed key must not come back."""
        if not landings.get(last, set()) & landings.get(first - 1, set()):
            return None
        same = self._same_policy(self._before(line, earlier), self._before(line, first))
        stretch = self._stretch(line, earlier, last) if same else None
        return stretch if stretch and not stretch.ruling.findings else None

    def _through_second_parent(self, stretch: Stretch) -> Stretch | None:
        """`git pull` makes the base's own history a second parent, where the policy may have moved on step by step.

        That history must begin under this stretch's policy, or a key that was removed since would count again.
        """
        merge = stretch.commits[-1]
        parents = changes.parents(self.repo, merge)
        side = self._first_parents(*parents) if len(parents) == 2 else []
        if not side or not self._same_policy(stretch.start, parents[0], self._before(side, 0)):
            return None
        own = self._ruling(parents[1], merge)
        rulings = [] if own.findings else [part.ruling for part in self.replay(side)]
        if not rulings or any(ruling.findings for ruling in rulings):
            return None
        notices = [notice for ruling in rulings for notice in ruling.notices]
        items = tuple(item for ruling in rulings for item in ruling.items)
        whole = stretch.ruling._replace(findings=(), notices=(), items=items)
        return stretch._replace(ruling=whole.adding(notices=notices))

    def narrowed(self, stretch: Stretch) -> Stretch:
        """A stretch that broke the rule, less the commits at its end that pass as a change of their own."""
        commits = stretch.commits
        for index in range(1, len(commits))[-_LOOK_AHEAD:]:
            before = commits[index - 1]
            if self._same_policy(stretch.start, before) and not self._ruling(before, commits[-1]).findings:
                head = self._stretch(commits, 0, index - 1)
                return head if head.ruling.findings else stretch
        return stretch

    def _same_policy(self, *commits: Oid | None) -> bool:
        return len({Tree.of(self.repo, commit).fingerprint(POLICY_DIR) for commit in commits}) == 1

    def _stretch(self, line: Sequence[Oid], first: int, last: int) -> Stretch:
        start = self._before(line, first)
        ruling = self._ruling(start, line[last])
        if ruling.base.commit != start or (first and not has_policy(ruling.base.tree)):
            ruling = ruling.adding(notices=[Finding("set-up", "commits from before the policy are not judged")])
        return Stretch(start, line[first : last + 1], ruling)

    def _ruling(self, start: Oid | None, end: Oid) -> Ruling:
        base = Tip(start[:12] if start else "the empty tree", start)
        try:
            return self._merge_rule(base, end, past=True)
        except InputError as error:
            # A policy that did not load is a fault of that stretch, and no reason to stop before the next.
            nothing = Tree.of(self.repo, None)
            blank = base_at(self.repo, self.branch, Tip(base.name, None), nothing, Cache(None), past=True)
            return Ruling("merge", blank, (error.finding,))

    def _merge_rule(self, base: Tip, tip: Oid, *, past: bool) -> Ruling:
        tree = Tree.of(self.repo, tip)
        found = base_at(self.repo, self.branch, base, tree, Cache(None), past=past)
        moment = changes.commit_time(self.repo, tip) if self.dated else None
        own_code = not self.receiving or (not past and found.policy_files is found.tree)
        return merge_rule(
            Judge(found, tree, [tip], Cache(None), tests_run=self.tests_run, runs_team_code=own_code, moment=moment)
        )

    def _before(self, line: Sequence[Oid], index: int) -> Oid | None:
        return line[index - 1] if index else next(iter(changes.parents(self.repo, line[0])), None)

    def _first_parents(self, base: Oid | None, tip: Oid, *options: str) -> list[Oid]:
        return changes.commits(self.repo, "--first-parent", "--reverse", *options, *changes.span(base, [tip]))

    def _landings(self, line: Sequence[Oid]) -> dict[int, set[str]]:
        """The folders that get a closing record, by the position of the commit that brings it."""
        position = {commit: index for index, commit in enumerate(line)}
        landings: dict[int, set[str]] = {}
        for commit, delta in changes.history(self.repo, line, "", "--diff-merges=first-parent", "--diff-filter=A"):
            if delta.new and (record := re.fullmatch(rf"(.+)/{RECORDS}/[^/]+\.yaml", delta.path)):
                info = self.repo.info(delta.new.oid)
                if info and info.size <= DATA_BYTES and claims_to_close(self.repo.read(info.oid)):
                    landings.setdefault(position[commit], set()).add(record[1])
        return landings
