"""`feedback list`, `add`, `action`, `wontfix`, `resolve` and `reject`."""

import os
from collections.abc import Sequence

import click

from gitloop.actions.cycles import decisions
from gitloop.actions.find_item import find_item
from gitloop.cli.signing import show_and_sign
from gitloop.cli.terminal import Reply, Terminal, command, common_options, item_options, not_blank, yes_option
from gitloop.report.cycles import feedback_json, feedback_rows
from gitloop.report.data import Json
from gitloop.trust.layout import Address
from gitloop.verdict.cycles.feedback import STATES, FeedbackState, NewFeedback
from gitloop.verdict.cycles.status import all_feedback, waived_ids


@click.group("feedback")
@common_options()
def feedback() -> None:
    """List, raise, answer and settle a cycle's feedback."""


@command("list", "gitloop feedback list --state open", group=feedback)
@item_options
@click.option(
    "--state",
    "states",
    multiple=True,
    type=click.Choice([state.value for state in STATES]),
    help="Only these. May be repeated.",
)
@click.option("--file", metavar="PATH", help="Only the items about one file.")
def list_items(
    terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None, states: Sequence[str], file: str | None
) -> Reply:
    """List the feedback of every cycle, oldest first."""
    judge = terminal.workspace().judge()
    found = judge.item(find_item(judge, item, pr, pr_repo))
    waived = waived_ids(found)
    items = all_feedback(found)[0]
    if states:
        items = [one for one in items if one.state in states]
    if file is not None:
        path = _from_the_root(terminal, file)
        items = [one for one in items if one.file == path]
    data = {"item": found.address.key, "items": [feedback_json(one, waived) for one in items]}
    return Reply(data, feedback_rows(items, waived) or ["no feedback"])


@command("add", 'gitloop feedback add --file poems/fog.md --tag law:short --text "It has four lines"', group=feedback)
@item_options
@click.option("--file", required=True, callback=not_blank, metavar="PATH", help="The file that it is about.")
@click.option("--tag", default="", metavar="TAG", help="law:NAME in a review; human, the default, at a person's stage.")
@click.option("--text", "--message", "-m", required=True, callback=not_blank, metavar="TEXT", help="What is wrong.")
@yes_option
def add(
    terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None, file: str, tag: str, text: str, yes: bool
) -> Reply:
    """Raise an item in the current stage."""
    workspace = terminal.workspace()
    address = workspace.find(item, pr, pr_repo)
    moved, known = decisions.add_feedback(workspace, address, NewFeedback(_from_the_root(terminal, file), tag, text))
    data, name = _sign_if_needed(terminal, address, moved, yes), moved[0][0].id
    return Reply({**data, "id": name, "deduped": known}, [f"{name} says that already" if known else f"added {name}"])


def _add_move_command(name: str, state: FeedbackState, summary: str, example: str) -> click.Command:
    @command(name, f"gitloop feedback {name} 01KSCP3Z80ABCDEFGHJKMNPQRS{example}", group=feedback, help=summary)
    @click.argument("names", nargs=-1, required=True, metavar="[ITEM] ID...")
    @click.option("--reason", "-m", default="", metavar="TEXT", help="Why.")
    @yes_option
    def move(terminal: Terminal, names: tuple[str, ...], reason: str, yes: bool) -> Reply:
        workspace = terminal.workspace()
        judge = workspace.judge()
        item = names[0] if names[1:] and judge.change.has_item(names[0]) else None
        address = find_item(judge, item)
        moved = decisions.move_feedback(workspace, address, names[1:] if item else names, state, reason)
        return Reply(_sign_if_needed(terminal, address, moved, yes), [f"{one.id} is {one.state}" for one in moved[0]])

    return move


_add_move_command("action", FeedbackState.ACTIONED, "Forge: say that an item is mended.", "")
_add_move_command(
    "wontfix",
    FeedbackState.WONT_FIX,
    "Forge: decline an appraiser's item, with a reason.",
    ' --reason "The goal asks for it"',
)
_add_move_command("resolve", FeedbackState.RESOLVED, "Review: accept forge's answer to an item.", "")
_add_move_command(
    "reject",
    FeedbackState.REJECTED,
    "Review: refuse forge's answer, with a reason.",
    ' --reason "It is still too long"',
)


def _sign_if_needed(terminal: Terminal, address: Address, moved: decisions.Moved, yes: bool) -> Json:
    items, proposal = moved
    if proposal:
        show_and_sign(terminal, proposal, yes)
    return {"item": address.key, "items": [feedback_json(item) for item in items]}


def _from_the_root(terminal: Terminal, path: str) -> str:
    """A file that is here is named from here. Any other name is taken to be from the root already."""
    return os.path.relpath(path, terminal.repo.root) if os.path.lexists(path) else path
