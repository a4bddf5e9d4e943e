"""The relay: a task waits until its blockers' changes are proved to be on the base, whatever anyone says of them."""

from threading import Lock

from gitloop.actions.land import newest_tip
from gitloop.batch.landing.proof import prove
from gitloop.batch.ledger import LedgerTask
from gitloop.batch.runs import BatchRun
from gitloop.git import ancestry, branches, changes, searching
from gitloop.git.repository import Oid, Repository
from gitloop.trust.layout import CHARTER
from gitloop.trust.policy import Policy


class Relay:
    """It keeps no repository, since each thread has its own."""

    def __init__(self, run: BatchRun, policy: Policy) -> None:
        self._ledger, self._policy = run.ledger, policy
        self._proofs: dict[str, tuple[Oid, Oid, bool, str]] = {}
        self._proving = Lock()

    def base(self, repo: Repository) -> Oid:
        """The base branch or its upstream, whichever is ahead."""
        commit = newest_tip(repo, self._ledger.base).commit
        assert commit
        return commit

    def tip(self, repo: Repository, task: LedgerTask) -> Oid | None:
        """A branch is often deleted as it lands."""
        return branches.at_ref(repo, f"refs/heads/{task.branch}") or (repo.commit(task.head) if task.head else None)

    def fork(self, repo: Repository, task: LedgerTask, tip: Oid) -> Oid | None:
        """What the item's first commit rests on. None until it has one."""
        first = searching.added_by(repo, tip, f"{self._policy.spec_dir}/{task.item}/{CHARTER}")
        return ancestry.parents(repo, first)[0] if first else None

    def why_not_landed(self, repo: Repository, task: LedgerTask, base: Oid) -> str | None:
        """Proved again whenever the branch or the base has moved, so a revert or a rewind is seen."""
        if (tip := self.tip(repo, task)) is None:
            return "it has no branch"
        with self._proving:
            if self._proofs.get(task.item, ())[:2] != (tip, base):
                self._proofs[task.item] = (tip, base, *self._prove(repo, task, tip, base))
            _, _, landed, why = self._proofs[task.item]
        return None if landed else why

    def start_point(self, repo: Repository, task: LedgerTask) -> Oid:
        """What an item's branch belongs on: the branch that it is stacked on until that lands, else the base."""
        base = self.base(repo)
        below = self.stacked_on(task)
        if below and self.why_not_landed(repo, below, base) and (tip := self.tip(repo, below)):
            return tip
        return base

    def why_needs_rebase(self, repo: Repository, task: LedgerTask, tip: Oid, base: Oid) -> str | None:
        """Why a stacked branch has to be put on its footing again. An approval of the one below is no reason."""
        below = self.stacked_on(task)
        if not below or not (fork := self.fork(repo, task, tip)):
            return None
        if below.over and not ancestry.is_ancestor(repo, fork, base):
            return f"{below.id} has landed as other commits"
        head = repo.commit(below.head) if below.head else None
        if not head or ancestry.is_ancestor(repo, head, tip) or not ancestry.is_ancestor(repo, fork, head):
            return None
        reworked = any(not self._is_ours(below, path) for path in changes.touched(repo, fork, head))
        return f"{below.id} has changed beneath it" if reworked else None

    def stacked_on(self, task: LedgerTask) -> LedgerTask | None:
        names = (one.stacked_on for one in self._ledger.by_item[task.item] if one.stacked_on)
        return next((self._ledger.by_id[name] for name in names), None)

    def _prove(self, repo: Repository, task: LedgerTask, tip: Oid, base: Oid) -> tuple[bool, str]:
        if (fork := self.fork(repo, task, tip)) is None:
            return False, "it has no commit"
        # Work that was merged into the branch is not the task's, and the item's own folder proves nothing.
        own = changes.touched(repo, fork, tip)
        proof = prove(repo, tip, base, fork=fork, keep=lambda path: path in own and not self._is_ours(task, path))
        return proof.landed, f"its change is {proof.verdict} on {self._ledger.base}"

    def _is_ours(self, task: LedgerTask, path: str) -> bool:
        return self._policy.item_of(path) == task.item
