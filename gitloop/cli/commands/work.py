"""`start`, `draft` and `repos`: the verbs that need no key."""

import click

from gitloop.actions import steer
from gitloop.actions.draft import write_drafts
from gitloop.actions.find_item import find_item
from gitloop.actions.signing.session import Proposal
from gitloop.actions.start import address_to_start
from gitloop.actions.start import start as start_item
from gitloop.cli.signing import moved, sign
from gitloop.cli.terminal import Reply, Terminal, command, item_options, yes_option
from gitloop.errors import GitloopError
from gitloop.loops.model import FLOW
from gitloop.report.data import findings_json
from gitloop.report.text import notice_rows
from gitloop.trust.policy import is_item_id
from gitloop.verdict.next_step import assignment


@command("start", 'gitloop start login --goal "Let users sign in"')
@item_options
@click.option("--loop", metavar="NAME", help="Another loop than the default; a person signs for it.")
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
    loop = FLOW + flow + (f"/{cycle}" if cycle else "") if flow else loop
    workspace, branch = terminal.workspace(), terminal.repo.branch()
    address = address_to_start(workspace, item, pr, pr_repo)
    result = start_item(workspace, address, loop, goal)
    if isinstance(result, Proposal):
        reply = sign(terminal, result, yes, f"started {address.key}")
    else:
        reply = moved(result, f"started {address.key}")
    now = terminal.repo.branch()
    rows = [f"switched to a new branch, {now}"] if now != branch else []
    return Reply({**reply.data, "branch": now}, [*rows, *reply.rows])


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
    state = (
        steer.declare_repositories(workspace, address, declared).state
        if declared or clear
        else workspace.judge().item(address).state
    )
    listed = list(state.repos if state else ())
    return Reply({"item": address.key, "repos": listed}, listed or [f"{address.key} declares no other repository"])
