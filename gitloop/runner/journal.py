"""What the runner remembers of a step until it is committed, so that a crash loses nothing and hides nothing."""

import contextlib
import json
import os
from typing import Any, NamedTuple

from gitloop.git.repository import Oid
from gitloop.git.snapshot import TreeEntry
from gitloop.system.atomic_write import write_atomic
from gitloop.trust.steps import Step


class Journal(NamedTuple):
    node: str
    stage: str
    ended: int
    """How often this stage had ended, or this node had been claimed, when the step began."""
    message: str
    head: str | None
    before: tuple[Step, ...]
    """The whole change, as it was when the step began."""
    own: list[str] | None = None
    """The paths that the step had changed when its run stopped. None while it runs, and after a kill."""
    unfinished: bool = False
    """Its run stopped before it passed. If it has ended since, a person ended it, and the commit is theirs."""


def read_journal(path: str) -> Journal | None:
    with contextlib.suppress(TypeError, ValueError):
        journal = Journal(*read_note(path))
        steps = (Step(name, _entry(old), _entry(new)) for name, old, new, _ in journal.before)
        return journal._replace(before=tuple(steps))
    return None


def read_note(path: str) -> Any:
    """None if it is missing or spoilt. The files in the worktree are the truth, and a note only adds to them."""
    with contextlib.suppress(OSError, ValueError), open(path, "rb") as file:
        return json.load(file)
    return None


def write_note(path: str, content: Any) -> None:
    write_atomic(path, json.dumps(content).encode())


def drop_note(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


def _entry(pair: Any) -> TreeEntry | None:
    return TreeEntry(pair[0], Oid(pair[1])) if pair else None
