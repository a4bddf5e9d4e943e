"""What a landed item's records were worth on the day that each reached the base."""

import contextlib

from gitloop.errors import GitloopError
from gitloop.formats.text import normalise
from gitloop.git.snapshot import Snapshot
from gitloop.limits import RECORD_BYTES
from gitloop.rules.evidence.history import History
from gitloop.trust.base import Base
from gitloop.trust.item_folder import ItemFolder
from gitloop.trust.verification import RecordFile


def believed_in_their_day(base: Base, item: ItemFolder) -> dict[str, bool]:
    """By path. A record is left out if `item` has it otherwise than the base, or this clone lacks its day."""
    history = History(base.tree.repo, base.branch, base.tip)
    believed = {}
    for path in reversed([record_path(item, file) for file in item.record_files]):
        with contextlib.suppress(GitloopError):
            files = (path, f"{path}.sig")
            if any(_content(item.snapshot, name) != _content(base.tree, name) for name in files):
                continue
            edit = history.last_edit(*files, before=len(history.line))
            of_the_day = {} if edit is None else history.landing_at(edit).believed
            if path in of_the_day:
                believed[path] = of_the_day[path]
    return believed


def record_path(item: ItemFolder, file: RecordFile) -> str:
    """One that is in doubt need not be where it says."""
    if file.problem:
        return file.problem.path or ""
    assert file.record
    return f"{item.folder}/{file.record.file_name}"


def _content(snapshot: Snapshot, path: str) -> bytes:
    return normalise(snapshot.read(path, RECORD_BYTES) or b"")
