"""Tries set-up and the tests once a run, in the first fresh worktree, before any agent is paid."""

from pathlib import Path

from gitloop.actions.run_tests import Failure, first_failure
from gitloop.actions.workspace import Workspace
from gitloop.batch.ledger import LedgerTask, Topic
from gitloop.batch.running.put_back import putting_back
from gitloop.batch.running.set_up import forget_set_up, set_up
from gitloop.batch.runs import BatchRun
from gitloop.batch.states import UNFIT, TaskState
from gitloop.errors import Refusal
from gitloop.git.changes import all_paths
from gitloop.git.main_checkout import main_checkout
from gitloop.git.repository import Repository
from gitloop.git.snapshot import Tree
from gitloop.git.writing.checkout import matches_worktree
from gitloop.install.project_setup import propose
from gitloop.loops.task_files import covering
from gitloop.runner.journal import read_note, write_note
from gitloop.system.atomic_write import write_atomic
from gitloop.system.locks import locked
from gitloop.system.process import clean_environment, stop_if_cancelled
from gitloop.trust.policy import CONFIG_PATH

_PASSED, _FAILED, _RED = "passed", "failed", "red.json"


def set_up_and_try(run: BatchRun, workspace: Workspace, task: LedgerTask) -> None:
    """Returns when an agent may start in this worktree. The first worker that has set up makes the trial."""
    folder = _folder(run)
    if (folder / _PASSED).exists() or task.has_begun(workspace.policy):
        set_up(run, workspace)
        return
    _require_not_failed(folder, workspace.repo)
    set_up_failure = None
    try:
        set_up(run, workspace)
    except Refusal as refusal:
        set_up_failure = refusal
    folder.mkdir(exist_ok=True)
    with locked(str(folder), "the trial of a fresh worktree", wait_seconds=float("inf")):
        stop_if_cancelled()
        _require_not_failed(folder, workspace.repo)
        if not (folder / _PASSED).exists():
            why = set_up_failure.finding.message if set_up_failure else _why_tests_cannot_run(run, workspace, task)
            if why:
                write_atomic(folder / _FAILED, task.id.encode())
                forget_set_up(workspace.repo)
                raise Refusal("worktree-unfit", f"a fresh worktree does not work: {why}", hint=_hint(workspace))
            write_atomic(folder / _PASSED, b"")
    if set_up_failure:
        raise set_up_failure


def allow_another_trial(run: BatchRun) -> None:
    """As a run is taken up. No agent was started for these tasks, so they need no signature."""
    (_folder(run) / _FAILED).unlink(missing_ok=True)
    for task in run.ledger.first_tasks:
        if task.state is TaskState.FAILED and task.failure_rule == UNFIT:
            run.move(task.item, TaskState.PLANNED, note="", failed_from="")


def red_before_the_run(run: BatchRun) -> list[str]:
    """The test commands that failed before any task began."""
    return read_note(str(_folder(run) / _RED)) or []


def _folder(run: BatchRun) -> Path:
    return run.folder / "trial"


def _require_not_failed(folder: Path, repo: Repository) -> None:
    if (folder / _FAILED).exists():
        forget_set_up(repo)
        raise Refusal(UNFIT, f"a fresh worktree does not work, as the task {(folder / _FAILED).read_text()} found")


def _why_tests_cannot_run(run: BatchRun, workspace: Workspace, task: LedgerTask) -> str | None:
    """None also if they fail in the main checkout too: to mend them may be what the batch is for."""
    repo, policy = workspace.repo, workspace.policy
    red = []
    for command in _tests_of(run, workspace):
        with putting_back(workspace, task.item):
            failure = first_failure(policy, [command], repo.root, workspace.progress)
        if failure is None:
            continue
        if failure.could_not_start and not _is_to_be_written(run, command):
            return failure.message
        workspace.progress(f"`{command}` fails in a fresh worktree, so it is tried in the main checkout")
        if first_failure(policy, [command], main_checkout(repo), lambda _: None) is None:
            return _passes_in_main_checkout(repo, failure)
        red.append(command)
    if red:
        write_note(str(_folder(run) / _RED), red)
        listing = ", ".join(f"`{command}`" for command in red)
        note = f"the tests were red before any task began, in the main checkout too: {listing}"
        workspace.progress(note)
        run.decide(Topic.WORKTREE, note)
    return None


def _is_to_be_written(run: BatchRun, command: str) -> bool:
    """Whether a task's list names a file that the command names, as its script may be."""
    words = {word.strip("'\"").removeprefix("./") for word in command.split()}
    return any(words.intersection(task.files) for task in run.ledger.tasks)


def _tests_of(run: BatchRun, workspace: Workspace) -> tuple[str, ...]:
    """Those that the run's tasks can call for. Another part of a monorepo may need tools that are not here."""
    repo, policy = workspace.repo, workspace.policy
    is_by_path = policy.guard.written or any(command.paths.written for command in policy.test_commands)
    if not is_by_path or not all(task.files for task in run.ledger.tasks):
        return policy.tests
    entries = [entry for task in run.ledger.tasks for entry in task.files]
    covered = filter(covering(entries).match, all_paths(Tree.of(repo, repo.commit("HEAD"))))
    return policy.tests_for([*entries, *covered])


def _passes_in_main_checkout(repo: Repository, failure: Failure) -> str:
    headline, _, output = failure.message.partition("\n")
    with Repository.discover(main_checkout(repo), clean_environment()) as main:
        is_same_code = matches_worktree(main, Tree.of(main, repo.commit("HEAD")))
    aside = "" if is_same_code else ", whose tracked files differ from the base's"
    return f"{headline}, and passes in the main checkout{aside}\n{output}".strip()


def _hint(workspace: Workspace) -> str:
    """With what `init` would propose today, where the policy lacks it."""
    policy = workspace.policy
    with Repository.discover(main_checkout(workspace.repo), clean_environment()) as main:
        proposal = propose(main, policy.tests)
    ideas = [f"try `setup: [{', '.join(proposal.setup)}]`"] if proposal.setup and not policy.setup else []
    if lacking := [path for path in proposal.copy if not policy.copy.match(path)]:
        ideas.append(f"try `copy: [{', '.join([*policy.copy.written, *lacking])}]`")
    ideas += [notice.hint for notice in proposal.notices if notice.hint]
    advice = f"in {CONFIG_PATH}, `setup` installs what a worktree needs, and `copy` brings it files such as .env"
    return "\n".join([advice, *ideas, "no agent was started; once the mend has landed, run `gitloop batch resume`"])
