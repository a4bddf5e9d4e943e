"""`blame`."""

import click

from gitloop.cli.terminal import Reply, Terminal, base_option, command
from gitloop.report.blame import blame_json, blame_rows
from gitloop.rules.evidence.blame import blame as blame_file


@command("blame", "gitloop blame src/app.py:12")
@click.argument("place", metavar="FILE[:LINE]", type=click.Path(readable=False))
@base_option
def blame(terminal: Terminal, place: str, base: str | None) -> Reply:
    """Show who approved each line of a file, or that no one did."""
    result = blame_file(terminal.repo, base, place)
    return Reply(blame_json(result), blame_rows(result), result.ok)
