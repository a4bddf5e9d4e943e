"""Prepares a task's worktree with the policy's `copy` and `setup`."""

from hashlib import sha256
from pathlib import Path

from gitloop.actions.workspace import Workspace
from gitloop.actions.worktree.copies import copy_to_worktree
from gitloop.actions.worktree.made_files import recording_set_up
from gitloop.batch.running.hooks_path import keeping_hooks_path
from gitloop.batch.runs import BatchRun
from gitloop.errors import Refusal
from gitloop.git.repository import Repository
from gitloop.loops.lock_files import LOCK_FILES
from gitloop.system.atomic_write import write_atomic
from gitloop.system.process import run_command

_READ_BY_SET_UP = (*LOCK_FILES, "requirements*.txt", ".gitmodules")


def set_up(run: BatchRun, workspace: Workspace) -> None:
    """Does nothing if it has passed here with these settings and these lock files."""
    repo, policy = workspace.repo, workspace.policy
    if not (policy.setup or policy.copy.written):
        return
    mark, inputs = _mark(repo), _inputs(workspace)
    if mark.exists() and mark.read_bytes() == inputs:
        return
    forget_set_up(repo)
    with recording_set_up(repo), keeping_hooks_path(run, repo):
        copy_to_worktree(repo, policy)
        for command in policy.setup:
            workspace.progress(f"running {command}")
            outcome = run_command(command, repo.root, policy.timeout)
            if outcome.code != 0:
                message = f"`{command}` {outcome.describe(policy.timeout)}\n{outcome.tail()}"
                raise Refusal("setup-failed", message.strip())
    write_atomic(mark, inputs)


def forget_set_up(repo: Repository) -> None:
    """The next `set_up` does it all again."""
    _mark(repo).unlink(missing_ok=True)


def _mark(repo: Repository) -> Path:
    return Path(repo.git_dir, "gitloop", "set-up")


def _inputs(workspace: Workspace) -> bytes:
    policy = workspace.policy
    locks = workspace.repo.git(
        "ls-files", "-z", "--stage", "--", *(f":(top,glob)**/{name}" for name in _READ_BY_SET_UP)
    )
    return sha256(ascii((policy.setup, policy.copy.written, locks)).encode()).hexdigest().encode()
