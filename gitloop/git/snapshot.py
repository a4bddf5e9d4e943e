"""A snapshot is a read-only tree. This module has the contract, and the trees that git stores."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

from gitloop.errors import InputError
from gitloop.git.repository import Oid, Repository, missing_object
from gitloop.git.tree_objects import FOLDER, LINK, RAW_FOLDER, SUBMODULE, Listing, ParsedTree, parse_tree_object
from gitloop.limits import MIB


class TreeEntry(NamedTuple):
    """What a path holds."""

    mode: str
    oid: Oid


class Snapshot(ABC):
    """Paths run from the repository's root, with forward slashes."""

    repo: Repository

    @abstractmethod
    def folders(self, folder: str) -> list[str]:
        """The names of the folders directly inside one."""

    @abstractmethod
    def files(self, folder: str) -> dict[str, str]:
        """The mode of each file under a folder, by its path from that folder. A link to a folder holds none.

        Hidden files are left out: editors and atomic writes keep short-lived ones, and no document is hidden.
        """

    @abstractmethod
    def read(self, path: str, limit: int) -> bytes | None:
        """A file's bytes, or None if there is no such file. A link on the way, or too large a file, is an error."""

    @abstractmethod
    def fingerprint(self, folder: str) -> str | None:
        """A name for the content of a folder, or None if there is no such folder."""

    @abstractmethod
    def code(self, named: Collection[str] = ()) -> "Tree":
        """This snapshot as git would store it. An untracked file is part of it only if it is `named`."""

    @abstractmethod
    def stamp(self) -> str | None:
        """Changes whenever any file does that git does not ignore, given one HEAD. None if that cannot be told."""

    @abstractmethod
    def through(self, repo: Repository) -> "Snapshot":
        """The same files, read through another `Repository`."""

    def read_stored(self, path: str, limit: int) -> bytes | None:
        """A file's bytes as git would store them: for one that Git LFS keeps, its pointer."""
        return self.read(path, limit)

    def untracked(self) -> frozenset[str]:
        return frozenset()

    def ignored(self, paths: Collection[str]) -> set[str]:
        """Those of the paths that git would never commit."""
        return set()


class Tree(Snapshot):
    """A commit's tree, or the staged one."""

    def __init__(self, repo: Repository, oid: Oid) -> None:
        self.repo, self.oid = repo, oid
        self._folders_met: dict[str, tuple[TreeEntry, bool]] = {}

    @classmethod
    def of(cls, repo: Repository, commit: Oid | None) -> "Tree":
        """An unborn branch is the empty tree."""
        if not commit:
            return cls(repo, repo.empty_tree)
        info = repo.info(f"{commit}^{{tree}}")
        if info is None:
            raise missing_object(f"the tree of {commit[:12]}")
        return cls(repo, info.oid)

    def entry(self, path: str) -> TreeEntry | None:
        """The file, link or submodule at a path."""
        found = self._find(path)
        return None if found is None or found.mode == FOLDER else found

    def folders(self, folder: str) -> list[str]:
        listing = self._list(self._find(folder))
        return sorted(os.fsdecode(name) for name, (mode, _) in listing.items() if mode == RAW_FOLDER)

    def files(self, folder: str) -> dict[str, str]:
        found: dict[str, str] = {}
        pending = [("", self._find(folder))]
        while pending:
            prefix, tree = pending.pop()
            for name, (mode, oid) in self._list(tree).items():
                if mode == RAW_FOLDER:
                    pending.append((f"{prefix}{os.fsdecode(name)}/", TreeEntry(FOLDER, Oid(oid.hex()))))
                elif not name.startswith(b"."):
                    found[prefix + os.fsdecode(name)] = mode.decode()
        return found

    def read(self, path: str, limit: int) -> bytes | None:
        entry, arrived = self._walk_to(path)
        if entry.mode == LINK or (arrived and entry.mode == SUBMODULE):
            raise not_a_file(path)
        if not arrived or entry.mode == FOLDER:
            return None
        data = self.repo.read_up_to(entry.oid, limit)
        if data is None:
            raise too_large(path, limit)
        return data

    def fingerprint(self, folder: str) -> str | None:
        found = self._find(folder)
        return found.oid if found and found.mode == FOLDER else None

    def folder_ids(self, folder: str) -> dict[str, Oid]:
        """The id of each folder directly inside one, by its name."""
        listing = self._list(self._find(folder))
        return {os.fsdecode(name): Oid(oid.hex()) for name, (mode, oid) in listing.items() if mode == RAW_FOLDER}

    def names_in_any_case(self, folder: str, names: Collection[str]) -> list[str]:
        """The names in a folder that differ from one of `names` by the case of ASCII letters at most."""
        wanted = {os.fsencode(name).lower() for name in names}
        listing = self._list(self._find(folder))
        return [os.fsdecode(name) for name in compress(listing, map(wanted.__contains__, map(bytes.lower, listing)))]

    def code(self, named: Collection[str] = ()) -> "Tree":
        return self

    def stamp(self) -> str:
        return self.oid

    def through(self, repo: Repository) -> "Tree":
        return Tree(repo, self.oid)

    def _find(self, path: str) -> TreeEntry | None:
        entry, arrived = self._walk_to(path)
        return entry if arrived else None

    def _walk_to(self, path: str) -> tuple[TreeEntry, bool]:
        """The last entry that there is on the way to a path, and whether it is the path's own."""
        folder, slash, name = path.rpartition("/")
        if not slash:
            return self._step(TreeEntry(FOLDER, self.oid), name)
        if folder not in self._folders_met:
            self._folders_met[folder] = self._walk_from_root(folder)
        entry, arrived = self._folders_met[folder]
        return self._step(entry, name) if arrived else (entry, False)

    def _walk_from_root(self, path: str) -> tuple[TreeEntry, bool]:
        entry, arrived = TreeEntry(FOLDER, self.oid), True
        for name in path.split("/"):
            entry, arrived = self._step(entry, name)
            if not arrived:
                break
        return entry, arrived

    def _step(self, folder: TreeEntry, name: str) -> tuple[TreeEntry, bool]:
        child = self._list(folder).get(os.fsencode(name))
        if child is None:
            return folder, False
        mode, oid = child
        return TreeEntry(mode.decode(), Oid(oid.hex())), True

    def _list(self, tree: TreeEntry | None) -> Listing:
        return parse_tree(self.repo, tree.oid).listing if tree and tree.mode == FOLDER else {}


@lru_cache(maxsize=64)
def parse_tree(repo: Repository, oid: Oid) -> ParsedTree:
    return parse_tree_object(repo.read(oid), len(oid) // 2)


def too_large(path: str, limit: int) -> InputError:
    message = f"the file is larger than the limit of {limit / MIB:g} MiB"
    return InputError("too-large", message, path=path, hint="shorten it, or move the bulk to a file of its own")


def not_a_file(path: str) -> InputError:
    message = "this is a link or a special file, and gitloop reads only regular files"
    return InputError("not-a-file", message, path=path, hint="put the file itself here")
