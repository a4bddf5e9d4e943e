"""Where a new protected branch may start. Being in the base's history is not enough: a work branch's commits are."""

from collections.abc import Sequence

from gitloop.errors import Finding, as_command
from gitloop.git import ancestry
from gitloop.git.branches import Tip
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.rules.branch_moves import judge_advance
from gitloop.rules.commit import restoring
from gitloop.rules.loosening import looser_settings
from gitloop.rules.merge import Terms, merge_rule
from gitloop.rules.ranges.checker import RangeChecker
from gitloop.rules.ranges.line import Line
from gitloop.rules.ranges.policies import policy_id_at
from gitloop.rules.ruling import RuleKind, Ruling
from gitloop.trust.base import Base, has_policy
from gitloop.trust.policy import POLICY_DIR


def judge_new_branch(repo: Repository, base: Base, others: Sequence[Tip], commit: Oid, terms: Terms) -> Ruling:
    """`others` are the tips of the other protected branches."""
    assert base.commit
    refusal = None
    for tip in (base.tip, *others):
        if tip.commit and ancestry.is_ancestor(repo, tip.commit, commit):
            ruling = judge_advance(repo, tip, commit, terms, is_base=False)
            if ruling.ok or tip == base.tip:
                return ruling
            refusal = ruling
    fork = ancestry.meeting_point(repo, commit, base.commit)
    if fork is None or not _was_judged(repo.overlay, fork, base.commit, terms):
        message = f"{(fork or commit)[:12]} is not a commit that passed the merge rule on {base.name}"
        hint = f"start the branch at {base.name}, or at a commit that landed a change: "
        hint += as_command("git", "log", "--first-parent", base.name)
        return refusal or Ruling(RuleKind.PUSH, base, (Finding("unjudged-start", message, hint=hint),))
    start = Tip(fork[:12], fork)
    # By today's rules too, or a key that was removed since would count again on a branch that starts before that.
    today = merge_rule(repo, start, commit, terms.under(base.commit))
    if not today.ok:
        return today
    ruling = judge_advance(repo, start, commit, terms, is_base=False)
    if not ruling.ok:
        return ruling
    looser = looser_settings(Tree.of(repo, commit), base.policy_files)
    if looser:
        # From its next push on, the branch would answer to that policy alone.
        message = f"the policy in {commit[:12]} allows more than the one on {base.name}: {', '.join(looser)}"
        hint = f"add a commit with today's policy: {restoring(base.commit, [POLICY_DIR], exactly=True)}, "
        hint += f'then a person runs `gitloop signoff -m "why" --base {commit[:12]}`'
        return Ruling(RuleKind.PUSH, base, (Finding("looser-policy", message, hint=hint),))
    return ruling


def _was_judged(repo: Repository, commit: Oid, tip: Oid, terms: Terms) -> bool:
    """Whether a commit of the base's own line ends a stretch that passes, and owes nothing to a breach before it."""
    if not has_policy(Tree.of(repo, commit)):
        return False
    if ancestry.is_shallow(repo):
        raise ancestry.shallow_clone(f"the history of {commit[:12]}")
    checker = RangeChecker(repo, terms, dated=True)
    stretches = list(checker.stretches(Line.along(repo, None, tip)))
    place = next(index for index, stretch in enumerate(stretches) if commit in stretch.commits)
    own = stretches[place]
    if commit != own.commits[-1]:
        # Later commits belong with it, and may be what it lacks: the rest of an approval, or a rejection's answer.
        so_far = checker.ruling(Line.along(repo, own.start, commit))
        if not (so_far and so_far.ok) or any(notice.rule == "decision-late" for notice in so_far.notices):
            return False
    elif not own.ruling.ok:
        return False
    earlier = [stretch for stretch in stretches[:place] if not stretch.ruling.ok]
    for breach in earlier:
        if policy_id_at(repo, breach.start) != policy_id_at(repo, breach.commits[-1]):
            return False
    # A breach that the base has kept is part of it. One that a second breach undid was never meant to stay.
    return not earlier or all(stretch.ruling.ok for stretch in stretches[place:])
