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


def last_commit(repo: Repository, tip: Oid, path: str) -> Oid | None:
    """The commit that last changed a path."""
    return Oid(repo.git("rev-list", "-1", tip, "--", literal(path))) or None
