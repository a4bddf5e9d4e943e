"""A rebase that is never aborted: one that stops is finished, or left for a person."""

import os

from gitloop.git.index import conflicts
from gitloop.git.repository import GitError, Oid, Repository

# The user's settings must not stash their work, move other branches, or fold commits together.
_PLAIN = ("-c", "rebase.updateRefs=false", "-c", "rebase.autoSquash=false", "-c", "rerere.enabled=false")


def is_rebasing(repo: Repository) -> bool:
    return any(os.path.isdir(f"{repo.git_dir}/{name}") for name in ("rebase-merge", "rebase-apply"))


def rebase(repo: Repository, onto: Oid, after: Oid) -> None:
    """Moves the commits that `after` lacks. It may stop at a conflict."""
    _run(repo, "--quiet", "--merge", "--no-autostash", "--no-fork-point", "--onto", onto, after)


def carry_on(repo: Repository) -> None:
    _run(repo, "--continue")


def _run(repo: Repository, *options: str) -> None:
    result = repo.run(*_PLAIN, "rebase", *options, env={"GIT_EDITOR": "true"}, detached=True)
    if result.returncode and not conflicts(repo):
        raise GitError("rebase", result.stderr or result.stdout)
