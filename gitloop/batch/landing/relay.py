"""The relay: a task waits until its blockers' changes are proved to be on the base, whatever anyone says of them."""

from threading import Lock
from typing import NamedTuple

from gitloop.actions.land import newest_tip
from gitloop.batch.landing.proof import Verdict, prove
from gitloop.batch.ledger import LedgerTask
from gitloop.batch.runs import BatchRun
from gitloop.errors import Refusal
from gitloop.git import branches, changes
from gitloop.git.branches import Tip
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.trust.layout import Address, has_closing_record
from gitloop.trust.policy import Policy
from gitloop.verdict.task_base import task_fork


class _Proved(NamedTuple):
    tip: Oid
    base: Oid
    verdict: Verdict | None


def working_tip(repo: Repository, base: str) -> Tip:
    """The base branch or its upstream, whichever is ahead. If they have diverged, work goes on from the local one."""
    try:
        return newest_tip(repo, base)
    except Refusal:
        local = branches.local(repo, base)
        assert local
        return local


class Relay:
    """It keeps no repository, since each thread has its own."""

    def __init__(self, run: BatchRun, policy: Policy) -> None:
        self._ledger, self._policy = run.ledger, policy
        self._proofs: dict[str, _Proved] = {}
        self._forks: dict[tuple[str, Oid], Oid | None] = {}
        self._proving = Lock()

    def base(self, repo: Repository) -> Oid:
        commit = working_tip(repo, self._ledger.base).commit
        assert commit
        return commit

    def tip(self, repo: Repository, task: LedgerTask) -> Oid | None:
        """A branch is often deleted as it lands."""
        if tip := branches.at_ref(repo, f"refs/heads/{task.branch}"):
            return tip
        return repo.commit(task.head) if task.head else None

    def fork(self, repo: Repository, task: LedgerTask, tip: Oid) -> Oid | None:
        if (task.item, tip) not in self._forks:
            self._forks[task.item, tip] = task_fork(repo, self._policy, task.item, tip)
        return self._forks[task.item, tip]

    def why_not_landed(self, repo: Repository, task: LedgerTask, base: Oid) -> str | None:
        tip = self.tip(repo, task)
        if tip is None:
            return "it has no branch"
        verdict = self.verdict(repo, task, tip, base)
        if verdict is None:
            return "it has no commit"
        return None if verdict.landed else f"its change is {verdict} on {self._ledger.base}"

    def verdict(self, repo: Repository, task: LedgerTask, tip: Oid, base: Oid) -> Verdict | None:
        """Proved again whenever the branch or the base has moved, so a revert or a rewind is seen."""
        with self._proving:
            proved = self._proofs.get(task.item)
            if proved is None or (proved.tip, proved.base) != (tip, base):
                proved = self._proofs[task.item] = _Proved(tip, base, self._prove(repo, task, tip, base))
        return proved.verdict

    def _prove(self, repo: Repository, task: LedgerTask, tip: Oid, base: Oid) -> Verdict | None:
        fork = self.fork(repo, task, tip)
        if fork is None:
            return None
        if fork == base:
            return Verdict.ABSENT
        # Work that was merged into the branch is not the task's, and the item's own folder proves nothing.
        own = {path for path in changes.touched(repo, fork, tip) if self._policy.item_of(path) != task.item}
        verdict = prove(repo, tip, base, fork=fork, keep=own.__contains__)
        # Of a task that found nothing to do, only the approval can arrive.
        if verdict is Verdict.EMPTY and has_closing_record(
            Tree.of(repo, base), Address(task.item).folder(self._policy)
        ):
            return Verdict.INTACT
        return verdict
