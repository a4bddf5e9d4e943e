"""The states of a task in a run, and the moves between them."""

from enum import StrEnum


class TaskState(StrEnum):
    PLANNED = "planned"
    PROVISIONED = "provisioned"
    RUNNING = "running"
    REVIEW = "review"
    READY = "pr-open"
    PARKED = "parked"
    MERGED = "merged"
    DONE = "done"
    FAILED = "failed"
    DROPPED = "dropped"


class Hold(StrEnum):
    """Why a task is parked until a person lets it go on."""

    QUESTION = "question"
    STOPPED = "stopped"


UNFIT = "worktree-unfit"
"""The rule of a failure that came before any agent. It is no fault of the task, so going on takes no signature."""
DROPPED_BY_A_PERSON = "dropped by a person"
"""The note of a task that `batch retry` can bring back, as it cannot one whose item was cancelled."""
WITH_AN_AGENT = frozenset({TaskState.RUNNING, TaskState.REVIEW})
AT_WORK = WITH_AN_AGENT | {TaskState.PROVISIONED}
"""A run that is killed leaves its tasks in these, and `resume` starts them as it starts those that wait."""
OVER = frozenset({TaskState.MERGED, TaskState.DONE, TaskState.DROPPED})
_NOT_OVER = frozenset(TaskState) - OVER

REACHED_FROM: dict[TaskState, frozenset[TaskState]] = {
    # Its worktree is gone, the budget defers it, or a person gives it another pass.
    TaskState.PLANNED: frozenset(TaskState),
    # It starts, or what a person did has given it more to do.
    TaskState.PROVISIONED: _NOT_OVER,
    TaskState.RUNNING: AT_WORK,
    TaskState.REVIEW: WITH_AN_AGENT,
    # Its work is finished, or its pull request was opened again.
    TaskState.READY: WITH_AN_AGENT | {TaskState.PARKED},
    # It waits for another task, an agent or a person; it is finished and blocks one; or its pull request was closed.
    TaskState.PARKED: AT_WORK | {TaskState.PLANNED, TaskState.READY},
    # A person may land a branch at any time.
    TaskState.MERGED: _NOT_OVER,
    # Nothing waits for it any more, or it is finished in a run that commits nothing.
    TaskState.DONE: WITH_AN_AGENT | {TaskState.MERGED},
    # An error may come even after a worker has finished its task.
    TaskState.FAILED: _NOT_OVER | {TaskState.DONE},
    TaskState.DROPPED: _NOT_OVER,
}
"""The legal moves: each state, and those from which a task may enter it."""


def may_move(old: TaskState, new: TaskState) -> bool:
    return old is new or old in REACHED_FROM[new]
