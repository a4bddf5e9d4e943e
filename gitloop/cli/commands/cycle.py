"""`cycle extend`, `accept`, `stop` and `retry`."""

import click

from gitloop.actions.cycles import decisions
from gitloop.cli.signing import sign
from gitloop.cli.terminal import Reply, Terminal, command, common_options, item_options, not_blank, yes_option
from gitloop.report.next_step import upcoming


@click.group("cycle")
@common_options()
def cycle() -> None:
    """Extend, accept, stop or retry a cycle that cannot go on."""


@command("extend", "gitloop cycle extend fog --passes 2", group=cycle)
@item_options
@click.option("--passes", type=click.IntRange(1, 100), default=1, metavar="N", help="How many more; one by default.")
@click.option("--reason", "-m", default="", metavar="TEXT", help="Why.")
@yes_option
def extend(
    terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None, passes: int, reason: str, yes: bool
) -> Reply:
    """Sign for more forge passes. This also takes up a stopped cycle."""
    workspace = terminal.workspace()
    return sign(
        terminal, decisions.propose_extension(workspace, workspace.find(item, pr, pr_repo), passes, reason), yes
    )


@command("accept", 'gitloop cycle accept fog --reason "Good enough for a draft"', group=cycle)
@item_options
@click.option("--reason", "-m", required=True, callback=not_blank, metavar="TEXT", help="Why.")
@yes_option
def accept(terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None, reason: str, yes: bool) -> Reply:
    """Sign for the artefacts as they are, and waive the live feedback. The validators must pass."""
    workspace = terminal.signing_workspace(None, yes)
    return sign(terminal, decisions.propose_acceptance(workspace, workspace.find(item, pr, pr_repo), reason), yes)


@command("stop", 'gitloop cycle stop fog --reason "The goal was wrong"', group=cycle)
@item_options
@click.option("--reason", "-m", default="", metavar="TEXT", help="Why.")
@yes_option
def stop(terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None, reason: str, yes: bool) -> Reply:
    """Sign that the cycle ends unfinished. Nothing is deleted."""
    workspace = terminal.workspace()
    return sign(terminal, decisions.propose_stop(workspace, workspace.find(item, pr, pr_repo), reason), yes)


@command("retry", "gitloop cycle retry fog", group=cycle)
@item_options
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
def retry(terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None) -> Reply:
    """Clear the failed mark, once its cause is mended."""
    workspace = terminal.workspace()
    address = workspace.find(item, pr, pr_repo)
    failure, then = decisions.retry(workspace, address), upcoming(workspace.judge(), address)
    return Reply({"item": address.key, "cleared": failure, "next": then.data}, [f"cleared: {failure}", *then.rows])
