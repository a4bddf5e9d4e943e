"""The worktrees of a repository."""

import os
from pathlib import Path
from typing import NamedTuple

from gitloop.errors import GitloopError, as_command
from gitloop.git.repository import Oid, Repository, failure
from gitloop.system.process import clean_environment


class Worktree(NamedTuple):
    path: str
    branch: str | None


def worktrees(repo: Repository) -> list[Worktree]:
    """Those that are on the disk."""
    found = []
    for block in repo.git("worktree", "list", "--porcelain", "-z").split("\0\0"):
        facts = dict(line.partition(" ")[::2] for line in block.split("\0") if line)
        if "worktree" in facts and "bare" not in facts and os.path.isdir(facts["worktree"]):
            found.append(Worktree(facts["worktree"], facts.get("branch", "").removeprefix("refs/heads/") or None))
    if found and repo.git_dir == repo.common_dir and not repo.bare:
        # Where the git directory is kept elsewhere, git names that in place of the main worktree.
        found[0] = found[0]._replace(path=repo.root)
    return found


def folder_of(repo: Repository, branch: str) -> str | None:
    """Where a branch is checked out."""
    return next((worktree.path for worktree in worktrees(repo) if worktree.branch == branch), None)


def command_to_reach(repo: Repository, branch: str) -> str:
    """For a hint. git refuses to switch to a branch that another worktree has."""
    path = folder_of(repo, branch)
    return as_command("cd", os.path.relpath(path)) if path else as_command("git", "switch", branch)


def holding(repo: Repository, branch: str) -> Repository | None:
    """The worktree in which a branch is checked out. It is closed along with `repo`."""
    path = folder_of(repo, branch)
    try:
        return repo.cleanups.enter_context(Repository.discover(path, clean_environment())) if path else None
    except GitloopError as error:
        message = f"git cannot open the worktree that has {branch} checked out: {error.finding.message}"
        raise GitloopError("no-repository", message, hint="run the command in that worktree") from None


def is_being_rebased(repo: Repository, branch: str) -> bool:
    """Its worktree's HEAD is detached meanwhile, and `git rebase --abort` would undo any move of the branch."""
    common = Path(repo.common_dir)
    names = [*common.glob("rebase-*/head-name"), *common.glob("worktrees/*/rebase-*/head-name")]
    return any(os.fsdecode(name.read_bytes()).strip() == f"refs/heads/{branch}" for name in names)


def uncommitted(repo: Repository) -> list[str]:
    """Tracked paths that differ from HEAD, staged or not."""
    rows = repo.fields(
        "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty"
    )
    return [row[3:] for row in rows]


def add(repo: Repository, path: str, branch: str, start: Oid | None) -> str | None:
    """With `start`, the branch is new. Without, it is in no worktree that is still on the disk.

    `path` is absent or empty. Gives what the post-checkout hook printed, if that failed.
    """
    # git still lists a worktree whose folder was deleted. --force takes over that entry, and touches no file.
    where = ("--no-track", "-b", branch, path, start) if start else (path, branch)
    result = repo.run("worktree", "add", "--quiet", "--force", *where, detached=True)
    if result.returncode == 0:
        return None
    # git exits as that hook does. After any failure of its own it takes the worktree away again.
    if result.returncode < 0 or not os.path.isfile(f"{path}/.git"):
        raise failure("worktree", result.stderr)
    return result.stderr.decode(errors="replace").strip()


def remove(repo: Repository, path: str) -> None:
    repo.git("worktree", "remove", path, detached=True)


def switch_to_new(repo: Repository, branch: str) -> None:
    repo.git("switch", "--quiet", "--no-track", "--create", branch)
