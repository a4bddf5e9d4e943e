"""The moves between a task's states. A run makes none that the table lacks, whatever state it finds a task in."""

import json
import re
import shutil
from pathlib import Path

import pytest

from gitloop.batch.runs import BatchRun
from gitloop.batch.states import REACHED_FROM, TaskState
from gitloop.git.repository import Repository
from tests.support.batches import BatchRepo, ledger_of, ledger_task, task

STATES = [state.value for state in TaskState]


def test_every_state_is_in_the_table_and_in_the_docs():
    page = (Path(__file__).parents[2] / "docs/reference/batch-runs.md").read_text()
    table = page.partition("| State | Meaning |")[2].partition("\n\n")[0]
    assert re.findall(r"`([\w-]+)`", " ".join(re.findall(r"(?m)^\|(.*?)\|", table))) == STATES
    assert set(REACHED_FROM) == set(TaskState)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("planned", "running"),
        ("provisioned", "pr-open"),
        ("failed", "pr-open"),
        ("pr-open", "done"),
        ("merged", "failed"),
    ],
)
def test_a_move_that_the_table_lacks_changes_nothing(sandbox, old, new):
    repo = sandbox.governed(hooks=False)
    with Repository.discover(str(repo.path), sandbox.env) as opened:
        run = BatchRun(opened, ledger_of(ledger_task("a", state=TaskState(old))))
        with pytest.raises(AssertionError, match=f"a cannot go from {old} to {new}"):
            run.move("a", TaskState(new), note="moved")
    assert run.ledger.tasks == [ledger_task("a", state=TaskState(old))]


def put_each_in_its_state(project, **keys):
    """Each task is named for a state. Gives the states in which `resume` leaves them."""
    ledger = json.loads(project.ledger_path.read_text())
    for one in ledger["tasks"]:
        if one["id"] in STATES:
            one.update(state=one["id"], **keys)
    project.ledger_path.write_text(json.dumps(ledger))
    project.batch("resume", code=None)
    return {name: project.states[name] for name in STATES}


def test_a_run_goes_on_from_every_state(sandbox):
    project = BatchRepo.of(sandbox, *map(task, STATES))
    project.start()
    calls = project.calls
    ready, over = dict.fromkeys(STATES, "pr-open"), {"merged": "done", "done": "done", "dropped": "dropped"}
    assert put_each_in_its_state(project, head="") == ready | over | {"failed": "failed"}

    for name in STATES:
        shutil.rmtree(project.worktree(name).path)
    assert put_each_in_its_state(project, built=True) == ready | {"dropped": "dropped"}

    project.git("merge", "-qm", "Land them all", *(f"work/{name}" for name in STATES))
    assert put_each_in_its_state(project) == dict.fromkeys(STATES, "done") | {"dropped": "dropped"}
    assert project.calls == calls


def test_a_task_that_has_to_wait_or_gets_no_worktree_stops_from_every_state(sandbox):
    tasks = [task(name, declaredBlockers=["first"]) for name in STATES]
    project = BatchRepo.of(sandbox, task("first"), *tasks)
    project.start()
    for name in STATES:
        project.worktree(name).path.mkdir()
        project.worktree(name).write("mine.txt", "not a worktree")
    settled = {"pr-open": "pr-open", "merged": "done", "done": "done", "failed": "failed", "dropped": "dropped"}
    assert put_each_in_its_state(project) == dict.fromkeys(STATES, "parked") | settled
    assert put_each_in_its_state(project, blockers=[]) == dict.fromkeys(STATES, "failed") | settled
