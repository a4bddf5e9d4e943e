"""`signoff`: an ad-hoc item and its approval, in one command."""

import os
import re
import unicodedata
from dataclasses import replace

from ulid import ULID

from gitloop.actions.approve import approval_record, propose_approval
from gitloop.actions.find_item import branch_pull_request
from gitloop.actions.pointer.move import PointerMove
from gitloop.actions.signing.session import Proposal, open_session
from gitloop.actions.workspace import Workspace
from gitloop.errors import Refusal, as_command
from gitloop.git.writing.staging import restore
from gitloop.loops.model import ADHOC_LOOP
from gitloop.trust.layout import Address, branch_item, is_record_path
from gitloop.trust.records import Kind, Record
from gitloop.verdict.evaluation import evaluate
from gitloop.verdict.gates.context import Evaluation
from gitloop.verdict.judge import Judge


def propose_signoff(workspace: Workspace, message: str) -> Proposal:
    """All that a small change needs: an ad-hoc item, and its approval."""
    address, exists = _signoff_item(workspace, message)
    if exists:
        proposal = propose_approval(workspace, address, None, message)
    else:
        proposal = _start_and_approve(workspace, address, message)
    change, policy = proposal.session.judge.change, workspace.policy
    # A revert deletes the records of what it undoes. They go back, or that item could be used again.
    deleted = [delta.path for delta in change.deltas() if delta.new is None]
    reverted = {policy.item_of(path) for path in deleted if is_record_path(policy, path)} - {address.item}
    lost = [path for path in deleted if workspace.policy.item_of(path) in reverted]
    proposal = replace(proposal, records=tuple(_without(record, set(lost)) for record in proposal.records))
    if not (exists or proposal.records[-1].binding.change or lost):
        hint = "stage the change first; for one that is already on the base branch, give --base REV from before it"
        raise Refusal(
            "nothing-to-sign", f"nothing staged or committed since {workspace.base.name} needs an approval", hint=hint
        )
    if in_the_way := [path for path in lost if os.path.lexists(os.path.join(workspace.repo.root, path))]:
        hint = f"run {as_command('git', 'add', f':/{in_the_way[0]}')}"
        raise Refusal("record-altered", f"{in_the_way[0]} is deleted in the index but is still here", hint=hint)

    def prepare() -> None:
        if change.fork_commit:
            restore(workspace.repo, change.fork_commit, lost)

    details = (f"puts back the records of {item}, which the change deletes" for item in sorted(map(str, reverted)))
    return replace(proposal, details=(*proposal.details, *details), prepare=prepare)


def _without(record: Record, paths: set[str]) -> Record:
    if record.binding.change is None or not paths:
        return record
    change = tuple(step for step in record.binding.change if step.path not in paths)
    return replace(record, binding=replace(record.binding, change=change))


def _start_and_approve(workspace: Workspace, address: Address, message: str) -> Proposal:
    session = open_session(workspace, address, ADHOC_LOOP)
    notices = session.require_staged_code()
    gate = session.graph.closing_gate
    assert gate
    session.require_admitted(gate)
    # Only a team's hooks can object here, and they get their say before anything is signed.
    if unmet := evaluate(Evaluation(session.judge, session.item)).unmet(session.graph.position(gate)):
        raise Refusal("gate-not-reached", f"the change does not pass {unmet[0].id}", causes=unmet[0].findings)

    def follow(move: PointerMove) -> None:
        move.state = replace(move.state, goal=message)
        move.advance(gate)

    records = (session.record(Kind.START, session.graph.start, message), approval_record(session, gate, message))
    return Proposal(f"sign off {address.key}", session, records, follow, notices=tuple(notices))


def _signoff_item(workspace: Workspace, message: str) -> tuple[Address, bool]:
    """The ad-hoc item that is already in hand, or a new one; and whether it exists."""
    judge = workspace.judge()
    change = judge.change
    inner = branch_pull_request(judge)
    if inner and change.exists(inner) and not change.landed(inner):
        hint = f"approve it with `gitloop approve {inner.arguments}`, or make the small change on another branch"
        raise Refusal("wrong-loop", f"this branch belongs to pull request {inner.pr} of {inner.item}", hint=hint)
    named = branch_item(workspace.repo.branch())
    if named and not change.landed(Address(named)):
        if not change.exists(Address(named)):
            return Address(named), False
        own = judge.verdict_without_code(Address(named))
        if own.loop == ADHOC_LOOP:
            return Address(named), True
        # A spec may land ahead of its code, and then the other files in its folder need an approval of their own.
        unapproved = judge.closings.uncovered()
        if own.closed or not unapproved or not all(map(workspace.policy.item_of, unapproved)):
            hint = f"approve it with `gitloop approve {named}`, or make the small change on another branch"
            raise Refusal("wrong-loop", f"this branch belongs to {named}, which is on {own.loop}", hint=hint)
    verdicts = [judge.verdict_without_code(address) for address in change.carried]
    adhoc = [verdict for verdict in verdicts if verdict.loop == ADHOC_LOOP]
    unfinished = [one.address for one in adhoc if not (one.complete or one.archived or one.findings)]
    if len(unfinished) == 1:
        return unfinished[0], True
    return _new_address(judge, message), False


def _new_address(judge: Judge, message: str) -> Address:
    """The start of the message, and six random characters."""
    plain = unicodedata.normalize("NFKD", message).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall(r"[a-z0-9]+", plain))[:32].strip("-") or "signoff"
    specs = judge.policy.spec_dir
    for name in judge.snapshot.folders(specs):
        # A sign-off that was cut short before its first record leaves at most a signature.
        if name[:-6] == f"{stem}-" and all(file.endswith(".sig") for file in judge.snapshot.files(f"{specs}/{name}")):
            return Address(name)
    return Address(f"{stem}-{str(ULID())[-6:].lower()}")
