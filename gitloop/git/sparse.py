"""The files that a sparse checkout leaves off the disk. They are not deleted: the index has them."""

import os
import shlex
from hashlib import sha256

from gitloop.errors import GitloopError
from gitloop.git.repository import Oid, Repository, literal
from gitloop.git.snapshot import Tree, TreeEntry
from gitloop.git.tree_objects import FOLDER, Listing


def is_sparse(repo: Repository) -> bool:
    return repo.settings.get("core.sparsecheckout", "false") != "false"


def is_left_out(repo: Repository, path: str) -> bool:
    """Whether a file or a folder is off the disk for that reason."""
    if not is_sparse(repo) or os.path.lexists(os.path.join(repo.root, path)):
        return False
    absent = LeftOut(repo, path.partition("/")[0])
    return bool(absent.entry(path) or absent.fingerprint(path))


def require_on_disk(repo: Repository, path: str) -> None:
    """For a file that is about to be replaced or removed, and would be taken for missing."""
    if is_left_out(repo, path):
        hint = f"run `git sparse-checkout add {shlex.quote(os.path.dirname(path) or path)}`, then run it again"
        raise GitloopError("left-out", "this sparse checkout leaves the file off the disk", path=path, hint=hint)


def left_out(repo: Repository, top: str = "") -> list[tuple[str, TreeEntry]]:
    """All of them, or those under one name in the root. A sparse index holds a whole folder as one entry."""
    if not is_sparse(repo):
        return []
    found = []
    for row in repo.fields("ls-files", "-z", "-t", "--stage", "--sparse", "--", literal(top)):
        if row.startswith("S "):
            facts, _, path = row.partition("\t")
            _, mode, oid, _ = facts.split()
            found.append((path.removesuffix("/"), TreeEntry(mode.lstrip("0"), Oid(oid))))
    return found


class LeftOut(Tree):
    """Those under one name in the root, to read. git stores no such tree, so the folders above them get made-up ids."""

    def __init__(self, repo: Repository, top: str) -> None:
        super().__init__(repo, _synthetic_id(""))
        self._listings: dict[Oid, Listing] = {self.oid: {}}
        for path, entry in left_out(repo, top):
            while path:
                path, _, name = path.rpartition("/")
                folder = _synthetic_id(path)
                listing = self._listings.setdefault(folder, {})
                listing[os.fsencode(name)] = (entry.mode.encode(), bytes.fromhex(entry.oid))
                entry = TreeEntry(FOLDER, folder)

    def _list(self, tree: TreeEntry | None) -> Listing:
        return self._listings[tree.oid] if tree and tree.oid in self._listings else super()._list(tree)


def _synthetic_id(folder: str) -> Oid:
    return Oid(sha256(os.fsencode(folder)).hexdigest())
