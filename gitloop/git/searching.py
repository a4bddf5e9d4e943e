"""Finding text in a tree, and a file in history."""

from collections.abc import Sequence

from gitloop.git.repository import Oid, Repository, literal
from gitloop.git.snapshot import Tree


def files_naming(tree: Tree, words: Sequence[str]) -> list[str]:
    """The text files that hold any of some words, whole and as written."""
    if not (patterns := "".join(f"{word}\n" for word in words if word.strip() and word.isprintable())):
        return []
    options = ("-l", "-z", "-I", "-F", "-w", "--no-color", "--no-recurse-submodules", "-f", "-")
    found = tree.repo.fields("grep", *options, tree.oid, "--", stdin=patterns.encode(), accept=(0, 1))
    return [name.removeprefix(f"{tree.oid}:") for name in found]


def files_holding(tree: Tree, folder: str, text: str) -> list[str]:
    """The files under a folder that hold some text."""
    options = ("-l", "-z", "-F", "--no-color", "--no-recurse-submodules", "-e", text)
    found = tree.repo.fields("grep", *options, tree.oid, "--", literal(folder), accept=(0, 1))
    return [name.removeprefix(f"{tree.oid}:") for name in found]


def last_commit(repo: Repository, tip: Oid, path: str, *options: str) -> Oid | None:
    """The commit that last changed a path."""
    return Oid(repo.git("rev-list", "-1", *options, tip, "--", literal(path))) or None


def commits_with_blob(repo: Repository, tips: Sequence[Oid], path: str, blob: Oid, *options: str) -> list[Oid]:
    """Those that put a blob at a path or took it away, newest first."""
    plain = ("--format=%H", "--no-patch", "--no-renames", "--no-follow", "--no-show-signature")
    search = ("--diff-merges=first-parent", "--root", f"--find-object={blob}")
    return [Oid(line) for line in repo.git("log", *search, *plain, *options, *tips, "--", literal(path)).split()]


def added_by(repo: Repository, tip: Oid, path: str) -> Oid | None:
    """The commit of a branch's own line that last brought a file into being."""
    options = ("--first-parent", "--diff-filter=A", "--no-renames", "--no-patch", "--no-show-signature", "--no-follow")
    return Oid(repo.git("log", "-1", "--format=%H", *options, tip, "--", literal(path))) or None
