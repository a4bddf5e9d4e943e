"""What the parts of a running batch share: the run, the relay, and the way to a task's worktree and to people."""

import contextlib
from collections.abc import Callable, Iterator
from threading import Event

from gitloop.actions.workspace import Workspace
from gitloop.batch.landing.publish import Publisher
from gitloop.batch.landing.relay import Relay
from gitloop.batch.ledger import Ledger, LedgerTask
from gitloop.batch.running.worker import Worker
from gitloop.batch.runs import BatchRun
from gitloop.batch.states import TaskState
from gitloop.errors import GitloopError
from gitloop.git.repository import Oid, Repository
from gitloop.hosts.host import Host
from gitloop.loops.model import TASK_LOOP
from gitloop.system.process import clean_environment


class RunContext:
    """`say` hears of each step, by task, from any thread."""

    def __init__(self, workspace: Workspace, run: BatchRun, say: Callable[[str, str], None], host: Host | None) -> None:
        self.workspace = workspace
        self.run = run
        self.say = say
        self.relay = Relay(run, workspace.policy)
        self.publisher = Publisher(host, run, self.relay) if host else None
        self.cancel = Event()
        self.wake = Event()

    @property
    def repo(self) -> Repository:
        """The main thread's. A worker has its own."""
        return self.workspace.repo

    @property
    def ledger(self) -> Ledger:
        return self.run.ledger

    def tip(self, task: LedgerTask) -> Oid | None:
        return self.relay.tip(self.repo, task)

    @contextlib.contextmanager
    def worker(self, task: LedgerTask) -> Iterator[Worker]:
        with Repository.discover(task.worktree, clean_environment()) as repo:
            yield Worker(self.run, self.relay, task, repo, lambda message: self.say(task.id, message), self.cancel)

    def notify(self, task: LedgerTask, event: str, message: str) -> None:
        self.say(task.id, message.partition("\n")[0])
        details = {"run": self.run.id, "task": task.id, "branch": task.branch, "message": message}
        for error in self.workspace.events.publish_about(event, task.item, TASK_LOOP, **details):
            self.say(task.id, f"notify: {error}")

    @contextlib.contextmanager
    def failing_on_error(self, task: LedgerTask) -> Iterator[None]:
        """One task's trouble stops that task alone."""
        try:
            yield
        except (GitloopError, OSError) as error:
            if self.cancel.is_set():
                return  # Ctrl-C reaches git too
            failure = error if isinstance(error, GitloopError) else GitloopError("io-error", str(error))
            finding = failure.finding
            lines = [f"[{finding.rule}] {finding.message}", *(cause.message for cause in failure.causes[:5])]
            if finding.hint:
                lines.append(finding.hint)
            self.run.move(
                task.item,
                TaskState.FAILED,
                failed_from=task.state,
                failure_rule=finding.rule,
                head="",
                note="\n".join(lines),
            )
            self.notify(task, "batch.task_failed", f"failed: {finding.message}")
