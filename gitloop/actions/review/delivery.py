"""Puts a review's records in a commit on its branch, here and on the remote. A signed record is never dropped."""

import contextlib
from collections.abc import Mapping
from typing import NamedTuple

from gitloop.actions.branch_items import Place, is_new_record
from gitloop.errors import Finding, GitloopError, Refusal, as_command
from gitloop.git import ancestry, branches, changes
from gitloop.git.repository import GitError, Oid
from gitloop.git.snapshot import Tree
from gitloop.git.work_branches import WorkBranch
from gitloop.git.writing import remote, worktrees
from gitloop.git.writing.committing import commit_tree
from gitloop.git.writing.fast_forward import NO_HOOKS, fast_forward
from gitloop.git.writing.trees import with_files

_REASON = "gitloop review"
_PUSHES = 10


class ReviewCommit(NamedTuple):
    files: Mapping[str, bytes]
    subject: str
    objects: bool
    """It only holds work back, which is right whatever the author has pushed meanwhile."""


class Delivery(NamedTuple):
    commit: Oid
    kept_on: str | None
    """The local branch that has it. One that was pushed needs none."""
    pushed_to: str | None = None
    push_command: str | None = None
    """What would push it, if it is not pushed and the repository has a remote."""
    problem: Finding | None = None
    """Why it was not pushed, though that was asked for."""


def require_unmoved(place: Place) -> None:
    """Another reviewer's approval may have come. Anything else is something that this one has not seen."""
    branch, repo = _branch(place), place.here.repo
    seen = {f"refs/heads/{branch.name}": branch.local} if branch.local else {}
    if branch.fetched:
        seen[f"refs/remotes/{branch.fetched.tip.name}"] = branch.fetched.commit
    for ref, then in seen.items():
        now = branches.at_ref(repo, ref)
        added = _added_records(place, then, now)
        if added is None or any(map(_is_rejection, added)):
            hint = f"nothing was signed; read it again with {as_command('gitloop', 'review', place.name)}"
            raise Refusal("branch-moved", f"{ref.split('/', 2)[2]} has moved since it was read", hint=hint)


def deliver(place: Place, content: ReviewCommit, *, push: bool) -> Delivery:
    branch, repo = _branch(place), place.here.repo
    parent = _newest_parent(place)
    commit, problem = _commit(place, parent, content), None
    name = branch.fetched.remote if branch.fetched else branches.push_remote(repo, branch.name)
    if push:
        try:
            commit = _push(place, name, parent, commit, content)
            return Delivery(commit, _follow(place, commit), f"{name}/{branch.name}")
        except GitloopError as error:
            problem = error.finding
    kept_on = _follow(place, commit) or _keep_on_new_branch(place, name, commit)
    refspec = kept_on if kept_on == branch.name else f"{kept_on}:{branch.name}"
    command = as_command("git", "push", name, refspec) if branches.remotes(repo) else None
    return Delivery(commit, kept_on, None, command, problem)


def unpushed(place: Place) -> ReviewCommit | None:
    """The records of an earlier review that are only in this clone, unless they approve code that has moved on."""
    branch, repo = place.branch, place.here.repo
    if not (branch and branch.local and branch.fetched):
        return None
    there = branch.fetched.commit
    paths = [delta.path for delta in branch.carried] or _added_records(place, there, branch.local)
    if not paths:
        return None
    objects = any(map(_is_rejection, paths))
    if not objects and _added_records(place, ancestry.merge_base(repo, there, [branch.local]), there) is None:
        return None
    own = Tree.of(repo, branch.local)
    files = {path: repo.read(entry.oid) for path in paths if (entry := own.entry(path))}
    return ReviewCommit(files, ancestry.subjects(repo, [branch.local])[branch.local], objects)


def push_unpushed(place: Place) -> Delivery:
    branch, content = _branch(place), unpushed(place)
    assert content and branch.local and branch.fetched
    remote_name, there = branch.fetched.remote, branch.fetched.commit
    try:
        commit = _commit(place, there, content) if branch.carried else branch.local
        commit = _push(place, remote_name, there, commit, content)
    except GitloopError as error:
        return Delivery(branch.local, branch.name, problem=error.finding)
    return Delivery(commit, _follow(place, commit), branch.fetched.tip.name)


def _is_rejection(path: str) -> bool:
    return path.endswith("-reject.yaml")


def _push(place: Place, name: str, parent: Oid, commit: Oid, content: ReviewCommit) -> Oid:
    """Gives the commit that was pushed. The records are signed already, so a new tip costs no new signature."""
    branch, repo = _branch(place), place.here.repo
    there = branch.fetched.commit if branch.fetched else None
    for _ in range(_PUSHES):
        # A hook's script can be a file of the branch. A commit that only adds to the remote's own tip skips it.
        failure = remote.push_onto(repo, name, branch.name, commit, there, hooks=parent != there)
        if failure is None:
            return commit
        now = remote.fetch_branch(repo, name, branch.name)
        if there and now is None and remote.is_deleted(repo, name, branch.name):
            hint = "ask its author whether the work is still wanted"
            raise GitloopError("push-failed", f"{branch.name} has been deleted on {name}", hint=hint)
        if now in (None, there):
            break
        assert now
        if not content.objects and _added_records(place, parent, now) is None:
            hint = f"read what is new with {as_command('gitloop', 'review', f'{name}/{branch.name}')}"
            raise Refusal("branch-moved", f"{name}/{branch.name} has moved since it was read", hint=hint)
        parent = there = now
        commit = _commit(place, parent, content)
    retry = "`gitloop review --push` tries again, with no new signature" if there else None
    raise GitloopError("push-failed", f"git could not push to {name}/{branch.name}:\n{failure}", hint=retry)


def _newest_parent(place: Place) -> Oid:
    """The commit that was read, or one on top of it that only has other people's records."""
    branch, repo = _branch(place), place.here.repo
    refs = [f"refs/heads/{branch.name}", *([f"refs/remotes/{branch.fetched.tip.name}"] if branch.fetched else [])]
    newest = branch.commit
    for now in (branches.at_ref(repo, ref) for ref in refs):
        if now and _added_records(place, newest, now) is not None:
            newest = now
    return newest


def _added_records(place: Place, then: Oid | None, now: Oid | None) -> list[str] | None:
    """None if a branch has moved by anything else."""
    repo = place.here.repo
    if then == now:
        return []
    if not (then and now and ancestry.is_ancestor(repo, then, now)):
        return None
    deltas = changes.diff(Tree.of(repo, then), Tree.of(repo, now))
    return [delta.path for delta in deltas] if all(is_new_record(place.here.policy, one) for one in deltas) else None


def _commit(place: Place, parent: Oid, content: ReviewCommit) -> Oid:
    repo = place.here.repo
    return commit_tree(repo, with_files(repo, Tree.of(repo, parent).oid, content.files).oid, [parent], content.subject)


def _follow(place: Place, commit: Oid) -> str | None:
    """Moves the local branch, if there is one, and that neither loses a commit nor changes a person's files."""
    branch, repo = _branch(place), place.here.repo
    now = branches.at_ref(repo, f"refs/heads/{branch.name}")
    if now is None or worktrees.is_being_rebased(repo, branch.name):
        return None
    is_forward = ancestry.is_ancestor(repo, now, commit)
    if any(tree.branch == branch.name for tree in worktrees.worktrees(repo)):
        can_move = is_forward and _added_records(place, branch.commit, now) is not None
        can_move = can_move and _added_records(place, now, ancestry.parents(repo, commit)[0]) is not None
    else:
        can_move = is_forward or (now == branch.local and _is_only_reviews(place))
    if can_move:
        with contextlib.suppress(GitloopError):
            fast_forward(repo, branch.name, now, commit, _REASON, hooks=False)
            return branch.name
    return None


def _is_only_reviews(place: Place) -> bool:
    """Whether a review made the local branch, and nothing else has moved it. Its records have been carried over."""
    ref = f"refs/heads/{_branch(place).name}"
    return set(
        place.here.repo.git("log", "--walk-reflogs", "--no-show-signature", "--format=%gs", ref, "--").split("\n")
    ) == {_REASON}


def _keep_on_new_branch(place: Place, remote_name: str, commit: Oid) -> str:
    branch, repo = _branch(place), place.here.repo

    def create(name: str) -> str:
        repo.git(*NO_HOOKS, "update-ref", "--create-reflog", "-m", _REASON, f"refs/heads/{name}", commit, "")
        return name

    try:
        create(branch.name)
    except GitError:
        return create(f"review-{commit[:12]}")
    if branch.fetched:
        remote.set_upstream(repo, branch.name, remote_name)
    return branch.name


def _branch(place: Place) -> WorkBranch:
    assert place.branch
    return place.branch
