"""Makes a tree from another, with no index and no worktree. So no filter and no hook runs."""

import os
from collections import defaultdict
from collections.abc import Mapping

from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree, TreeEntry, not_a_file, parse_tree
from gitloop.git.tree_objects import FILE, FOLDER, RAW_FOLDER, SUBMODULE

_KINDS = {FOLDER: "tree", SUBMODULE: "commit"}


def with_files(repo: Repository, tree: Oid, files: Mapping[str, bytes]) -> Tree:
    """`files` are by their paths. Its objects go in `repo`, which may be an overlay."""
    if not files:
        return Tree(repo, tree)
    entries = {path: TreeEntry(FILE, _stored(repo, data)) for path, data in files.items()}
    return Tree(repo, _with_entries(repo, tree, entries, ""))


def _stored(repo: Repository, data: bytes) -> Oid:
    return Oid(repo.git("hash-object", "-w", "--no-filters", "--stdin", stdin=data))


def _with_entries(repo: Repository, tree: Oid | None, entries: Mapping[str, TreeEntry], folder: str) -> Oid:
    listing = dict(parse_tree(repo, tree).listing) if tree else {}
    below: dict[str, dict[str, TreeEntry]] = defaultdict(dict)
    for path, entry in entries.items():
        name, slash, rest = path.partition("/")
        if slash:
            below[name][rest] = entry
        else:
            listing[os.fsencode(name)] = entry.mode.encode(), bytes.fromhex(entry.oid)
    for name, inner in below.items():
        mode, old = listing.get(os.fsencode(name), (RAW_FOLDER, b""))
        if mode != RAW_FOLDER:
            raise not_a_file(folder + name)
        new = _with_entries(repo, Oid(old.hex()) or None, inner, f"{folder}{name}/")
        listing[os.fsencode(name)] = RAW_FOLDER, bytes.fromhex(new)
    rows = (
        f"{mode.decode()} {_KINDS.get(mode.decode(), 'blob')} {oid.hex()}\t".encode() + name + b"\0"
        for name, (mode, oid) in listing.items()
    )
    return Oid(repo.git("mktree", "-z", "--missing", stdin=b"".join(rows)))
