"""`brief`."""

import click

from gitloop.actions import steer
from gitloop.cli.signing import sign, without_blanks
from gitloop.cli.terminal import Reply, Terminal, command, yes_option


@command("brief", 'gitloop brief --question "Is the retry safe?" --angle security')
@click.argument("item", required=False)
@click.option("--question", "questions", multiple=True, metavar="TEXT", help="Something to answer. May be repeated.")
@click.option("--angle", "angles", multiple=True, metavar="TEXT", help="Something to examine. May be repeated.")
@click.option("--validation", "validations", multiple=True, metavar="TEXT", help="Something to run. May be repeated.")
@click.option("--pull-request", "pulls", multiple=True, metavar="REF", help="What is under review. May be repeated.")
@click.option("--message", "-m", default="", metavar="TEXT", help="Anything else that the reviewer should know.")
@yes_option
def brief(terminal: Terminal, item: str | None, message: str, yes: bool, **parts: tuple[str, ...]) -> Reply:
    """Say what a review should answer."""
    workspace = terminal.workspace()
    lists = {key: without_blanks(parts[key]) for key in ("questions", "angles", "validations")}
    proposal = steer.propose_brief(
        workspace, workspace.find(item), message, {**lists, "pullRequests": without_blanks(parts["pulls"])}
    )
    return sign(terminal, proposal, yes)
