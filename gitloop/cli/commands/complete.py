"""`complete`."""

import sys

import click

from gitloop.actions.complete import Claim, ClaimResult, claim
from gitloop.actions.workspace import Workspace
from gitloop.cli.output import Format
from gitloop.cli.signing import sign_appraisal
from gitloop.cli.terminal import Reply, Terminal, base_option, command, item_options, yes_option
from gitloop.errors import GitloopError
from gitloop.keys.identity import refuse_under_run
from gitloop.loops.terms import Actor
from gitloop.report.data import findings_json
from gitloop.report.next_step import upcoming
from gitloop.report.text import finding_rows, hint_rows, notice_rows
from gitloop.verdict.next_step import assignment, awaits_appraisal
from gitloop.verdict.result import ItemVerdict, NodeVerdict, Status


@command("complete", "gitloop complete login --node design")
@item_options
@click.option("--node", metavar="NODE", help="The node that is claimed; naming it makes a repeat harmless.")
@click.option("--stage", metavar="STAGE", help="The same, for a cycle's stage.")
@click.option("--to", "target", metavar="CYCLE", help="The cycle that follows, where there is a choice.")
@click.option("--message", "-m", default="", metavar="TEXT", help="A stage's summary, for the history.")
@base_option
@yes_option
def complete(
    terminal: Terminal,
    item: str | None,
    pr: int | None,
    pr_repo: str | None,
    node: str | None,
    stage: str | None,
    target: str | None,
    message: str,
    base: str | None,
    yes: bool,
) -> Reply:
    """Claim that the current node, or a cycle's current stage, is done. Its gates decide."""
    refuse_under_run(terminal.repo, "complete")
    workspace = terminal.workspace(base)
    address = workspace.find(item, pr, pr_repo)
    verdict = workspace.judge().verdict(address)
    due = assignment(verdict).node
    # At a person's stage this is their decision. An agent's claim, with no one there to ask, just waits.
    person_is_there = yes or sys.stdin.isatty()
    if due and _is_claimed(due, node, stage) and awaits_appraisal(verdict) and person_is_there:
        sign_appraisal(terminal, workspace, address, message, yes, target)
        outcome = Claim(due.id, ClaimResult.ADVANCED, stage=due.stage)
    else:
        outcome = _claim(workspace, verdict, node, stage, target, message)
    judge = workspace.judge()
    verdict, then = judge.verdict(address), upcoming(judge, address)
    data = {
        "item": address.key,
        "node": outcome.node,
        "stage": outcome.stage or None,
        "result": outcome.result,
        "pointer": verdict.pointer,
        "findings": findings_json(outcome.findings),
        "warnings": findings_json(outcome.warnings),
        "next": then.data,
    }
    rows = [*notice_rows(outcome.warnings, "warning"), *_outcome_rows(outcome, verdict)]
    if outcome.accepted:
        rows += then.rows
    # A refused claim is a result, and a program reads it from the envelope.
    code = 0 if terminal.format is Format.JSON else None
    return Reply(data, rows, outcome.accepted, code)


def _is_claimed(due: NodeVerdict, node: str | None, stage: str | None) -> bool:
    """A stage may be named in full, or without its alias."""
    return node in (None, due.id) and stage in (None, due.stage, due.stage.partition(":")[0])


def _outcome_rows(outcome: Claim, verdict: ItemVerdict) -> list[str]:
    name = outcome.stage or outcome.node
    match outcome.result:
        case ClaimResult.ADVANCED:
            left_out = verdict.node(outcome.node).status is Status.SKIP
            return [f"{name} is left out" if left_out else f"{name} is done"]
        case ClaimResult.REPLAYED:
            return [f"{name} was done already"]
        case ClaimResult.COMPLETE:
            return []
        case ClaimResult.WAITING:
            what = f"{name} is waiting"
        case ClaimResult.BLOCKED:
            what = f"{name} is blocked"
        case ClaimResult.RETURNED:
            what = f"{name} goes back to {verdict.pointer}"
        case ClaimResult.REFUSED:
            what = "the claim is refused"
    return [f"{verdict.id}: {what}", *finding_rows(outcome.findings), *hint_rows(outcome.findings)]


def _claim(
    workspace: Workspace, verdict: ItemVerdict, node: str | None, stage: str | None, target: str | None, summary: str
) -> Claim:
    due, actor, _ = assignment(verdict)
    at_stage = bool(due and due.stage and actor is Actor.AGENT and verdict.pointer and node in (None, due.id))
    if not (at_stage or stage or target):
        return claim(workspace, verdict.address, node)
    if not any(one.cycle_paths for one in verdict.nodes):
        raise GitloopError("usage", f"{verdict.id} walks no cycle", hint="leave out --stage and --to")
    from gitloop.actions.cycles.complete import claim_in_cycle

    return claim_in_cycle(workspace, verdict.address, node, stage, target, summary)
