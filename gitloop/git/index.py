"""Reads the index: the staged tree, its conflicts, and what differs from it."""

import os
from collections.abc import Sequence

from gitloop.errors import GitloopError, as_command
from gitloop.git.repository import GitError, Oid, Repository, nul_separated
from gitloop.git.snapshot import Tree


def staged_tree(repo: Repository, *, committing: bool = False) -> Tree:
    """What `git commit` would record.

    `write-tree` locks the index and writes objects. During a commit, git waits for us and is about to write the
    same objects; at any other time the work is done on a copy.
    """
    if committing:
        result = repo.run("write-tree")
        if result.returncode == 0:
            return Tree(repo, Oid(result.stdout.decode().strip()))
    return tree_from_copy(repo)


def tree_from_copy(repo: Repository, *, with_edits: bool = False, also: Sequence[str] = ()) -> Tree:
    """The tree of a copy of the index, after staging there the tracked files' edits and some untracked files."""
    import shutil

    overlay = repo.overlay
    index = os.path.join(repo.root, repo.env.get("GIT_INDEX_FILE", f"{repo.git_dir}/index"))
    copy = os.path.join(repo.scratch_dir, f"index-{os.urandom(6).hex()}")
    env = {"GIT_INDEX_FILE": copy}
    # A split index would write its shared half into the git directory.
    alone = ("-c", "core.splitIndex=false", "-c", "core.safecrlf=false")
    if os.path.exists(index):
        shutil.copy2(index, copy)  # git compares the index's own time with the files', so the copy keeps it
        if with_edits:
            overlay.git(*alone, "add", "--update", "--sparse", env=env)
    if also:
        overlay.git(
            *alone, "update-index", "--add", "--replace", "-z", "--stdin", stdin=nul_separated([*also]), env=env
        )
    try:
        return Tree(overlay, Oid(overlay.git(*alone, "write-tree", env=env)))
    except GitError:
        if conflicted := conflicts(repo):
            hint = f"resolve the conflict, then run {as_command('git', 'add', f':/{conflicted[0]}')}"
            raise GitloopError("unmerged", "the file has an open conflict", path=conflicted[0], hint=hint) from None
        raise


def conflicts(repo: Repository) -> list[str]:
    return list(dict.fromkeys(repo.fields("diff", "--name-only", "--diff-filter=U", "-z")))


def staged_files(repo: Repository) -> list[str]:
    """Those that the next commit would add or change."""
    return repo.fields("diff", "--cached", "--name-only", "--no-renames", "--no-ext-diff", "--diff-filter=AMT", "-z")


def unstaged(repo: Repository) -> list[str]:
    """Tracked files whose working copy differs from the staged one."""
    return repo.fields("diff", "--name-only", "--no-renames", "--no-ext-diff", "--ignore-submodules=dirty", "-z")
