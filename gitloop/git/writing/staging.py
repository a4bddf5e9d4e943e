"""Writes to the index."""

import os
import time
from collections.abc import Callable, Mapping, Sequence

from gitloop.git.repository import GitError, Oid, Repository, literal, nul_separated
from gitloop.git.sparse import is_left_out

_LOCK_WAIT_SECONDS = 20.0

PATHS_ON_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


def stage(repo: Repository, paths: Sequence[str], *, even_ignored: bool = False) -> None:
    # git refuses a path that a sparse checkout leaves out, though there is nothing to stage.
    paths = [path for path in paths if not is_left_out(repo, path)]
    if paths:
        force = ("--force",) if even_ignored else ()
        _write_index(repo, "add", "--all", "--sparse", *force, *PATHS_ON_STDIN, paths=paths)


def stage_folder(repo: Repository, folder: str, wanted: Callable[[str], bool]) -> None:
    """Every edit under a folder, and those of its new files that are `wanted`, by their names from that folder."""
    listing = ("ls-files", "-z", "--exclude-standard")
    edited = repo.fields(*listing, "--modified", "--deleted", "--", literal(folder))
    new = repo.fields(*listing, "--others", "--", literal(folder))
    stage(repo, [*dict.fromkeys(edited), *(path for path in new if wanted(path.removeprefix(f"{folder}/")))])


def restore(repo: Repository, commit: Oid, paths: Sequence[str]) -> None:
    """Put a commit's version of some files in the index and the working tree."""
    if paths:
        options = (f"--source={commit}", "--staged", "--worktree", "--ignore-skip-worktree-bits")
        _write_index(repo, "restore", *options, *PATHS_ON_STDIN, paths=paths)


def run_retrying_lock(repo: Repository, *args: str, stdin: bytes, env: Mapping[str, str] | None = None) -> None:
    """Runs a command that locks the index. It waits its turn, and would outlive gitloop to release the lock."""
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        result = repo.run(*args, stdin=stdin, env=env, detached=True)
        if result.returncode == 0:
            return
        error = GitError(args[0], result.stderr or result.stdout)
        held = "index.lock" in error.detail and not error.cannot_write
        if not held or time.monotonic() > deadline or not os.access(repo.git_dir, os.W_OK):
            raise error
        time.sleep(0.05)


def _write_index(repo: Repository, *args: str, paths: Sequence[str]) -> None:
    run_retrying_lock(repo, *args, stdin=nul_separated([literal(path) for path in paths]))
