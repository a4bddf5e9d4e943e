"""`batch`: plan, start and look after many tasks at once."""

import os
import shlex
import sys
from contextlib import closing
from dataclasses import replace
from typing import Any

import click

from gitloop.actions.workspace import Workspace
from gitloop.agents.selector import AgentSelector
from gitloop.batch import runs
from gitloop.batch.landing.clean import clean_worktrees
from gitloop.batch.model import Amendments, Gathered, Options, Plan
from gitloop.batch.planning.file_issues import draft_rows, file_issues
from gitloop.batch.planning.planner import make_plan
from gitloop.batch.running import launch
from gitloop.batch.running.context import RunContext
from gitloop.batch.running.dispatch import Dispatcher
from gitloop.batch.runs import BatchRun
from gitloop.batch.sources.gather import gather
from gitloop.batch.states import TaskState
from gitloop.cli.batch_options import no_host_option, planning_options, request_of
from gitloop.cli.live import LiveView
from gitloop.cli.output import show
from gitloop.cli.signer import ready_to_sign
from gitloop.cli.terminal import Reply, Terminal, command, common_options, yes_option
from gitloop.errors import GitloopError, Refusal
from gitloop.hosts.connection import NO_HOST, Connection, connect
from gitloop.hosts.host import Host
from gitloop.keys.identity import refuse_under_run, signing_identity
from gitloop.loops.cycles.model import FORGE
from gitloop.report.batch import close_out_rows, run_json, status_rows
from gitloop.report.battle_plan import battle_plan_json, battle_plan_rows
from gitloop.report.proposals import rejection_rows
from gitloop.report.text import error_rows, lines

PHRASE = "yes, forge them"
_AMENDING = {"amend": "sets", "set": "sets", "drop": "drops", "edge": "edges"}
_run_argument = click.argument("run_id", metavar="[RUN]", required=False)
_watch_option = click.option("--watch", is_flag=True, help="Keep polling while tasks wait for a person.")


@click.group("batch")
@common_options()
def batch() -> None:
    """Run many tasks side by side, each in a worktree."""


def _connect(terminal: Terminal, no_host: bool) -> Connection:
    if no_host:
        _leave_host_alone()
    connection = connect(terminal.repo)
    if connection.notice:
        terminal.progress(connection.notice)
        _leave_host_alone()
    return connection


def _leave_host_alone() -> None:
    """In the environment, so that it holds for each item's label, and for the commands that a task runs."""
    os.environ[NO_HOST] = "1"


def _hosted(options: Options, host: Host | None) -> Options:
    if options.file_issues and not host:
        hint = "sign in with gh or glab to origin's host, or leave --file-issues out"
        raise GitloopError("usage", "--file-issues has no host to file them on", hint=hint)
    return replace(options, host=host.name if host and options.commits else "")


def _host_of(terminal: Terminal, run: BatchRun, no_host: bool) -> Host | None:
    """A run uses only the host that its battle plan named."""
    host = _connect(terminal, no_host or not run.ledger.host).host
    if host and host.name != run.ledger.host:
        terminal.progress(f"the run was signed for {run.ledger.host}, so {host.name} is not used")
        _leave_host_alone()
        return None
    return host


def _plan_rows(made: Plan) -> list[str]:
    rows = battle_plan_rows(made)
    if made.options.file_issues:
        rows += draft_rows(made)
    return rows


@command("plan", "gitloop batch plan --plan docs/plans/auth.md", group=batch)
@planning_options
def plan(terminal: Terminal, **given: Any) -> Reply:
    """Print the battle plan, and write nothing."""
    sources, options, amendments = request_of(given, dry=True)
    workspace = _workspace(terminal)
    connection = _connect(terminal, given["no_host"])
    options = _hosted(options, connection.host)
    made = make_plan(gather(workspace, sources, options, connection), options, amendments, workspace.policy)
    return Reply(battle_plan_json(made), _plan_rows(made))


@command("start", 'gitloop batch start --tasks tasks.yaml --confirm "yes, forge them"', group=batch)
@planning_options
@click.option("--confirm", metavar="TEXT", help=f'Approve the plan unasked, with "{PHRASE}".')
@_watch_option
def start(terminal: Terminal, confirm: str | None, watch: bool, **given: Any) -> Reply:
    """Show the battle plan, sign it, and run its tasks."""
    sources, options, amendments = request_of(given, dry=False)
    workspace = _workspace(terminal)
    identity = signing_identity(workspace.repo, workspace.base, guest=False)
    AgentSelector.load(workspace.repo, workspace.policy, options.agent).agent(FORGE)
    if options.afk and not workspace.policy.afk:
        raise Refusal("afk-off", "the policy does not allow --afk", hint="land `afk: true` in .gitloop/config.yaml")
    run_id = launch.new_run_id(workspace)
    connection = _connect(terminal, given["no_host"])
    host = connection.host
    options = _hosted(options, host)
    gathered = gather(workspace, sources, options, connection)
    made = _approved(terminal, workspace, run_id, gathered, options, amendments, confirm)
    shown = _plan_rows(made)
    if host and options.file_issues:
        made = file_issues(host, made, terminal.progress)
    if not options.host:
        _leave_host_alone()
    identity = ready_to_sign(terminal, identity, [f"{identity.name} is about to start the batch {run_id}", "", *shown])
    invocation = shlex.join(["gitloop", *sys.argv[1:]])
    with runs.holding_run(launch.launch(workspace, identity, made, run_id, lines(shown), invocation)) as run:
        terminal.progress(f"run {run_id} is signed; after a stop, `gitloop batch resume` goes on with it")
        reply = _drive(workspace, run, host if options.host else None, watch)
    return reply._replace(data={**reply.data, "plan": battle_plan_json(made)})


def _approved(
    terminal: Terminal,
    workspace: Workspace,
    run_id: str,
    gathered: Gathered,
    options: Options,
    amendments: Amendments,
    confirm: str | None,
) -> Plan:
    """Only the phrase approves. An amendment makes a new plan, which is shown and asked about again."""
    made = make_plan(gathered, options, amendments, workspace.policy)
    while True:
        launch.tasks_by_item(workspace, made, run_id)
        show([*_plan_rows(made), ""], error=terminal.format == "json")
        if options.automode:
            return made
        prompt = f"Type `{PHRASE}`, or `amend ID.FIELD=VALUE`, `drop ID` or `edge A:B`:"
        answer = confirm if confirm is not None else terminal.ask(prompt, f'--confirm "{PHRASE}"')
        if " ".join(answer.lower().split()) == PHRASE:
            return made
        verb, _, rest = answer.partition(" ")
        if confirm is not None or verb not in _AMENDING:
            raise Refusal("declined", "nothing was signed or started", hint=f"only `{PHRASE}` starts a batch")
        kind = _AMENDING[verb]
        amended = replace(amendments, **{kind: (*getattr(amendments, kind), rest.strip())})
        try:
            made, amendments = make_plan(gathered, options, amended, workspace.policy), amended
        except GitloopError as error:
            show(error_rows(error), error=True)


@command("resume", "gitloop batch resume --watch", group=batch)
@_run_argument
@click.option("--max", "width", type=click.IntRange(1, 64), help="Tasks at once, from here on.")
@click.option("--budget", type=click.IntRange(min=1), metavar="TOKENS", help="A new ceiling; deferred tasks may start.")
@_watch_option
@no_host_option
def resume(
    terminal: Terminal, run_id: str | None, width: int | None, budget: int | None, watch: bool, no_host: bool
) -> Reply:
    """Check a run against git, and go on with it."""
    workspace = _workspace(terminal)
    with runs.holding_run(runs.find_run(workspace.repo, run_id)) as run:
        if width:
            run.ledger.max = width
        if budget:
            run.ledger.budget = budget
            for task in run.ledger.tasks:
                task.deferred = ""
        run.save()
        return _drive(workspace, run, _host_of(terminal, run, no_host), watch)


@command("retry", "gitloop batch retry 42 --add-file src/lexer.py", group=batch)
@click.argument("task")
@click.option("--run", "run_id", metavar="RUN", help="The run, if several are unfinished.")
@click.option("--add-file", "files", multiple=True, metavar="PATH", help="One more path that the task may change.")
@yes_option
@no_host_option
def retry(terminal: Terminal, task: str, run_id: str | None, files: tuple[str, ...], yes: bool, no_host: bool) -> Reply:
    """Sign one more pass for a task that failed, and resume."""
    workspace = _workspace(terminal)
    identity = signing_identity(workspace.repo, workspace.base, guest=False)
    with runs.holding_run(runs.find_run(workspace.repo, run_id)) as run:
        failed = launch.failed_task(run, task)
        rows = [f"{identity.name} is about to give {task} one more pass", *(f"  and let it change {f}" for f in files)]
        rows += rejection_rows(launch.rejections(workspace, failed))
        if failed.delegated:
            rows.append("  --afk may still land it unattended")
        terminal.confirm(rows, "Sign it?", yes)
        launch.retry(workspace, ready_to_sign(terminal, identity, rows), run, failed, files)
        return _drive(workspace, run, _host_of(terminal, run, no_host), watch=False)


@command("status", "gitloop batch status", group=batch)
@_run_argument
def status(terminal: Terminal, run_id: str | None) -> Reply:
    """Show each task as the ledger has it."""
    ledgers = [run.ledger for run in runs.candidates(_workspace(terminal).repo, run_id)]
    return Reply({"runs": list(map(run_json, ledgers))}, [row for ledger in ledgers for row in status_rows(ledger)])


@command("report", "gitloop batch report", group=batch)
@_run_argument
def report(terminal: Terminal, run_id: str | None) -> Reply:
    """Print a run's close-out."""
    ledger = runs.find_run(_workspace(terminal).repo, run_id).ledger
    return Reply(run_json(ledger), close_out_rows(ledger))


@command("clean", "gitloop batch clean", group=batch)
@_run_argument
def clean(terminal: Terminal, run_id: str | None) -> Reply:
    """Remove the worktrees that have landed and hold nothing else."""
    workspace = _workspace(terminal)
    results: dict[str, str | None] = {}
    for name in [run_id] if run_id else runs.run_ids(workspace.repo):
        with runs.holding_run(runs.read_run(workspace.repo, name)) as run:
            results |= clean_worktrees(run, workspace.policy)
    kept = [{"worktree": path, "reason": why} for path, why in results.items() if why]
    rows = [f"kept {path}: {why}" if why else f"removed {path}" for path, why in results.items()]
    data = {"removed": [path for path, why in results.items() if not why], "kept": kept}
    return Reply(data, rows or ["no batch has a worktree"])


def _workspace(terminal: Terminal) -> Workspace:
    refuse_under_run(terminal.repo, "steer a batch")
    runs.note_presence(terminal.repo)
    return terminal.workspace()


def _drive(workspace: Workspace, run: BatchRun, host: Host | None, watch: bool) -> Reply:
    view = LiveView(run.ledger)
    try:
        with closing(view):
            Dispatcher(RunContext(workspace, run, view.say, host)).drive(view.draw, watch=watch)
    except KeyboardInterrupt:
        show([*status_rows(run.ledger), f"stopped; `gitloop batch resume {run.id}` goes on from here"], error=True)
        raise
    any_failed = any(task.state is TaskState.FAILED for task in run.ledger.tasks)
    return Reply(run_json(run.ledger), close_out_rows(run.ledger), not any_failed)
