"""Commits some of a worktree's files through git's hooks, and spares gitloop's own hook its work."""

from collections.abc import Collection

from gitloop.actions.workspace import Workspace
from gitloop.git.changes import diff
from gitloop.git.repository import Oid
from gitloop.git.snapshot import Tree
from gitloop.git.writing.committing import commit_paths
from gitloop.rules.staged import judge_staged


def commit_judged(workspace: Workspace, files: Tree, paths: Collection[str], message: str) -> Oid | None:
    """`files` is the working tree. The hook would start Python afresh, and load all that is loaded here."""
    repo = workspace.repo
    dirty = diff(Tree.of(repo, repo.commit("HEAD")), files)
    commits_whole_tree = bool(dirty) and all(delta.path in paths for delta in dirty)
    has_passed = commits_whole_tree and judge_staged(repo, files, workspace.cache).ok
    return commit_paths(repo, sorted(paths), message, judged=files.oid if has_passed else None)
