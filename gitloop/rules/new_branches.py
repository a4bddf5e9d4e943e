"""Where a new protected branch may start. Being in the base's history is not enough: a work branch's commits are."""

from collections.abc import Sequence

from gitloop.errors import Finding, as_command
from gitloop.git import ancestry
from gitloop.git.branches import Tip
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.keys.listing import lines_for
from gitloop.rules.branch_moves import judge_advance
from gitloop.rules.commit import restoring
from gitloop.rules.loosening import looser_settings
from gitloop.rules.merge import Terms, merge_rule
from gitloop.rules.ranges.checker import RangeChecker
from gitloop.rules.ranges.cuts import Stretch
from gitloop.rules.ranges.line import Line
from gitloop.rules.ranges.policies import policy_id_at
from gitloop.rules.recovery import Recovery, find_recovery
from gitloop.rules.ruling import RuleKind, Ruling
from gitloop.trust.base import Base, has_policy
from gitloop.trust.policy import POLICY_DIR
from gitloop.trust.signers import read_signers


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
        trees = (base.tree, Tree.of(repo, commit))
        files = [path for path in base.policy.own_paths if any(tree.entry(path) for tree in trees)]
        hint = f"add a commit with today's policy: {restoring(base.commit, [POLICY_DIR, *files], exactly=True)}, "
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
    elif not _stands(repo, own, tip):
        return False
    earlier = [stretch for stretch in stretches[:place] if not _stands(repo, stretch, tip)]
    for breach in earlier:
        changes_policy = policy_id_at(repo, breach.start) != policy_id_at(repo, breach.commits[-1])
        # A recovered key may be replaced in its turn. A branch that would still list it has a looser policy.
        if changes_policy and not _recovery_in(repo, breach):
            return False
    # A breach that the base has kept is part of it. One that a second breach undid was never meant to stay.
    return not earlier or all(_stands(repo, stretch, tip) for stretch in stretches[place:])


def _stands(repo: Repository, stretch: Stretch, tip: Oid) -> bool:
    """It passed, or it recovered a key that the base still lists for that person."""
    if stretch.ruling.ok:
        return True
    recovery = _recovery_in(repo, stretch)
    if recovery is None:
        return False
    today = lines_for(read_signers(Tree.of(repo, tip)), recovery.new_key, recovery.name)
    return any(recovery.name in signer.names for signer in today)


def _recovery_in(repo: Repository, stretch: Stretch) -> Recovery | None:
    return find_recovery(stretch.ruling.base, Tree.of(repo, stretch.start), Tree.of(repo, stretch.commits[-1]))
