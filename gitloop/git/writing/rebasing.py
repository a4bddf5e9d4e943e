"""A rebase that is never aborted: one that stops is finished, or left for a person."""

import os

from gitloop.git.ancestry import is_ancestor
from gitloop.git.index import conflicts
from gitloop.git.merging import trial_commit
from gitloop.git.repository import GitError, Oid, Repository
from gitloop.git.snapshot import Tree

# The user's settings must not stash their work, move other branches, or fold commits together.
_PLAIN = ("-c", "rebase.updateRefs=false", "-c", "rebase.autoSquash=false", "-c", "rerere.enabled=false")


def is_rebasing(repo: Repository) -> bool:
    return any(os.path.isdir(f"{repo.git_dir}/{name}") for name in ("rebase-merge", "rebase-apply"))


def rebase(repo: Repository, onto: Oid, fork: Oid) -> None:
    """Moves the branch's own commits: not those that it began on, nor those that it merged in from `onto`.

    It may stop at a conflict.
    """
    # git leaves out the ancestors of only one commit.
    after = onto if is_ancestor(repo, fork, onto) else trial_commit(repo, Tree.of(repo, onto).oid, [onto, fork])
    _run(repo, "--quiet", "--merge", "--no-autostash", "--no-fork-point", "--onto", onto, after)


def carry_on(repo: Repository) -> None:
    _run(repo, "--continue")


def _run(repo: Repository, *options: str) -> None:
    result = repo.run(*_PLAIN, "rebase", *options, env={"GIT_EDITOR": "true"}, detached=True)
    if result.returncode and not conflicts(repo):
        raise GitError("rebase", result.stderr or result.stdout)
