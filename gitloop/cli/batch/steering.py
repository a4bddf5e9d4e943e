"""`batch resume`, `retry`, `stop`, `drop` and `clean`."""

from collections.abc import Sequence

import click

from gitloop.actions.workspace import Workspace
from gitloop.batch import runs
from gitloop.batch.landing.clean import clean_worktrees
from gitloop.batch.running.retried import note_retry
from gitloop.batch.running.standing import seen_afresh
from gitloop.batch.states import TaskState
from gitloop.batch.steering import requests
from gitloop.batch.steering.retry import Retry, pass_on_words, rejections, retries, sign_again
from gitloop.cli.batch.driving import batch_workspace, drive, hand_over, host_of, reply_for
from gitloop.cli.batch.options import no_host_option, run_argument, run_option, watch_option
from gitloop.cli.signer import ready_to_sign
from gitloop.cli.terminal import Reply, Terminal, command, yes_option
from gitloop.errors import GitloopError, Refusal, as_command
from gitloop.keys.identity import signing_identity
from gitloop.report.proposals import rejection_rows


@command("resume", "gitloop batch resume --watch")
@run_argument
@click.option("--max", "width", type=click.IntRange(1, 64), help="Tasks at once, from here on.")
@click.option("--budget", type=click.IntRange(min=1), metavar="TOKENS", help="A new ceiling; deferred tasks may start.")
@watch_option
@no_host_option
def resume(
    terminal: Terminal, run_id: str | None, width: int | None, budget: int | None, watch: bool, no_host: bool
) -> Reply:
    """Check a run against git, and go on with it."""
    workspace = batch_workspace(terminal)
    with runs.holding_run(runs.find_run(workspace.repo, run_id)) as run:
        if width:
            run.ledger.max = width
        if budget:
            run.ledger.budget = budget
            for task in run.ledger.tasks:
                task.deferred = ""
        run.save()
        drive(workspace, run, host_of(terminal, run, no_host), watch=watch)
    return reply_for(run.ledger)


@command("retry", 'gitloop batch retry 42 -m "Use the lexer that is there"')
@click.argument("tasks", nargs=-1, metavar="[TASK]...")
@click.option("--failed", is_flag=True, help="Every task that has failed, too.")
@click.option(
    "--message", "-m", default="", metavar="TEXT", help="Advice for the agent, or the answer to its question."
)
@click.option("--add-file", "files", multiple=True, metavar="PATH", help="One more path that the task may change.")
@run_option
@watch_option
@yes_option
@no_host_option
def retry(
    terminal: Terminal,
    tasks: Sequence[str],
    failed: bool,
    message: str,
    files: Sequence[str],
    run_id: str | None,
    watch: bool,
    yes: bool,
    no_host: bool,
) -> Reply:
    """Let tasks go on that failed, asked or were stopped, and resume.

    Another pass for those that failed takes one signature. An answer takes none.
    """
    if not (tasks or failed):
        raise GitloopError("usage", "no task is named", hint="name one, or give --failed")
    workspace = batch_workspace(terminal)
    run = runs.run_with(workspace.repo, run_id, tasks)
    wanted = retries(run, tasks, failed=failed, message=message, files=files)
    to_sign = [one for one in wanted if one.needs_signature(workspace.policy)]
    unsigned = [one for one in wanted if one not in to_sign]
    notes = [f"a person let {one.task.id} go on" for one in unsigned]
    if to_sign:
        identity = signing_identity(workspace.repo, workspace.base, guest=False)
        rows = [row for one in to_sign for row in _retry_rows(workspace, identity.name, one)]
        terminal.confirm(rows, "Sign it?", yes)
        sign_again(workspace, ready_to_sign(terminal, identity, rows), run, to_sign)
        for one in to_sign:
            note_retry(run, one.task, needs_forge=bool(one.message))
            notes.append(
                f"{identity.name} gave {one.task.id} another pass" + "".join(f", and {path}" for path in one.more_files)
            )
    for one in unsigned:
        pass_on_words(one)
    request = requests.GoOn(items=[one.task.item for one in wanted], note="; ".join(notes))
    return hand_over(terminal, workspace, run, request, goes_on=True, no_host=no_host, watch=watch)


def _retry_rows(workspace: Workspace, name: str, retry: Retry) -> list[str]:
    rows = [f"{name} is about to give {retry.task.id} one more pass"]
    rows += [f"  and let it change {path}" for path in retry.more_files]
    rows += [f"  | {line}" for line in retry.message.splitlines()]
    rows += rejection_rows(rejections(workspace, retry.task))
    if retry.task.delegated:
        rows.append("  --afk may still land it unattended")
    return rows


@command("stop", "gitloop batch stop 42")
@click.argument("tasks", nargs=-1, metavar="[TASK]...")
@run_option
def stop(terminal: Terminal, tasks: Sequence[str], run_id: str | None) -> Reply:
    """End some tasks' agents, or the whole run.

    `batch retry` lets a task go on, and `batch resume` a run.
    """
    workspace = batch_workspace(terminal)
    run = runs.run_with(workspace.repo, run_id, tasks)
    named = list(map(run.task, tasks))
    for task in named:
        if task.over or task.awaits_merge or task.state is TaskState.FAILED:
            raise Refusal("not-at-work", f"no agent has work left on {task.id}", hint="see `gitloop batch status`")
    if not (named or run.is_live):
        raise Refusal("not-at-work", f"the run {run.id} is not running", hint="see `gitloop batch status`")
    items = [task.item for task in named]
    request: requests.Request = requests.Stop(
        items=items, note=f"a person stopped {', '.join(task.id for task in named)}"
    )
    if not named:
        request = requests.StopRun(note="a person stopped the run")
    return hand_over(terminal, workspace, run, request, goes_on=False)


@command("drop", "gitloop batch drop 42")
@click.argument("tasks", nargs=-1, required=True, metavar="TASK...")
@run_option
def drop(terminal: Terminal, tasks: Sequence[str], run_id: str | None) -> Reply:
    """Take tasks out of a run. Their branches and worktrees stay."""
    workspace = batch_workspace(terminal)
    run = runs.run_with(workspace.repo, run_id, tasks)
    ledger = seen_afresh(workspace, run).ledger
    named = [ledger.by_id[run.task(name).id] for name in tasks]
    for task in named:
        if task.over and task.state is not TaskState.DROPPED:
            raise Refusal("not-at-work", f"{task.id} is {task.state}", hint="`git revert` takes back what has landed")
        group = [one.id for one in ledger.by_item[task.item]]
        if not {one.id for one in named}.issuperset(group):
            hint = f"drop them all: {as_command('gitloop', 'batch', 'drop', *group)}"
            raise Refusal("usage", f"{task.id} shares its branch with other tasks", hint=hint)
    note = f"a person dropped {', '.join(task.id for task in named)}"
    if freed := dict.fromkeys(one.id for task in named for one in ledger.dependents[task.item] if one not in named):
        note += f", so {', '.join(freed)} will go on without that work"
    return hand_over(
        terminal, workspace, run, requests.Drop(items=[task.item for task in named], note=note), goes_on=False
    )


@command("clean", "gitloop batch clean")
@run_argument
def clean(terminal: Terminal, run_id: str | None) -> Reply:
    """Remove the worktrees that have landed and hold nothing else."""
    workspace = batch_workspace(terminal)
    results: dict[str, str | None] = {}
    for name in [run_id] if run_id else runs.run_ids(workspace.repo):
        with runs.holding_run(runs.read_run(workspace.repo, name)) as run:
            results |= clean_worktrees(run, workspace.policy)
    kept = [{"worktree": path, "reason": why} for path, why in results.items() if why]
    rows = [f"kept {path}: {why}" if why else f"removed {path}" for path, why in results.items()]
    data = {"removed": [path for path, why in results.items() if not why], "kept": kept}
    return Reply(data, rows or ["no batch has a worktree"])
