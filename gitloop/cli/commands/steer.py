"""`goal`, `brief`, `skip`, `force` and `cleanup`."""

import click

from gitloop.actions import steer
from gitloop.cli.signing import moved, sign
from gitloop.cli.terminal import Reply, Terminal, command, item_options, said, yes_option

_reason = click.option("--reason", required=True, callback=said, metavar="TEXT", help="Why. It goes in the record.")


@command("goal", 'gitloop goal -m "Parse a BOM" --criterion "The new test passes"')
@click.argument("item", required=False)
@click.option("--message", "-m", default="", metavar="TEXT", help="The goal, if `start --goal` did not give it.")
@click.option("--criterion", "criteria", multiple=True, metavar="TEXT", help="How to tell it is met. May be repeated.")
@yes_option
def goal(terminal: Terminal, item: str | None, message: str, criteria: tuple[str, ...], yes: bool) -> Reply:
    """State a contribution's goal and its success criteria."""
    workspace = terminal.workspace()
    return sign(terminal, steer.propose_goal(workspace, workspace.find(item), message, _filled(criteria)), yes)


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
    lists = {key: _filled(parts[key]) for key in ("questions", "angles", "validations")}
    proposal = steer.propose_brief(
        workspace, workspace.find(item), message, {**lists, "pullRequests": _filled(parts["pulls"])}
    )
    return sign(terminal, proposal, yes)


@command("skip", 'gitloop skip login --node review-chain --reason "A generated file"')
@item_options
@click.option(
    "--node", "nodes", multiple=True, required=True, metavar="NODE|SET", help="What to skip. May be repeated."
)
@_reason
@yes_option
def skip(
    terminal: Terminal,
    item: str | None,
    pr: int | None,
    pr_repo: str | None,
    nodes: tuple[str, ...],
    reason: str,
    yes: bool,
) -> Reply:
    """Skip nodes that the item has not reached yet."""
    workspace = terminal.workspace()
    names = _filled(tuple(",".join(nodes).split(",")))
    return sign(terminal, steer.propose_skip(workspace, workspace.find(item, pr, pr_repo), names, reason), yes)


@command("force", 'gitloop force login --to implementation --reason "A spike"')
@item_options
@click.option("--to", "target", required=True, metavar="NODE", help="Where the pointer goes.")
@_reason
@yes_option
def force(
    terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None, target: str, reason: str, yes: bool
) -> Reply:
    """Move the pointer past gates. They stay unmet, so it cannot land."""
    workspace = terminal.workspace()
    return sign(terminal, steer.propose_force(workspace, workspace.find(item, pr, pr_repo), target, reason), yes)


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


def _filled(texts: tuple[str, ...]) -> list[str]:
    return [text.strip() for text in texts if text.strip()]
