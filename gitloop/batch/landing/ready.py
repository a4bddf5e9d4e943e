"""`batch review`: the reviews of a run's ready tasks, and the landing of those that are approved, in order."""

from collections.abc import Iterator
from typing import NamedTuple

from gitloop.actions.branch_items import Place, places
from gitloop.actions.land import land
from gitloop.actions.review.reviews import Review, open_review
from gitloop.actions.workspace import Workspace
from gitloop.batch.landing.relay import Relay
from gitloop.batch.ledger import LedgerTask
from gitloop.batch.runs import BatchRun
from gitloop.errors import Finding, GitloopError, Refusal
from gitloop.git.repository import Oid
from gitloop.trust.layout import Address


class TaskLanding(NamedTuple):
    task: LedgerTask
    commit: Oid | None = None
    waits_for: str = ""
    """A task beneath it that has not landed."""
    failure: GitloopError | None = None

    @property
    def may_be_mended(self) -> bool:
        """Whether what failed is its change on today's base, which a rebase or an agent may put right."""
        rules = ("merge-conflict", "merge-refused", "tests-failed")
        return self.failure is not None and self.failure.finding.rule in rules


def open_reviews(workspace: Workspace, run: BatchRun) -> tuple[list[Review], list[Finding]]:
    """Those that this person has yet to sign, and why any other ready task is left out."""
    reviews, left_out = [], []
    for task, place in _ready(workspace, run):
        if _is_approved(task, place):
            continue
        try:
            review = open_review(Address(task.item), place)
            refusal = review.refusal
        except Refusal as error:
            refusal = error
        if refusal:
            left_out.append(refusal.finding._replace(message=f"{task.id} is left out: {refusal.finding.message}"))
        else:
            reviews.append(review)
    return reviews, left_out


def land_approved(workspace: Workspace, run: BatchRun) -> list[TaskLanding]:
    """Each is judged and tested on top of the last. One that fails stops only those above it."""
    repo, relay, landings = workspace.repo, Relay(run, workspace.policy), []
    approved = [task for task, place in _ready(workspace, run) if _is_approved(task, place)]
    for task in approved:
        base = relay.base(repo)
        if below := next((one for one in run.ledger.beneath(task) if relay.why_not_landed(repo, one, base)), None):
            landings.append(TaskLanding(task, waits_for=below.id))
            continue
        try:
            landing = land(repo, task.branch, run.ledger.base, squash=False, message="", progress=workspace.progress)
            landings.append(TaskLanding(task, landing.commit or base))
        except GitloopError as error:
            landings.append(TaskLanding(task, failure=error))
    return landings


def _ready(workspace: Workspace, run: BatchRun) -> Iterator[tuple[LedgerTask, Place]]:
    """Each after those beneath it."""
    repo, relay = workspace.repo, Relay(run, workspace.policy)
    by_branch = {place.branch.name: place for place in places(workspace) if place.branch and place.branch.local}
    base = relay.base(repo)
    for task in run.ledger.first_tasks:
        if task.awaits_merge and task.branch in by_branch and relay.why_not_landed(repo, task, base):
            yield task, by_branch[task.branch]


def _is_approved(task: LedgerTask, place: Place) -> bool:
    return place.judge_at_tip.verdict(Address(task.item)).complete
