"""`cleanup`."""

import click

from gitloop.actions import steer
from gitloop.cli.signing import moved
from gitloop.cli.terminal import Reply, Terminal, command, item_options, yes_option


@command("cleanup", "gitloop cleanup login --outcome cancelled")
@item_options
@click.option("--outcome", type=click.Choice(["completed", "cancelled", "closed-externally"]), help="How it ended.")
@yes_option
def cleanup(
    terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None, outcome: str | None, yes: bool
) -> Reply:
    """Archive an item, finished or not. No file or branch is removed."""
    workspace = terminal.workspace()
    address = workspace.find(item, pr, pr_repo)
    if outcome := steer.cleanup_outcome(workspace, address, outcome):
        terminal.confirm([f"{address.key} will be archived as {outcome}; no file is removed"], "Archive it?", yes)
        move = steer.clean_up(workspace, address, outcome)
        reply = moved(move, f"archived {address.key} as {move.state.archived}")
        return Reply({**reply.data, "outcome": move.state.archived, "changed": True}, reply.rows[:-1])
    outcome = workspace.judge().verdict(address).archived or None
    why = f"is archived already, as {outcome}" if outcome else "was never started"
    return Reply({"item": address.key, "outcome": outcome, "changed": False, "warnings": []}, [f"{address.key} {why}"])
