"""`skip`."""

import click

from gitloop.actions import steer
from gitloop.cli.signing import comma_separated, reason_option, sign
from gitloop.cli.terminal import Reply, Terminal, command, item_options, yes_option


@command("skip", 'gitloop skip login --node review-chain --reason "A generated file"')
@item_options
@click.option(
    "--node", "nodes", multiple=True, required=True, metavar="NODE|SET", help="What to skip. May be repeated."
)
@reason_option
@yes_option
def skip(
    terminal: Terminal,
    item: str | None,
    pr: int | None,
    pr_repo: str | None,
    nodes: tuple[str, ...],
    reason: str,
    yes: bool,
) -> Reply:
    """Skip nodes that the item has not reached yet."""
    workspace = terminal.workspace()
    names = comma_separated(nodes)
    return sign(terminal, steer.propose_skip(workspace, workspace.find(item, pr, pr_repo), names, reason), yes)
