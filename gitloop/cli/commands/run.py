"""`run`."""

import click

from gitloop.cli.terminal import Reply, Terminal, base_option, command, item_options
from gitloop.report.data import findings_json
from gitloop.report.next_step import upcoming
from gitloop.report.text import finding_rows, hint_rows
from gitloop.runner.run import RunResult
from gitloop.runner.run import run as run_item


@command("run", "gitloop run login --agent claude")
@item_options
@click.option("--agent", default="", metavar="NAME", help="A preset, or one of the policy's agents.")
@click.option("--model", default="", metavar="NAME", help="One model for every step.")
@click.option("--no-commit", is_flag=True, help="Leave the work in the working tree.")
@base_option
def run(
    terminal: Terminal,
    item: str | None,
    pr: int | None,
    pr_repo: str | None,
    agent: str,
    model: str,
    no_commit: bool,
    base: str | None,
) -> Reply:
    """Drive an item with agents until it is complete or needs a person."""
    workspace = terminal.workspace(base)
    address = workspace.find(item, pr, pr_repo)
    ending = run_item(workspace, address, agent=agent, model=model, commits=not no_commit)
    then = upcoming(workspace.judge(), address)
    data = {
        "item": address.key,
        "result": ending.result,
        "pointer": ending.verdict.pointer,
        "findings": findings_json(ending.findings),
        "commits": ending.commits,
        "agentRuns": ending.agent_runs,
        "tokens": ending.tokens,
        "next": then.data,
    }
    unsaid = [finding for finding in ending.findings if finding._asdict() not in then.data["findings"]]
    rows = []
    if unsaid:
        rows = [f"{address.key}: the run stopped", *finding_rows(unsaid), *hint_rows(unsaid)]
    return Reply(data, [*rows, *then.rows], ending.result is not RunResult.STOPPED)
