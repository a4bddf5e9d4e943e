"""Trees that git stores and never writes. Its diff, its lookup and its checkout each read one in their own way."""

import os
from collections.abc import Iterator

from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import FOLDER, Tree, canonical_mode, tree_rows

_FOLDER = FOLDER.encode()


def malformed_folders(old: Tree, new: Tree) -> Iterator[tuple[str, str]]:
    """Each folder that `new` brings and git would not have written, with what is wrong with it."""
    seen: set[Oid] = set()
    pending: list[tuple[str, Oid | None, Oid]] = [("", old.oid, new.oid)]
    while pending:
        path, before, now = pending.pop()
        if now == before or now in seen:
            continue
        seen.add(now)
        rows = _rows(new.repo, now)
        if fault := _fault(rows):
            yield path.removesuffix("/") or ".", fault
            continue
        earlier = _subfolders(_rows(new.repo, before)) if before else {}
        for name, child in _subfolders(rows).items() - earlier.items():
            was = Oid(earlier[name].hex()) if name in earlier else None
            pending.append((f"{path}{os.fsdecode(name)}/", was, Oid(child.hex())))


def _rows(repo: Repository, tree: Oid) -> list[tuple[bytes, bytes, bytes]]:
    return [(canonical_mode(mode), name, child) for mode, name, child in tree_rows(repo.read(tree), tree)]


def _subfolders(rows: list[tuple[bytes, bytes, bytes]]) -> dict[bytes, bytes]:
    return {name: child for mode, name, child in rows if mode == _FOLDER}


def _fault(rows: list[tuple[bytes, bytes, bytes]]) -> str | None:
    names = {name for _, name, _ in rows}
    if len(names) < len(rows):
        return "lists one name twice"
    if any(b"/" in name or name.lower() in (b".", b"..", b".git") for name in names):
        return "has a name that no file can have"
    keys = [name + b"/" if mode == _FOLDER else name for mode, name, _ in rows]
    if keys != sorted(keys):
        return "is out of order"
    return None
