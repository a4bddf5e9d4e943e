"""Which documents and which change an item's page shows. No code that is not committed is among them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitloop.git import changes
from gitloop.git.repository import Oid
from gitloop.git.snapshot import FILE, Tree
from gitloop.loops.model import alternatives
from gitloop.loops.named_files import NamedFiles
from gitloop.report.reading.files import FileChange, Version
from gitloop.trust.layout import WORK, is_artifact_name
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


def sources_in_flight(judge: Judge, item: Item, committed: Judge) -> Sources:
    """The code is what an approval of the last commit would bind. `committed` judges that commit."""
    change, tip = committed.change, committed.snapshot.code()
    code: list[FileChange] = []
    if item.address in change.carried:
        code = _file_changes(committed.closings.bind(item.address))
        for delta in change.deltas():
            if not item.policy.item_of(delta.path) and committed.closings.unsigned.allows(delta):
                code.append(FileChange(delta.path, Version.of(delta.old), Version.of(delta.new), _EXEMPT))
    uncommitted = 0
    if not isinstance(judge.snapshot, Tree) and item.address in judge.change.carried:
        edited = {delta.path for delta in changes.diff(tip, judge.snapshot.code())}
        uncommitted = sum(not item.policy.item_of(path) for path in edited | judge.snapshot.untracked())
    end = next(iter(change.heads), None)
    return Sources(item.folder, _documents(item, tip), code, change.fork_commit, end, uncommitted)


def sources_at_landing(item: Item, steps: Sequence[Step], start: Oid | None, end: Oid) -> Sources:
    return Sources(item.folder, _documents(item, item.snapshot.code()), _file_changes(steps), start, end)


def _file_changes(steps: Iterable[Step]) -> list[FileChange]:
    return [FileChange(step.path, Version.of(step.old), Version.of(step.new)) for step in steps]


def _documents(item: Item, tip: Tree) -> list[FileChange]:
    """Those that a loop names are shown as they are judged, even from the disk. Others are shown as committed."""
    produced = [name for node in item.graph.nodes.values() for slot in node.produces for name in alternatives(slot)]
    names = [name for name in dict.fromkeys([*produced, *sorted(item.files)]) if _is_document(item, name)]
    from_disk: set[str] = set()
    if not isinstance(item.snapshot, Tree):
        from_disk = {item.path(name) for name in filter(NamedFiles(item.catalog).has, names)}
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
    return item.files.get(name) == FILE and is_artifact_name(name) and name != WORK
