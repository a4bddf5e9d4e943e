"""`repos`."""

import click

from gitloop.actions import steer
from gitloop.cli.terminal import Reply, Terminal, command
from gitloop.errors import GitloopError
from gitloop.trust.policy import is_item_id
from gitloop.verdict.state import State


@command("repos", "gitloop repos login acme/api acme/web")
@click.argument("names", nargs=-1, metavar="[ITEM] [OWNER/REPO]...")
@click.option("--clear", is_flag=True, help="Declare none.")
def repos(terminal: Terminal, names: tuple[str, ...], clear: bool) -> Reply:
    """Declare the other repositories that an item spans, or list them."""
    workspace = terminal.workspace()
    item = names[0] if names and is_item_id(names[0]) else None
    address, declared = workspace.find(item).outer, names[1:] if item else names
    if declared and clear:
        raise GitloopError("usage", "--clear takes no repositories", hint="give one or the other")
    if declared or clear:
        state: State | None = steer.declare_repositories(workspace, address, declared).state
    else:
        state = workspace.judge().item(address).state
    listed = list(state.repos if state else ())
    return Reply({"item": address.key, "repos": listed}, listed or [f"{address.key} declares no other repository"])
