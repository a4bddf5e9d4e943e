"""What the commands that sign share: their options, and their end: show, ask, sign, and say what comes next."""

from collections.abc import Callable, Sequence

import click

from gitloop.actions.pointer.move import PointerMove
from gitloop.actions.signing.session import Proposal, sign_and_write
from gitloop.actions.workspace import Workspace
from gitloop.cli.signer import ready_to_sign
from gitloop.cli.terminal import Function, Reply, Terminal, base_option, item_options, not_blank, yes_option
from gitloop.report.data import findings_json
from gitloop.report.next_step import upcoming
from gitloop.report.proposals import proposal_rows
from gitloop.report.text import hint_rows, notice_rows
from gitloop.trust.layout import Address

reason_option = click.option(
    "--reason", required=True, callback=not_blank, metavar="TEXT", help="Why. It goes in the record."
)


def without_blanks(texts: Sequence[str]) -> list[str]:
    return [text.strip() for text in texts if text.strip()]


def gate_options(*, needs_message: bool = False) -> Callable[[Function], Function]:
    """The options of a decision at a gate."""
    message = click.option(
        "--message", "-m", required=needs_message, callback=not_blank, metavar="TEXT", help="Your comment."
    )
    node = click.option("--node", metavar="NODE", help="The gate, if not the earliest that waits.")
    return lambda function: item_options(message(node(base_option(yes_option(function)))))


def comma_separated(values: Sequence[str]) -> list[str]:
    return without_blanks(",".join(values).split(","))


def show_and_sign(terminal: Terminal, proposal: Proposal, yes: bool) -> PointerMove:
    rows = proposal_rows(proposal)
    terminal.confirm(rows, "Sign it?", yes)
    return sign_and_write(proposal, ready_to_sign(terminal, proposal.session.identity, rows))


def sign(terminal: Terminal, proposal: Proposal, yes: bool, done: str | None = None) -> Reply:
    move = show_and_sign(terminal, proposal, yes)
    record, folder = proposal.records[-1], proposal.session.item.folder
    path = f"{folder}/{record.file_name}"
    reply = moved(move, done or f"{'staged' if move.workspace.is_what_lands else 'wrote'} {path}")
    data = {"node": record.node, "record": path, "signer": record.signer, "notices": findings_json(proposal.notices)}
    return Reply({**reply.data, **data}, reply.rows)


def sign_appraisal(
    terminal: Terminal, workspace: Workspace, address: Address, comment: str, yes: bool, target: str | None = None
) -> Reply:
    """Ends a cycle's human-appraise stage."""
    from gitloop.actions.cycles.complete import move_on
    from gitloop.actions.cycles.decisions import propose_review

    proposal = propose_review(workspace, address, comment)
    reply = sign(terminal, proposal, yes)
    move_on(workspace, address, proposal.records[-1].node, target)
    judge = workspace.judge()
    then = upcoming(judge, address)
    data = {**reply.data, "pointer": judge.verdict(address).pointer, "next": then.data}
    return Reply(data, [reply.rows[0], *then.rows])


def moved(move: PointerMove, done: str) -> Reply:
    judge = move.workspace.judge()
    verdict, then = judge.verdict(move.item.address), upcoming(judge, move.item.address)
    data = {
        "item": verdict.id,
        "loop": verdict.loop,
        "pointer": verdict.pointer,
        "warnings": findings_json(move.warnings),
    }
    warnings = [*notice_rows(move.warnings, "warning"), *hint_rows(move.warnings)]
    return Reply({**data, "next": then.data}, [done, *warnings, *then.rows])
