"""Keeps what the policy's tests write out of a task's change."""

import contextlib
import os
from collections.abc import Iterator

from gitloop.git.repository import Repository
from gitloop.git.working_tree import WorkingTree
from gitloop.git.writing.staging import restore
from gitloop.git.writing.worktrees import uncommitted


@contextlib.contextmanager
def putting_back(repo: Repository) -> Iterator[None]:
    """Undoes what a command does to files that git would commit."""
    edited, untracked = uncommitted(repo), WorkingTree(repo).untracked()
    try:
        yield
    finally:
        head = repo.commit("HEAD")
        assert head
        restore(repo, head, sorted({*uncommitted(repo)} - {*edited}))
        for path in WorkingTree(repo).untracked() - untracked:
            os.unlink(f"{repo.root}/{path}")
