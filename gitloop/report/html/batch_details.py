"""This clone's batches. A ledger says how things stood when its run last looked, and a task may have landed since."""

import os
import shlex
from collections.abc import Container

from gitloop.batch.ledger import Ledger, LedgerTask
from gitloop.batch.runs import read_run, run_ids, tally
from gitloop.batch.states import TaskState
from gitloop.errors import GitloopError
from gitloop.git.repository import Repository
from gitloop.report.batch import retry_command, task_summary
from gitloop.report.data import Json, findings_json
from gitloop.report.html.item_details import failure

_AS_IN_THE_LEDGER = ("id", "item", "title", "state", "wave", "tier", "depth", "files", "note")


def batches_json(repo: Repository, landed: Container[str]) -> list[Json]:
    """Newest first. `landed` has the ids of the items that are on the base."""
    try:
        return [_batch(repo, name, landed) for name in reversed(run_ids(repo))]
    except OSError as error:
        return [_unreadable(repo, "ledgers", error)]


def _unreadable(repo: Repository, name: str, error: GitloopError | OSError) -> Json:
    finding = failure(error)
    finding = finding._replace(path=finding.path and os.path.relpath(finding.path, repo.root))
    return {"id": name, "findings": findings_json([finding])}


def _batch(repo: Repository, name: str, landed: Container[str]) -> Json:
    try:
        ledger = read_run(repo, name).ledger
    except (GitloopError, OSError) as error:
        return _unreadable(repo, name, error)
    _catch_up(ledger, landed)
    return {
        "id": name,
        "findings": [],
        "tally": tally(ledger),
        "command": f"gitloop batch {'clean' if ledger.finished else 'resume'} {shlex.quote(name)}",
        "finished": ledger.finished,
        "base": ledger.base,
        "spent": ledger.spent,
        "budget": ledger.budget,
        "tasks": [_task(ledger, task) for task in ledger.tasks],
        "edges": ledger.edges,
        "decisions": ledger.decisions,
    }


def _catch_up(ledger: Ledger, landed: Container[str]) -> None:
    """In memory only."""
    newly_landed = [task for task in ledger.tasks if task.item in landed and not task.over]
    for task in newly_landed:
        task.state, task.note, task.deferred = TaskState.MERGED, "", ""
    for task in newly_landed:
        for waiting in ledger.dependents[task.item]:
            if waiting.state is not TaskState.PARKED or waiting.awaits_merge:
                continue
            left = [name for name in waiting.blockers if not ledger.by_id[name].over]
            waiting.note = f"waits for {', '.join(left)}" if left else "what it waited for has landed"


def _task(ledger: Ledger, task: LedgerTask) -> Json:
    return {
        **{key: getattr(task, key) for key in _AS_IN_THE_LEDGER},
        "awaitsMerge": task.awaits_merge,
        "standing": task_summary(ledger, task),
        "command": retry_command(task, ledger.run_id) if task.state is TaskState.FAILED else "",
    }
