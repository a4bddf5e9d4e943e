"""What a person is shown before they sign."""

from collections.abc import Sequence

from gitloop.actions.signing.session import Proposal, SigningSession
from gitloop.report.text import finding_rows, hint_rows
from gitloop.trust.policy import Signatures
from gitloop.trust.records import Kind, Record
from gitloop.trust.steps import Step


def proposal_rows(proposal: Proposal) -> list[str]:
    """Every bound path is listed, however many there are: nothing is signed unseen."""
    session, record = proposal.session, proposal.records[-1]
    heading = f"{record.signer} is about to {proposal.title}"
    if session.workspace.policy.signatures is Signatures.OFF:
        heading += " (signatures are off: attributed, not signed)"
    rows = [heading]
    first, *rest = record.comment.split("\n")
    if first:
        rows.append(f"  comment: {first}")
    rows += [f"    | {line}" for line in rest]
    rows += [f"  document  {session.item.path(name)}" for name in sorted(record.binding.documents)]
    if change := record.binding.change:
        rows += [f"  {_verb(step):<8}  {step.path}" for step in change]
        if fork := session.judge.change.fork_commit:
            rows.append(f"  to read the change: {_how_to_read(session, change, fork[:12])}")
    elif change is not None:
        rows.append("  no code changes")
    answered = record.supersedes if record.kind is Kind.APPROVE else ()
    rows += rejection_rows(session.rejections, answered)
    rows += [row for detail in proposal.details for row in _detail_rows(detail)]
    return [*rows, *finding_rows(proposal.notices, "warning: "), *hint_rows(proposal.notices)]


def rejection_rows(rejections: Sequence[Record], answered: Sequence[str] = ()) -> list[str]:
    """`answered` are the ids of those that the record to be signed answers."""
    rows = []
    for rejection in rejections:
        if rejection.id in answered:
            said = f"answers {rejection.signer}'s request for changes"
        else:
            said = f"{rejection.signer} asked for changes at {rejection.node} of {rejection.item}"
        rows += _detail_rows(f"{said}: {rejection.comment}")
    return rows


def _detail_rows(detail: str) -> list[str]:
    first, *rest = detail.split("\n")
    return [f"  {first}", *(f"    | {line}" for line in rest)]


def _how_to_read(session: SigningSession, change: Sequence[Step], fork: str) -> str:
    if session.workspace.on_index:
        return f"git diff --cached {fork}"
    untracked = session.judge.snapshot.untracked()
    if any(step.path in untracked for step in change):
        return f"git diff {fork}, and open the added files: git does not track them all"
    return f"git diff {fork}"


def _verb(step: Step) -> str:
    if step.new is None:
        return "deleted"
    if step.old is None:
        return "added"
    if step.old.mode != step.new.mode:
        return f"mode {step.old.mode} -> {step.new.mode}"
    return "modified"
