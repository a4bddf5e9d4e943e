"""The end of every command that writes: show, ask, sign, and say what comes next."""

from collections.abc import Callable

import click

from gitloop.actions.pointer.move import PointerMove
from gitloop.actions.signing.session import Proposal, sign_and_write
from gitloop.actions.workspace import Workspace
from gitloop.cli.terminal import Reply, Terminal, base_option, command, item_options, not_blank, yes_option
from gitloop.errors import Refusal
from gitloop.report.data import findings_json
from gitloop.report.next_step import upcoming
from gitloop.report.proposals import proposal_rows
from gitloop.report.text import notice_rows
from gitloop.trust.layout import Address
from gitloop.verdict.next_step import assignment
from gitloop.verdict.result import ItemVerdict


def sign(terminal: Terminal, proposal: Proposal, yes: bool, done: str | None = None) -> Reply:
    terminal.confirm(proposal_rows(proposal), "Sign it?", yes)
    move = sign_and_write(proposal)
    record, folder = proposal.records[-1], proposal.session.item.folder
    path = f"{folder}/{record.file_name}"
    reply = moved(move, done or f"{'staged' if move.workspace.on_index else 'wrote'} {path}")
    data = {"node": record.node, "record": path, "signer": record.signer, "notices": findings_json(proposal.notices)}
    return Reply({**reply.data, **data}, reply.rows)


def awaits_appraisal(verdict: ItemVerdict) -> bool:
    node = assignment(verdict).node
    return bool(node and any(finding.rule == "awaiting-appraisal" for finding in node.findings))


def refuse_at_appraisal(verdict: ItemVerdict) -> None:
    """A person's stage has no gate to reject: its feedback is what sends the work back."""
    if awaits_appraisal(verdict):
        arguments = verdict.address.arguments
        hint = f"run `gitloop feedback add {arguments} --file PATH --text TEXT`, then `gitloop approve {arguments}`"
        message = f"{verdict.id} is at a person's stage, where feedback sends the work back"
        raise Refusal("wrong-stage", message, hint=hint)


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
    return Reply({**data, "next": then.data}, [done, *notice_rows(move.warnings, "warning"), *then.rows])


reason_option = click.option(
    "--reason", required=True, callback=not_blank, metavar="TEXT", help="Why. It goes in the record."
)


def without_blanks(texts: tuple[str, ...]) -> list[str]:
    return [text.strip() for text in texts if text.strip()]


def decision(
    name: str, summary: str, example: str, propose: Callable[[Workspace, Address, str | None, str], Proposal]
) -> click.Command:
    @command(name, example, help=summary)
    @item_options
    @click.option(
        "--message", "-m", required=name == "reject", callback=not_blank, metavar="TEXT", help="Your comment."
    )
    @click.option("--node", metavar="NODE", help="The gate, if not the earliest that waits.")
    @base_option
    @yes_option
    def decide(
        terminal: Terminal,
        item: str | None,
        pr: int | None,
        pr_repo: str | None,
        message: str,
        node: str | None,
        base: str | None,
        yes: bool,
    ) -> Reply:
        workspace = terminal.signing_workspace(base, yes)
        address = workspace.find(item, pr, pr_repo)
        if name == "approve" and not node and awaits_appraisal(workspace.judge().verdict(address)):
            return sign_appraisal(terminal, workspace, address, message, yes)
        if name == "reject" and not node:
            refuse_at_appraisal(workspace.judge().verdict(address))
        return sign(terminal, propose(workspace, address, node, message), yes)

    return decide
