"""While the agent is unavailable, a run starts no task. Under `--watch`, one task tries again after a growing delay."""

import math
import time
from collections.abc import Container
from threading import Lock

from gitloop.batch.ledger import LedgerTask
from gitloop.batch.runs import BatchRun

_FIRST_DELAY = 5.0
_LONGEST_DELAY = 900.0
_LONGER_THAN_A_REFUSAL = 300.0


class Pause:
    def __init__(self, run: BatchRun, *, tries_again: bool) -> None:
        self._run, self._tries_again = run, tries_again
        self._lock = Lock()
        self._delay = 0.0
        self._until = 0.0
        self._trying, self._trying_since = "", 0.0

    @property
    def is_on(self) -> bool:
        return bool(self._run.ledger.paused)

    def admit(self, startable: list[LedgerTask], working: Container[str]) -> list[LedgerTask]:
        """Which of them may start. A task that the agent refuses for a reason of its own keeps no other from it."""
        in_turn = sorted(startable, key=lambda task: task.refusals)
        if self.is_on and self._trying in working and time.monotonic() > self._trying_since + _LONGER_THAN_A_REFUSAL:
            self.end()
        if not self.is_on:
            return in_turn
        if not (in_turn and self._is_due) or self._trying in working:
            return []
        self._trying, self._trying_since = in_turn[0].item, time.monotonic()
        return in_turn[:1]

    @property
    def _is_due(self) -> bool:
        return time.monotonic() >= self._until

    def begin(self, why: str) -> str | None:
        """Says what happens next, unless another task has just met the same."""
        with self._lock:
            if self.is_on and not self._is_due:
                return None
            self._delay = min(self._delay * 2, _LONGEST_DELAY) or _FIRST_DELAY
            self._until = time.monotonic() + self._delay if self._tries_again else math.inf
            with self._run.editing():
                self._run.ledger.paused = why
        if self._tries_again:
            return f"trying again in {self._delay:.0f} s"
        return f"`gitloop batch resume {self._run.id}` goes on once it is back"

    def end(self) -> None:
        with self._lock:
            self._delay = self._until = 0.0
            self._trying = ""
            if self.is_on:
                with self._run.editing():
                    self._run.ledger.paused = ""
