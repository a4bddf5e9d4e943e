"""The branches that hold work which a base lacks, with a local branch and its remote one taken together."""

from collections.abc import Callable
from typing import NamedTuple

from gitloop.git import ancestry, changes
from gitloop.git.branches import Branch, Tip, every_branch, push_remote
from gitloop.git.changes import Delta
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree


class RemoteBranch(NamedTuple):
    remote: str
    name: str
    commit: Oid
    """As it was last fetched."""

    @property
    def tip(self) -> Tip:
        return Tip(f"{self.remote}/{self.name}", self.commit)


class WorkBranch(NamedTuple):
    name: str
    """Without a remote's."""
    commit: Oid
    """The newest of its two."""
    local: Oid | None
    fetched: RemoteBranch | None
    carried: tuple[Delta, ...] = ()
    """What the local branch adds, where the remote one has moved on without it."""

    @property
    def shown(self) -> str:
        """The name by which git knows `commit`."""
        return self.fetched.tip.name if self.fetched and self.commit != self.local else self.name


def work_branches(repo: Repository, base: Oid | None, is_portable: Callable[[Delta], bool]) -> list[WorkBranch]:
    """Two that have each gone their own way are listed apart, unless all that the local one adds `is_portable`."""
    branches = every_branch(repo, f"--no-merged={base}") if base else every_branch(repo)
    fetched = {branch.tip.name: _as_remote(branch) for branch in branches if branch.is_fetched}
    merged_locals = _merged_locals(repo, base) if fetched else {}
    local = {branch.name: _commit(branch) for branch in branches if not branch.is_fetched}
    local |= merged_locals

    found = []
    for name, commit in local.items():
        other = fetched.get(f"{push_remote(repo, name)}/{name}")
        both = _together(repo, commit, other, is_portable) if other else None
        if both and other:
            del fetched[other.tip.name]
            found.append(both)
        elif name not in merged_locals:
            found.append(WorkBranch(name, commit, commit, None))
    return found + [WorkBranch(other.name, other.commit, None, other) for other in fetched.values()]


def _merged_locals(repo: Repository, base: Oid | None) -> dict[str, Oid]:
    """Such a branch may be behind its remote one."""
    merged = every_branch(repo, f"--merged={base}") if base else []
    return {branch.name: _commit(branch) for branch in merged if not branch.is_fetched}


def _together(
    repo: Repository, local: Oid, other: RemoteBranch, is_portable: Callable[[Delta], bool]
) -> WorkBranch | None:
    ahead = WorkBranch(other.name, local, local, other)
    if ancestry.is_ancestor(repo, other.commit, local):
        return ahead
    shared = _fork_point(repo, f"refs/remotes/{other.tip.name}", local) or ancestry.merge_base(
        repo, other.commit, [local]
    )
    own = changes.diff(Tree.of(repo, shared), Tree.of(repo, local))
    if all(map(is_portable, own)):
        return WorkBranch(other.name, other.commit, local, other, tuple(own))
    was_rewritten_here = _fork_point(repo, f"refs/heads/{other.name}", other.commit) == other.commit
    return ahead if was_rewritten_here else None


def _fork_point(repo: Repository, ref: str, commit: Oid) -> Oid | None:
    """The newest ancestor of a commit that a branch has, or had before it was rewritten."""
    return Oid(repo.git("merge-base", "--fork-point", ref, commit, accept=(0, 1, 128))) or None


def _as_remote(branch: Branch) -> RemoteBranch:
    return RemoteBranch(branch.tip.name.removesuffix(f"/{branch.name}"), branch.name, _commit(branch))


def _commit(branch: Branch) -> Oid:
    assert branch.tip.commit
    return branch.tip.commit
