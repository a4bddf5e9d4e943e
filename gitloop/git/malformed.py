"""Trees that git stores and never writes. Its diff, its lookup and its checkout each read one in their own way."""

import os
from collections.abc import Iterator

from gitloop.git.repository import Oid
from gitloop.git.snapshot import Tree, parse_tree
from gitloop.git.tree_objects import RAW_FOLDER, ParsedTree


def malformed_folders(old: Tree, new: Tree) -> Iterator[tuple[str, str]]:
    """Each folder that `new` brings and git would not have written, with what is wrong with it."""
    seen = {old.oid}
    pending: list[tuple[str, Oid | None, Oid]] = [("", old.oid, new.oid)]
    while pending:
        path, before, now = pending.pop()
        if now in seen:
            continue
        seen.add(now)
        earlier = parse_tree(old.repo, before).listing if before else {}
        tree = parse_tree(new.repo, now)
        changed = {name: entry for name, entry in tree.listing.items() if earlier.get(name) != entry}
        if fault := _fault(tree, list(changed)):
            yield path.removesuffix("/") or ".", fault
            continue
        for name, (mode, child) in changed.items():
            if mode == RAW_FOLDER:
                old_mode, old_child = earlier.get(name, (b"", b""))
                was = Oid(old_child.hex()) if old_mode == RAW_FOLDER else None
                pending.append((f"{path}{os.fsdecode(name)}/", was, Oid(child.hex())))


def _fault(tree: ParsedTree, new_names: list[bytes]) -> str | None:
    if tree.repeats_a_name:
        return "lists one name twice"
    if any(b"/" in name or name.lower() in (b".", b"..", b".git") for name in new_names):
        return "has a name that no file can have"
    if not tree.is_in_order():
        return "is out of order"
    return None
