"""Commits, and how they descend from one another."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache

from gitloop.errors import GitloopError
from gitloop.git.repository import GitError, Oid, Repository

# Commits are not read with dulwich, which refuses the whole of one whose date or zone is broken. git reads those.
_PARENT_LINES = rb"tree \w+\n((?:parent [0-9a-fA-F]{%d}\n)*)"
_COMMIT_TIME = rb"\ncommitter [^\n]*> *0*(\d{1,20})"
_LATEST_TIME = 253_370_764_800  # the start of the year 9999, past which no date can be written
_COMMITS_READ = 24  # about as many as can be read in the time that git takes to start


def commits(repo: Repository, *arguments: str) -> list[Oid]:
    return [Oid(line) for line in repo.git("rev-list", *arguments).split()]


def with_parents(repo: Repository, *arguments: str) -> dict[Oid, list[Oid]]:
    rows = (map(Oid, row.split()) for row in repo.git("rev-list", "--parents", *arguments).splitlines())
    return {commit: parents for commit, *parents in rows}


def span(base: Oid | None, tips: Sequence[Oid]) -> list[str]:
    """`rev-list` arguments for the commits of `tips` that `base` lacks."""
    return [*tips, f"^{base}"] if base else [*tips]


def own_commits(repo: Repository, base: Oid | None, heads: Sequence[Oid]) -> list[Oid]:
    """Those of `heads` that `base` lacks, each after its parents."""
    found = _on_top_of(repo, base, heads)
    return commits(repo, "--reverse", "--topo-order", *span(base, heads)) if found is None else found


def prepare_to_walk(repo: Repository, start: Oid | None, tip: Oid) -> None:
    """Reads the merges of a line at once, so that no question about a part of that line has to start git."""
    unseen = with_parents(repo, *span(start, [tip]))
    line, at = [], tip
    while unseen.get(at):
        line.append(at)
        at = unseen[at][0]
    if at != start:
        return
    for commit in reversed(line):
        first_parent, brought, pending = unseen[commit][0], [], [(commit, False)]
        while pending:
            one, has_its_parents = pending.pop()
            if has_its_parents:
                brought.append(one)
            elif one in unseen:
                pending += [(one, True), *((parent, False) for parent in reversed(unseen.pop(one)))]
        repo.brought[commit] = first_parent, brought


def _on_top_of(repo: Repository, base: Oid | None, heads: Sequence[Oid]) -> list[Oid] | None:
    """A head's own commits, if its first parents lead to `base` and that is quick to see. None leaves it to git."""
    others = [head for head in heads if head != base]
    if base is None or len(others) != 1 or is_shallow(repo):
        return None
    parts, at, reads_left = [], others[0], _COMMITS_READ
    while at != base:
        if at in repo.brought:
            at, part = repo.brought[at]
        else:
            named = _named_parents(repo, at) if reads_left and repo.info(at) else None
            if named is None or len(named) != 1:
                return None
            at, part, reads_left = named[0], [at], reads_left - 1
        parts.append(part)
    return [commit for part in reversed(parts) for commit in part]


def parents(repo: Repository, commit: Oid) -> list[Oid]:
    found = _named_parents(repo, commit)
    if found is None:
        raise GitError("cat-file", f"{commit[:12]} is not a well-formed commit".encode())
    if not all(repo.info(parent) for parent in found):
        raise shallow_clone(f"the parent of {commit[:12]}")
    return found


def _named_parents(repo: Repository, commit: Oid) -> list[Oid] | None:
    """To git, a `parent` line counts only in the run of them that follows `tree`."""
    lines = re.match(_PARENT_LINES % len(commit), repo.read(commit))
    if lines is None or _kind(repo, commit) != "commit":
        return None
    return [Oid(line.removeprefix("parent ").lower()) for line in lines[1].decode().splitlines()]


def _kind(repo: Repository, oid: Oid) -> str | None:
    info = repo.info(oid)
    return info.kind if info else None


def commit_time(repo: Repository, commit: Oid) -> int:
    """In seconds. A date that cannot be read is 0, as it is to git."""
    header = repo.read(commit).partition(b"\n\n")[0]
    seconds = re.search(_COMMIT_TIME, header)
    return min(int(seconds[1]), _LATEST_TIME) if seconds else 0


def merge_bases(repo: Repository, base: Oid, heads: Sequence[Oid]) -> list[Oid]:
    """Where a change left the base: one commit, unless merges cross. Several heads are taken as their merge."""
    if base in heads or _on_top_of(repo, base, heads):
        return [base]
    return [*_merge_bases(repo, base, *heads)]


@lru_cache(maxsize=16)
def _merge_bases(repo: Repository, base: Oid, *heads: Oid) -> list[Oid]:
    found = repo.git("merge-base", "--all", base, *heads, accept=(0, 1))
    if not found and is_shallow(repo):
        raise shallow_clone("the commit where this change left the base")
    return [Oid(line) for line in found.split()]


def merge_base(repo: Repository, base: Oid, heads: Sequence[Oid]) -> Oid | None:
    return next(iter(merge_bases(repo, base, heads)), None)


def is_ancestor(repo: Repository, older: Oid, newer: Oid) -> bool:
    if older == newer or _on_top_of(repo, older, [newer]):
        return True
    return repo.run("merge-base", "--is-ancestor", older, newer).returncode == 0


def is_only_parent(repo: Repository, parent: Oid, commit: Oid) -> bool:
    """It starts no git. In a shallow clone the answer is no, since git may take a commit to have no parent."""
    return not is_shallow(repo) and repo.info(commit) is not None and _named_parents(repo, commit) == [parent]


def meeting_point(repo: Repository, one: Oid, other: Oid) -> Oid | None:
    """The newest commit that two reach by first parents alone. A merge base may be any commit of a side branch."""
    # Not --exclude-first-parent-only: it follows a second parent whenever it has met the first one already.
    theirs = set(commits(repo, "--first-parent", other))
    found = next((commit for commit in commits(repo, "--first-parent", one) if commit in theirs), None)
    if found is None and is_shallow(repo):
        raise shallow_clone(f"the commit at which {one[:12]} and {other[:12]} part")
    return found


def is_shallow(repo: Repository) -> bool:
    return os.path.exists(f"{repo.common_dir}/shallow")


def shallow_clone(missing: str) -> GitloopError:
    hint = "run `git fetch --unshallow`; in CI, clone the whole history (fetch-depth: 0, or GIT_DEPTH: 0)"
    return GitloopError("shallow-clone", f"this clone is too shallow to hold {missing}", hint=hint)


def next_parents(repo: Repository) -> list[Oid]:
    """The parents that a commit made now would have."""
    head = repo.commit("HEAD")
    incoming = _incoming_heads(repo)
    return [head, *incoming] if head else incoming


def _incoming_heads(repo: Repository) -> list[Oid]:
    """The other parents of the merge that is being committed."""
    try:
        with open(f"{repo.git_dir}/MERGE_HEAD") as file:
            return [Oid(line) for line in file.read().split()]
    except FileNotFoundError:
        # pre-merge-commit runs before MERGE_HEAD is written; git names the heads in the environment.
        return [Oid(name.removeprefix("GITHEAD_")) for name in repo.env if name.startswith("GITHEAD_")]


def subjects(repo: Repository, commits: Sequence[Oid]) -> dict[Oid, str]:
    """The first line of each commit's message."""
    messages = {commit: repo.read(commit).partition(b"\n\n")[2] for commit in commits}
    return {commit: text.partition(b"\n")[0].decode(errors="replace") for commit, text in messages.items()}
