"""Which documents and which change an item's page shows. No code that is not committed is among them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from gitloop.actions.branch_items import Place
from gitloop.git import changes
from gitloop.git.repository import Oid
from gitloop.git.snapshot import Tree
from gitloop.git.tree_objects import FILE
from gitloop.loops.named_files import NamedFiles
from gitloop.report.reading.files import FileChange, Version
from gitloop.trust.change import Change
from gitloop.trust.layout import CHARTER, WORK, is_artifact_name
from gitloop.trust.steps import Step
from gitloop.verdict.item import Item
from gitloop.verdict.judge import Judge

_EXEMPT = "exempt, so it needs no approval"


class Sources(NamedTuple):
    folder: str = ""
    documents: Sequence[FileChange] = ()
    code: Sequence[FileChange] = ()
    start: Oid | None = None
    end: Oid | None = None
    """The commits between which git shows the same."""
    uncommitted: int = 0
    """How many files outside the items' folders differ from the last commit, or are untracked."""

    @classmethod
    def from_plain(cls, values: list[Any]) -> "Sources":
        """The inverse of writing them as JSON."""

        def restored(rows: Any) -> list[FileChange]:
            return [
                FileChange(path, old and Version(*old), new and Version(*new), note) for path, old, new, note in rows
            ]

        sources = cls(*values)
        return sources._replace(documents=restored(sources.documents), code=restored(sources.code))


class SourcesInFlight:
    """For the items of one place. Their code is what an approval of its last commit would bind."""

    def __init__(self, place: Place) -> None:
        self._place = place

    def of(self, item: Item) -> Sources:
        change, code, uncommitted = self._committed.change, [], 0
        if item.address in change.carried:
            code = [*map(FileChange.of, self._committed.closings.bind(item.address)), *self._exempt]
        if self._place.is_on_disk and item.address in self._place.judge.change.carried:
            uncommitted = self._uncommitted
        documents = _documents(item, change.snapshot.code())
        return Sources(item.folder, documents, code, change.fork_commit, next(iter(change.heads), None), uncommitted)

    @cached_property
    def _committed(self) -> Judge:
        if self._place.branch:
            return self._place.judge_at_tip
        judge, heads = self._place.judge, self._place.judge.change.heads[:1]
        tree = Tree.of(judge.snapshot.repo, next(iter(heads), None))
        return Judge(Change(judge.base, tree, heads), self._place.here.cache, catalog=lambda: judge.catalog)

    @cached_property
    def _exempt(self) -> list[FileChange]:
        judge = self._committed
        return [
            FileChange(delta.path, Version.of(delta.old), Version.of(delta.new), _EXEMPT)
            for delta in judge.change.deltas()
            if not judge.policy.item_of(delta.path) and judge.closings.unsigned.allows(delta)
        ]

    @cached_property
    def _uncommitted(self) -> int:
        judge = self._place.judge
        edited = {delta.path for delta in changes.diff(self._committed.snapshot.code(), judge.snapshot.code())}
        return sum(not judge.policy.item_of(path) for path in edited | judge.snapshot.untracked())


def sources_at_landing(item: Item, steps: Sequence[Step], start: Oid | None, end: Oid) -> Sources:
    return Sources(item.folder, _documents(item, item.snapshot.code()), list(map(FileChange.of, steps)), start, end)


def _documents(item: Item, tip: Tree) -> list[FileChange]:
    """Those that a loop names are shown as they are judged, even from the disk. Others are shown as committed."""
    produced = item.present(*(slot for node in item.graph.nodes.values() for slot in node.produces))
    names = [name for name in dict.fromkeys([*produced, *sorted(item.files)]) if _is_document(item, name)]
    from_disk: set[str] = set()
    if not isinstance(item.snapshot, Tree):
        named = NamedFiles(item.catalog)
        from_disk = {item.path(name) for name in names if name in produced or named.has(name)}
        from_disk -= item.snapshot.ignored(from_disk)
    documents = []
    for name in names:
        path = item.path(name)
        version, note = Version.of(tip.entry(path)), ""
        if path in from_disk:
            on_disk = Version.of_bytes(tip.repo, item.read(name))
            if version is None or version.oid != on_disk.oid:
                version, note = on_disk, "not committed"
        if version:
            documents.append(FileChange(path, None, version, note))
    return documents


def _is_document(item: Item, name: str) -> bool:
    """A batch's task has its charter for a spec."""
    is_prose = is_artifact_name(name) and name != WORK
    is_here = name in item.files or item.is_the_tools(name)
    return is_here and item.siblings(name).get(name) == FILE and (is_prose or name == CHARTER)
