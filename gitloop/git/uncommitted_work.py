"""What a worktree holds that `git status` does not show, and `git worktree remove` would not stop for."""

import os

from gitloop.git.repository import Repository
from gitloop.git.tree_objects import SUBMODULE

_TRUSTING_NOTHING = tuple(
    word
    for name in ("sparseCheckout", "splitIndex", "fsmonitor", "ignoreStat")
    for word in ("-c", f"core.{name}=false")
)


def edited_files(repo: Repository) -> list[str]:
    """Tracked files that differ from HEAD by content, even those marked assume-unchanged or skip-worktree."""
    env = {"GIT_INDEX_FILE": os.path.join(repo.scratch_dir, f"index-{os.urandom(6).hex()}")}
    repo.git(*_TRUSTING_NOTHING, "read-tree", "HEAD", env=env)
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
    rows = repo.git(*_TRUSTING_NOTHING, "status", *options, env=env).split("\0")[:-1]
    skipped = {row[2:] for row in repo.fields("ls-files", "-z", "-t") if row.startswith("S ")}
    # A sparse checkout leaves its files off the disk.
    return [row[3:] for row in rows if row[3:] not in skipped or os.path.lexists(f"{repo.root}/{row[3:]}")]


def used_submodules(repo: Repository) -> list[str]:
    """Those whose folder is not empty."""
    rows = (row for row in repo.fields("ls-files", "-z", "--stage") if row.startswith(f"{SUBMODULE} "))
    paths = [row.partition("\t")[2] for row in rows]
    return [path for path in paths if os.path.isdir(f"{repo.root}/{path}") and os.listdir(f"{repo.root}/{path}")]


def repositories_in_tracked_folders(repo: Repository) -> list[str]:
    """git lists no `.git` in a folder that has tracked files."""
    folders = repo.fields("ls-tree", "-z", "-r", "-d", "--name-only", "HEAD")
    return [f"{folder}/.git" for folder in folders if os.path.lexists(f"{repo.root}/{folder}/.git")]
