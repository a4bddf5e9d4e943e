"""What git says of its own set-up."""

import re

from gitloop.git.repository import Repository


def version(repo: Repository) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", repo.git("version"))[:3]))


def hooks_folder(repo: Repository) -> str:
    """Where git looks for this worktree's hooks, with `core.hooksPath` and links followed."""
    return repo.git("rev-parse", "--path-format=absolute", "--git-path", "hooks")


def is_false(repo: Repository, key: str) -> bool:
    """As git reads it: an empty value is false, and a key with no `=` is true."""
    if key not in repo.settings:
        return False
    return repo.run("config", "--type=bool", "--get", key).stdout.strip() == b"false"


def local_names(repo: Repository, section: str) -> list[str]:
    """The settings of a section that this repository's own configuration has, in lower case."""
    names = repo.fields("config", "--local", "-z", "--name-only", "--list")
    return sorted({name for name in names if name.rpartition(".")[0] == section})


def remove_section(repo: Repository, section: str) -> bool:
    """Whether this repository's own configuration had it."""
    removed = repo.run("config", "--local", "--remove-section", section).returncode == 0
    vars(repo).pop("settings", None)
    return removed
