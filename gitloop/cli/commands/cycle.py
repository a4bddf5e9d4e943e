"""`cycle extend`, `accept`, `stop` and `retry`, and `flow add` and `list`."""

import click

from gitloop.actions.cycles import decisions
from gitloop.cli.signing import sign
from gitloop.cli.terminal import Reply, Terminal, command, common_options, item_options, said, yes_option
from gitloop.cli.upcoming import upcoming
from gitloop.install.starter_flow import add_flow, starters
from gitloop.loops.model import FLOW
from gitloop.report.items import policy_row


@click.group("cycle")
@common_options()
def cycle() -> None:
    """Extend, accept, stop or retry a cycle that cannot go on."""


@command("extend", "gitloop cycle extend fog --passes 2", group=cycle)
@item_options
@click.option("--passes", type=click.IntRange(1, 100), default=1, metavar="N", help="How many more; one by default.")
@click.option("--reason", "-m", default="", metavar="TEXT", help="Why.")
@yes_option
def extend(
    terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None, passes: int, reason: str, yes: bool
) -> Reply:
    """Sign for more forge passes. This also takes up a stopped cycle."""
    workspace = terminal.workspace()
    return sign(
        terminal, decisions.propose_extension(workspace, workspace.find(item, pr, pr_repo), passes, reason), yes
    )


@command("accept", 'gitloop cycle accept fog --reason "Good enough for a draft"', group=cycle)
@item_options
@click.option("--reason", "-m", required=True, callback=said, metavar="TEXT", help="Why.")
@yes_option
def accept(terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None, reason: str, yes: bool) -> Reply:
    """Sign for the artefacts as they are, and waive the live feedback. The validators must pass."""
    workspace = terminal.signing_workspace(None, yes)
    return sign(terminal, decisions.propose_acceptance(workspace, workspace.find(item, pr, pr_repo), reason), yes)


@command("stop", 'gitloop cycle stop fog --reason "The goal was wrong"', group=cycle)
@item_options
@click.option("--reason", "-m", default="", metavar="TEXT", help="Why.")
@yes_option
def stop(terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None, reason: str, yes: bool) -> Reply:
    """Sign that the cycle ends unfinished. Nothing is deleted."""
    workspace = terminal.workspace()
    return sign(terminal, decisions.propose_stop(workspace, workspace.find(item, pr, pr_repo), reason), yes)


@command("retry", "gitloop cycle retry fog", group=cycle)
@item_options
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
def retry(terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None) -> Reply:
    """Clear the failed mark, once its cause is mended."""
    workspace = terminal.workspace()
    address = workspace.find(item, pr, pr_repo)
    failure, then = decisions.retry(workspace, address), upcoming(workspace.judge(), address)
    return Reply({"item": address.key, "cleared": failure, "next": then.data}, [f"cleared: {failure}", *then.rows])


@click.group("flow")
@common_options()
def flow() -> None:
    """Add a shipped flow to the policy, or list the flows."""


@command("add", 'gitloop flow add code-change --lint "ruff check"', group=flow)
@click.argument("name", default="code-change")
@click.option("--test", "tests", multiple=True, metavar="CMD", help="A test command, if not the policy's.")
@click.option("--lint", "linters", multiple=True, metavar="CMD", help="A linter, if not the one that gitloop finds.")
def add(terminal: Terminal, name: str, tests: tuple[str, ...], linters: tuple[str, ...]) -> Reply:
    """Write a starter flow's definitions, which are then yours to edit."""
    written, commands = add_flow(terminal.workspace(), name, tests, linters)
    rows = [*(f"wrote {path}" for path in written), *(f"validator: {command}" for command in commands)]
    rows.append('next: a flow is policy, so stage these, sign them off (`gitloop signoff -m "why"`) and land them')
    rows.append(f'then: `gitloop start ITEM --flow {name} --goal "what to do"`, and `gitloop run`')
    return Reply({"flow": name, "written": written, "validators": commands}, rows)


@command("list", "gitloop flow list", group=flow)
def list_flows(terminal: Terminal) -> Reply:
    """List the flows that the base has, with their cycles."""
    judge = terminal.workspace().judge()
    graphs = [judge.catalog.declaration(FLOW + name) for name in judge.catalog.cycles.flow_names()]
    flows = [{"id": g.name.removeprefix(FLOW), "name": g.description, "cycles": [*g.cycles]} for g in graphs]
    rows = [f"{one['id']}  {one['name']} ({', '.join(one['cycles'])})" for one in flows]
    rows = rows or [f"no flows yet; `gitloop flow add {starters()[0]}` adds one"]
    return Reply({"flows": flows, "starters": starters()}, [*rows, policy_row(judge.base)])
