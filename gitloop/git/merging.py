"""Merges that touch no worktree until they are known to be good."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from gitloop.git.repository import GitError, Oid, Repository
from gitloop.git.worktrees import holding


class Merged(NamedTuple):
    tree: Oid
    conflicts: list[str]


def merge_trees(repo: Repository, ours: Oid, theirs: Oid) -> Merged:
    result = repo.run("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
    # Status 1 is a conflict only if a tree came with it.
    if result.returncode > 1 or not result.stdout:
        raise GitError("merge-tree", result.stderr)
    tree, *conflicts = os.fsdecode(result.stdout).split("\0")
    paths = [path for path in conflicts if path]
    return Merged(Oid(tree), paths or (["."] if result.returncode else []))


def commit_tree(repo: Repository, tree: Oid, parents: Sequence[Oid], message: str) -> Oid:
    """A commit that no branch has yet. It is signed if the user's commits are."""
    signed = repo.git("config", "--type=bool", "--default=false", "commit.gpgSign") == "true"
    options = [*(option for parent in parents for option in ("-p", parent)), *(["-S"] if signed else [])]
    return Oid(repo.git("commit-tree", *options, tree, stdin=message.encode(errors="replace") + b"\n"))


def fast_forward(repo: Repository, branch: str, old: Oid | None, new: Oid, reason: str) -> None:
    """Moves a branch that is still at `old`, and its worktree if it has one. git refuses to overwrite any file."""
    if worktree := holding(repo, branch):
        # merge writes the files before it finds that the ref is locked, and does not care where the branch was.
        repo.git("update-ref", "--stdin", stdin=os.fsencode(f"verify refs/heads/{branch} {old or ''}\n"))
        options = ("--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures")
        worktree.git(
            "-c",
            f"branch.{branch}.mergeOptions=",
            "merge",
            *options,
            new,
            env={"GIT_REFLOG_ACTION": reason},
            apart=True,
        )
    else:
        repo.git("update-ref", "-m", reason, f"refs/heads/{branch}", new, old or "", apart=True)


def subjects(repo: Repository, commits: Sequence[Oid]) -> dict[Oid, str]:
    """The first line of each commit's message."""
    messages = {commit: repo.read(commit).partition(b"\n\n")[2] for commit in commits}
    return {commit: text.partition(b"\n")[0].decode(errors="replace") for commit, text in messages.items()}
