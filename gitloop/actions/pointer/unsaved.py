"""What this worktree knows of the moves that its decisions have made, until the state has them too."""

import contextlib
import json
import os
from pathlib import Path
from typing import NamedTuple

from gitloop.actions.workspace import Workspace
from gitloop.system.atomic_write import write_atomic
from gitloop.trust.layout import Address


class Unsaved(NamedTuple):
    told: list[str]
    """The moves that the event log and the `notify` commands have had."""
    baselines: dict[str, str]
    """Of each cycle that they entered."""


def read_unsaved(workspace: Workspace, address: Address) -> Unsaved:
    """A note that is lost costs an event that is told twice."""
    if workspace.tells_people:
        with contextlib.suppress(OSError, ValueError, TypeError):
            return Unsaved(*json.loads(Path(workspace.note_path(address, "unsaved")).read_bytes()))
    return Unsaved([], {})


def keep_unsaved(workspace: Workspace, address: Address, unsaved: Unsaved | None) -> None:
    path = workspace.note_path(address, "unsaved")
    if not workspace.tells_people:
        return
    with contextlib.suppress(OSError):
        if unsaved is None:
            os.unlink(path)
        else:
            write_atomic(path, json.dumps(unsaved).encode())
