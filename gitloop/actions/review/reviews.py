"""A review: one item at one commit of a branch, and the record that each answer to it would be."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from gitloop.actions import steer
from gitloop.actions.approve import propose_approval, propose_attestation, propose_rejection, rejection
from gitloop.actions.branch_items import Place
from gitloop.actions.commit_workspace import CommitWorkspace
from gitloop.actions.cycles.decisions import propose_whole_stage
from gitloop.actions.review.delivery import unpushed
from gitloop.actions.review.inbox import has_decided, waiting_node
from gitloop.actions.signing.session import Proposal, open_session
from gitloop.actions.signoff import sign_off
from gitloop.errors import GitloopError, Refusal
from gitloop.git.ancestry import subjects
from gitloop.git.repository import Oid
from gitloop.keys.identity import SigningIdentity
from gitloop.loops.model import ESCALATED, Node
from gitloop.loops.terms import Verb
from gitloop.trust.layout import Address
from gitloop.trust.policy import ADHOC_LOOP
from gitloop.verdict.next_step import assignment, awaits_appraisal
from gitloop.verdict.record_data import LineComment, comments_data
from gitloop.verdict.result import Status


@dataclass(eq=False)
class Review:
    """`open_review` makes one."""

    place: Place
    workspace: CommitWorkspace
    address: Address
    node: str
    verb: Verb
    """How the gate is answered. A person's stage of a cycle has none."""
    is_signoff: bool = False
    """The branch has no item yet."""
    refusal: Refusal | None = None
    """Why it cannot be approved. It can still be read and rejected."""
    is_signed: bool = False
    """This person has approved it as it is."""

    @property
    def branch(self) -> str:
        return self.place.name

    @property
    def commit(self) -> Oid:
        return self.workspace.commit

    @property
    def can_reject(self) -> bool:
        return self.verb in (Verb.APPROVE, Verb.ATTEST, Verb.NONE)

    @property
    def identity(self) -> SigningIdentity:
        return self.proposal.session.identity

    @property
    def choices(self) -> list[Node]:
        """The phases that a selection may skip."""
        offered = steer.choices(self.proposal.session) if self.verb is Verb.SELECT else []
        return [node for node in offered if not node.opt_in]

    @cached_property
    def proposal(self) -> Proposal:
        """What approving would sign. With a `refusal`, what rejecting would."""
        if self.refusal is None:
            try:
                return self._approval(Decision(self, approves=True, message=_PLACEHOLDERS.get(self.verb, "")))
            except Refusal as refusal:
                if refusal.finding.rule not in ("gate-not-reached", "stale-tests") or not self.can_reject:
                    raise
                self.refusal = refusal
        return replace(self._rejection(Decision(self, approves=False)), notices=self.refusal.reasons)

    def propose(self, decision: "Decision") -> Proposal:
        if decision.skip and self.verb is not Verb.SELECT:
            raise GitloopError(
                "usage", f"{self.address.key} is at {self.node}, where no phase is chosen", hint=_NO_SKIP
            )
        if decision.approves and self.refusal:
            raise self.refusal
        if not (decision.approves or decision.message.strip() or decision.comments):
            message = f"a request for changes to {self.address.key} needs a reason"
            raise GitloopError("usage", message, hint="give a message, or a comment on one of its lines")
        proposal = self._approval(decision) if decision.approves else self._rejection(decision)
        *others, last = proposal.records
        return replace(
            proposal, records=(*others, replace(last, data={**last.data, **comments_data(decision.comments)}))
        )

    def _approval(self, decision: "Decision") -> Proposal:
        workspace, address, message = self.workspace, self.address, decision.message
        if self.is_signoff:
            return sign_off(workspace, address, message.strip() or subjects(workspace.repo, [self.commit])[self.commit])
        match self.verb:
            case Verb.APPROVE:
                return propose_approval(workspace, address, self.node, message)
            case Verb.ATTEST:
                return propose_attestation(workspace, address, self.node, message)
            case Verb.SELECT:
                return steer.propose_selection(open_session(workspace, address), decision.skip, (), {}, message)
            case Verb.GOAL:
                return steer.propose_goal(workspace, address, "", _lines(message))
            case Verb.BRIEF:
                parts = {"questions": _lines(message), "angles": [], "validations": [], "pullRequests": []}
                return steer.propose_brief(workspace, address, "", parts)
        return propose_whole_stage(workspace, address, message, approves=True)

    def _rejection(self, decision: "Decision") -> Proposal:
        workspace, address, message = self.workspace, self.address, decision.message
        if not self.can_reject:
            reason = f"{address.key} is at {self.node}, which has no work to send back"
            raise Refusal("wrong-node", reason, hint="answer it, or leave it")
        if self.verb is Verb.NONE:
            return propose_whole_stage(workspace, address, message, decision.comments, approves=False)
        session = open_session(workspace, address, ADHOC_LOOP if self.is_signoff else None)
        if self.verb is Verb.APPROVE:
            return rejection(session, self.node, message)
        # An attestation has no way back of its own, so the gate that approves the same thing takes the rejection.
        decider = session.graph.nodes[self.node].decider
        if decider and decider.params.get("change") and session.graph.closing_gate:
            return rejection(session, session.graph.closing_gate, message)
        return propose_rejection(workspace, address, None, message)


class Decision(NamedTuple):
    review: Review
    approves: bool
    message: str = ""
    """At a goal's gate its lines are the criteria, and at a brief's the questions."""
    comments: Sequence[LineComment] = ()
    skip: Sequence[str] = ()


_PLACEHOLDERS = {Verb.GOAL: "(each line of your message)", Verb.BRIEF: "(each line of your message)"}
_NO_SKIP = "leave out --skip"


def open_review(address: Address, place: Place) -> Review:
    """At the gate that waits, else at the next one. A complete item can get one more name, or be sent back."""
    workspace = place.workspace_at_tip()
    judge = workspace.judge()
    verdict = judge.verdict(address)
    due = assignment(verdict)
    if awaits_appraisal(verdict) and due.node:
        return _readable(Review(place, workspace, address, due.node.id, Verb.NONE))
    gate = waiting_node(judge, verdict)
    if gate is None:
        gates = [node for node in verdict.nodes if node.verb and node.status is not Status.SKIP]
        gate = next((node for node in gates if not node.met), gates[-1] if gates else None)
    if verdict.findings or gate is None or not gate.verb or verdict.pointer == ESCALATED:
        hint = " && ".join(filter(None, [place.command_there, due.command or f"gitloop next {address.arguments}"]))
        message = f"{address.key} has no gate that a review can answer"
        raise Refusal("nothing-to-sign", message, hint=f"run `{hint}`", causes=verdict.findings)
    review = Review(place, workspace, address, gate.id, gate.verb)
    name = open_session(workspace, address).identity.name
    if has_decided(workspace.judge(), address, gate.id, name):
        message = f"you have signed {gate.id} of {address.key} as it is"
        hint_to_push = "that is not pushed yet: give --push" if unpushed(place) else None
        review.is_signed, review.refusal = True, Refusal("nothing-to-sign", message, hint=hint_to_push)
    return _readable(review)


def open_signoff(address: Address, place: Place) -> Review:
    workspace = place.workspace_at_tip()
    gate = workspace.catalog.graph(ADHOC_LOOP).closing_gate
    assert gate
    return _readable(Review(place, workspace, address, gate, Verb.APPROVE, is_signoff=True))


def _readable(review: Review) -> Review:
    """A person who cannot decide it hears so before they read."""
    review.proposal.session.require_admitted(review.node)
    return review


def _lines(message: str) -> list[str]:
    return [line.strip() for line in message.splitlines() if line.strip()]
