"""Which checkout a linked worktree belongs to."""

import contextlib
import os
from pathlib import Path

from gitloop.git.repository import Repository

MAIN_CHECKOUT = "GITLOOP_MAIN_CHECKOUT"


def main_checkout(repo: Repository) -> str:
    """The one that holds the git directory. Where none does, each is its own, or has the one that a batch noted."""
    if repo.git_dir == repo.common_dir:
        return repo.root
    with contextlib.suppress(OSError):
        noted = os.fsdecode(note_path(repo).read_bytes())
        if os.path.isdir(noted):
            return noted
    parent, name = os.path.split(repo.common_dir)
    is_in_a_checkout = name == ".git" and repo.settings.get("core.bare") != "true"
    return parent if is_in_a_checkout else repo.root


def note_path(repo: Repository) -> Path:
    return Path(repo.git_dir, "gitloop", "main-checkout")
