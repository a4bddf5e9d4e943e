"""`flow add` and `list`."""

import click

from gitloop.cli.terminal import Reply, Terminal, command, common_options
from gitloop.install.starter_flow import add_flow, starters
from gitloop.loops.model import FLOW
from gitloop.report.items import policy_row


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
