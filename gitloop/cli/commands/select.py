"""`select`."""

import sys
from collections.abc import Sequence

import click

from gitloop.actions import steer
from gitloop.actions.signing.session import SigningSession, open_session
from gitloop.cli.output import show
from gitloop.cli.signing import comma_separated, sign
from gitloop.cli.terminal import Reply, Terminal, command, item_options, yes_option


@command("select", "gitloop select login --skip review-chain --skip explainer")
@item_options
@click.option("--skip", multiple=True, metavar="NODE|SET", help="Leave out a node or a skip set. May be repeated.")
@click.option("--with", "opt_in", multiple=True, metavar="NODE", help="Add an opt-in node. May be repeated.")
@click.option("--agent", metavar="NAME", help="The agent that works on this item.")
@click.option("--model", metavar="NAME", help="The model that it uses.")
@click.option("--effort", metavar="LEVEL", help="The effort that it is asked for.")
@click.option("--message", "-m", default="", metavar="TEXT", help="Why.")
@yes_option
def select(
    terminal: Terminal,
    item: str | None,
    pr: int | None,
    pr_repo: str | None,
    skip: Sequence[str],
    opt_in: Sequence[str],
    message: str,
    yes: bool,
    **settings: str | None,
) -> Reply:
    """Choose which phases an item walks. With no flags, from a checklist."""
    workspace = terminal.workspace()
    session = open_session(workspace, workspace.find(item, pr, pr_repo))
    if not (skip or opt_in or yes) and sys.stdin.isatty():
        skip, opt_in = _checklist(terminal, session)
    given = {key: value for key, value in settings.items() if value}
    return sign(
        terminal, steer.propose_selection(session, comma_separated(skip), comma_separated(opt_in), given, message), yes
    )


def _checklist(terminal: Terminal, session: SigningSession) -> tuple[list[str], list[str]]:
    nodes, sets = steer.choices(session), session.graph.skip_sets
    on = {node.id: not node.opt_in for node in nodes}
    numbered = {str(number): (node.id,) for number, node in enumerate(nodes, start=1)}
    tokens = {**numbered, **{node.id: (node.id,) for node in nodes}, **sets}
    width = max((len(node.id) for node in nodes), default=0)
    while nodes:
        rows = [f"Which phases does {session.address.key} walk?"]
        for number, node in enumerate(nodes, start=1):
            tick = "x" if on[node.id] else " "
            optional = " (off unless ticked)" if node.opt_in else ""
            rows.append(f"  [{tick}] {number:>2} {node.id:<{width}}  {node.description}{optional}")
        if sets:
            rows.append(f"sets: {', '.join(sets)}")
        show(rows, error=True)
        answer = terminal.ask("Numbers or sets to switch; Enter to go on:").replace(",", " ").split()
        if not answer:
            break
        for token in answer:
            names = [name for name in tokens.get(token, ()) if name in on]
            if names:
                all_on = all(on[name] for name in names)
                on |= dict.fromkeys(names, not all_on)
            else:
                show([f"`{token}` is not on the list"], error=True)
    skipped = [node.id for node in nodes if not node.opt_in and not on[node.id]]
    added = [node.id for node in nodes if node.opt_in and on[node.id]]
    return skipped, added
