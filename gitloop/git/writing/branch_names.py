"""Renames a branch."""

from gitloop.git.repository import Repository


def rename_branch(repo: Repository, old: str, new: str) -> None:
    """It tracks nothing afterwards, or a push would go to the old name."""
    if f"branch.{old}.merge" in repo.settings:
        repo.git("branch", "--unset-upstream", "--", old)
    repo.git("branch", "--move", "--", old, new, detached=True)
    vars(repo).pop("settings", None)
