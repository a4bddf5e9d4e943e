"""`graph show`, `list`, `lint`, `hooks` and `try`. `list`, `lint` and `hooks` import none of a team's hooks."""

import contextlib

import click

from gitloop.actions.find_item import find_item
from gitloop.actions.try_hooks import try_hooks
from gitloop.cli.output import Format
from gitloop.cli.terminal import Reply, Terminal, command, common_options, item_options
from gitloop.errors import Finding, GitloopError, InputError, closest
from gitloop.git.working_tree import WorkingTree
from gitloop.loops.hook_specs import SHIPPED_HOOKS
from gitloop.loops.lint import declared_graphs, lint_policy, policy_notices
from gitloop.report.data import findings_json
from gitloop.report.graphs import graph_json, graph_rows, mermaid_rows, trial_json, trial_rows
from gitloop.report.items import policy_row
from gitloop.report.text import finding_rows, hint_rows, notice_rows
from gitloop.verdict.judge import Judge


@click.group("graph")
@common_options()
def graph() -> None:
    """Show, list and lint the loops and their hooks."""


@command("show", "gitloop graph show adhoc --format mermaid", formats=[Format.MERMAID], group=graph)
@item_options
@click.option("--loop", metavar="NAME", help="A loop, where an item has the same name.")
def show(terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None, loop: str | None) -> Reply:
    """Show an item's loop with its verdicts, or a loop by name."""
    judge = terminal.workspace().judge()
    statuses = {}
    if loop:
        shown = judge.catalog.declaration(judge.catalog.resolve(loop))
    elif item and not pr and not judge.change.has_item(item):
        shown = judge.catalog.declaration(_loop_or_misspelt_item(judge, item))
    else:
        try:
            address = find_item(judge, item, pr, pr_repo)
            shown = judge.item(address).graph
            statuses = {node.id: node.status for node in judge.verdict(address).nodes}
        except GitloopError as error:
            if item or pr or error.finding.rule != "unknown-item":
                raise
            shown = judge.catalog.declaration(judge.catalog.default_loop)
    rows = mermaid_rows if terminal.format is Format.MERMAID else graph_rows
    return Reply({**graph_json(shown), "statuses": statuses}, rows(shown, statuses))


def _loop_or_misspelt_item(judge: Judge, name: str) -> str:
    """The loop's full name. If there is no such loop, but an item is spelt nearly so, the error is about the item."""
    try:
        return judge.catalog.resolve(name)
    except GitloopError:
        if closest(name, judge.snapshot.folders(judge.policy.spec_dir)):
            find_item(judge, name)
        raise


@command("list", "gitloop graph list", group=graph)
def list_loops(terminal: Terminal) -> Reply:
    """List the loops that the base has."""
    judge = terminal.workspace().judge()
    catalog, default = judge.catalog, None
    graphs, findings = declared_graphs(catalog)
    with contextlib.suppress(InputError):  # it is among the findings
        default = catalog.default_loop
    loops = [
        {
            "name": loop.name,
            "source": catalog.team_files.get(loop.name, "shipped"),
            "description": loop.description,
            "guest": loop.guest,
            "default": loop.name == default,
        }
        for loop in graphs
    ]
    width = max(map(len, catalog.names))
    rows = [f"{'*' if g.name == default else ' '} {g.name:<{width}}  {g.description}".rstrip() for g in graphs]
    return _with_findings({"loops": loops}, [*rows, policy_row(judge.base)], findings)


@command("lint", "gitloop graph lint", group=graph)
def lint(terminal: Terminal) -> Reply:
    """Check the policy in the working tree, before it lands."""
    files = WorkingTree(terminal.workspace().repo)
    findings, notices = lint_policy(files), policy_notices(files)
    rows = [*notice_rows(notices), *hint_rows(notices)]
    if not findings:
        rows.append("the policy in the working tree loads")
    return _with_findings({"notices": findings_json(notices)}, rows, findings)


@command("hooks", "gitloop graph hooks", group=graph)
def hooks(terminal: Terminal) -> Reply:
    """List the shipped hooks, the team's, and where those are attached."""
    judge = terminal.workspace().judge()
    catalog = judge.catalog
    graphs, findings = declared_graphs(catalog)
    declared = []
    with contextlib.suppress(InputError):  # it is among the findings
        declared = [*catalog.declared_hooks.values()]
    uses = [
        (call.hook, {"loop": loop.name, "node": node.id, "boundary": boundary})
        for loop in graphs
        for node in loop.nodes.values()
        for boundary, calls in (("entry", node.entry), ("exit", node.exit))
        for call in calls
    ]
    team, rows = [], [f"shipped: {', '.join(sorted(SHIPPED_HOOKS))}"]
    for name, path, line in declared:
        used = [use for hook, use in uses if hook == name]
        team.append({"name": name, "path": path, "line": line, "usedAt": used})
        rows.append(f"{name}  ({path}:{line})")
        rows += [f"  {use['boundary']} of {use['node']} in {use['loop']}" for use in used] or ["  not used"]
    return _with_findings({"shipped": sorted(SHIPPED_HOOKS), "team": team}, [*rows, policy_row(judge.base)], findings)


@command("try", "gitloop graph try login", group=graph)
@item_options
def try_out(terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None) -> Reply:
    """Run the working tree's x- hooks on an item, before they land. No gate counts the result."""
    workspace = terminal.workspace()
    address = workspace.find(item, pr, pr_repo)
    trials, notices = try_hooks(workspace, address)
    data = {"item": address.key, "hooks": [trial_json(trial) for trial in trials], "notices": findings_json(notices)}
    rows = trial_rows(trials) or [f"no x- hook is on an exit of the loop that {address.key} walks"]
    return Reply(data, [*rows, *notice_rows(notices)], bool(trials) and not any(t.result.objects for t in trials))


def _with_findings(data: dict[str, object], rows: list[str], findings: list[Finding]) -> Reply:
    rows = [*rows, *finding_rows(findings, ""), *hint_rows(findings)]
    return Reply({**data, "findings": findings_json(findings)}, rows, not findings)
