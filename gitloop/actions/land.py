"""`land`: the checked merge. Nothing that anyone can see changes until its last step, which is one fast-forward."""

from collections.abc import Callable
from typing import NamedTuple

from gitloop.actions.item_tickets import landed_tickets
from gitloop.actions.run_checks import run_commands
from gitloop.actions.workspace import Workspace
from gitloop.cache import Cache
from gitloop.errors import Finding, GitloopError, Refusal, as_command, nearest
from gitloop.git import ancestry, branches
from gitloop.git.ancestry import subjects
from gitloop.git.branches import Tip
from gitloop.git.merging import merge_trees
from gitloop.git.repository import GitError, Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.git.writing.checkout import export, lacks_submodule, matches_worktree
from gitloop.git.writing.committing import commit_tree
from gitloop.git.writing.fast_forward import fast_forward
from gitloop.git.writing.remote import set_upstream
from gitloop.git.writing.worktrees import holding, is_being_rebased, uncommitted
from gitloop.loops.model import TASK_LOOP
from gitloop.rules.branch_moves import judge_advance, judge_merge
from gitloop.rules.branch_tips import BranchTips
from gitloop.rules.merge import Terms
from gitloop.rules.ruling import Ruling
from gitloop.system.locks import locked
from gitloop.trackers.connection import Trackers
from gitloop.trackers.upkeep import close_landed
from gitloop.trust.base import Base
from gitloop.trust.change import Change
from gitloop.trust.layout import BRANCH_PREFIX, Address
from gitloop.verdict.find_base import base_branch, base_for_commit, find_base, protected_tips
from gitloop.verdict.judge import Judge


class Landing(NamedTuple):
    branch: str
    target: str
    commit: Oid | None
    """None if the target had all of it already."""
    ruling: Ruling


def branch_of(repo: Repository, name: str | None, pr: int | None) -> str:
    """The branch, local or fetched, that an item or a revision stands for; by default the one that is checked out."""
    current = repo.branch()
    if name is None:
        if current is None:
            raise GitloopError("unknown-branch", "HEAD is on no branch", hint="name the item or the branch to land")
        return current
    wanted = Address(name, pr).branch
    work = [wanted, Address(name).branch]
    # Only branches stand for an item: anyone may push a tag named `work/login`.
    own = [one for one in (*work, name) if branches.local(repo, one)]
    fetched = {one: [f"{remote}/{one}" for remote in branches.remotes_having(repo, one)] for one in (*work, name)}
    for candidate in (*own, *fetched[work[0]], *fetched[work[1]], name, *fetched[name]):
        tip = branches.resolve(repo, candidate)
        if tip and (candidate.endswith(wanted) or not pr or _has_loop(repo, tip, Address(name, pr))):
            return candidate
    if current and Address(name, pr) in Workspace(repo).judge().change.carried:
        return current
    known = sorted(branches.names(repo))
    message = f"there is no branch {wanted}" + (", or other with that pull request's loop" if pr else f" or {name}")
    raise GitloopError("unknown-branch", message, hint=nearest(wanted, known))


def _has_loop(repo: Repository, tip: Oid, address: Address) -> bool:
    tree = Tree.of(repo, tip)
    return bool(tree.files(address.folder(find_base(repo, tree, Cache(None)).policy)))


def _require_meant_for_the_base(repo: Repository, branch: str, tip: Oid) -> None:
    """A fix for a release would bring all of that release's own commits to the base branch."""
    base = find_base(repo, Tree.of(repo, tip), Cache(None))
    name = None if base.protects(branch) else _cut_from(base, branch, tip)
    if name is None:
        return
    hint = f"run {as_command('gitloop', 'land', branch, '--base', name)}; to land all of it on {base.branch}, "
    hint += f"give {as_command('--base', base.branch)}"
    raise Refusal("ambiguous-target", f"{branch} was cut from {name}, and not from {base.branch}", hint=hint)


def _cut_from(base: Base, branch: str, tip: Oid) -> str | None:
    """Another protected branch. While that has no commits of its own, only what the branch tracks can tell."""
    other = base_for_commit(base, tip, None, Cache(None))
    if other is not base and other.commit != tip:
        return next(name for name, one in protected_tips(base).items() if one == other.tip)
    tracked = base.tree.repo.settings.get(f"branch.{branch}.merge", "").removeprefix("refs/heads/")
    return tracked if tracked and tracked != base.branch and base.protects(tracked) else None


def land(
    repo: Repository,
    branch: str,
    target: str | None,
    *,
    squash: bool,
    message: str,
    progress: Callable[[str], None],
    move: bool = True,
) -> Landing:
    """Without `move`, everything is checked and the target stays where it is."""
    tip = branches.resolve(repo, branch)
    if tip is None:
        raise Refusal("nothing-to-land", f"{branch} has no commit yet", hint="commit first")
    base = base_branch(repo, Tree.of(repo, tip), Cache(None))
    if target is None:
        _require_meant_for_the_base(repo, branch, tip)
    target = target or base
    if target == "HEAD" or not branches.is_valid_name(repo, target):
        raise GitloopError("usage", f"`{target}` is not a branch's name", hint="give --base the branch to land on")
    if target == branch:
        raise GitloopError("usage", f"{branch} is the branch to land on", hint="name the item or the branch to land")
    worktree = holding(repo, branch)
    if worktree and (dirty := uncommitted(worktree)):
        causes = tuple(Finding("uncommitted-change", f"{path} is not committed", path) for path in dirty)
        raise Refusal(
            "uncommitted-change", f"only commits land, and {branch} has more", hint="commit them", causes=causes
        )
    # One landing at a time, so that each is tested on top of the last.
    with locked(f"{repo.common_dir}/objects", "a landing", wait_seconds=3600):
        local, remote = branches.local(repo, target), branches.upstream(repo, target)
        onto = _newest(repo, target, local, remote)
        assert onto.commit
        terms = Terms(base, BranchTips(repo, base))
        tree = _up_to_date(repo, branch, onto, tip)
        if tree.oid == Tree.of(repo, onto.commit).oid:
            return Landing(branch, target, None, judge_merge(repo, onto, onto.commit, terms))
        ruling = judge_merge(repo, onto, tip, terms)
        if not ruling.ok:
            _require_pulled(repo, branch, tip)
            _require_no_task_beneath(ruling, branch)
        _require(ruling, branch)
        message = message or _message(repo, branch, onto.commit, tip, squash)
        commit = commit_tree(repo, tree.oid, [onto.commit] if squash else [onto.commit, tip], message)
        ruling = judge_merge(repo, onto, commit, terms)
        if squash and not ruling.ok:
            raise _squash_refused(ruling, branch, target)
        _require(ruling, branch)
        if remote and remote.commit != onto.commit:
            unpushed = judge_advance(repo, remote, commit, terms, is_base=target == base)
            _require(unpushed, f"{target}, with its unpushed commits,")

        def place() -> tuple[str, bool]:
            in_place = worktree and matches_worktree(worktree, tree) and not lacks_submodule(worktree, repo, tree)
            return (worktree.root, False) if worktree and in_place else (export(repo, tree), True)

        if failures := run_commands(ruling, Judge(Change(ruling.base, tree, [commit]), Cache(None)), place, progress):
            raise Refusal("tests-failed", f"the tests fail on {branch} merged with {onto.name}", causes=(*failures,))
        if move:
            _move(repo, target, local, commit, f"gitloop land {branch}")
    policy = ruling.base.policy
    if move and target == base and policy.tracker and policy.tracker.close:
        landed = landed_tickets(policy, tree, Tree.of(repo, onto.commit))
        close_landed(Trackers(repo, policy.tracker), landed, progress)
    return Landing(branch, target, commit, ruling)


def _move(repo: Repository, target: str, local: Tip | None, commit: Oid, reason: str) -> None:
    if is_being_rebased(repo, target):
        raise Refusal("base-busy", f"{target} is being rebased", hint="finish or abort the rebase, then run it again")
    try:
        fast_forward(repo, target, local.commit if local else None, commit, reason)
    except GitError as error:
        if error.cannot_write:
            raise
        if branches.local(repo, target) != local:
            raise Refusal("base-busy", f"{target} moved during the landing", hint="run it again") from None
        hint = f"commit or move what is in the way where {target} is checked out, then run it again"
        raise Refusal("base-busy", f"{target} was not moved\n{error.detail}", hint=hint) from None
    if local is None:
        # Without an upstream, the new local branch would become the base in place of the remote's.
        set_upstream(repo, target, branches.remotes_having(repo, target)[0])


def newest_tip(repo: Repository, target: str) -> Tip:
    """A branch or its upstream, whichever is ahead."""
    return _newest(repo, target, branches.local(repo, target), branches.upstream(repo, target))


def _newest(repo: Repository, target: str, local: Tip | None, remote: Tip | None) -> Tip:
    if not (local and local.commit and remote and remote.commit):
        if found := local or remote:
            return found
        hint = "--base takes a local branch's name, such as main; fetch the branch, or create it"
        if branches.at_ref(repo, f"refs/remotes/{target}"):
            hint = f"--base takes a branch's own name: give {as_command('--base', target.partition('/')[2])}"
        raise GitloopError("missing-base", f"there is no branch `{target}` to land on", hint=hint)
    if ancestry.is_ancestor(repo, remote.commit, local.commit):
        return local
    if ancestry.is_ancestor(repo, local.commit, remote.commit):
        return remote
    raise Refusal(
        "base-diverged", f"{target} and {remote.name} have diverged", hint=f"run `git pull` on {target} first"
    )


def _up_to_date(repo: Repository, branch: str, onto: Tip, tip: Oid) -> Tree:
    assert onto.commit
    ancestry.merge_base(repo, onto.commit, [tip])  # says so if the clone is too shallow to merge in
    merged = merge_trees(repo, onto.commit, tip)
    if merged.conflicts:
        hint = f"run {as_command('git', 'merge', onto.name)} on {branch}, resolve it, and have the result approved"
        causes = tuple(Finding("merge-conflict", f"{path} conflicts", path) for path in merged.conflicts)
        raise Refusal("merge-conflict", f"{branch} does not merge with {onto.name}", hint=hint, causes=causes)
    return Tree(repo, merged.tree)


def _require(ruling: Ruling, subject: str) -> Ruling:
    if not ruling.ok:
        raise Refusal("merge-refused", f"{subject} does not pass the merge rule", causes=ruling.findings)
    return ruling


def _require_pulled(repo: Repository, branch: str, tip: Oid) -> None:
    """Reviewers push their records, so what a branch lacks may have been fetched already."""
    fetched = f"{branches.push_remote(repo, branch)}/{branch}"
    newer = branches.at_ref(repo, f"refs/remotes/{fetched}")
    if newer and newer != tip and ancestry.is_ancestor(repo, tip, newer):
        hint = f"pull it, or run {as_command('gitloop', 'land', fetched)}"
        raise Refusal("merge-refused", f"{branch} does not pass the merge rule, and is behind {fetched}", hint=hint)


def _require_no_task_beneath(ruling: Ruling, branch: str) -> None:
    """The findings' own hints would ask for an approval of the upper task."""
    for verdict in ruling.items:
        if verdict.loop == TASK_LOOP and not verdict.closed and not branch.endswith(verdict.address.branch):
            message = f"{branch} does not pass the merge rule: it rests on {verdict.id}, which is not approved"
            causes = tuple(finding._replace(hint=None) for finding in ruling.findings)
            hint = "`gitloop batch review --land` reviews the tasks, and lands them in order"
            raise Refusal("merge-refused", message, hint=hint, causes=causes)


def _squash_refused(ruling: Ruling, branch: str, target: str) -> Refusal:
    """The branch has passed, so its commits hold something that the proof needs: a file, or a policy's turn."""
    hint = f"land it as a merge: {as_command('gitloop', 'land', branch, '--base', target)}"
    causes = tuple(finding._replace(hint=None) for finding in ruling.findings)
    return Refusal("merge-refused", f"{branch} passes the merge rule, but not as a squash", hint=hint, causes=causes)


def _message(repo: Repository, branch: str, base: Oid, tip: Oid, squash: bool) -> str:
    if not squash:
        return f"Merge branch '{branch}'"
    said = list(subjects(repo, ancestry.commits(repo, "--reverse", "--no-merges", tip, f"^{base}")).values())
    listing = "".join(f"\n* {subject}" for subject in said)
    return said[0] if len(said) == 1 else f"Land {branch.removeprefix(BRANCH_PREFIX)}\n{listing}"
