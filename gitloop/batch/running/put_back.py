"""Keeps what the policy's tests write out of a task's change."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from gitloop.actions.workspace import Workspace
from gitloop.agents.calls import log_path
from gitloop.git.working_tree import WorkingTree
from gitloop.git.writing.staging import restore
from gitloop.git.writing.worktrees import uncommitted


@contextlib.contextmanager
def putting_back(workspace: Workspace, item: str) -> Iterator[None]:
    """Undoes what a command does to files that git would commit.

    A person may have saved one of them meanwhile, so each is first copied to the item's logs.
    """
    repo = workspace.repo
    edited, untracked = uncommitted(repo), WorkingTree(repo).untracked()
    try:
        yield
    finally:
        head = repo.commit("HEAD")
        assert head
        changed, new = sorted({*uncommitted(repo)} - {*edited}), WorkingTree(repo).untracked() - untracked
        if written := [path for path in (*changed, *new) if os.path.isfile(f"{repo.root}/{path}")]:
            kept = Path(log_path(repo, item, "put-back"))
            for path in written:
                (kept / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(f"{repo.root}/{path}", kept / path, follow_symlinks=False)
            workspace.progress(f"the files that changed while the tests ran are put back; copies are in {kept}")
        restore(repo, head, changed)
        for path in new:
            os.unlink(f"{repo.root}/{path}")
