"""The working tree as a snapshot."""

import contextlib
import os
import stat
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from hashlib import sha256

from gitloop.errors import InputError
from gitloop.git.index import tree_from_copy
from gitloop.git.local_files import without_local_files
from gitloop.git.repository import Oid, Repository, nul_separated
from gitloop.git.snapshot import Snapshot, Tree, not_a_file, too_large
from gitloop.git.sparse import LeftOut
from gitloop.git.tree_objects import EXECUTABLE, FILE, LINK
from gitloop.limits import DATA_BYTES
from gitloop.system.temporary_names import UNFINISHED

_UNTRACKED = "??"


class WorkingTree(Snapshot):
    """Documents are read from the disk. Code goes through git, so that filters and line ends apply.

    What a sparse checkout leaves off the disk is read from the index.
    """

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self._root = os.path.realpath(repo.root)
        self._untracked: frozenset[str] | None = None
        self._trees: dict[frozenset[str], Tree] = {}
        self._sparse: dict[str, LeftOut] = {}

    def locate(self, path: str) -> str:
        """The path on disk. No path is followed through a link, so none leaves the repository."""
        full = self._root
        for name in path.split("/"):
            full = os.path.join(full, name)
            if name in ("", ".", "..") or os.path.islink(full):
                raise not_a_file(path)
        return full

    def folders(self, folder: str) -> list[str]:
        on_disk = (entry.name for entry in self._list(folder) if entry.is_dir(follow_symlinks=False))
        return sorted({*on_disk, *self._left_out(folder).folders(folder)})

    def folders_with(self, folder: str, names: Collection[str], inner: str) -> set[str]:
        """Those of some folders in one that have `inner` on the disk. It is quick enough for ten thousand."""
        root = f"{self._root}/{folder}"
        return {name for name in names if os.access(f"{root}/{name}/{inner}", os.F_OK)}

    def files(self, folder: str) -> dict[str, str]:
        return self._left_out(folder).files(folder) | {name: self._mode(status) for name, status in self._walk(folder)}

    def read(self, path: str, limit: int) -> bytes | None:
        full = self.locate(path)
        try:
            status = os.stat(full)
            if stat.S_ISDIR(status.st_mode):
                return None
            if not stat.S_ISREG(status.st_mode):
                raise not_a_file(path)
            if status.st_size > limit:
                raise too_large(path, limit)
            with open(full, "rb", buffering=0) as file:
                return file.read()
        except (FileNotFoundError, NotADirectoryError):
            return self._left_out(path).read(path, limit)
        except OSError as error:
            raise InputError("unreadable", str(error.strerror), path=path, hint="check its permissions") from None

    def read_stored(self, path: str, limit: int) -> bytes | None:
        if not (self.repo.converts(path) and os.path.isfile(self.locate(path))):
            return self.read(path, limit)
        overlay = self.repo.overlay
        data = overlay.read(Oid(overlay.git("-c", "core.safecrlf=false", "hash-object", "-w", "--", path)))
        if len(data) > limit:
            raise too_large(path, limit)
        return data

    def fingerprint(self, folder: str) -> str | None:
        files = sorted(self._walk(folder))
        left_out = self._left_out(folder)
        absent = sorted((name, left_out.entry(f"{folder}/{name}")) for name in left_out.files(folder))
        digest = sha256(ascii(absent).encode())
        for name, status in files:
            digest.update(ascii((name, status.st_mode, status.st_size)).encode())
            full = f"{self._root}/{folder}/{name}"
            if stat.S_ISREG(status.st_mode) and status.st_size <= DATA_BYTES and os.access(full, os.R_OK):
                with open(full, "rb") as file:
                    digest.update(file.read())
            else:
                digest.update(b"%d" % status.st_ctime_ns)
        return digest.hexdigest() if files or absent else None

    def code(self, named: Collection[str] = ()) -> Tree:
        self.stamp()
        also = self.untracked().intersection(named) if named else frozenset()
        if also not in self._trees:
            self._trees[also] = self._tree_with(also)
        return self._trees[also]

    def _tree_with(self, also: frozenset[str]) -> Tree:
        changed = [row for row in self._status if not row.startswith(_UNTRACKED)]
        if not (changed or also):
            return Tree(self.repo.overlay, Tree.of(self.repo, self.repo.commit("HEAD")).oid)
        return tree_from_copy(self.repo, with_edits=any(row[1] != " " for row in changed), also=sorted(also))

    @cached_property
    def _status(self) -> list[str]:
        """A row is a letter for the index, one for the disk, a space and a path."""
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
        return self.repo.fields("status", *options)

    def stamp(self) -> str | None:
        return self._stamp

    @cached_property
    def _stamp(self) -> str | None:
        """Taken before any code is read, so that it is never newer than what was read."""
        digest = sha256()
        for row in self._status:
            digest.update(ascii(row).encode())
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                status = os.lstat(f"{self._root}/{row[3:]}")
                if stat.S_ISDIR(status.st_mode):
                    return None  # a submodule, whose commit no file's time tells
                digest.update(ascii((status.st_ino, status.st_mode, status.st_size, status.st_ctime_ns)).encode())
        return digest.hexdigest()

    def through(self, repo: Repository) -> "WorkingTree":
        return WorkingTree(repo)

    def untracked(self) -> frozenset[str]:
        if self._untracked is None:
            self.stamp()
            paths = (row[3:] for row in self._status if row.startswith(_UNTRACKED))
            listed = [path for path in paths if not fnmatchcase(path.rpartition("/")[2], UNFINISHED)]
            # A name that ends in a slash is another repository inside this one.
            self._untracked = frozenset(
                path for path in without_local_files(self.repo, listed) if not path.endswith("/")
            )
        return self._untracked

    def ignored(self, paths: Collection[str]) -> set[str]:
        if not paths:
            return set()
        return set(self.repo.fields("check-ignore", "-z", "--stdin", stdin=nul_separated([*paths]), accept=(0, 1)))

    def _left_out(self, path: str) -> LeftOut:
        top = path.partition("/")[0]
        if top not in self._sparse:
            self._sparse[top] = LeftOut(self.repo, top)
        return self._sparse[top]

    def _list(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            return _scan(self.locate(folder))
        except InputError:
            return []  # to git, a link is a file

    def _walk(self, folder: str) -> Iterator[tuple[str, os.stat_result]]:
        pending = [("", self._list(folder))]
        while pending:
            prefix, entries = pending.pop()
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    pending.append((f"{prefix}{entry.name}/", _scan(entry.path)))
                elif not entry.name.startswith("."):
                    yield prefix + entry.name, entry.stat(follow_symlinks=False)

    def _mode(self, status: os.stat_result) -> str:
        if not stat.S_ISREG(status.st_mode):
            return LINK
        executable = status.st_mode & stat.S_IXUSR and self.repo.settings.get("core.filemode") != "false"
        return EXECUTABLE if executable else FILE


def _scan(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
