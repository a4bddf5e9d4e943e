"""Merges that touch no worktree until they are known to be good."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from gitloop.git.repository import Oid, Repository, failure


class Merged(NamedTuple):
    tree: Oid
    conflicts: list[str]


def merge_trees(repo: Repository, ours: Oid, theirs: Oid) -> Merged:
    options = ("--write-tree", "--name-only", "--no-messages", "--allow-unrelated-histories", "-z")
    result = repo.run("merge-tree", *options, ours, theirs)
    # Status 1 is a conflict only if a tree came with it.
    if result.returncode > 1 or not result.stdout:
        raise failure("merge-tree", result.stderr)
    tree, *conflicts = os.fsdecode(result.stdout).split("\0")
    paths = [path for path in conflicts if path]
    if result.returncode and not paths:
        paths = ["."]  # a conflict that git lays at no one file
    return Merged(Oid(tree), paths)


def trial_commit(repo: Repository, tree: Oid, parents: Sequence[Oid]) -> Oid:
    """A commit that no branch will have. In an overlay, it is written and forgotten."""
    nobody = {f"GIT_{role}_{part}": "gitloop" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    options = (option for parent in parents for option in ("-p", parent))
    return Oid(repo.git("commit-tree", "--no-gpg-sign", *options, tree, env=nobody))
