"""`feedback` and `cycle`: moves within a stage, and a person's decisions about a cycle."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from gitloop.actions.cycle_writer import CycleWriter
from gitloop.actions.cycles.complete import at_cycle, reopen
from gitloop.actions.cycles.stages import require_at, require_in_scope, require_settled, unsettled
from gitloop.actions.cycles.validators import validate
from gitloop.actions.pointer.move import PointerMove
from gitloop.actions.signing.session import Proposal, SigningSession, open_session
from gitloop.actions.workspace import Workspace
from gitloop.errors import GitloopError, Refusal
from gitloop.limits import FEEDBACK_CHARACTERS
from gitloop.loops.cycles.model import BASES, HUMAN, QUENCH, base_of
from gitloop.loops.model import ESCALATED
from gitloop.trust.layout import Address
from gitloop.trust.records import Binding, Kind, Record
from gitloop.verdict.cycles.feedback import (
    HUMAN_TAG,
    Feedback,
    FeedbackState,
    NewFeedback,
    duplicate_of,
    storable,
    why_not_moved,
    why_not_raised,
)
from gitloop.verdict.cycles.signed import Action, CycleDecision, Review, SignedMove
from gitloop.verdict.cycles.status import CycleStatus
from gitloop.verdict.record_data import LineComment

Moved = tuple[list[Feedback], Proposal | None]
"""The items as a verb leaves them. At a person's stage that is only once the proposal is signed."""


def add_feedback(workspace: Workspace, address: Address, remark: NewFeedback) -> tuple[Moved, bool]:
    """Also says whether a live item said the same already."""
    if len(remark.text) > FEEDBACK_CHARACTERS:
        message = f"the text is past the limit of {FEEDBACK_CHARACTERS:,} characters"
        raise GitloopError("too-large", message, hint="shorten it, or make several items of it")
    with workspace.lock(address):
        status = _in_a_stage(workspace, address)
        stage = status.route.stage
        tag = remark.tag or (HUMAN_TAG if base_of(stage) == HUMAN else "")
        if why := why_not_raised(stage, tag):
            raise Refusal("illegal-feedback", why, hint=f"{status.cycle.id} is at {stage}")
        remark = NewFeedback(*map(storable, remark._replace(tag=tag)))
        if known := duplicate_of(remark, status.unresolved):
            return ([known], None), True
        writer = CycleWriter(workspace, status)
        return _save_or_propose(workspace, status, writer, [writer.raised(remark, stage)]), False


def move_feedback(
    workspace: Workspace, address: Address, names: Sequence[str], state: FeedbackState, reason: str
) -> Moved:
    """All of the items move, or none does."""
    with workspace.lock(address):
        status = _in_a_stage(workspace, address)
        stage, writer = status.route.stage, CycleWriter(workspace, status)
        items = {item.id: item for item in (_named(status, name) for name in names)}
        for item in items.values():
            if why := why_not_moved(item.source, item.state, stage, state, reason):
                hint = f"{status.cycle.id} is at {stage}; see `gitloop next {address.arguments}`"
                raise Refusal("illegal-feedback", f"{item.id} cannot be marked {state}: {why}", hint=hint)
        return _save_or_propose(
            workspace, status, writer, [writer.moved(item, state, stage, reason) for item in items.values()]
        )


def propose_review(workspace: Workspace, address: Address, comment: str) -> Proposal:
    """Ends a person's stage. It is their word on the artefacts as they are."""
    status = require_at(at_cycle(workspace.judge(), address), HUMAN)
    require_settled(status)
    return _ending(workspace, status, comment)


def propose_whole_stage(
    workspace: Workspace, address: Address, comment: str, remarks: Sequence[LineComment] = (), *, approves: bool
) -> Proposal:
    """A person's stage in one decision: it settles the forge's answers, raises any new feedback, and ends."""
    status = require_at(at_cycle(workspace.judge(), address), HUMAN)
    stage, writer = status.route.stage, CycleWriter(workspace, status)
    answered = FeedbackState.RESOLVED if approves else FeedbackState.REJECTED
    reason = "" if approves else comment or "see the new feedback"
    items = [writer.moved(item, answered, stage, reason) for item in unsettled(status)]
    raised = [NewFeedback(remark.path, HUMAN_TAG, f"line {remark.line}: {remark.text}") for remark in remarks]
    if comment.strip() and not approves:
        raised.insert(0, NewFeedback(status.outputs[0].path if status.outputs else "", HUMAN_TAG, comment))
    items += [writer.raised(remark, stage) for remark in raised]
    ending = _ending(workspace, status, comment)

    def follow(move: PointerMove) -> None:
        ending.follow(move)
        move.advance_afresh(status.node.id)

    moves = _move_records(ending.session, status, items)
    staying = [item for item in status.unresolved if item not in unsettled(status)]
    details = (*_listed(items, "is"), *_listed(staying, "stays"))
    return replace(ending, records=(*moves, *ending.records), follow=follow, details=details)


def _ending(workspace: Workspace, status: CycleStatus, comment: str) -> Proposal:
    stage = status.route.stage
    require_in_scope(status)
    session = open_session(workspace, status.item.address, staged=False)
    data = Review(stage, status.digest, len(status.entries) + 1).data()
    record = _record(session, status, comment, data, binding=Binding(change=tuple(status.outputs)))

    def follow(move: PointerMove) -> None:
        now = CycleStatus(move.judge.change, move.item, status.node)
        if (now.entries, now.digest) == (status.entries, status.digest):
            CycleWriter(workspace, now).finish(stage, comment or f"reviewed by {record.signer}", [record.id])

    def prepare() -> None:
        reopen(workspace, status)

    title = f"end {stage} of {session.address.key}"
    return Proposal(
        title, session, (record,), follow, _listed(status.unresolved, "stays"), prepare=prepare, moves_pointer=True
    )


def propose_extension(workspace: Workspace, address: Address, passes: int, comment: str) -> Proposal:
    status = at_cycle(workspace.judge(), address)
    title = f"give {status.cycle.id} {passes} more pass{'es' if passes > 1 else ''}, {status.limit + passes} in all"
    return _propose(workspace, status, title, comment, CycleDecision(Action.EXTEND, passes))


def propose_stop(workspace: Workspace, address: Address, comment: str) -> Proposal:
    status = at_cycle(workspace.judge(), address)
    return _propose(
        workspace, status, f"stop {status.cycle.id}", comment or "no reason given", CycleDecision(Action.STOP)
    )


def propose_acceptance(workspace: Workspace, address: Address, reason: str) -> Proposal:
    """Opinions can be waived and validators cannot, so they are run here, on what is being accepted."""
    status = at_cycle(workspace.judge(), address)
    if not status.outputs:
        raise Refusal("no-artefacts", f"{status.cycle.id} has made nothing to accept", hint="stop it instead")
    if QUENCH in map(base_of, status.cycle.stages):
        workspace.before_running([validator.command for validator in status.cycle.output.validators])
        results = validate(
            status.cycle.output, status.outputs, workspace.repo.root, workspace.policy.timeout, workspace.progress
        )
        if causes := results.as_findings():
            hint = f"give it more passes with `gitloop cycle extend {address.arguments}`, or mend it by hand"
            raise Refusal("validator-failed", "a failing validator cannot be waived", hint=hint, causes=tuple(causes))
    tampered_lines = {finding.line for finding in status.tampering()}
    waived = [item for item in status.unwaived if item in status.unresolved or item.line in tampered_lines]
    answers = tuple(record.id for record in status.unanswered)
    decision = CycleDecision(Action.ACCEPT, waived=tuple(item.id for item in waived), answers=answers)
    title, binding = f"accept {status.cycle.id} as it is", Binding(change=tuple(status.outputs))
    return _propose(workspace, status, title, reason, decision, binding, _listed(waived, "waives"))


def retry(workspace: Workspace, address: Address) -> str:
    """Clears the failed mark, and gives the reason that it had."""
    with workspace.lock(address):
        status = at_cycle(workspace.judge(), address)
        if not (failure := status.failure):
            hint = f"see `gitloop next {address.arguments}`"
            raise Refusal("wrong-stage", f"{status.cycle.id} has not failed", hint=hint)
        CycleWriter(workspace, status).show()
        return failure


def _in_a_stage(workspace: Workspace, address: Address) -> CycleStatus:
    judge = workspace.judge()
    status = at_cycle(judge, address)
    verdict = judge.verdict(address).node(status.node.id)
    if base_of(verdict.stage) not in BASES:
        hint = f"a person sends it back with `gitloop reject {address.arguments} -m TEXT`" if verdict.met else None
        message = f"{status.cycle.id} is {'done' if verdict.met else 'in no stage'}, so its feedback cannot change"
        raise Refusal("wrong-stage", message, hint=hint, causes=verdict.findings)
    return status


def _save_or_propose(workspace: Workspace, status: CycleStatus, writer: CycleWriter, items: list[Feedback]) -> Moved:
    if base_of(status.route.stage) != HUMAN:
        writer.save()
        return items, None
    session = open_session(workspace, status.item.address, staged=False)
    records = _move_records(session, status, items)

    def follow(move: PointerMove) -> None:
        CycleWriter(workspace, CycleStatus(move.judge.change, move.item, status.node)).save()

    title = f"mark feedback of {session.address.key} as {items[0].state}"
    return items, Proposal(title, session, records, follow, _listed(items, "is"), moves_pointer=True)


def _move_records(session: SigningSession, status: CycleStatus, items: Sequence[Feedback]) -> tuple[Record, ...]:
    return tuple(_record(session, status, item.history[0].reason, SignedMove.shown(item).data()) for item in items)


def _propose(
    workspace: Workspace,
    status: CycleStatus,
    title: str,
    comment: str,
    decision: CycleDecision,
    binding: Binding | None = None,
    details: tuple[str, ...] = (),
) -> Proposal:
    if failure := status.failure:
        hint = f"mend the cause, then run `gitloop cycle retry {status.item.address.arguments}`"
        raise Refusal("cycle-failed", f"{status.cycle.id} failed: {failure}", hint=hint)
    session = open_session(workspace, status.item.address, staged=False)
    data = decision._replace(time=CycleWriter(workspace, status).time).data()
    record = _record(session, status, comment, data, binding=binding, supersedes=status.decisions)

    def follow(move: PointerMove) -> None:
        if move.state.pointer == ESCALATED:
            move.jump(status.node.id, decision.action, record.id)
        move.advance(status.node.id)

    return Proposal(title, session, (record,), follow, details, moves_pointer=True)


def _record(session: SigningSession, status: CycleStatus, comment: str, data: Mapping[str, Any], **more: Any) -> Record:
    return session.record(Kind.CYCLE, status.node.id, comment, data={**data, "cycle": status.cycle.id}, **more)


def _listed(items: Sequence[Feedback], verb: str) -> tuple[str, ...]:
    return tuple(f"{verb} {item.state}: {item.id} {item.file} [{item.tag}]\n{item.text}" for item in items)


def _named(status: CycleStatus, name: str) -> Feedback:
    """By its id, or by the end of it: the start of an id is a time, which many share."""
    found = [item for item in status.unwaived if len(name) >= 4 and item.id.upper().endswith(name.upper())]
    if len(found) != 1:
        message = f"{status.cycle.id} has {'more than one' if found else 'no'} feedback item `{name}`"
        raise GitloopError("unknown-feedback", message, hint="see `gitloop feedback list`")
    return found[0]
