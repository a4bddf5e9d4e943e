"""The view of a run while it goes on: a table that is redrawn on a terminal, and a line for each step in a log."""

import os
import sys
from threading import Lock

from gitloop.batch.ledger import Ledger
from gitloop.batch.states import AT_WORK
from gitloop.cli.output import emit, show
from gitloop.report.batch import heading, task_rows
from gitloop.report.text import printable


class LiveView:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._lock = Lock()
        self._height = 0
        self._redraws = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._steps: dict[str, str] = {}

    def say(self, task: str, message: str) -> None:
        with self._lock:
            self._steps[task] = message
            if not self._redraws:
                show([f"gitloop: {task}: {message}"], error=True)
        self.draw()

    def draw(self) -> None:
        if not self._redraws:
            return
        ledger, size = self._ledger, os.get_terminal_size(sys.stderr.fileno())
        columns, lines = size.columns or 80, size.lines or 24  # a terminal that was never sized says 0
        with self._lock:
            busy = {task.id for task in ledger.tasks if task.state in AT_WORK}
            busiest_first = sorted(ledger.tasks, key=lambda task: (task.id not in busy, task.over))
            shown = {task.id for task in busiest_first[: max(lines - 3, 1)]}
            steps = {task: step for task, step in self._steps.items() if task in busy}
            rows = task_rows(ledger, [task for task in ledger.tasks if task.id in shown], steps, max(columns // 4, 2))
            rows.insert(0, heading(ledger))
            # With wrapping off, each row is one line however wide its characters are.
            table = "".join(f"{printable(row)[: columns - 1]}\n" for row in rows)
            emit(f"{self._erasure()}\x1b[?7l{table}\x1b[?7h", error=True)
            self._height = len(rows)

    def close(self) -> None:
        emit(self._erasure(), error=True)

    def _erasure(self) -> str:
        return f"\x1b[{self._height}F\x1b[J" if self._height else ""
