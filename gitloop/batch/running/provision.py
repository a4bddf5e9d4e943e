"""Gives an item of a batch its worktree, its branch and its first commit. Every step may be done twice."""

import os
from collections.abc import Callable, Sequence

from gitloop.actions.commit_judged import commit_judged
from gitloop.actions.pointer.move import moving_pointer, require_usable
from gitloop.actions.workspace import Workspace
from gitloop.actions.worktree.made_files import begin_list
from gitloop.batch.ledger import LedgerTask, Topic
from gitloop.batch.runs import BatchRun
from gitloop.errors import Refusal
from gitloop.git import ancestry, branches, main_checkout
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.git.sparse import require_on_disk
from gitloop.git.working_tree import WorkingTree
from gitloop.git.writing import worktrees
from gitloop.git.writing.fast_forward import fast_forward
from gitloop.loops.model import TASK_LOOP
from gitloop.system.atomic_write import write_atomic
from gitloop.system.locks import locked
from gitloop.system.process import clean_environment
from gitloop.trust.layout import STATE, Address
from gitloop.trust.policy import Policy


def add_worktree(run: BatchRun, policy: Policy, task: LedgerTask, start: Oid, say: Callable[[str, str], None]) -> None:
    """One at a time, over all runs: two could take one branch, and git can stumble over a half-added worktree."""
    with locked(str(run.folder.parent), "a task's worktree", wait_seconds=3600):
        _add_worktree(run, policy, task, start, say)


def _add_worktree(run: BatchRun, policy: Policy, task: LedgerTask, start: Oid, say: Callable[[str, str], None]) -> None:
    repo = run.repo
    held = worktrees.folder_of(repo, task.branch)
    if os.path.isdir(task.worktree):
        is_checked_out_there = held and os.path.samefile(held, task.worktree)
        if is_checked_out_there and not task.has_begun(policy):
            _catch_up(repo, task.branch, start)
        if is_checked_out_there or worktrees.is_being_rebased(repo, task.branch):
            return
    tip = branches.at_ref(repo, f"refs/heads/{task.branch}")
    files = Tree.of(repo, tip).files(Address(task.item).folder(policy))
    ours = not files.keys().isdisjoint(name for name in run.signed_files(task.item) if name.endswith("-batch.yaml"))
    if tip and not ours and (held or not ancestry.is_ancestor(repo, tip, start)):
        raise Refusal("branch-exists", f"the branch {task.branch} was not made by this run", hint="rename it")
    if held:
        run.mark(task.item, worktree=held)  # a person has moved it
    elif os.path.lexists(task.worktree) and os.listdir(task.worktree):
        hint = f"run `git switch {task.branch}` there, or move the folder away"
        raise Refusal("worktree-moved", f"{task.worktree} is not on the branch {task.branch}", hint=hint)
    else:
        hook_output = worktrees.add(repo, task.worktree, task.branch, None if tip else start)
        with Repository.discover(task.worktree, clean_environment()) as added:
            write_atomic(main_checkout.note_path(added), os.fsencode(main_checkout.main_checkout(repo)))
            begin_list(added)
        if hook_output is not None:
            _tell_of_failed_hook(run, task, hook_output, say)


def _catch_up(repo: Repository, branch: str, start: Oid) -> None:
    """What mends a set-up that failed may have landed since the worktree was made."""
    tip = branches.at_ref(repo, f"refs/heads/{branch}")
    if tip and tip != start and ancestry.is_ancestor(repo, tip, start):
        fast_forward(repo, branch, tip, start, "gitloop batch")


def _tell_of_failed_hook(run: BatchRun, task: LedgerTask, output: str, say: Callable[[str, str], None]) -> None:
    last_lines = " / ".join(line[:200] for line in output.splitlines()[-3:]) or "nothing"
    note = f"the post-checkout hook failed in a new worktree, which is used all the same; it said: {last_lines}"
    if run.decide(Topic.WORKTREE, note):
        say(task.id, note)


def start_item(run: BatchRun, workspace: Workspace, task: LedgerTask) -> None:
    address = Address(task.item)
    folder, signed = address.folder(workspace.policy), run.signed_files(task.item)
    state = workspace.judge().item(address, TASK_LOOP).state
    started = state is not None and state.loop == TASK_LOOP

    def write() -> None:
        for name, data in signed.items():
            workspace.write(f"{folder}/{name}", data)
        if state and not started:
            require_on_disk(workspace.repo, f"{folder}/{STATE}")
            os.unlink(os.path.join(workspace.repo.root, folder, STATE))  # the batch record has changed its loop
        require_usable(workspace.judge().verdict(address))

    head = Tree.of(workspace.repo, workspace.repo.commit("HEAD"))
    if started and all(head.read(f"{folder}/{name}", len(data) * 2) == data for name, data in signed.items()):
        return
    with moving_pointer(workspace, address, write):
        pass
    if run.ledger.commits:
        verb = "retry" if head.files(folder).keys() & signed.keys() else "start"
        title = " ".join("".join(c if c.isprintable() else " " for c in task.title).split())
        commit_folder(workspace, folder, f"[{task.item}] {verb}: {title}")


def commit_folder(workspace: Workspace, folder: str, message: str, also: Sequence[str] = ()) -> None:
    """Hidden files are left: they are an editor's, or what a crash left of a write."""
    tree = WorkingTree(workspace.repo)
    paths = {*(f"{folder}/{name}" for name in tree.files(folder)), *also}
    commit_judged(workspace, tree.code(paths), paths, message)
