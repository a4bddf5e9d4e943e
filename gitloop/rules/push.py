"""The push rule, for pre-push and pre-receive: each updated branch under the rule that fits it."""

from collections.abc import Iterator
from functools import partial

from gitloop.cache import Cache
from gitloop.errors import Finding, GitloopError
from gitloop.git import ancestry, branches, changes
from gitloop.git.branches import Tip
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.rules.backports import on_some_base
from gitloop.rules.branch_moves import judge_advance
from gitloop.rules.branch_tips import BranchTips
from gitloop.rules.commit import commit_rule, is_code, responsible, verdicts_in_hand
from gitloop.rules.merge import Terms
from gitloop.rules.new_branches import judge_new_branch
from gitloop.rules.push_input import Update
from gitloop.rules.ruling import RuleKind, Ruling
from gitloop.trust.base import THIS_CHANGE, Base, base_at, has_policy, last_with_policy, read_policy
from gitloop.trust.change import Change
from gitloop.trust.set_up import beyond_set_up
from gitloop.verdict.find_base import PINNED_BRANCH, base_branch, find_base, protected_tips
from gitloop.verdict.judge import Judge, JudgeOptions


def judge_push(repo: Repository, updates: list[Update], *, receiving: bool) -> Iterator[tuple[str, Ruling]]:
    """A ruling for each branch. Tags and other refs pass."""
    # A server may keep `master` as another name for `main`, and a push to one moves the other.
    aliases = _aliases(repo) if receiving else {}
    pushed = []
    for update in updates:
        ref = aliases.get(update.ref, update.ref)
        if not ref.startswith("refs/heads/"):
            continue
        branch = ref.removeprefix("refs/heads/")
        if update.new and repo.commit(update.new) != update.new:
            raise GitloopError("bad-hook-input", f"{update.new} is not a commit", hint=f"push a commit to {branch}")
        pushed.append((branch, update))
    new_tips = [Tip(branch, update.new) for branch, update in pushed if update.new]
    for branch, update in pushed:
        base = _base(repo, branch, update, receiving)
        # A server runs no hook of a policy that it has only just been sent.
        runs_team_code = not receiving or base.policy_from != THIS_CHANGE
        if base.protects(branch):
            terms = Terms(base.branch, BranchTips(repo, base.branch, new_tips), runs_team_code=runs_team_code)
            if ruling := _protected(repo, base, branch, update, terms):
                yield branch, ruling
        elif update.new and base.adopted:
            cache = Cache(None if receiving else repo.common_dir)
            rule = partial(_unprotected, repo, cache, branch=branch, tip=update.new, runs_team_code=runs_team_code)
            yield branch, on_some_base(base, [update.new], rule)


def _aliases(repo: Repository) -> dict[str, str]:
    rows = repo.git("for-each-ref", "--format=%(refname) %(symref)", "refs/heads").split("\n")
    return {name: target for name, _, target in (row.partition(" ") for row in rows) if target}


def _base(repo: Repository, branch: str, update: Update, receiving: bool) -> Base:
    """From no cache, since it decides which rule applies."""
    tree, cache = Tree.of(repo, update.new), Cache(None)
    if not receiving:
        return find_base(repo, tree, cache)
    # With no pin, what a branch already holds says that it is the base, whatever the push would have it be.
    held = last_with_policy(repo, update.old) if PINNED_BRANCH not in repo.settings else None
    is_base = held and read_policy(Tree.of(repo, held), cache).base == branch
    name = branch if is_base else base_branch(repo, tree, cache)
    # On a server the base is its own branch, which the first push has yet to make.
    return base_at(repo, name, branches.local(repo, name) or Tip(name, None), tree, cache)


def _protected(repo: Repository, base: Base, branch: str, update: Update, terms: Terms) -> Ruling | None:
    _, old, new = update
    known = old is not None and repo.commit(old) is not None
    had_policy = known and last_with_policy(repo, old) is not None
    if not (base.adopted or had_policy):
        return None
    if new is None:
        finding = Finding("branch-deleted", f"{branch} is protected, and cannot be deleted", hint="leave it in place")
        return Ruling(RuleKind.PUSH, base, (finding,))
    if old and not (known and ancestry.is_ancestor(repo, old, new)):
        hint = 'fetch and merge what is there; undo a landed change with a revert and `gitloop signoff -m "why"`'
        return Ruling(
            RuleKind.PUSH, base, (Finding("branch-rewound", f"this push would drop commits from {branch}", hint=hint),)
        )
    is_base = branch == base.branch
    if is_base and not (had_policy or has_policy(Tree.of(repo, new))):
        return None
    if old is None and not is_base and base.commit:
        others = [tip for name, tip in protected_tips(base).items() if name != branch]
        return judge_new_branch(repo, base, others, new, terms)
    return judge_advance(repo, _old_tip(repo, branch, old), new, terms, is_base=is_base)


def _old_tip(repo: Repository, branch: str, old: Oid | None) -> Tip:
    """Under a name that means that commit to the person who pushes, so that a hint can use it."""
    if old is None:
        return Tip("the empty tree", None)
    for remote in branches.remotes_having(repo, branch) if not repo.bare else ():
        if branches.at_ref(repo, f"refs/remotes/{remote}/{branch}") == old:
            return Tip(f"{remote}/{branch}", old)
    return Tip(old[:12], old)


def _unprotected(repo: Repository, cache: Cache, base: Base, *, branch: str, tip: Oid, runs_team_code: bool) -> Ruling:
    def judge_at(commit: Oid) -> Judge:
        return Judge(Change(base, Tree.of(repo, commit), [commit]), cache, JudgeOptions(runs_team_code=runs_team_code))

    def own(commit: Oid) -> list[changes.Delta]:
        return changes.own_changes(Tree.of(repo, commit), [Tree.of(repo, p) for p in ancestry.parents(repo, commit)])

    judge = judge_at(tip)
    if not judge.change.commits:
        return Ruling(RuleKind.COMMIT, base)
    ruling = commit_rule(judge, own(tip), branch)
    if ruling.findings or any(item.opens_code() for item in responsible(verdicts_in_hand(judge, branch), branch)):
        return ruling
    # The tip may only edit a spec. Code that came before it must have been allowed when it was committed.
    guarded = {*beyond_set_up(judge.change, [delta.path for delta in judge.change.deltas() if is_code(judge, delta)])}
    if not guarded or base.policy_files is not base.tree:
        return ruling
    for commit in reversed(judge.change.commits):
        deltas = [delta for delta in own(commit) if delta.path in guarded]
        if not deltas:
            continue
        earlier = commit_rule(judge_at(commit), deltas, branch)
        if any(finding.rule in ("no-work-item", "code-before-gate") for finding in earlier.findings):
            return ruling.adding(earlier.findings)
        break
    return ruling
