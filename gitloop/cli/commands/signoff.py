"""`signoff`."""

import click

from gitloop.actions.signoff import propose_signoff
from gitloop.cli.signing import sign
from gitloop.cli.terminal import Reply, Terminal, base_option, command, not_blank, yes_option


@command("signoff", 'git add README.md && gitloop signoff -m "Mend a typo"')
@click.option("--message", "-m", required=True, callback=not_blank, metavar="TEXT", help="What the change is.")
@base_option
@yes_option
def signoff(terminal: Terminal, message: str, base: str | None, yes: bool) -> Reply:
    """Approve a small change in one step: what is staged or committed."""
    return sign(terminal, propose_signoff(terminal.signing_workspace(base, yes), message), yes)
