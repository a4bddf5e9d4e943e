"""Judges what is about to be committed. This is the path of every commit, so it imports little, and late."""

from typing import TYPE_CHECKING

from gitloop.cache import Cache
from gitloop.errors import Finding, as_command
from gitloop.git.ancestry import merge_base, next_parents
from gitloop.git.branches import Tip
from gitloop.git.changes import own_changes
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.trust.base import Base, branch_tip
from gitloop.trust.change import Change
from gitloop.trust.layout import STATE
from gitloop.verdict.find_base import find_base

if TYPE_CHECKING:
    from gitloop.rules.ruling import Ruling

NO_POLICY = Finding("no-policy", "no policy is committed yet, so nothing is enforced", hint="commit .gitloop/")


def judge_staged(repo: Repository, tree: Tree, cache: Cache, revision: str | None = None) -> "Ruling":
    """The commit rule; on a protected branch, the merge rule."""
    heads = next_parents(repo)
    base, branch = find_base(repo, tree, cache, revision), repo.branch()
    if not base.adopted:
        from gitloop.rules.ruling import RuleKind, Ruling

        return Ruling(RuleKind.COMMIT, base, notices=(NO_POLICY,))
    if branch and base.protects(branch):
        own = branch_tip(repo, branch) if branch != base.branch and revision is None else None
        return _on_protected_branch(repo, base.branch, own or base.tip, tree, heads)

    def rule(against: Base) -> "Ruling":
        return _by_commit_rule(Change(against, tree, heads, pending=True), tree, cache, branch)

    if not base.policy.protected.written:
        return rule(base)
    from gitloop.rules.backports import on_some_base

    return on_some_base(base, heads, rule)


def _by_commit_rule(change: Change, tree: Tree, cache: Cache, branch: str | None) -> "Ruling":
    from gitloop.rules.commit import commit_rule
    from gitloop.verdict.judge import Judge

    own_edits = own_changes(tree, [Tree.of(change.repo, commit) for commit in change.heads])
    ruling = commit_rule(Judge(change, cache), own_edits, branch)
    if any(finding.rule == "no-work-item" for finding in ruling.findings):
        return _naming_an_unstaged_item(ruling, change)
    return ruling


def _naming_an_unstaged_item(ruling: "Ruling", change: Change) -> "Ruling":
    """`git commit -a` leaves out the folder of an item that has just been started."""
    from gitloop.git.working_tree import WorkingTree

    on_disk, specs = WorkingTree(change.repo), change.policy.spec_dir
    new = sorted({*on_disk.folders(specs)} - {*change.snapshot.folders(specs)})
    states = [f"{specs}/{name}/{STATE}" for name in new if STATE in on_disk.files(f"{specs}/{name}")]
    ignored = on_disk.ignored(states)  # a guest's
    started = [path.removesuffix(f"/{STATE}") for path in states if path not in ignored]
    if not started:
        return ruling
    item = started[0].rpartition("/")[2]
    hint = f"{item} is started, but is not in this commit: run {as_command('git', 'add', f':/{started[0]}')}"
    hint += f"; `gitloop next {item}` says what comes before its code"
    findings = (one._replace(hint=hint) if one.rule == "no-work-item" else one for one in ruling.findings)
    return ruling._replace(findings=tuple(findings))


def _on_protected_branch(repo: Repository, base_branch: str, against: Tip, tree: Tree, heads: list[Oid]) -> "Ruling":
    from gitloop.git.merging import trial_commit
    from gitloop.rules.branch_moves import judge_merge
    from gitloop.rules.branch_tips import BranchTips
    from gitloop.rules.merge import Terms

    commit = trial_commit(repo.overlay, tree.oid, heads)
    terms = Terms(base_branch, BranchTips(repo, base_branch), pending=True)
    ruling = judge_merge(repo, against, commit, terms)
    # A conflict with what was fetched cannot be resolved before this commit is made. The push will be judged on it.
    if ruling.result is None and against.commit:
        fork = merge_base(repo, against.commit, heads)
        if fork:
            return judge_merge(repo, Tip(fork[:12], fork), commit, terms)
    return ruling
