"""`signoff`: an ad-hoc item and its approval, in one command."""

import re
import unicodedata
from dataclasses import replace

from ulid import ULID

from gitloop.actions.approve import approval_record, propose_approval, require_within_bounds
from gitloop.actions.find_item import branch_pull_request
from gitloop.actions.signing.session import Proposal, open_session
from gitloop.actions.workspace import Workspace
from gitloop.errors import Refusal
from gitloop.trust.layout import Address, branch_item, is_record_path
from gitloop.trust.policy import ADHOC_LOOP
from gitloop.trust.records import Record
from gitloop.verdict.evaluation import evaluate
from gitloop.verdict.gates.context import Evaluation
from gitloop.verdict.judge import Judge


def propose_signoff(workspace: Workspace, message: str) -> Proposal:
    """All that a small change needs: one record, which makes an ad-hoc item and approves it."""
    return sign_off(workspace, _signoff_item(workspace, message), message)


def sign_off(workspace: Workspace, address: Address, message: str) -> Proposal:
    exists = _has_begun(workspace.judge(), address)
    if exists:
        proposal = propose_approval(workspace, address, None, message)
    else:
        proposal = _first_approval(workspace, address, message)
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
    workspace.require_absent(lost)

    def prepare() -> None:
        if change.fork_commit:
            proposal.session.workspace.restore(change.fork_commit, lost)

    details = (f"puts back the records of {item}, which the change deletes" for item in sorted(map(str, reverted)))
    return replace(proposal, details=(*proposal.details, *details), prepare=prepare)


def _without(record: Record, paths: set[str]) -> Record:
    if record.binding.change is None or not paths:
        return record
    change = tuple(step for step in record.binding.change if step.path not in paths)
    return replace(record, binding=replace(record.binding, change=change))


def _first_approval(workspace: Workspace, address: Address, message: str) -> Proposal:
    session = open_session(workspace, address, ADHOC_LOOP)
    notices = session.settle_staged(with_code=True)
    gate = session.graph.closing_gate
    assert gate
    session.require_admitted(gate)
    # Only a team's hooks can object here, and they get their say before anything is signed.
    if unmet := evaluate(Evaluation(session.judge, session.item)).unmet(session.graph.position(gate)):
        raise Refusal("gate-not-reached", f"the change does not pass {unmet[0].id}", causes=unmet[0].findings)
    record = approval_record(session, gate, message)
    require_within_bounds(session, record)
    return Proposal(f"sign off {address.key}", session, (record,), notices=tuple(notices))


def _has_begun(judge: Judge, address: Address) -> bool:
    """A sign-off that was cut short before its record leaves at most a signature."""
    files = judge.snapshot.files(address.folder(judge.policy))
    if not files:
        return judge.change.exists(address) and not judge.change.was_never_started(address)
    return not all(name.endswith(".sig") for name in files)


def _signoff_item(workspace: Workspace, message: str) -> Address:
    """The ad-hoc item that is already in hand, or a new one."""
    judge = workspace.judge()
    change = judge.change
    inner = branch_pull_request(judge)
    if inner and change.exists(inner) and not change.landed(inner):
        hint = f"approve it with `gitloop approve {inner.arguments}`, or make the small change on another branch"
        raise Refusal("wrong-loop", f"this branch belongs to pull request {inner.pr} of {inner.item}", hint=hint)
    named = branch_item(workspace.policy, workspace.repo.branch())
    if named and not change.landed(Address(named)):
        if not _has_begun(judge, Address(named)):
            return Address(named)
        own = judge.verdict_without_code(Address(named))
        if own.loop == ADHOC_LOOP:
            return Address(named)
        # A spec may land ahead of its code, and then the other files in its folder need an approval of their own.
        unapproved = judge.closings.uncovered()
        if own.closed or not unapproved or not all(map(workspace.policy.any_item_of, unapproved)):
            hint = f"approve it with `gitloop approve {named}`, or make the small change on another branch"
            raise Refusal("wrong-loop", f"this branch belongs to {named}, which is on {own.loop}", hint=hint)
    verdicts = [judge.verdict_without_code(address) for address in change.carried]
    adhoc = [verdict for verdict in verdicts if verdict.loop == ADHOC_LOOP]
    unfinished = [one.address for one in adhoc if not (one.complete or one.archived or one.findings)]
    if len(unfinished) == 1:
        return unfinished[0]
    return _new_address(judge, message)


def _new_address(judge: Judge, message: str) -> Address:
    stem = address_for(message, "").item
    for name in judge.snapshot.folders(judge.policy.spec_dir):
        if name[:-6] == stem and not _has_begun(judge, Address(name)):
            return Address(name)
    return address_for(message, str(ULID())[-6:].lower())


def address_for(text: str, suffix: str) -> Address:
    """The start of a message or a branch's name, and six characters that tell it from the next."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall(r"[a-z0-9]+", plain))[:32].strip("-") or "signoff"
    return Address(f"{stem}-{suffix}")
