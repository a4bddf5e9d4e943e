"""`status`."""

import click

from gitloop.actions.find_item import find_item
from gitloop.actions.items_elsewhere import items_elsewhere
from gitloop.cli.output import Format
from gitloop.cli.terminal import Reply, Terminal, base_option, command, item_options
from gitloop.loops.model import PHASES
from gitloop.report.data import item_json, policy_json, summary_json
from gitloop.report.items import item_rows, policy_row, status_rows
from gitloop.verdict import parallel
from gitloop.verdict.landed import split_off_landed

_LANDED_SHOWN = _BRANCHES_SHOWN = 10


@command("status", "gitloop status")
@item_options
@base_option
@click.option("--all", "everything", is_flag=True, help="List every landed item too, however many.")
def status(
    terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None, base: str | None, everything: bool
) -> Reply:
    """List the items by phase, or one item's gates."""
    judge = terminal.workspace(base).judge()
    data = {"policy": policy_json(judge.base)}
    if item or pr or pr_repo:
        verdict = judge.verdict(find_item(judge, item, pr, pr_repo))
        return Reply({**data, "items": [item_json(verdict)]}, [*item_rows(verdict), policy_row(judge.base)])
    lists_all = everything or terminal.format is Format.JSON
    addresses, landed = ([], 0) if lists_all else split_off_landed(judge.change, judge.cache)
    if landed <= _LANDED_SHOWN:
        addresses, landed = judge.change.addresses(), 0
    verdicts = parallel.verdicts(judge, addresses)
    landed += sum(verdict.landed for verdict in verdicts)
    if landed > _LANDED_SHOWN and not everything:
        rows = status_rows([verdict for verdict in verdicts if not verdict.landed], PHASES)
        rows.append(f"landed: {landed:,} items (--all lists them)")
    else:
        rows = status_rows(verdicts, PHASES)
    others = items_elsewhere(judge)
    if others:
        width = max(len(other.item) for other in others[:_BRANCHES_SHOWN])
        rows.append("on other branches (`gitloop inbox` lists those that wait for you)")
        rows += [f"  {other.item:<{width}}  {other.branch.tip.name}" for other in others[:_BRANCHES_SHOWN]]
    if len(others) > _BRANCHES_SHOWN:
        rows.append(f"  and {len(others) - _BRANCHES_SHOWN:,} more")
    rows = rows or ["no work items yet; start one with `gitloop start ITEM`"]
    branches = list(dict.fromkeys(other.branch.tip.name for other in others))
    listed = {"items": [summary_json(verdict) for verdict in verdicts], "otherBranches": branches}
    return Reply({**data, **listed}, [*rows, policy_row(judge.base)])
