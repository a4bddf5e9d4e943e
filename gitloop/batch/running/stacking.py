"""What a task's branch rests on: the base, with the branches of the tasks beneath it that have not landed."""

from collections.abc import Callable
from functools import partial

from gitloop.batch.landing.proof import Verdict
from gitloop.batch.landing.relay import Relay
from gitloop.batch.ledger import Ledger, LedgerTask
from gitloop.errors import Refusal
from gitloop.git import ancestry, changes
from gitloop.git.merging import merge_trees, trial_commit
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.git.writing.committing import commit_tree
from gitloop.trust.policy import Policy

BLOCKERS_CONFLICT = "blockers-conflict"


class Stacking:
    """It keeps no repository, since each thread has its own."""

    def __init__(self, ledger: Ledger, relay: Relay, policy: Policy) -> None:
        self._ledger, self._relay, self._policy = ledger, relay, policy
        self._conflicts: dict[tuple[Oid, ...], str | None] = {}

    def unready_beneath(self, task: LedgerTask) -> LedgerTask | None:
        """The first of those beneath it that has yet to pass its goal and review."""
        return next((one for one in self._ledger.beneath(task) if not (one.awaits_merge or one.over)), None)

    def start_point(self, repo: Repository, task: LedgerTask) -> Oid:
        """Where no one commit has all that it rests on, a new merge has."""
        base = self._relay.base(repo)
        commit = partial(commit_tree, message=f"[{task.item}] join the branches that it builds on")
        return self._joined(repo, base, self._unlanded(repo, task, base), commit)

    def why_no_start_point(self, repo: Repository, task: LedgerTask, base: Oid) -> str | None:
        """It writes nothing to the repository."""
        unlanded = self._unlanded(repo, task, base)
        key = (base, *unlanded.values())
        if unlanded and key not in self._conflicts:
            try:
                self._joined(repo.overlay, base, unlanded, trial_commit)
                self._conflicts[key] = None
            except Refusal as refusal:
                self._conflicts[key] = refusal.finding.message
        return self._conflicts.get(key)

    def _joined(
        self, repo: Repository, base: Oid, unlanded: dict[str, Oid], commit: Callable[[Repository, Oid, list[Oid]], Oid]
    ) -> Oid:
        start, joined = base, [self._ledger.base]
        for name, tip in reversed(unlanded.items()):
            if ancestry.is_ancestor(repo, start, tip):
                start = tip
            elif not ancestry.is_ancestor(repo, tip, start):
                tree, conflicts = merge_trees(repo, start, tip)
                if conflicts:
                    why = f"waits for a landing: {name} conflicts with {' or '.join(joined)}, in {conflicts[0]}"
                    raise Refusal(BLOCKERS_CONFLICT, why)
                start = commit(repo, tree, [start, tip])
            joined.append(name)
        return start

    def is_in_place(self, repo: Repository, task: LedgerTask, tip: Oid) -> bool:
        """Whether it has all that it rests on as that is now, and nothing else."""
        base = self._relay.base(repo)
        parts = [base, *self._unlanded(repo, task, base).values()]
        fork = self._relay.fork(repo, task, tip) or tip
        if parts == [fork]:
            return True
        has_all = all(ancestry.is_ancestor(repo, part, tip) for part in parts)
        return has_all and not _has_more(repo, fork, parts)

    def why_needs_rebase(self, repo: Repository, task: LedgerTask, tip: Oid, base: Oid) -> str | None:
        """Of a ready task. An approval of one beneath it is no reason, nor is a move of the base in other files."""
        fork = self._relay.fork(repo, task, tip)
        unlanded = self._unlanded(repo, task, base)
        if fork is None or (fork == base and not unlanded):
            return None
        was_taken_back = self._relay.verdict(repo, task, tip, base) in (Verdict.REVERTED, Verdict.PARTIAL)
        if was_taken_back or ancestry.is_ancestor(repo, tip, base):
            return None
        for name, below in unlanded.items():
            shared = ancestry.merge_base(repo, below, [tip])
            since = changes.diff(Tree.of(repo, shared), Tree.of(repo, below))
            if any(not self._policy.item_of(delta.path) for delta in since):
                return f"{name} has changed beneath it"
        merged, own = merge_trees(repo, base, tip), changes.touched(repo, fork, tip)
        if own_conflicts := own.intersection(merged.conflicts):
            return f"{self._ledger.base} has moved into conflict with it, in {min(own_conflicts)}"
        if _has_more(repo, fork, [base, *unlanded.values()]):
            return "what it was built on has landed as other commits, or is gone"
        if task.approved or merged.conflicts:
            return None
        brought_in = {delta.path for delta in changes.diff(Tree.of(repo, tip), Tree(repo, merged.tree))}
        shared_files = brought_in & own
        return f"{self._ledger.base} has changed {min(shared_files)} too" if shared_files else None

    def _unlanded(self, repo: Repository, task: LedgerTask, base: Oid) -> dict[str, Oid]:
        """The tips of those beneath it, by task."""
        waiting = [one for one in self._ledger.beneath(task) if self._relay.why_not_landed(repo, one, base)]
        return {one.id: tip for one in waiting if (tip := self._relay.tip(repo, one))}


def _has_more(repo: Repository, fork: Oid, parts: list[Oid]) -> bool:
    """Whether it has a commit that none of the parts has. A merge that only joins them is none."""
    return bool(ancestry.commits(repo, "--no-merges", "--max-count=1", fork, *(f"^{part}" for part in parts)))
