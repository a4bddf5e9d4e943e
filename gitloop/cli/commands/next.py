"""`next`."""

from gitloop.actions.find_item import find_item
from gitloop.cli.terminal import Reply, Terminal, base_option, command, item_options
from gitloop.report.next_step import upcoming


@command("next", "gitloop next login")
@item_options
@base_option
def next(terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None, base: str | None) -> Reply:
    """Say where an item stands, and what it needs now."""
    judge = terminal.workspace(base).judge()
    then = upcoming(judge, find_item(judge, item, pr, pr_repo))
    return Reply(then.data, then.rows)
