"""While the agent is unavailable, a run starts no task. Under `--watch`, one task tries again after a growing delay."""

import math
import time
from threading import Lock

from gitloop.batch.runs import BatchRun

_FIRST_DELAY = 5.0
_LONGEST_DELAY = 900.0


class Pause:
    def __init__(self, run: BatchRun, *, tries_again: bool) -> None:
        self._run, self._tries_again = run, tries_again
        self._lock = Lock()
        self._delay = 0.0
        self._until = 0.0

    @property
    def is_on(self) -> bool:
        return bool(self._run.ledger.paused)

    @property
    def is_due(self) -> bool:
        """Whether one task may try the agent again."""
        return time.monotonic() >= self._until

    def begin(self, why: str) -> str | None:
        """Says what happens next, unless another task has just met the same."""
        with self._lock:
            if self.is_on and not self.is_due:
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
            if self.is_on:
                with self._run.editing():
                    self._run.ledger.paused = ""
