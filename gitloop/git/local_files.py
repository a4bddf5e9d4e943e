"""The files that `copy` and `setup` put in a worktree, and that git does not ignore. They are part of no change.

git has no list of ignored files for one worktree alone, and the clone's list would hide the main checkout's files too.
"""

import contextlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from gitloop.git.repository import Repository

COPIED = "copied"
"""In place of a stamp. A copy stays local whoever edits it, and a file of `setup`'s only until it is edited."""


def stamp(path: str) -> str:
    """What any edit of a file changes, or nothing if it is absent.

    Not its ctime: uv and pnpm link files from a store, and each new link changes that in every worktree.
    """
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    return f"{status.st_ino:x} {status.st_mode:x} {status.st_size:x} {status.st_mtime_ns:x}"


def same_inode(one: str, other: str) -> bool:
    """Of two stamps."""
    return one.partition(" ")[0] == other.partition(" ")[0]


def read_stamps(path: Path) -> dict[str, str]:
    """By path from the root. A list that is missing or spoilt is empty."""
    with contextlib.suppress(OSError, ValueError):
        stamps = json.loads(path.read_bytes())
        if isinstance(stamps, dict):
            return stamps
    return {}


def list_path(repo: Repository) -> Path:
    return Path(repo.git_dir, "gitloop", "local-files.json")


def copied_files(repo: Repository) -> set[str]:
    return {path for path, known in read_stamps(list_path(repo)).items() if known == COPIED}


def without_local_files(repo: Repository, untracked: Iterable[str]) -> list[str]:
    local = read_stamps(list_path(repo))
    return [
        path for path in untracked if path not in local or local[path] not in (COPIED, stamp(f"{repo.root}/{path}"))
    ]
