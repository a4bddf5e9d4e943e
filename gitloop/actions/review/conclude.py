"""Ends some reviews: one signature for all of their records, and a commit on each one's branch."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from gitloop.actions.branch_items import Place
from gitloop.actions.commit_workspace import CommitWorkspace
from gitloop.actions.review.comments import checked
from gitloop.actions.review.delivery import Delivery, ReviewCommit, deliver, require_unmoved
from gitloop.actions.review.reviews import Decision
from gitloop.actions.signing.session import Proposal, write_signed
from gitloop.errors import GitloopError
from gitloop.keys.identity import SigningIdentity, message_to_sign
from gitloop.trust.records import Kind, Record
from gitloop.verdict.result import ItemVerdict


class Prepared(NamedTuple):
    decisions: Sequence[Decision]
    proposals: Sequence[Proposal]

    @property
    def records(self) -> list[Record]:
        return [record for proposal in self.proposals for record in proposal.records]

    @property
    def message(self) -> bytes:
        """The bytes to be signed."""
        return message_to_sign(self.records)


class Outcome(NamedTuple):
    decision: Decision
    record: Record
    path: str
    """Of the record."""
    delivery: Delivery
    verdict: ItemVerdict
    """Of the item, in the commit that has the record."""


def prepare(decisions: Sequence[Decision]) -> Prepared:
    """For one or more. Everything that could refuse them does so here, before a key is asked for."""
    decisions = [one._replace(comments=[checked(one.review, comment) for comment in one.comments]) for one in decisions]
    for decision in decisions:
        require_unmoved(decision.review.place)
    if decisions[0].review.workspace.repo.run("var", "GIT_COMMITTER_IDENT").returncode:
        hint = "run `git config user.name NAME` and `git config user.email ADDRESS`"
        raise GitloopError("no-identity", "git does not know whose name to put on the commit", hint=hint)
    return Prepared(decisions, [decision.review.propose(decision) for decision in decisions])


def conclude(prepared: Prepared, identity: SigningIdentity, *, push: bool) -> list[Outcome]:
    """Once they are signed, a branch that cannot take its commit does not hold up the others."""
    by_place: dict[Place, list[tuple[Decision, Proposal]]] = defaultdict(list)
    for decision, proposal in zip(prepared.decisions, prepared.proposals, strict=True):
        by_place[decision.review.place].append((decision, proposal))
    for place in by_place:
        require_unmoved(place)
    signed = iter(identity.files(prepared.records, prepared.proposals[0].session.judge.verifier))
    for proposal in prepared.proposals:
        write_signed(proposal, list(islice(signed, len(proposal.records))))
    return [outcome for place, decided in by_place.items() for outcome in _deliver(place, decided, push)]


def _deliver(place: Place, decided: Sequence[tuple[Decision, Proposal]], push: bool) -> list[Outcome]:
    assert place.branch
    files = {path: data for decision, _ in decided for path, data in decision.review.workspace.written.items()}
    subject = "; ".join(proposal.title for _, proposal in decided)
    objects = all(proposal.records[-1].kind is Kind.REJECT for _, proposal in decided)
    delivery = deliver(place, ReviewCommit(files, subject[0].upper() + subject[1:], objects), push=push)
    judge = CommitWorkspace(place.here, delivery.commit, place.branch.name).judge()
    outcomes = []
    for decision, proposal in decided:
        record, item = proposal.records[-1], proposal.session.item
        path = f"{item.folder}/{record.file_name}"
        outcomes.append(Outcome(decision, record, path, delivery, judge.verdict(item.address)))
    return outcomes
