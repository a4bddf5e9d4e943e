"""`inbox`."""

import click

from gitloop.actions.branch_items import branch_items
from gitloop.actions.review.delivery import unpushed
from gitloop.actions.review.inbox import own_name, unlisted_notices, waiting_items, waits_for
from gitloop.cli.terminal import Reply, Terminal, base_option, command, fetch_option
from gitloop.report.data import findings_json
from gitloop.report.inbox import inbox_rows, unpushed_notice, waiting_json, without_item_rows
from gitloop.report.text import counted, hint_rows, notice_rows


@command("inbox", "gitloop inbox --fetch")
@click.option("--all", "everyone", is_flag=True, help="What waits for anyone, not only for you.")
@fetch_option
@base_option
def inbox(terminal: Terminal, everyone: bool, fetch: bool, base: str | None) -> Reply:
    """List what waits for you on any branch, oldest first."""
    failures = terminal.fetch() if fetch else []
    workspace = terminal.workspace(base)
    found, name = branch_items(workspace), own_name(workspace)
    waiting = waiting_items(found)
    shown = [one for one in waiting if everyone or waits_for(name, one)]
    rows = inbox_rows(shown) or [f"nothing waits for {'anyone' if everyone else name or 'you'}"]
    if others := len(waiting) - len(shown):
        rows.append(f"{counted(others, 'item waits', 'items wait')} for other people (--all lists everyone's)")
    notices = [*failures, *found.problems, *map(unpushed_notice, filter(unpushed, found.places))]
    if not everyone:
        notices += unlisted_notices(workspace, name)
    branches = [place.name for place in found.without_items]
    rows += [*without_item_rows(branches), *notice_rows(notices), *hint_rows(notices)]
    data = {
        "items": list(map(waiting_json, shown)),
        "branchesWithoutItems": branches,
        "notices": findings_json(notices),
    }
    return Reply(data, rows, ok=not failures, code=2 if failures else 0)
