"""`start`."""

import sys

import click

from gitloop.actions.signing.session import Proposal
from gitloop.actions.start import address_to_start
from gitloop.actions.start import start as start_item
from gitloop.cli.signing import moved, sign
from gitloop.cli.terminal import Reply, Terminal, command, item_options, yes_option
from gitloop.errors import GitloopError
from gitloop.loops.model import FLOW


@command("start", 'gitloop start login --goal "Let users sign in"')
@item_options
@click.option("--loop", metavar="NAME", help="Another loop than the default. Unless it is free, a person signs.")
@click.option("--flow", metavar="ID", help="One of the policy's flows; a person signs for it.")
@click.option("--cycle", metavar="ID", help="The flow's cycle to start at, if not the first.")
@click.option("--goal", default="", metavar="TEXT", help="What the item is for.")
@yes_option
def start(
    terminal: Terminal,
    item: str | None,
    pr: int | None,
    pr_repo: str | None,
    loop: str | None,
    flow: str | None,
    cycle: str | None,
    goal: str,
    yes: bool,
) -> Reply:
    """Start a work item. On the base branch, this makes work/ITEM."""
    if (flow and loop) or (cycle and not flow):
        raise GitloopError("usage", "--flow stands in for --loop, and --cycle goes with --flow", hint="see --help")
    if flow:
        loop = f"{FLOW}{flow}/{cycle}" if cycle else f"{FLOW}{flow}"
    workspace, branch = terminal.workspace(), terminal.repo.branch()
    address = address_to_start(workspace, item, pr, pr_repo)
    result = start_item(workspace, address, loop, goal)
    if isinstance(result, Proposal):
        # An agent may name a free loop, so a piped answer is no person's.
        if result.session.graph.name in workspace.catalog.other_free_loops and not (yes or sys.stdin.isatty()):
            message = f"{address.key} has records of another loop, so a person signs its change of loop"
            raise GitloopError("needs-confirmation", message, hint="a person runs this at a terminal, or with --yes")
        reply = sign(terminal, result, yes, f"started {address.key}")
    else:
        reply = moved(result, f"started {address.key}")
    now = terminal.repo.branch()
    rows = [f"switched to a new branch, {now}"] if now != branch else []
    return Reply({**reply.data, "branch": now}, [*rows, *reply.rows])
