"""`goal`."""

import click

from gitloop.actions import steer
from gitloop.cli.signing import sign, without_blanks
from gitloop.cli.terminal import Reply, Terminal, command, yes_option


@command("goal", 'gitloop goal -m "Parse a BOM" --criterion "The new test passes"')
@click.argument("item", required=False)
@click.option("--message", "-m", default="", metavar="TEXT", help="The goal, if `start --goal` did not give it.")
@click.option("--criterion", "criteria", multiple=True, metavar="TEXT", help="How to tell it is met. May be repeated.")
@yes_option
def goal(terminal: Terminal, item: str | None, message: str, criteria: tuple[str, ...], yes: bool) -> Reply:
    """State a contribution's goal and its success criteria."""
    workspace = terminal.workspace()
    return sign(terminal, steer.propose_goal(workspace, workspace.find(item), message, without_blanks(criteria)), yes)
