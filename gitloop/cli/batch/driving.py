"""What the commands of a batch share: its workspace, its host, and driving it with a live view."""

import os
from collections.abc import Collection
from contextlib import closing

from gitloop.actions.workspace import Workspace
from gitloop.batch import runs
from gitloop.batch.ledger import Ledger
from gitloop.batch.running.context import RunContext
from gitloop.batch.running.dispatch import Dispatcher
from gitloop.batch.running.standing import note_interruption, seen_afresh
from gitloop.batch.runs import BatchRun
from gitloop.batch.states import TaskState
from gitloop.batch.steering import requests
from gitloop.batch.steering.changes import apply_pending
from gitloop.cli.batch.live import LiveView
from gitloop.cli.output import show
from gitloop.cli.terminal import Reply, Terminal
from gitloop.hosts.connection import NO_HOST, Connection, connect
from gitloop.hosts.host import Host
from gitloop.keys.identity import refuse_under_run
from gitloop.report.batch import close_out_rows, run_json, status_rows


def batch_workspace(terminal: Terminal) -> Workspace:
    refuse_under_run(terminal.repo, "steer a batch")
    runs.note_presence(terminal.repo)
    return terminal.workspace()


def connect_or_notice(terminal: Terminal, no_host: bool) -> Connection:
    if no_host:
        leave_host_alone()
    connection = connect(terminal.repo)
    if connection.notice:
        terminal.progress(connection.notice)
        leave_host_alone()
    return connection


def leave_host_alone() -> None:
    """In the environment, so that it holds for each item's label, and for the commands that a task runs."""
    os.environ[NO_HOST] = "1"


def host_of(terminal: Terminal, run: BatchRun, no_host: bool) -> Host | None:
    """A run uses only the host that its battle plan named."""
    host = connect_or_notice(terminal, no_host or not run.ledger.host).host
    if host and host.name != run.ledger.host:
        terminal.progress(f"the run was signed for {run.ledger.host}, so {host.name} is not used")
        leave_host_alone()
        return None
    return host


def drive(
    workspace: Workspace, run: BatchRun, host: Host | None, *, watch: bool = False, only: Collection[str] | None = None
) -> None:
    """For a run that is held. With `only`, no other item starts."""
    view = LiveView(run.ledger)
    try:
        with closing(view):
            Dispatcher(RunContext(workspace, run, view.say, host, watch=watch)).drive(view.draw, only)
    except KeyboardInterrupt:
        note_interruption(run)
        show([*status_rows(run.ledger), f"stopped; `gitloop batch resume {run.id}` goes on from here"], error=True)
        raise
    note_interruption(run)


def reply_for(ledger: Ledger) -> Reply:
    is_stuck = bool(ledger.paused) or any(task.state is TaskState.FAILED for task in ledger.tasks)
    return Reply(run_json(ledger), close_out_rows(ledger), not is_stuck)


def hand_over(
    terminal: Terminal,
    workspace: Workspace,
    run: BatchRun,
    request: requests.Request,
    *,
    goes_on: bool,
    no_host: bool = False,
    watch: bool = False,
) -> Reply:
    """A live run takes the request. Otherwise it is applied here, and if the run `goes_on`, this process drives it."""
    with requests.handed_over(run, request) as held:
        if held and goes_on:
            drive(workspace, held, host_of(terminal, held, no_host), watch=watch)
            return reply_for(held.ledger)
        if held:
            apply_pending(held)
    ledger = seen_afresh(workspace, run).ledger
    return Reply(run_json(ledger), [*status_rows(ledger), "", request.note])
