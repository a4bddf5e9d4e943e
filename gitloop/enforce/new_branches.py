"""Where a new protected branch may start. Being in the base's history is not enough: a work branch's commits are."""

from collections.abc import Sequence

from gitloop.enforce.history import Replay
from gitloop.enforce.line import Line
from gitloop.enforce.merge import Terms, merge_rule
from gitloop.enforce.moves import judge_advance
from gitloop.enforce.ruling import Ruling
from gitloop.errors import Finding, as_command
from gitloop.git import changes
from gitloop.git.branches import Tip
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.trust.base import Base, has_policy
from gitloop.trust.policy import POLICY_DIR


def judge_new_branch(repo: Repository, base: Base, others: Sequence[Tip], commit: Oid, terms: Terms) -> Ruling:
    """`others` are the tips of the other protected branches."""
    assert base.commit
    refusal = None
    for tip in (base.tip, *others):
        if tip.commit and changes.is_ancestor(repo, tip.commit, commit):
            ruling = judge_advance(repo, tip, commit, terms, is_base=False)
            if ruling.ok or tip == base.tip:
                return ruling
            refusal = ruling
    fork = changes.meeting_point(repo, commit, base.commit)
    if fork is None or not _was_judged(repo.overlay, fork, base.commit, terms):
        message = f"{(fork or commit)[:12]} is not a commit that passed the merge rule on {base.name}"
        hint = f"start the branch at {base.name}, or at a commit that landed a change: "
        hint += as_command("git", "log", "--first-parent", base.name)
        return refusal or Ruling("push", base, (Finding("unjudged-start", message, hint=hint),))
    start = Tip(fork[:12], fork)
    # By today's rules too, or a key that was removed since would count again on a branch that starts before that.
    today = merge_rule(repo, start, commit, terms._replace(signers_of=base.commit, rules_of=base.commit))
    return judge_advance(repo, start, commit, terms, is_base=False) if today.ok else today


def _was_judged(repo: Repository, commit: Oid, tip: Oid, terms: Terms) -> bool:
    """Whether a commit of the base's own line ends a stretch that passes, and owes nothing to a breach before it."""
    if not has_policy(Tree.of(repo, commit)):
        return False
    if changes.is_shallow(repo):
        raise changes.shallow_clone(f"the history of {commit[:12]}")
    replay = Replay(repo, terms, dated=True)
    *earlier, own = replay.stretches(Line.along(repo, None, commit))
    if not own.ruling.ok or any(notice.rule == "decision-late" for notice in own.ruling.notices):
        return False
    breaches = [stretch for stretch in earlier if not stretch.ruling.ok]
    for breach in breaches:
        if len({Tree.of(repo, one).fingerprint(POLICY_DIR) for one in (breach.start, breach.commits[-1])}) > 1:
            return False
    # A breach that the base has kept is part of it. One that a second breach undid was never meant to stay.
    later = replay.ruling(Line.along(repo, commit, tip)) if breaches else None
    return later is None or later.ok
