"""Merges an approved edit with other work in its file, by git's own merge.

Only a blob that the history under judgement holds is read. One that merely lies in this clone would give a verdict that
a server, or a fresh clone, could not repeat.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from gitloop.errors import InputError
from gitloop.git import ancestry, changes, searching
from gitloop.git.file_merges import file_merger
from gitloop.git.repository import Oid
from gitloop.git.snapshot import Tree, TreeEntry
from gitloop.git.tree_objects import EXECUTABLE, FILE
from gitloop.limits import DATA_BYTES, RECORD_BYTES
from gitloop.trust.base import branch_tip
from gitloop.trust.change import Change
from gitloop.trust.edits.recovery import guesses
from gitloop.trust.layout import is_record_path
from gitloop.trust.records import parse_record
from gitloop.trust.steps import Step

_VERSIONS_TRIED = 20
_STACK_DEPTH = 8


Names = tuple[str, ...]
"""A file's path; two, if it was renamed."""


class EditMerger:
    def __init__(self, change: Change, tip: Tree) -> None:
        self._change, self._repo, self._merger = change, tip.repo, file_merger(change.repo)
        self._made: dict[Oid, bytes] = {}
        """What merging and recovery gave, which no commit need hold."""
        self._held: dict[tuple[str, Oid], bool] = {}
        self._tried: set[tuple[TreeEntry | None, ...]] = set()

    def merge(
        self, names: Names, old: TreeEntry, new: TreeEntry, onto: TreeEntry, end: TreeEntry | None
    ) -> Iterator[TreeEntry]:
        """What a clean merge of an edit with `onto` gives. `end` is what the file finally holds."""
        if not (end and {old.mode, new.mode, onto.mode, end.mode} <= {FILE, EXECUTABLE}):
            return
        mode = onto.mode if old.mode == new.mode else new.mode
        if onto.oid in (old.oid, new.oid):
            yield TreeEntry(mode, new.oid)
        elif old.oid == new.oid:
            yield TreeEntry(mode, onto.oid)
        else:
            for merged in self._merges(names, old, new, onto, end):
                oid = self._repo.hash(merged)
                self._made[oid] = merged
                yield TreeEntry(mode, oid)

    def _merges(self, names: Names, old: TreeEntry, new: TreeEntry, onto: TreeEntry, end: TreeEntry) -> Iterator[bytes]:
        before, other = self._signed_over(names, old.oid), self._content(onto.oid)
        if before is None or other is None:
            return
        if new.oid not in self._made and (old, new, onto, end) not in self._tried:
            self._tried.add((old, new, onto, end))
            self._find_approved(names, new.oid, before, other, end.oid)
        if (approved := self._made.get(new.oid)) is not None:
            yield from self._merger.merges(other, before, approved)
            if self._is_union(names[-1]):
                yield from self._merger.unions(other, before, approved)

    def _find_approved(self, names: Names, wanted: Oid, before: bytes, other: bytes, end: Oid) -> None:
        versions = self._versions(names)
        if wanted not in (end, *versions):
            if self._recover(wanted, before, other, end, thorough=True):
                return
            for version in versions[-_VERSIONS_TRIED:]:
                if version != end and self._recover(wanted, before, other, version, thorough=False):
                    return
            if not self._is_in_history(names, wanted):
                return
        if (content := self._content(wanted)) is not None:
            self._made[wanted] = content

    def _recover(self, wanted: Oid, before: bytes, other: bytes, result: Oid, *, thorough: bool) -> bool:
        """Takes the work from `before` to `other` out of `result` again."""
        if (merged := self._content(result)) is None:
            return False

        def candidates() -> Iterator[bytes]:
            yield from self._merger.merges(merged, other, before)
            if thorough and b"\0" not in merged:
                yield from guesses(before, other, merged, self._merger.hunks)

        for candidate in candidates():
            if self._repo.hash(candidate) == wanted:
                self._made[wanted] = candidate
                return True
        return False

    def _signed_over(self, names: Names, blob: Oid, depth: int = 0) -> bytes | None:
        """The file that an approved edit started from."""
        if blob in self._made or blob in self._versions(names) or self._is_in_history(names, blob):
            return self._content(blob)
        # A stacked branch starts from its parent's approved file, which a squash may have landed only in merged form.
        for step, commit in self._landed_edits(names, blob) if depth < _STACK_DEPTH else ():
            first_parent = next(iter(ancestry.parents(self._repo, commit)), None)
            onto, result = (Tree.of(self._repo, one).entry(step.path) for one in (first_parent, commit))
            if not (step.old and onto and result and {onto.mode, result.mode} <= {FILE, EXECUTABLE}):
                continue
            before, other = self._signed_over(names, step.old.oid, depth + 1), self._content(onto.oid)
            if (
                before is not None
                and other is not None
                and self._recover(blob, before, other, result.oid, thorough=True)
            ):
                return self._made[blob]
        return None

    def _landed_edits(self, names: Names, blob: Oid) -> Iterator[tuple[Step, Oid]]:
        """The steps on the base that end in a blob, each with the commit that brought it. They only guide a guess."""
        base = self._change.base
        if base.commit is None:
            return
        for name in searching.files_holding(base.tree, base.policy.spec_dir, blob):
            commit = searching.added_by(self._repo, base.commit, name) if is_record_path(base.policy, name) else None
            if commit is None:
                continue
            with contextlib.suppress(InputError):
                for step in parse_record(base.tree.read(name, RECORD_BYTES) or b"", name).steps:
                    if step.path in names and step.new and step.new.oid == blob:
                        yield step, commit

    def _versions(self, names: Names) -> list[Oid]:
        """What a file held in the commits of the change, oldest first."""
        return [blob for name in names for blob in self._versions_by_path.get(name, ())]

    @cached_property
    def _versions_by_path(self) -> dict[str, dict[Oid, None]]:
        found: dict[str, dict[Oid, None]] = defaultdict(dict)
        for _, (path, old, new) in changes.commit_deltas(self._repo, self._change.commits, ""):
            found[path].update((entry.oid, None) for entry in (old, new) if entry and entry.mode in (FILE, EXECUTABLE))
        return found

    def _is_in_history(self, names: Names, blob: Oid) -> bool:
        """Of the base, or of the base branch, from which a backport comes."""
        for name in names if self._past else ():
            if (name, blob) not in self._held:
                found = searching.commits_with_blob(self._repo, self._past, name, blob, "-1", "--full-history")
                self._held[name, blob] = bool(found)
            if self._held[name, blob]:
                return True
        return False

    @cached_property
    def _past(self) -> list[Oid]:
        base = self._change.base
        tips = (base.tip, branch_tip(self._repo, base.branch))
        return [tip.commit for tip in tips if tip and tip.commit]

    def _content(self, blob: Oid) -> bytes | None:
        if blob in self._made:
            return self._made[blob]
        info = self._repo.info(blob)
        return None if info and info.size > DATA_BYTES else self._repo.read(blob)

    def _is_union(self, path: str) -> bool:
        """By the base's attributes. The change's own have no say."""
        parts, tree = path.split("/"), self._change.base.tree
        names = ["/".join([*parts[:depth], ".gitattributes"]) for depth in range(len(parts))]
        attributes = {}
        for name in names:
            entry = tree.entry(name)
            if entry and entry.mode in (FILE, EXECUTABLE):
                attributes[name] = self._content(entry.oid) or b""
        return any(b"union" in text for text in attributes.values()) and self._merger.is_union(path, attributes)
