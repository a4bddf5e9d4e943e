"""`batch status`, `report` and `logs`."""

from itertools import groupby

import click

from gitloop.batch import runs
from gitloop.batch.logs import log_lines
from gitloop.batch.running.standing import seen_afresh
from gitloop.cli.batch.driving import batch_workspace
from gitloop.cli.batch.options import run_argument, run_option
from gitloop.cli.output import Format, show
from gitloop.cli.terminal import Reply, Terminal, command
from gitloop.errors import GitloopError
from gitloop.report.batch import close_out_rows, run_json, status_rows


@command("status", "gitloop batch status")
@run_argument
def status(terminal: Terminal, run_id: str | None) -> Reply:
    """Show each task's state, time, model, tokens and cost."""
    workspace = batch_workspace(terminal)
    found = [(seen_afresh(workspace, run).ledger, run.is_live) for run in runs.candidates(workspace.repo, run_id)]
    data = [{**run_json(ledger), "live": is_live} for ledger, is_live in found]
    return Reply({"runs": data}, [row for ledger, _ in found for row in status_rows(ledger)])


@command("report", "gitloop batch report")
@run_argument
def report(terminal: Terminal, run_id: str | None) -> Reply:
    """Print a run's close-out."""
    workspace = batch_workspace(terminal)
    ledger = seen_afresh(workspace, runs.find_run(workspace.repo, run_id)).ledger
    return Reply(run_json(ledger), close_out_rows(ledger))


@command("logs", "gitloop batch logs -f 42")
@click.argument("task")
@click.option("--follow", "-f", is_flag=True, help="Keep printing until the task needs a person.")
@run_option
def logs(terminal: Terminal, task: str, follow: bool, run_id: str | None) -> Reply:
    """Print what a task's agents have said and done."""
    if follow and terminal.format is Format.JSON:
        raise GitloopError("usage", "--follow prints text as it comes", hint="leave out --follow, or --format json")
    run = runs.run_with(batch_workspace(terminal).repo, run_id, [task])
    calls = groupby(log_lines(run, task, follow=follow), lambda line: line.call)
    if terminal.format is Format.JSON:
        return Reply(
            {"task": task, "calls": [{"log": call, "lines": [one.text for one in said]} for call, said in calls]}, []
        )
    is_empty = True
    for call, said in calls:
        is_empty = False
        show([f"=== {call}"])
        for line in said:
            show([f"| {line.text}"])
    return Reply({}, [f"no agent has printed anything for {task}"] if is_empty else [])
