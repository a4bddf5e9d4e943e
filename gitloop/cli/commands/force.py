"""`force`."""

import click

from gitloop.actions import steer
from gitloop.cli.signing import reason_option, sign
from gitloop.cli.terminal import Reply, Terminal, command, item_options, yes_option


@command("force", 'gitloop force login --to implementation --reason "A spike"')
@item_options
@click.option("--to", "target", required=True, metavar="NODE", help="Where the pointer goes.")
@reason_option
@yes_option
def force(
    terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None, target: str, reason: str, yes: bool
) -> Reply:
    """Move the pointer past gates. They stay unmet, so it cannot land."""
    workspace = terminal.workspace()
    return sign(terminal, steer.propose_force(workspace, workspace.find(item, pr, pr_repo), target, reason), yes)
