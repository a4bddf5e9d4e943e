"""Keeps a task's time, model, tokens and cost in the ledger as its agents come and go."""

import contextlib
import time
from collections.abc import Iterator

from gitloop.agents.calls import Answer
from gitloop.agents.selector import Agent
from gitloop.batch.ledger import LedgerTask
from gitloop.batch.runs import BatchRun
from gitloop.runner.availability import why_unavailable


class Meter:
    def __init__(self, run: BatchRun, task: LedgerTask, tokens_per_run: int) -> None:
        self._run, self._task, self._tokens_per_run = run, task, tokens_per_run

    @contextlib.contextmanager
    def timing(self) -> Iterator[None]:
        """A run that is killed loses the time since its last call, and never counts the time that it was dead."""
        self._task.since = time.time()
        try:
            yield
        finally:
            with self._run.editing():
                self._add_time()
                self._task.since = 0

    def on_call(self, agent: Agent) -> None:
        with self._run.editing():
            self._add_time()
            self._task.model = agent.model

    def on_answer(self, answer: Answer) -> None:
        task = self._task
        with self._run.editing():
            self._add_time()
            if answer.tokens is not None:
                task.tokens += answer.tokens
            elif not why_unavailable(answer):
                task.tokens += self._tokens_per_run
                task.reckoned += self._tokens_per_run
            if answer.cost is not None:
                task.cost = round((task.cost or 0) + answer.cost, 6)

    def _add_time(self) -> None:
        now = time.time()
        self._task.seconds = round(self._task.seconds + max(0, now - self._task.since), 1)
        self._task.since = now
