"""Keeps a ready task's branch pushed and its pull request open. Every step may be done twice.

What the host says is shown, and may hold `--afk` back. It releases no task: only the relay's proof does.
"""

from gitloop.batch.landing.relay import Relay
from gitloop.batch.ledger import PARKED, READY, LedgerTask
from gitloop.batch.runs import BatchRun
from gitloop.errors import GitloopError
from gitloop.git import ancestry, branches
from gitloop.git.repository import Oid
from gitloop.git.writing import remote
from gitloop.hosts.addresses import issue_of
from gitloop.hosts.host import CLOSED, GREEN, MERGED, OPEN, PENDING, RED, CheckStatus, Host, HostError, Pull

_TITLE = 250


class Publisher:
    def __init__(self, host: Host, run: BatchRun, relay: Relay) -> None:
        self.host, self._run, self._relay, self._repo, self._ledger = host, run, relay, run.repo, run.ledger

    def target(self, task: LedgerTask) -> str:
        below = self._relay.stacked_on(task)
        return below.branch if below and not below.over else self._ledger.base

    def sync(self, task: LedgerTask) -> None:
        """A failure becomes the task's note, and is tried again at the next poll."""
        try:
            note = self._summary(self.publish(task))
        except GitloopError as error:
            note = f"not up to date on the host: {error.finding.message}"
        parked = task.pr_state == CLOSED or self._ledger.dependents[task.item]
        self._run.mark(task.item, state=PARKED if parked else READY, host_note=note)

    def publish(self, task: LedgerTask) -> Pull:
        """A pull request that is closed or merged is left so: nothing is pushed, and no other is opened."""
        pull = self.host.pull(task.pr) if task.pr else self._found(task)
        if pull is None or pull.state == OPEN:
            self._note(task, pull)
            moved, target, below = self._push(task), self.target(task), self._relay.stacked_on(task)
            if pull is None:
                pull = self.host.open_pull(task.branch, target, *self._title_and_body(task))
            elif below and pull.target == below.branch != target:
                self.host.retarget(pull.number, target)
                pull = self.host.pull(pull.number)
            elif moved:
                pull = self.host.pull(pull.number)
        self._note(task, pull)
        return pull

    def statuses(self, task: LedgerTask, head: Oid | None) -> tuple[CheckStatus, CheckStatus]:
        """The checks of exactly this commit, and whether the host would merge it into the base."""
        pull = self.publish(task)
        if pull.state != OPEN or pull.target != self._ledger.base:
            how = pull.state if pull.state != OPEN else f"aimed at {pull.target}"
            return CheckStatus(GREEN), CheckStatus(RED, f"pull request {pull.number} is {how}")
        if pull.head != head:
            return CheckStatus(PENDING, "the pull request does not have the branch's last commit"), CheckStatus(PENDING)
        return self.host.checks(pull), self.host.mergeable(pull.number)

    def is_undecided(self, task: LedgerTask) -> bool:
        try:
            statuses = self.statuses(task, self._relay.tip(self._repo, task))
        except GitloopError:
            return True
        return next((status.colour for status in statuses if status.colour != GREEN), GREEN) == PENDING

    def merge(self, task: LedgerTask, head: Oid) -> None:
        assert task.pr
        self.host.merge(task.pr, head)
        self._run.mark(task.item, pr_state=MERGED)

    def require_pushed(self, commit: Oid) -> None:
        """Otherwise a pull request would publish, and bring in, commits that are not the task's."""
        base, upstream = self._ledger.base, branches.upstream(self._repo, self._ledger.base)
        if not (upstream and upstream.commit and upstream.name == f"origin/{base}"):
            raise HostError(f"{base} does not track origin/{base}; run `git branch -u origin/{base} {base}`")
        if not ancestry.is_ancestor(self._repo, commit, upstream.commit):
            raise HostError(f"{base} has commits that origin lacks; push it first")

    def _found(self, task: LedgerTask) -> Pull | None:
        """One that a person opened, or that a killed run did. An older run's closed one is passed over."""
        pulls = sorted(self.host.pulls_from(task.branch), key=lambda pull: pull.state != OPEN)
        return next((pull for pull in pulls if pull.state == OPEN or pull.head in task.pushed), None)

    def _push(self, task: LedgerTask) -> bool:
        tip, there = self._relay.tip(self._repo, task), remote.at_origin(self._repo, task.branch)
        if tip is None or tip == there:
            return False
        below = self._relay.stacked_on(task)
        if below and not below.over and not below.pr:
            raise HostError(f"{below.id}, which it is stacked on, has no pull request yet")
        if shared := ancestry.merge_base(self._repo, self._relay.base(self._repo), [tip]):
            self.require_pushed(shared)
        # Noted first, so that a run killed during the push still knows the commit for its own.
        self._run.mark(task.item, pushed=[*dict.fromkeys([*task.pushed, tip])])
        remote.push(self._repo, task.branch, tip, there=there, ours=task.pushed)
        return True

    def _note(self, task: LedgerTask, pull: Pull | None) -> None:
        if pull:
            self._run.mark(task.item, pr=pull.number, pr_url=pull.url, pr_state=pull.state)

    def _summary(self, pull: Pull) -> str:
        name = f"pull request {pull.number}"
        if pull.state == CLOSED:
            return f"{name} was closed without a merge; reopen it, or land the branch"
        if pull.state == MERGED:
            return f"{name} is merged into {pull.target}, says the host, but its change is not on {self._ledger.base}"
        return f"{name}: {'; '.join([self.host.checks(pull).why, *self.host.objections(pull.number)])}"

    def _title_and_body(self, task: LedgerTask) -> tuple[str, str]:
        """No id but an issue's own is written."""
        tasks, below = self._ledger.by_item[task.item], self._relay.stacked_on(task)
        titles = [" ".join(one.title.split()) for one in tasks]
        parts = [
            "\n".join(f"- {title[:_TITLE]}" for title in titles),
            *(f"Closes #{number}" for one in tasks if (number := issue_of(one.id))),
            *([f"Stacked on {below.pr_url}, which lands first."] if below and not below.over else []),
            "To approve it, run `gitloop approve` on this branch, then commit and push.",
        ]
        return "; ".join(titles)[:_TITLE], "\n\n".join(parts)
