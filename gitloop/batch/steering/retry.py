"""`batch retry`: which tasks may go on, and one signature that gives each failed one another pass."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gitloop.actions.signing.objections import rejections_to_show
from gitloop.actions.task_notes import note_answer
from gitloop.actions.workspace import Workspace
from gitloop.batch.batch_record import signed_record
from gitloop.batch.ledger import LedgerTask
from gitloop.batch.runs import BatchRun
from gitloop.batch.states import UNFIT, Hold, TaskState
from gitloop.errors import GitloopError, Refusal, as_command
from gitloop.git import branches
from gitloop.git.repository import Repository
from gitloop.git.snapshot import Tree
from gitloop.keys.identity import SigningIdentity
from gitloop.system.atomic_write import write_atomic
from gitloop.system.process import clean_environment
from gitloop.trust.change import Change
from gitloop.trust.charter import CharterTask, dump_charter
from gitloop.trust.layout import RECORDS, Address
from gitloop.trust.policy import Policy, is_inside
from gitloop.trust.records import Record
from gitloop.verdict.cycles.feedback import storable
from gitloop.verdict.judge import Judge


class Retry(NamedTuple):
    task: LedgerTask
    message: str
    more_files: Sequence[str]

    def needs_signature(self, policy: Policy) -> bool:
        """An answer, or leave to go on, gives a task nothing that its charter did not."""
        has_nowhere_to_keep_words = bool(self.message) and not self.task.has_begun(policy)
        has_failed = self.task.state is TaskState.FAILED and self.task.failure_rule != UNFIT
        return has_failed or bool(self.more_files) or has_nowhere_to_keep_words


def retries(run: BatchRun, names: Sequence[str], *, failed: bool, message: str, files: Sequence[str]) -> list[Retry]:
    """The message and the files are for the tasks that are named; with none named, for all that failed."""
    if stray := next((path for path in files if not is_inside(path.removesuffix("/"))), None):
        raise GitloopError("usage", f"`{stray}` is not a path from the repository's root", hint="write src/app.py")
    message = storable(message.strip())
    by_item = {task.item: Retry(task, message, files) for task in map(run.task, names)}
    for task in run.ledger.first_tasks if failed else ():
        if task.state is TaskState.FAILED and task.item not in by_item:
            at_fault = run.task(task.at_fault or task.id)
            by_item[task.item] = Retry(at_fault, "", ()) if names else Retry(at_fault, message, files)
    if not by_item:
        raise Refusal("not-failed", f"no task of the run {run.id} has failed", hint="run `gitloop batch resume`")
    for retry in by_item.values():
        _require_stopped(retry)
    return list(by_item.values())


def _require_stopped(retry: Retry) -> None:
    task = retry.task
    if task.awaits_merge:
        hint = f"to send it back, run {as_command('gitloop', 'review', task.item, '--reject', '-m', 'TEXT')}"
        raise Refusal("not-failed", f"{task.id} has not failed: it is ready for review", hint=hint)
    if not task.may_be_retried:
        raise Refusal("not-failed", f"{task.id} has not failed: it is {task.state}", hint="run `gitloop batch resume`")
    if task.at_fault not in ("", task.id):
        message = f"{task.id} has not failed: {task.at_fault}, of the same group, has"
        raise Refusal("not-failed", message, hint=f"run `gitloop batch retry {task.at_fault}`")
    if task.held is Hold.QUESTION and not retry.message:
        raise GitloopError("usage", f"{task.id} waits for an answer: {task.note}", hint="give it with -m TEXT")


def rejections(workspace: Workspace, task: LedgerTask) -> list[Record]:
    """Those on a task's branch, for the person who is asked to sign for it again."""
    tip = branches.at_ref(workspace.repo, f"refs/heads/{task.branch}")
    if tip is None:
        return []
    return rejections_to_show(
        Judge(Change(workspace.base, Tree.of(workspace.repo, tip), [tip]), workspace.cache), Address(task.item)
    )


def sign_again(workspace: Workspace, identity: SigningIdentity, run: BatchRun, wanted: Sequence[Retry]) -> None:
    """One record binds every new charter, and is kept beside each."""
    charters, known = {}, []
    for retry in wanted:
        item, charter = retry.task.item, run.charter(retry.task.item)
        tasks = tuple(_widened(one, retry) if one.id == retry.task.id else one for one in charter.tasks)
        charters[item] = dump_charter(replace(charter, tasks=tasks))
        known += re.findall(rf"(?m)^{RECORDS}/(\w+)-batch\.yaml$", "\n".join(run.signed_files(item)))
    comment = f"retry {', '.join(retry.task.id for retry in wanted)}"
    signed = signed_record(workspace, identity, run.id, charters, {}, comment, list(dict.fromkeys(known)))
    for item, data in charters.items():
        path = run.charter_path(item)
        for name, content in signed.items():
            write_atomic(path.parent / name, content)
        write_atomic(path, data)


def pass_on_words(retry: Retry) -> None:
    """For a retry that is not signed. Its message is kept with the task, for its agents and its reviewer."""
    task = retry.task
    if retry.message:
        with Repository.discover(task.worktree, clean_environment()) as worktree:
            note_answer(Workspace(worktree), Address(task.item), task.id, retry.message)


def _widened(task: CharterTask, retry: Retry) -> CharterTask:
    prompt = task.prompt
    if retry.message:
        prompt += f"\n\nA person who saw an earlier try adds:\n\n{retry.message}"
    files = tuple(dict.fromkeys([*task.files, *retry.more_files]))
    return replace(task, files=files, prompt=prompt, retries=task.retries + 1)
