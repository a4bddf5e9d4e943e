"""The relay: a task waits until its blockers' changes are proved to be on the base, whatever anyone says of them."""

from threading import Lock
from typing import NamedTuple

from gitloop.actions.land import newest_tip
from gitloop.batch.landing.proof import prove
from gitloop.batch.ledger import LedgerTask
from gitloop.batch.runs import BatchRun
from gitloop.git import ancestry, branches, changes, searching
from gitloop.git.repository import Oid, Repository
from gitloop.trust.layout import CHARTER
from gitloop.trust.policy import Policy


class _Proved(NamedTuple):
    tip: Oid
    base: Oid
    why_not_landed: str | None


class Relay:
    """It keeps no repository, since each thread has its own."""

    def __init__(self, run: BatchRun, policy: Policy) -> None:
        self._ledger, self._policy = run.ledger, policy
        self._proofs: dict[str, _Proved] = {}
        self._proving = Lock()

    def base(self, repo: Repository) -> Oid:
        """The base branch or its upstream, whichever is ahead."""
        commit = newest_tip(repo, self._ledger.base).commit
        assert commit
        return commit

    def tip(self, repo: Repository, task: LedgerTask) -> Oid | None:
        """A branch is often deleted as it lands."""
        if tip := branches.at_ref(repo, f"refs/heads/{task.branch}"):
            return tip
        return repo.commit(task.head) if task.head else None

    def fork(self, repo: Repository, task: LedgerTask, tip: Oid) -> Oid | None:
        """What the item's first commit rests on. None until it has one."""
        first = searching.added_by(repo, tip, f"{self._policy.spec_dir}/{task.item}/{CHARTER}")
        return ancestry.parents(repo, first)[0] if first else None

    def why_not_landed(self, repo: Repository, task: LedgerTask, base: Oid) -> str | None:
        """Proved again whenever the branch or the base has moved, so a revert or a rewind is seen."""
        tip = self.tip(repo, task)
        if tip is None:
            return "it has no branch"
        with self._proving:
            proved = self._proofs.get(task.item)
            if proved is None or (proved.tip, proved.base) != (tip, base):
                proved = self._proofs[task.item] = _Proved(tip, base, self._prove(repo, task, tip, base))
        return proved.why_not_landed

    def start_point(self, repo: Repository, task: LedgerTask) -> Oid:
        """What an item's branch belongs on: the branch that it is stacked on until that lands, else the base."""
        base = self.base(repo)
        below = self.stacked_on(task)
        if below and self.why_not_landed(repo, below, base):
            return self.tip(repo, below) or base
        return base

    def why_needs_rebase(self, repo: Repository, task: LedgerTask, tip: Oid, base: Oid) -> str | None:
        """Why a stacked branch has to be put on its start point again. An approval of the one below is no reason."""
        below = self.stacked_on(task)
        if below is None:
            return None
        fork = self.fork(repo, task, tip)
        if fork is None:
            return None
        if below.over and not ancestry.is_ancestor(repo, fork, base):
            return f"{below.id} has landed as other commits"
        head = repo.commit(below.head) if below.head else None
        if not head or ancestry.is_ancestor(repo, head, tip) or not ancestry.is_ancestor(repo, fork, head):
            return None
        reworked = any(not self._is_in_folder_of(below, path) for path in changes.touched(repo, fork, head))
        return f"{below.id} has changed beneath it" if reworked else None

    def stacked_on(self, task: LedgerTask) -> LedgerTask | None:
        names = (one.stacked_on for one in self._ledger.by_item[task.item] if one.stacked_on)
        return next((self._ledger.by_id[name] for name in names), None)

    def _prove(self, repo: Repository, task: LedgerTask, tip: Oid, base: Oid) -> str | None:
        fork = self.fork(repo, task, tip)
        if fork is None:
            return "it has no commit"
        # Work that was merged into the branch is not the task's, and the item's own folder proves nothing.
        own = changes.touched(repo, fork, tip)
        verdict = prove(
            repo, tip, base, fork=fork, keep=lambda path: path in own and not self._is_in_folder_of(task, path)
        )
        return None if verdict.landed else f"its change is {verdict} on {self._ledger.base}"

    def _is_in_folder_of(self, task: LedgerTask, path: str) -> bool:
        return self._policy.item_of(path) == task.item
