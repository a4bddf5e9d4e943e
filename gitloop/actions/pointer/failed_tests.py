"""The last failure of an item's tests. It is kept in the git directory, because their output may hold secrets."""

import contextlib
import json
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from gitloop.errors import Finding
from gitloop.system.atomic_write import write_atomic
from gitloop.system.clock import now
from gitloop.trust.change import Change
from gitloop.trust.layout import Address
from gitloop.verdict.litter import untracked_work


class FailedTests(NamedTuple):
    at: str
    message: str
    """The command and how it ended, then the last lines that it printed."""


def keep_failure(change: Change, address: Address, failure: Finding) -> None:
    """No verdict rests on it, so a git directory that cannot be written stops nothing."""
    content = {"code": _digest(change), "at": now(), "message": failure.message}
    with contextlib.suppress(OSError):
        write_atomic(_path(change, address), json.dumps(content).encode(), mode=0o600)


def forget_failure(change: Change, address: Address) -> None:
    with contextlib.suppress(OSError):
        _path(change, address).unlink()


def last_failure(change: Change, address: Address) -> FailedTests | None:
    """None once the code or the commands are not those that failed. A damaged file is no failure."""
    try:
        kept = json.loads(_path(change, address).read_bytes())
        code, failure = kept["code"], FailedTests(str(kept["at"]), str(kept["message"]))
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return failure if code == _digest(change) else None


def _path(change: Change, address: Address) -> Path:
    return Path(change.repo.common_dir, "gitloop", "failed-tests", f"{address.key.replace('/', '+')}.json")


def _digest(change: Change) -> str:
    """Of the commands and of every file outside the items' folders. Committing the files does not alter it."""
    deltas = change.deltas(untracked_work(change.snapshot))
    code = [delta for delta in deltas if not change.policy.any_item_of(delta.path)]
    return sha256(json.dumps([change.policy.tests, change.fork.oid, code]).encode()).hexdigest()
