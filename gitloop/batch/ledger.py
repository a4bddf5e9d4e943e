"""A run's ledger: where each task stood when it was last looked at. `resume` checks it against git."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, TypeVar

from gitloop.batch.model import may_commit
from gitloop.errors import InputError
from gitloop.formats.text import decode
from gitloop.limits import OUTPUT_BYTES
from gitloop.trust.policy import is_item_id

VERSION = 1
PLANNED, PROVISIONED, RUNNING, REVIEW, READY, PARKED, MERGED, DONE, FAILED = STATES = (
    "planned", "provisioned", "running", "review", "pr-open", "parked", "merged", "done", "failed",
)  # fmt: skip
_ABSENT_IF_EMPTY = (
    "plan_slice",
    "synthetic_id_reason",
    "at_fault",
    "host",
    "pr_url",
    "pr_state",
    "pushed",
    "host_note",
)
_HINT = "put the file back if you have a copy; the tasks' branches and worktrees are untouched, and each is an item"
Stored = TypeVar("Stored", "LedgerTask", "Ledger")


@dataclass
class LedgerTask:
    """One task. The tasks of a unified group share an item, and with it all that changes as the run goes on."""

    id: str = ""
    route: str = ""
    plan_slice: str = ""
    synthetic_id_reason: str = ""
    title: str = ""
    tier: str = ""
    depth: str = ""
    worktree: str = ""
    branch: str = ""
    files: list[str] = field(default_factory=list)
    blockers: list[str] = field(default_factory=list)
    pr: int | None = None
    state: str = PLANNED
    item: str = ""
    wave: int = 1
    stacked_on: str = ""
    delegated: bool = False
    deferred: str = ""
    downgraded: str = ""
    promoted: str = ""
    note: str = ""
    """What it waits for, or why it failed."""
    failed_from: str = ""
    at_fault: str = ""
    """The task whose cycle stopped, which in a group may be another one."""
    built: bool = False
    """Its cycles have converged, and it has yet to be put on the branch that it is stacked on."""
    recheck: bool = False
    """A rebase has begun, and the goal has not passed since."""
    head: str = ""
    """The commit that was ready to land."""
    ready_at: int = 0
    tokens: int = 0
    pr_url: str = ""
    pr_state: str = ""
    pushed: list[str] = field(default_factory=list)
    """The commits that this run has pushed, which are all that it may force a push over."""
    host_note: str = ""
    """What the host last said of its pull request."""

    @property
    def over(self) -> bool:
        return self.state in (MERGED, DONE)

    @property
    def awaits_merge(self) -> bool:
        return self.state == READY or (self.state == PARKED and bool(self.head))


@dataclass
class Ledger:
    run_id: str = ""
    invocation: str = ""
    flags: dict[str, list[str]] = field(default_factory=dict)
    grouping: str = ""
    base: str = ""
    max: int = 1
    budget: int | None = None
    quiet_time: int = 0
    agent: str = ""
    host: str = ""
    planning_tokens: int = 0
    tasks: list[LedgerTask] = field(default_factory=list)
    decisions: list[dict[str, str]] = field(default_factory=list)
    edges: list[dict[str, str]] = field(default_factory=list)

    @cached_property
    def by_item(self) -> dict[str, list[LedgerTask]]:
        """The tasks by item, in the order in which they start."""
        units = defaultdict(list)
        for task in self.tasks:
            units[task.item].append(task)
        return dict(units)

    @cached_property
    def by_id(self) -> dict[str, LedgerTask]:
        return {task.id: task for task in self.tasks}

    @cached_property
    def dependents(self) -> dict[str, list[LedgerTask]]:
        """By item, the tasks that wait for it or are stacked on it."""
        waiting: dict[str, list[LedgerTask]] = {item: [] for item in self.by_item}
        for task in self.tasks:
            for other in filter(None, (*task.blockers, task.stacked_on)):
                waiting[self.by_id[other].item].append(task)
        return waiting

    def has(self, flag: str) -> bool:
        return any(flag in names for names in self.flags.values())

    @property
    def commits(self) -> bool:
        return may_commit(afk=self.has("afk"), automode=self.has("automode"))

    @property
    def spent(self) -> int:
        return self.planning_tokens + sum(task.tokens for task in self.tasks)

    @property
    def finished(self) -> bool:
        return all(task.over for task in self.tasks)


def ledger_json(ledger: Ledger) -> dict[str, Any]:
    return {"version": VERSION, **_plain(ledger), "tasks": [_plain(task) for task in ledger.tasks]}


def dump_ledger(ledger: Ledger) -> bytes:
    return json.dumps(ledger_json(ledger), indent=1).encode() + b"\n"


def parse_ledger(data: bytes, path: str) -> Ledger:
    """All of it, or nothing: no run is pieced together from part of a ledger."""
    try:
        content = json.loads(decode(data, path, OUTPUT_BYTES))
        if content["version"] != VERSION:
            message = f"the ledger's format version is {content['version']}, which this gitloop does not read"
            raise InputError("version", message, path=path, hint="upgrade gitloop")
        ledger = _stored(Ledger, content)
        ledger.tasks = [_stored(LedgerTask, task) for task in content["tasks"]]
        _require_whole(ledger)
    except json.JSONDecodeError as error:
        message = f"the ledger is not JSON: {error.msg}"
        raise InputError("bad-ledger", message, path=path, line=error.lineno, hint=_HINT) from None
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        why = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError("bad-ledger", f"the ledger cannot be trusted: {why}", path=path, hint=_HINT) from None
    return ledger


def _require_whole(ledger: Ledger) -> None:
    texts = [value for names in ledger.flags.values() for value in names]
    texts += [note[key] for note in ledger.decisions for key in ("at", "note")]
    texts += [edge[key] for edge in ledger.edges for key in ("from", "to", "grade", "reason")]
    texts += [value for task in ledger.tasks for value in (*task.files, *task.blockers, *task.pushed)]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("a list has something that is not text")
    if not ledger.tasks or len(ledger.by_id) != len(ledger.tasks) or ledger.max < 1:
        raise ValueError("it has no task, a task twice, or no room for one")
    for task in ledger.tasks:
        if task.state not in STATES or not is_item_id(task.item) or not task.worktree.startswith("/"):
            raise ValueError(f"the state, item or worktree of the task `{task.id}` is not one")
        if unknown := {*task.blockers, task.stacked_on or task.id} - ledger.by_id.keys():
            raise ValueError(f"the task `{task.id}` waits for `{min(unknown)}`, which it does not list")


def _key(name: str) -> str:
    return re.sub("_(.)", lambda found: found[1].upper(), name)


_KEYS = {one.name: _key(one.name) for kind in (LedgerTask, Ledger) for one in fields(kind)}


def _plain(value: LedgerTask | Ledger) -> dict[str, Any]:
    held = ((one.name, getattr(value, one.name)) for one in fields(value))
    return {_KEYS[name]: content for name, content in held if content or name not in _ABSENT_IF_EMPTY}


def _stored(kind: type[Stored], content: Any) -> Stored:
    """Each value has the type of its default. Where that is None, it may be a number."""
    value = kind()
    for name in (one.name for one in fields(kind)):
        if name in _ABSENT_IF_EMPTY and _KEYS[name] not in content:
            continue
        default, found = getattr(value, name), content[_KEYS[name]]
        if type(found) is not type(default) and not (default is None and type(found) is int):
            raise ValueError(f"`{_KEYS[name]}` has a value of the wrong kind")
        setattr(value, name, found)
    return value
