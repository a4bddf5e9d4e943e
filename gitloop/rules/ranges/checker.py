"""The merge rule along a line of commits, stretch by stretch, each under the policy at its start.

A line passes if it can be cut into stretches that all pass. `audit` and the push rule cut it alike, so what a server
has taken is no breach later.
"""

from collections.abc import Iterator, Sequence

from gitloop.cache import Cache
from gitloop.errors import Finding, InputError
from gitloop.git import ancestry, changes
from gitloop.git.branches import Tip
from gitloop.git.merging import merge_trees, trial_commit
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.rules.merge import Terms, merge_rule
from gitloop.rules.ranges.cuts import REACH, Stretch, other_cuts
from gitloop.rules.ranges.line import Line
from gitloop.rules.ranges.policies import policy_id_at
from gitloop.rules.ruling import RuleKind, Ruling, combined
from gitloop.trust.base import Base, base_at, has_policy, last_with_policy, policy_fingerprint

_MOST_SIDES = 64
_LEFT_BEHIND = ("rejection-dropped", "decision-dropped")


class RangeChecker:
    """With `dated`, each stretch is judged as of its last commit's date, and not as of now.

    With `as_merge` the line is a branch that is yet to be merged, so a quorum that an item raises does not hold for
    that item's own rework. A key that it removes is void at once either way.
    """

    def __init__(
        self,
        repo: Repository,
        terms: Terms,
        *,
        dated: bool = False,
        as_merge: bool = False,
        base: Tip | None = None,
        sides_left: Iterator[int] | None = None,
    ) -> None:
        self._repo, self._terms, self._dated, self._as_merge = repo, terms._replace(past=True), dated, as_merge
        self._names = {base.commit: base.name} if base else {}
        self._sides_left = sides_left

    def ruling(self, line: Line, *, forgive_before_policy: bool = False) -> Ruling | None:
        """On the whole line. It stops at a refusal, as what follows would be judged by a policy that did not land."""
        rulings = []
        for stretch in self.stretches(line, forgive_before_policy=forgive_before_policy):
            rulings.append(stretch.ruling)
            if not stretch.ruling.ok:
                break
        return combined(rulings) if rulings else None

    def stretches(self, line: Line, *, forgive_before_policy: bool = True) -> Iterator[Stretch]:
        if not last_with_policy(self._repo, line.start):
            adoption = adoption_in(line)
            if adoption is None:
                return
            yield self._adoption(line, adoption, forgive_before_policy)
            line = line.part(adoption + 1)
        if len(line) > 1 and any(map(line.sides.get, line.commits)):
            ancestry.prepare_to_walk(self._repo, line.start, line.commits[-1])
        passed: list[Stretch] = []
        first = 0
        for last in line.ends:
            while first <= last:
                stretch = self._passing_or_first(line, first, last, passed)
                passed = [earlier for earlier in passed if earlier.first < stretch.first] + [stretch]
                settled = len(passed) if stretch.ruling.findings else max(0, len(passed) - REACH)
                yield from passed[:settled]
                passed, first = passed[settled:], stretch.last + 1
        yield from passed

    def split(self, stretch: Stretch) -> list[Stretch]:
        """A stretch that broke the rule, with any commits at its end that pass as a change of their own cut off."""
        line = Line(self._repo, stretch.start, stretch.commits, {})
        for index in range(1, len(line))[-REACH:]:
            same_policy = self._policy(line.before(index)) == self._policy(stretch.start)
            tail = self._stretch(line, index, len(line) - 1) if same_policy else None
            if tail and not tail.ruling.findings:
                head = self._stretch(line, 0, index - 1)
                return [head, tail] if head.ruling.findings else [stretch]
        return [stretch]

    def _adoption(self, line: Line, index: int, forgive: bool) -> Stretch:
        stretch = self._stretch(line, index if forgive else 0, index)
        if forgive and index:
            notice = Finding("set-up", "commits from before the policy are not judged")
            return stretch._replace(ruling=stretch.ruling.adding(notices=[notice]))
        return stretch

    def _passing_or_first(self, line: Line, first: int, last: int, passed: Sequence[Stretch]) -> Stretch:
        stretch = reported = self._stretch(line, first, last)
        if not stretch.ruling.findings:
            return stretch
        only_too_short = all(finding.rule in _LEFT_BEHIND for finding in stretch.ruling.findings)
        for cut in other_cuts(line, stretch, passed):
            longer = self._stretch(line, *cut)
            if not longer.ruling.findings:
                return longer
            # What is still wrong at the tip can be mended there. An audit names the commit where it went wrong.
            says_more = only_too_short or (longer.last == len(line) - 1 and not self._dated)
            if says_more and longer.first == first and longer.last > reported.last:
                reported = longer
        if self._dated and stretch.ruling.findings and only_too_short:
            return self._as_of_an_earlier_commit(line, stretch) or reported
        return reported

    def _as_of_an_earlier_commit(self, line: Line, failed: Stretch) -> Stretch | None:
        """A spec can land with no closing record. What was decided after its own commit was not left behind by it."""
        policy = failed.ruling.base.policy
        items = {policy.item_of(finding.path or "") for finding in failed.ruling.findings}
        last_edits = {
            policy.item_of(path): index for index in range(failed.first, failed.last + 1) for path in line.edits[index]
        }
        for end in sorted({last_edits.get(item, failed.last) for item in items} - {failed.last}):
            shorter = self._stretch(line, failed.first, end)
            if not shorter.ruling.findings:
                return shorter
        return None

    def _stretch(self, line: Line, first: int, last: int) -> Stretch:
        """As one change; failing that, with a merge's side landing step by step."""
        start, commits = line.before(first), line.commits[first : last + 1]
        terms = self._terms
        if self._dated:
            times = (ancestry.commit_time(self._repo, commit) for commit in (start, commits[-1]) if commit)
            terms = terms._replace(landed_at=max(times))
        ruling = self._as_one_change(line, first, last, terms)
        merge = next((commit for commit in reversed(commits) if line.sides.get(commit)), None)
        # The merge's commits include its sides', and are known without asking git.
        if start and merge and (ruling.findings or _edits_policy(ruling.base, merge)):
            ruling = self._by_some_side(ruling, start, line.sides[merge], commits[-1], terms)
        return Stretch(start, commits, first, ruling)

    def _by_some_side(self, whole: Ruling, start: Oid, sides: Sequence[Oid], end: Oid, terms: Terms) -> Ruling:
        """The ruling on a merge taken as its side's steps, where that outweighs the one on the `whole`."""
        for side in sides:
            if not whole.findings and not changes_policy_on_the_way(whole.base, side):
                continue
            stepwise = self._through_side(start, side, end, terms)
            if stepwise is None:
                continue
            if not stepwise.findings:
                return stepwise._replace(base=whole.base)
            if whole.findings or terms.signers_of:
                continue
            # The whole passes. That is outweighed only if the steps fail because the policy changed.
            unchanged = self._through_side(start, side, end, terms.under(start))
            if unchanged and not unchanged.findings:
                return stepwise
        return whole

    def _as_one_change(self, line: Line, first: int, last: int, terms: Terms) -> Ruling:
        """A policy that may have landed on the way must agree too, or a key that it removed would count again."""
        start, end = line.before(first), line.commits[last]
        ruling = self._rule(start, end, terms)
        if ruling.findings or terms.signers_of or not has_policy(ruling.base.tree):
            return ruling
        on_the_way = {self._policy(line.commits[i]): line.commits[i] for i in range(first, last) if line.closings[i]}
        on_the_way.pop(self._policy(start), None)
        for commit in on_the_way.values():
            rules = None if self._as_merge else commit
            again = self._rule(start, end, terms._replace(signers_of=commit, rules_of=rules))
            if again.findings:
                return ruling.adding(again.findings)
        return ruling

    def _through_side(self, start: Oid, side: Oid, end: Oid, terms: Terms) -> Ruling | None:
        """Merges the side's landings into `start` one at a time, and judges each result against the one before.

        That is how a fork catches up with a history in which the policy moved on. Any chain of trees that pass will do,
        so the side's own ancestry is given no credit.
        """
        sides_left = self._sides_left or iter(range(_MOST_SIDES))  # shared by the merges within this one
        if ancestry.is_ancestor(self._repo, side, start) or next(sides_left, None) is None:
            return None
        theirs = Line.between(self._repo, start, side)
        if not any(theirs.closings):
            return None
        sides: dict[Oid, Sequence[Oid]] = {}
        for commit in (theirs.commits[index] for index in theirs.ends):
            step = merged(self._repo, start, commit)
            if step:
                sides[step] = theirs.sides[commit]
        # `end` stands for the last steps, if they have its files already.
        files = Tree.of(self._repo, end).oid
        for step in reversed(list(sides)):
            if sides[step] or Tree.of(self._repo, step).oid != files:
                break
            del sides[step]
        if not sides:
            return None
        inner = RangeChecker(self._repo, terms, as_merge=True, sides_left=sides_left)
        return inner.ruling(Line(self._repo, start, [*sides, end], sides))

    def _policy(self, commit: Oid | None) -> str:
        return policy_id_at(self._repo, commit)

    def _rule(self, start: Oid | None, end: Oid, terms: Terms) -> Ruling:
        short_name = start[:12] if start else "the empty tree"
        base = Tip(self._names.get(start) or short_name, start)
        try:
            return merge_rule(self._repo, base, end, terms)
        except InputError as error:
            # A policy that did not load is a fault of that stretch, and no reason to stop before the next.
            nothing = Tree.of(self._repo, None)
            blank = base_at(self._repo, terms.branch, Tip(base.name, None), nothing, Cache(None), past=True)
            return Ruling(RuleKind.MERGE, blank, (error.finding,))


def changes_policy_on_the_way(base: Base, tip: Oid) -> bool:
    """Whether a branch has a closing record with a policy of its own making, and goes on from there."""
    repo = base.tree.repo
    if not _edits_policy(base, tip):
        return False
    line = Line.between(repo, base.commit, tip)
    known = {policy_fingerprint(files, base.policy) for files in (base.tree, Tree.of(repo, line.start))}
    closing = (Tree.of(repo, line.commits[index]) for index in range(len(line) - 1) if line.closings[index])
    return any(policy_fingerprint(files, base.policy) not in known for files in closing)


def _edits_policy(base: Base, tip: Oid) -> bool:
    repo = base.tree.repo
    return changes.edits_any(repo, ancestry.own_commits(repo, base.commit, [tip]), base.policy.own_paths)


def adoption_in(line: Line) -> int | None:
    """The first commit that has a policy."""
    return next((index for index, commit in enumerate(line.commits) if has_policy(Tree.of(line.repo, commit))), None)


def merged(repo: Repository, base: Oid, tip: Oid) -> Oid | None:
    """A commit with the tree that merging would give; None on a conflict."""
    if ancestry.is_ancestor(repo, base, tip):
        return tip
    result = merge_trees(repo, base, tip)
    return None if result.conflicts else trial_commit(repo, result.tree, [base, tip])
