"""The runs of a clone: finding one, holding it, and writing what happens in it."""

import contextlib
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from threading import RLock
from typing import TypedDict, Unpack

from gitloop.batch.ledger import Decision, Ledger, LedgerTask, QueueEntry, Topic, dump_ledger, parse_ledger
from gitloop.batch.states import Hold, TaskState, may_move
from gitloop.errors import GitloopError, InputError, Refusal, nearest
from gitloop.git import branches
from gitloop.git.repository import Repository, pass_lock_to_git
from gitloop.git.snapshot import Tree
from gitloop.git.writing.worktrees import command_to_reach
from gitloop.hosts.host import PullState
from gitloop.limits import OUTPUT_BYTES
from gitloop.system.atomic_write import write_atomic
from gitloop.system.locks import is_locked, locked
from gitloop.trust.charter import Charter, parse_charter
from gitloop.trust.layout import CHARTER, RECORDS, Address
from gitloop.verdict.judge import Judge

_LONGER_THAN_A_LOOK = 0.1
"""In seconds. `is_live` takes the lock for a moment."""


class Changes(TypedDict, total=False):
    """The fields of a `LedgerTask` that change for a whole item. Its state changes only through `BatchRun.move`."""

    worktree: str
    deferred: str
    note: str
    failed_from: str
    failure_rule: str
    at_fault: str
    built: bool
    recheck: bool
    head: str
    ready_at: int
    pr: int
    pr_url: str
    pr_state: PullState
    pushed: list[str]
    host_note: str
    queue: QueueEntry | None
    held: Hold | None
    approved: bool
    refusals: int


class BatchRun:
    """`run-ID.json` is the ledger. `run-ID/` has what was signed: the battle plan, the records and the charters."""

    def __init__(self, repo: Repository, ledger: Ledger) -> None:
        self.repo = repo
        self.ledger = ledger
        self.id = ledger.run_id
        self.folder = runs_folder(repo) / f"run-{self.id}"
        self.changed: Callable[[], None] = lambda: None
        self.is_saved = True
        """False for a copy that is only brought up to date in order to be shown."""
        self._writing = RLock()
        self._gathering = False
        self._unsaved = False

    def move(self, item: str, state: TaskState, **changes: Unpack[Changes]) -> bool:
        """As `mark`, with a new state."""
        with self._writing:
            old = self.ledger.by_item[item][0].state
            assert may_move(old, state), f"{item} cannot go from {old} to {state}"
            return self._set(item, {"state": state, "failure_rule": "", "held": None, "approved": False, **changes})

    def mark(self, item: str, **changes: Unpack[Changes]) -> bool:
        """Changes every task of an item, and says whether any of it was new."""
        return self._set(item, changes)

    def _set(self, item: str, values: Mapping[str, object]) -> bool:
        is_new = False
        with self.at_once():
            for task in self.ledger.by_item[item]:
                for name, value in values.items():
                    is_new |= getattr(task, name) != value
                    setattr(task, name, value)
            self._unsaved |= is_new
        return is_new

    @contextlib.contextmanager
    def at_once(self) -> Iterator[None]:
        """Whatever is marked inside is written together."""
        with self._writing:
            nested, self._gathering = self._gathering, True
            try:
                yield
            finally:
                self._gathering = nested
            if self._unsaved and not nested:
                self._unsaved = False
                self.save()
                self.changed()

    def decide(self, topic: Topic, note: str) -> bool:
        """Whether it is new."""
        decision = Decision(at=topic, note=note)
        with self._writing:
            if decision in self.ledger.decisions:
                return False
            self.ledger.decisions.append(decision)
            self.save()
        return True

    def save(self) -> None:
        with self._writing:
            if self.is_saved:
                write_atomic(f"{self.folder}.json", dump_ledger(self.ledger))

    @contextlib.contextmanager
    def editing(self) -> Iterator[None]:
        """For a change that `mark` cannot make. No other thread writes meanwhile, and it is saved as one."""
        with self.at_once():
            yield
            self._unsaved = True

    @property
    def is_live(self) -> bool:
        """Whether some process holds the run."""
        return self.folder.is_dir() and is_locked(str(self.folder))

    def task(self, name: str) -> LedgerTask:
        """By its id, or its item's."""
        found = self.ledger.by_id.get(name) or next(iter(self.ledger.by_item.get(name, ())), None)
        if found is None:
            hint = nearest(name, [*self.ledger.by_id])
            raise GitloopError("unknown-task", f"the run {self.id} has no task `{name}`", hint=hint)
        return found

    def charter_path(self, item: str) -> Path:
        return self.folder / "items" / item / CHARTER

    def charter(self, item: str) -> Charter:
        path = self.charter_path(item)
        return parse_charter(path.read_bytes(), str(path))

    def signed_files(self, item: str) -> dict[str, bytes]:
        """What goes into an item's folder. A record that `retry` or `add` signed is kept beside that item's charter."""
        own = self.charter_path(item)
        folders = [own.parent] if self.ledger.by_item[item][0].added else [self.folder, own.parent]
        paths = [path for folder in folders for path in sorted(folder.glob(f"{RECORDS}/[!.]*"))]
        return {**{f"{RECORDS}/{path.name}": path.read_bytes() for path in paths}, CHARTER: own.read_bytes()}

    @property
    def last_seen(self) -> float:
        """When a person last gave a `batch` command in this clone."""
        with contextlib.suppress(FileNotFoundError):
            return (runs_folder(self.repo) / "seen").stat().st_mtime
        return 0


def note_presence(repo: Repository) -> None:
    """Restarts the quiet time of `--afk`. A clone with no run is left as it is."""
    with contextlib.suppress(OSError):
        (runs_folder(repo) / "seen").touch()


def run_ids(repo: Repository) -> list[str]:
    """Oldest first."""
    paths = sorted(runs_folder(repo).glob("run-*.json"), key=lambda path: (path.stat().st_mtime_ns, path.name))
    return [path.stem.removeprefix("run-") for path in paths]


def _last_run_with(repo: Repository, item: str) -> str | None:
    """The last run that has this item as a task."""
    held = [run for run in run_ids(repo) if (runs_folder(repo) / f"run-{run}" / "items" / item).is_dir()]
    return held[-1] if held else None


def read_run(repo: Repository, run_id: str) -> BatchRun:
    known = run_ids(repo)
    if run_id not in known:
        hint = f"this clone has: {', '.join(known)}" if known else "start one with `gitloop batch start`"
        raise GitloopError("unknown-run", f"there is no run `{run_id}`", hint=hint)
    path = runs_folder(repo) / f"run-{run_id}.json"
    with path.open("rb") as file:
        ledger = parse_ledger(file.read(OUTPUT_BYTES + 1), str(path))
    if ledger.run_id != run_id:
        message = f"this is the ledger of the run `{ledger.run_id}`"
        raise InputError("bad-ledger", message, path=str(path), hint="give the file its own name back")
    return BatchRun(repo, ledger)


def candidates(repo: Repository, run_id: str | None) -> list[BatchRun]:
    """The run that is named, else those that are unfinished, else the last one."""
    if run_id is not None:
        return [read_run(repo, run_id)]
    runs = [read_run(repo, known) for known in run_ids(repo)]
    if not runs:
        raise GitloopError("unknown-run", "this clone has no run", hint="start one with `gitloop batch start`")
    return [run for run in runs if not run.ledger.finished] or runs[-1:]


def find_run(repo: Repository, run_id: str | None) -> BatchRun:
    first, *others = found = candidates(repo, run_id)
    if others:
        listing = "".join(f"\n{run.id}: {tally(run.ledger)}; {run.ledger.invocation}" for run in found)
        hint = f"give the id of one, such as {first.id}: after the command, or with --run if the command names tasks"
        raise GitloopError("ambiguous-run", f"{len(found)} runs are unfinished{listing}", hint=hint)
    return first


def run_with(repo: Repository, run_id: str | None, names: Sequence[str]) -> BatchRun:
    """Of several unfinished runs, the one that has these tasks, if only one has."""
    having = [run for run in candidates(repo, run_id) if names and run.ledger.by_id.keys() >= set(names)]
    return having[0] if len(having) == 1 else find_run(repo, run_id)


def tally(ledger: Ledger) -> str:
    return ", ".join(f"{count} {state}" for state, count in Counter(task.state for task in ledger.tasks).items())


@contextlib.contextmanager
def holding_run(found: BatchRun) -> Iterator[BatchRun]:
    """One process at a time. A git command that outlived a killed one holds the second lock, and is waited for."""
    if not os.path.isdir(found.folder / "items"):
        hint = "put the folder back if you have a copy; else go on with `gitloop run` in each task's worktree"
        raise InputError("bad-ledger", "the run's signed files are gone", path=str(found.folder), hint=hint)
    what = f"the run {found.id}"
    with (
        locked(str(found.folder), what, wait_seconds=_LONGER_THAN_A_LOOK),
        locked(f"{found.folder}/items", what) as lock,
        pass_lock_to_git(lock),
    ):
        yield read_run(found.repo, found.id)


def runs_folder(repo: Repository) -> Path:
    return Path(repo.common_dir, "gitloop", "runs")


def branch_taken(judge: Judge, item: str) -> Refusal | None:
    """A batch makes each branch itself, and takes none over."""
    repo, address, base = judge.snapshot.repo, Address(item), judge.base.branch
    branch = address.branch
    tip = branches.local(repo, branch)
    if tip is None:
        return None
    rename = f"`git branch -m {branch} NAME`"
    if run := _last_run_with(repo, item):
        hint = f"the run {run} made it: `gitloop batch resume {run}` goes on with it; to start afresh, {rename}"
    elif judge.change.exists(address) or Tree.of(repo, tip.commit).files(address.folder(judge.policy)):
        hint = (
            f"to go on without a batch, {command_to_reach(repo, branch)} and `gitloop run`; for a batch,"
            " commit its documents there,"
            f" then `gitloop land {item} && git switch {base} && git branch -d {branch}`"
        )
    else:
        hint = f"rename it with {rename}, or leave the task out with --drop"
    return Refusal("branch-exists", f"the branch {branch} is already there, and a batch makes its own", hint=hint)
