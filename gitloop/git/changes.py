"""What differs between trees, and what a range of commits did."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from gitloop.errors import GitloopError
from gitloop.git.repository import GitError, Oid, Repository, literal
from gitloop.git.snapshot import Entry, Tree

_RAW = ("-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none")
_PARENT_LINES = rb"tree \w+\n((?:parent [0-9a-fA-F]{%d}\n)*)"
_COMMIT_TIME = rb"\ncommitter [^\n]*> *0*(\d{1,20})"
_LATEST_TIME = 253_370_764_800  # the start of the year 9999, past which no date can be written


class Delta(NamedTuple):
    """One path, before and after. None is a path that is absent."""

    path: str
    old: Entry | None
    new: Entry | None


def diff(old: Tree, new: Tree) -> list[Delta]:
    return [*_diff(new.repo, old.oid, new.oid)] if old.oid != new.oid else []


@lru_cache(maxsize=16)
def _diff(repo: Repository, old: Oid, new: Oid) -> list[Delta]:
    fields = repo.fields("diff-tree", *_RAW, old, new)
    return [_delta(status, path) for status, path in zip(fields[::2], fields[1::2], strict=True)]


def patch(old: Tree, new: Tree, paths: Sequence[str]) -> str:
    """The difference on some paths, for a reader."""
    options = ("-c", "core.quotePath=false", "diff-tree", "--patch", "--unified=25", "--no-ext-diff", old.oid, new.oid)
    some = (map(literal, paths[start : start + 500]) for start in range(0, len(paths), 500))
    return "\n".join(new.repo.git(*options, "--", *pathspecs) for pathspecs in some)


@lru_cache(maxsize=16)
def renames(repo: Repository, old: Oid, new: Oid) -> dict[str, str]:
    """The new path of each file that a merge would take for renamed between two trees or commits."""
    fields = repo.fields("diff-tree", "-r", "-z", "-M", "-l7000", "--name-status", "--diff-filter=R", old, new)
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def all_paths(tree: Tree) -> list[str]:
    return tree.repo.fields("ls-tree", "-r", "-z", "--name-only", "--full-tree", tree.oid)


def own_changes(tree: Tree, parents: Sequence[Tree]) -> list[Delta]:
    """What a commit brings that none of its parents had."""
    first, *others = parents or [Tree.of(tree.repo, None)]
    return [delta for delta in diff(first, tree) if all(other.entry(delta.path) != delta.new for other in others)]


def commits(repo: Repository, *arguments: str) -> list[Oid]:
    return [Oid(line) for line in repo.git("rev-list", *arguments).split()]


def with_parents(repo: Repository, *arguments: str) -> dict[Oid, list[Oid]]:
    rows = (map(Oid, row.split()) for row in repo.git("rev-list", "--parents", *arguments).splitlines())
    return {commit: parents for commit, *parents in rows}


def span(base: Oid | None, tips: Sequence[Oid]) -> list[str]:
    """`rev-list` arguments for the commits of `tips` that `base` lacks."""
    return [*tips, *([f"^{base}"] if base else [])]


def history(repo: Repository, revisions: Sequence[Oid], path: str, *options: str) -> Iterator[tuple[Oid, Delta]]:
    """What each of some commits did under a path (the whole tree, if it is empty), in the order given."""
    scope = ("--", literal(path)) if path else ()
    return _differences(repo, revisions, *(options or ("-m",)), *scope)


def successive(repo: Repository, start: Oid | None, line: Sequence[Oid]) -> Iterator[tuple[Oid, Delta]]:
    """How each of some commits differs from the one before it, whatever their parents are."""
    return _differences(repo, [f"{commit} {before or ''}".strip() for before, commit in pairwise([start, *line])])


def _differences(repo: Repository, rows: Sequence[str], *options: str) -> Iterator[tuple[Oid, Delta]]:
    if not rows:
        return
    stdin = "".join(f"{row}\n" for row in rows).encode()
    fields = iter(repo.fields("diff-tree", "--stdin", "--root", *_RAW, *options, stdin=stdin))
    commit = Oid("")
    for field in fields:
        if field.startswith(":"):
            yield commit, _delta(field, next(fields))
        else:
            commit = Oid(field.split()[0])


def added_by(repo: Repository, tip: Oid, path: str) -> Oid | None:
    """The commit of a branch's own line that last brought a file into being."""
    options = ("--first-parent", "--diff-filter=A", "--no-renames", "--no-patch", "--no-show-signature", "--no-follow")
    return Oid(repo.git("log", "-1", "--format=%H", *options, tip, "--", literal(path))) or None


def touched(repo: Repository, fork: Oid, tip: Oid) -> set[str]:
    """The paths that a branch's own commits changed. What it merged in is left out."""
    own = commits(repo, "--first-parent", "--no-merges", tip, f"^{fork}")
    return {delta.path for _, delta in history(repo, own, "")}


def parents(repo: Repository, commit: Oid) -> list[Oid]:
    """To git, a `parent` line counts only in the run of them that follows `tree`."""
    lines = re.match(_PARENT_LINES % len(commit), repo.read(commit))
    if lines is None:
        raise GitError("cat-file", f"{commit[:12]} is not a well-formed commit".encode())
    found = [Oid(line.removeprefix("parent ").lower()) for line in lines[1].decode().splitlines()]
    if not all(repo.info(parent) for parent in found):
        raise shallow_clone(f"the parent of {commit[:12]}")
    return found


def commit_time(repo: Repository, commit: Oid) -> int:
    """In seconds. A date that cannot be read is 0, as it is to git."""
    header = repo.read(commit).partition(b"\n\n")[0]
    seconds = re.search(_COMMIT_TIME, header)
    return min(int(seconds[1]), _LATEST_TIME) if seconds else 0


def merge_bases(repo: Repository, base: Oid, heads: Sequence[Oid]) -> list[Oid]:
    """Where a change left the base: one commit, unless merges cross. Several heads are taken as their merge."""
    return [base] if base in heads else [*_merge_bases(repo, base, *heads)]


def begin_merge_bases(repo: Repository, base: Oid, heads: Sequence[Oid]) -> None:
    if heads and base not in heads:
        repo.begin("merge-base", "--all", base, *heads)


@lru_cache(maxsize=16)
def _merge_bases(repo: Repository, base: Oid, *heads: Oid) -> list[Oid]:
    found = repo.git("merge-base", "--all", base, *heads, accept=(0, 1))
    if not found and is_shallow(repo):
        raise shallow_clone("the commit where this change left the base")
    return [Oid(line) for line in found.split()]


def merge_base(repo: Repository, base: Oid, heads: Sequence[Oid]) -> Oid | None:
    return next(iter(merge_bases(repo, base, heads)), None)


def is_ancestor(repo: Repository, older: Oid, newer: Oid) -> bool:
    return older == newer or repo.run("merge-base", "--is-ancestor", older, newer).returncode == 0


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
    return [*([head] if head else []), *_incoming_heads(repo)]


def _incoming_heads(repo: Repository) -> list[Oid]:
    """The other parents of the merge that is being committed."""
    try:
        with open(f"{repo.git_dir}/MERGE_HEAD") as file:
            return [Oid(line) for line in file.read().split()]
    except FileNotFoundError:
        # pre-merge-commit runs before MERGE_HEAD is written; git names the heads in the environment.
        return [Oid(name.removeprefix("GITHEAD_")) for name in repo.env if name.startswith("GITHEAD_")]


def _delta(status: str, path: str) -> Delta:
    old_mode, new_mode, old, new, _ = status[1:].split()
    return Delta(path, _entry(old_mode, old), _entry(new_mode, new))


def _entry(mode: str, oid: str) -> Entry | None:
    return None if mode == "000000" else Entry(mode, Oid(oid))
