"""Writes the notes of a batch's task. They are committed with the task's next stage."""

from collections.abc import Callable, Sequence

from gitloop.actions.workspace import Workspace
from gitloop.errors import GitloopError, nearest
from gitloop.loops.named_files import TASK_NOTES
from gitloop.loops.task_notes import Exchange, TaskNotes, dump_task_notes
from gitloop.trust.layout import Address
from gitloop.verdict.cycles.feedback import storable


def note_answer(workspace: Workspace, address: Address, task: str, text: str) -> None:
    """A person's words, for the task's later prompts and its review. They answer its open question, if it has one."""
    answer = storable(text)
    if not answer:
        raise GitloopError("usage", "the answer is empty", hint="say what the agent should do")

    def answered(notes: TaskNotes) -> TaskNotes:
        return notes._replace(exchanges=(*notes.answered, Exchange(notes.open_question, answer)))

    _update(workspace, address, task, answered)


def note_question(workspace: Workspace, address: Address, task: str, text: str) -> None:
    """It takes the place of one that no one has answered."""
    asked = Exchange(storable(text))
    _update(workspace, address, task, lambda notes: notes._replace(exchanges=(*notes.answered, asked)))


def note_summary(workspace: Workspace, address: Address, task: str, text: str) -> None:
    _update(workspace, address, task, lambda notes: notes._replace(summary=storable(text)))


def note_unlisted(workspace: Workspace, address: Address, task: str, paths: Sequence[str]) -> None:
    _update(workspace, address, task, lambda notes: notes._replace(unlisted=tuple(sorted({*notes.unlisted, *paths}))))


def _update(workspace: Workspace, address: Address, task: str, change: Callable[[TaskNotes], TaskNotes]) -> None:
    with workspace.lock(address):
        item = workspace.judge().item(address)
        known = [one.id for one in item.tasks]
        if task not in known:
            raise GitloopError("unknown-task", f"{address.key} has no task `{task}`", hint=nearest(task, known))
        old = item.task_notes.get(task, TaskNotes())
        new = change(old)
        if new != old:
            workspace.write(item.path(TASK_NOTES), dump_task_notes({**item.task_notes, task: new}))
