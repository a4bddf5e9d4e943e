"""What differs between trees, and what a range of commits did."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from gitloop.git.ancestry import commits, is_shallow, parents
from gitloop.git.history_reader import RAW_DIFF
from gitloop.git.repository import Oid, Repository, literal
from gitloop.git.snapshot import Tree, TreeEntry

_FEW_COMMITS = 16


class Delta(NamedTuple):
    """One path, before and after. None is a path that is absent."""

    path: str
    old: TreeEntry | None
    new: TreeEntry | None


def diff(old: Tree, new: Tree) -> list[Delta]:
    return [*_diff(new.repo, old.oid, new.oid)] if old.oid != new.oid else []


@lru_cache(maxsize=16)
def _diff(repo: Repository, old: Oid, new: Oid) -> list[Delta]:
    fields = repo.history.compare(old, new)
    if fields is None:
        del repo.history
        fields = repo.fields("diff-tree", *RAW_DIFF, old, new)  # this says what is wrong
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


def commit_deltas(repo: Repository, revisions: Sequence[Oid], path: str, *options: str) -> Iterator[tuple[Oid, Delta]]:
    """What each of some commits did under a path (the whole tree, if it is empty), in the order given."""
    scope = ("--", literal(path)) if path else ()
    return _differences(repo, revisions, *(options or ("-m",)), *scope)


def folder_deltas(repo: Repository, revisions: Sequence[Oid], folder: str) -> Iterator[tuple[Oid, Delta]]:
    """`commit_deltas` inside a folder. For a few commits, as each stretch of a history has, it starts no git."""
    if len(revisions) > _FEW_COMMITS or is_shallow(repo):
        inside = commit_deltas(repo, revisions, folder)
        yield from ((commit, delta) for commit, delta in inside if delta.path != folder)
        return
    for commit in revisions:
        for before in [Tree.of(repo, parent) for parent in parents(repo, commit)] or [Tree.of(repo, None)]:
            deltas = diff(before, Tree.of(repo, commit))
            yield from ((commit, delta) for delta in deltas if delta.path.startswith(f"{folder}/"))


def edits_any(repo: Repository, revisions: Sequence[Oid], paths: Sequence[str]) -> bool:
    """Whether any of some commits, merges apart, changed one of some files or folders."""
    if len(revisions) > _FEW_COMMITS or is_shallow(repo):
        return any(_differences(repo, revisions, "--", *map(literal, paths)))

    def versions(commit: Oid | None) -> list[object]:
        tree = Tree.of(repo, commit)
        return [tree.fingerprint(path) or tree.entry(path) for path in paths]

    with_parents = ((commit, parents(repo, commit)) for commit in revisions)
    return any(len(own) < 2 and versions(commit) != versions(next(iter(own), None)) for commit, own in with_parents)


def successive(repo: Repository, start: Oid | None, line: Sequence[Oid]) -> Iterator[tuple[Oid, Delta]]:
    """How each of some commits differs from the one before it, whatever their parents are."""
    return _differences(repo, [f"{commit} {before or ''}".strip() for before, commit in pairwise([start, *line])])


def _differences(repo: Repository, rows: Sequence[str], *options: str) -> Iterator[tuple[Oid, Delta]]:
    if not rows:
        return
    stdin = "".join(f"{row}\n" for row in rows).encode()
    fields = iter(repo.fields("diff-tree", "--stdin", "--root", *RAW_DIFF, *options, stdin=stdin))
    commit = Oid("")
    for field in fields:
        if field.startswith(":"):
            yield commit, _delta(field, next(fields))
        else:
            commit = Oid(field.split()[0])


def touched(repo: Repository, fork: Oid, tip: Oid) -> set[str]:
    """The paths that a branch's own commits changed. What it merged in is left out."""
    own = commits(repo, "--first-parent", "--no-merges", tip, f"^{fork}")
    return {delta.path for _, delta in commit_deltas(repo, own, "")}


def _delta(status: str, path: str) -> Delta:
    old_mode, new_mode, old, new, _ = status[1:].split()
    return Delta(path, _entry(old_mode, old), _entry(new_mode, new))


def _entry(mode: str, oid: str) -> TreeEntry | None:
    return None if mode == "000000" else TreeEntry(mode, Oid(oid))
