"""A tree as files that tests can run in."""

import os
import shlex
from tempfile import mkdtemp

from gitloop.errors import GitloopError
from gitloop.git.changes import diff
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.git.sparse import left_out
from gitloop.git.tree_objects import SUBMODULE
from gitloop.git.working_tree import WorkingTree
from gitloop.system.process import clean_environment

_WHOLE = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false")


def matches_worktree(repo: Repository, tree: Tree) -> bool:
    """Whether the tracked files on disk are exactly this tree. A sparse checkout may have left out a failing test."""
    return not repo.bare and not left_out(repo) and WorkingTree(repo).code().oid == tree.oid


def lacks_submodule(worktree: Repository, here: Repository, tree: Tree) -> bool:
    """Whether a copy made here would have a submodule that is an empty folder there, as it is in a new worktree."""
    return bool(_submodules(here, tree).keys() - _submodules(worktree, tree).keys())


def export(repo: Repository, tree: Tree) -> str:
    """A copy in a scratch folder. It is no worktree, so nothing is registered and no hook runs."""
    folder = mkdtemp(dir=repo.scratch_dir)
    _write(repo, tree, folder)
    return folder


def _write(repo: Repository, tree: Tree, folder: str) -> None:
    """Each submodule that is checked out here is copied too, at the commit that the tree names."""
    index = os.path.join(mkdtemp(dir=repo.scratch_dir), "index")
    env = {"GIT_INDEX_FILE": index, "GIT_WORK_TREE": folder, "GIT_DIR": os.path.abspath(repo.git_dir)}
    # In a partial clone, read-tree fetches what is missing in one request.
    tree.repo.git(*_WHOLE, "-C", folder, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree.oid, env=env)
    for path, commit in _submodules(repo, tree).items():
        inner = repo.cleanups.enter_context(Repository.discover(f"{repo.root}/{path}", clean_environment()))
        if not inner.commit(commit):
            hint = f"fetch it: `git -C {shlex.quote(inner.root)} fetch`"
            raise GitloopError("missing-object", f"the submodule {path} lacks the commit {commit}", hint=hint)
        _write(inner, Tree.of(inner, commit), f"{folder}/{path}")


def _submodules(repo: Repository, tree: Tree) -> dict[str, Oid]:
    """The commit that the tree names for each of its submodules that is checked out in this worktree."""
    return {
        path: entry.oid
        for path, _, entry in (diff(Tree.of(tree.repo, None), tree) if tree.entry(".gitmodules") else ())
        if entry and entry.mode == SUBMODULE and os.path.exists(f"{repo.root}/{path}/.git")
    }
