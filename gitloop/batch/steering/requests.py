"""Only the process that holds a run writes its ledger. Any other leaves a request in the run's folder.

A request gives no right: what a task may do is in its signed charter.
"""

import contextlib
import json
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
from ulid import ULID

from gitloop.batch.ledger import LedgerTask
from gitloop.batch.model import EdgeJson
from gitloop.batch.runs import BatchRun, holding_run
from gitloop.errors import GitloopError, InputError
from gitloop.system.atomic_write import write_atomic

_POLL = 0.1


class _Request(msgspec.Struct, kw_only=True, tag=True, rename="camel"):
    items: list[str] = msgspec.field(default_factory=list)
    """Those that must not be at work when it is applied."""
    note: str = ""
    """For the run's decisions."""


class StopRun(_Request):
    pass


class Stop(_Request):
    pass


class Drop(_Request):
    pass


class GoOn(_Request):
    """For tasks that failed, were held or were dropped. One that was signed again may have more files."""


class Recheck(_Request):
    """For ready tasks that could not land."""


class Add(_Request):
    tasks: list[LedgerTask]
    edges: list[EdgeJson]
    planning_tokens: int


Request = StopRun | Stop | Drop | GoOn | Recheck | Add


def pending(run: BatchRun) -> Iterator[tuple[Path, Request]]:
    """Oldest first. Whoever applies one deletes its file."""
    for path in sorted(run.folder.glob("requests/[!.]*.json")):
        try:
            yield path, msgspec.convert(json.loads(path.read_bytes()), Request)
        except ValueError as error:
            message = f"the request cannot be read: {error}"
            raise InputError("bad-ledger", message, path=str(path), hint="delete it, and ask again") from None


@contextlib.contextmanager
def handed_over(run: BatchRun, request: Request) -> Iterator[BatchRun | None]:
    """None once a live run has taken the request. Otherwise the run, held, with the request still pending."""
    path = run.folder / "requests" / f"{ULID()}.json"
    write_atomic(path, json.dumps(msgspec.to_builtins(request)).encode())
    with contextlib.ExitStack() as held:
        yield _held_unless_taken(run, path, held)


def _held_unless_taken(run: BatchRun, request: Path, held: contextlib.ExitStack) -> BatchRun | None:
    while request.exists():
        if not run.is_live:
            try:
                return held.enter_context(holding_run(run))
            except GitloopError as error:
                if error.finding.rule != "busy":
                    raise
        time.sleep(_POLL)
    return None
