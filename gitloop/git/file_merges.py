"""git's three-way merge and its diff, on the bytes of one file. No setting or attribute of the repository applies."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, NamedTuple

from gitloop.git.merging import merge_trees
from gitloop.git.repository import Oid, Repository
from gitloop.git.scratch import throwaway_repository
from gitloop.git.snapshot import Tree
from gitloop.git.tree_objects import FILE

if TYPE_CHECKING:
    from dulwich.objects import ShaFile

_NAME = "file"
_HUNK_HEADER = re.compile(rb"@@ -(\d+)(,0)?\S* \+(\d+)(,0)?")


class Hunk(NamedTuple):
    """Which lines of one text stand for which of another."""

    old: range
    new: range


class FileMerger:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo

    def merges(self, ours: bytes, base: bytes, theirs: bytes) -> Iterator[bytes]:
        """Each clean result. `git merge` aligns lines by another algorithm than `git merge-file` and some hosts do."""
        plain = self._merge_file(ours, base, theirs)
        if plain is not None:
            yield plain
        root = self._commit(base)
        merged = merge_trees(self._scratch, self._commit(ours, root), self._commit(theirs, root))
        entry = Tree(self._scratch, merged.tree).entry(_NAME)
        if entry is None or merged.conflicts:
            return
        content = self._scratch.read(entry.oid)
        if content != plain:
            yield content

    def unions(self, ours: bytes, base: bytes, theirs: bytes) -> Iterator[bytes]:
        """What `merge=union` gives. A merge and a rebase put the two sides' lines in opposite orders."""
        for first, second in ((ours, theirs), (theirs, ours)):
            merged = self._merge_file(first, base, second, "--union")
            if merged is not None:
                yield merged

    def is_union(self, path: str, attributes: Mapping[str, bytes]) -> bool:
        """Whether some `.gitattributes` files, given by their paths, say `merge=union` of a path."""
        folder = mkdtemp(dir=self._scratch.root)
        for name, content in attributes.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        options = ("-C", folder, "--work-tree=.", "check-attr", "-z", "merge", "--", path)
        return self._scratch.fields(*options)[2] == "union"

    def hunks(self, old: bytes, new: bytes) -> list[Hunk]:
        """As `git merge` finds them."""
        # With no context at all, git cuts off the files' common end first, and may then align the rest differently.
        options = ("--text", "--histogram", "--no-indent-heuristic", "--unified=1")
        patch = self._scratch.run("diff", *options, self._blob(old), self._blob(new)).stdout
        hunks: list[Hunk] = []
        old_line = new_line = 0
        for row in patch.partition(b"\n+++ ")[2].split(b"\n")[1:]:
            if header := _HUNK_HEADER.match(row):
                # Lines count from 1, but an empty side is given by the line before it.
                old_line = int(header[1]) if header[2] else int(header[1]) - 1
                new_line = int(header[3]) if header[4] else int(header[3]) - 1
            elif row.startswith(b" "):
                old_line, new_line = old_line + 1, new_line + 1
            elif row.startswith((b"-", b"+")):
                begun = Hunk(range(old_line, old_line), range(new_line, new_line))
                if hunks and (hunks[-1].old.stop, hunks[-1].new.stop) == (old_line, new_line):
                    begun = hunks.pop()
                if row.startswith(b"-"):
                    old_line += 1
                else:
                    new_line += 1
                hunks.append(Hunk(range(begun.old.start, old_line), range(begun.new.start, new_line)))
        return hunks

    @cached_property
    def _scratch(self) -> Repository:
        return self._repo.cleanups.enter_context(throwaway_repository(self._repo))

    def _merge_file(self, ours: bytes, base: bytes, theirs: bytes, *options: str) -> bytes | None:
        for name, content in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(self._scratch.root, name).write_bytes(content)
        result = self._scratch.run("merge-file", "--stdout", "--quiet", *options, "ours", "base", "theirs")
        return None if result.returncode else result.stdout

    def _commit(self, content: bytes, *parents: Oid) -> Oid:
        """A commit of that one file."""
        from dulwich import objects

        tree = objects.Tree()
        tree.add(_NAME.encode(), int(FILE, 8), objects.ObjectID(self._blob(content).encode()))
        commit = objects.Commit()
        commit.tree = self._store(tree).encode()
        commit.parents = [objects.ObjectID(parent.encode()) for parent in parents]
        commit.author = commit.committer = b"gitloop <gitloop@localhost>"
        commit.author_time = commit.commit_time = 0
        commit.author_timezone = commit.commit_timezone = 0
        commit.message = b""
        return self._store(commit)

    def _blob(self, content: bytes) -> Oid:
        from dulwich.objects import Blob

        return self._store(Blob.from_string(content))

    def _store(self, made: "ShaFile") -> Oid:
        """Written as a loose object, which spares a merge nine starts of git."""
        oid = self._repo.hash(made.as_raw_string(), made.type_name.decode())
        path = Path(self._scratch.git_dir, "objects", oid[:2], oid[2:])
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(made.as_legacy_object(compression_level=1))
        return oid


@cache
def file_merger(repo: Repository) -> FileMerger:
    """One for each repository, so that a whole audit shares its scratch space."""
    return FileMerger(repo)
