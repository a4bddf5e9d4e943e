"""`draft`."""

import click

from gitloop.actions.draft import write_drafts
from gitloop.actions.find_item import find_item
from gitloop.cli.terminal import Reply, Terminal, command, item_options
from gitloop.report.data import findings_json
from gitloop.report.text import notice_rows
from gitloop.verdict.next_step import assignment


@command("draft", "gitloop draft design")
@item_options
@click.argument("artifact", required=False)
def draft(terminal: Terminal, item: str | None, artifact: str | None, pr: int | None, pr_repo: str | None) -> Reply:
    """Write an artifact's template; by default, the one that is due."""
    workspace = terminal.workspace()
    judge = workspace.judge()
    # With one argument, it is the item only if there is such an item.
    if item and artifact is None and not judge.change.has_item(item):
        item, artifact = None, item
    address = find_item(judge, item, pr, pr_repo)
    due = assignment(judge.verdict(address)).node
    written, notices = write_drafts(workspace, address, artifact, due.id if due else None)
    data = {"item": address.key, "written": written, "notices": findings_json(notices)}
    return Reply(data, [*(f"wrote {path}" for path in written), *notice_rows(notices)])
