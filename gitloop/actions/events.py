"""The event log, and the policy's `notify` commands. No verdict depends on either."""

import contextlib
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from gitloop.git.repository import Repository
from gitloop.limits import DATA_BYTES
from gitloop.system.append_line import append_line
from gitloop.system.clock import now
from gitloop.system.process import run_command
from gitloop.trust.policy import Policy

if TYPE_CHECKING:
    from gitloop.verdict.item import Item

_NOTIFY_TIMEOUT = 30


class Events:
    def __init__(self, repo: Repository, policy: Policy) -> None:
        self._repo, self._policy = repo, policy
        self._path = f"{repo.common_dir}/gitloop/events.jsonl"
        self._hung: dict[str, str] = {}

    def log(self, name: str, item: "Item", **details: Any) -> str:
        return self._append(name, item.address.key, item.loop, details)

    def _append(self, name: str, item: str, loop: str, details: dict[str, Any]) -> str:
        """Appends an event, if the git directory can be written. One older file is kept beside a full one."""
        event = {"schema": 1, "event": name, "at": now(), "item": item, "loop": loop, **details}
        line = json.dumps(event) + "\n"
        with contextlib.suppress(OSError):
            append_line(self._path, line.encode(), DATA_BYTES)
        return line

    def publish(self, name: str, item: "Item", **details: Any) -> list[str]:
        return self.publish_about(name, item.address.key, item.loop, **details)

    def publish_about(self, name: str, item: str, loop: str, /, **details: Any) -> list[str]:
        """Logs an event and gives it to each `notify` command. Returns what went wrong."""
        line = self._append(name, item, loop, details)
        errors = [self._notify(command, line) for command in self._policy.notify]
        return [error for error in errors if error]

    def read(self) -> Iterator[dict[str, Any]]:
        """Oldest first. A line that a crash cut short is passed over."""
        for path in (f"{self._path}.1", self._path):
            with contextlib.suppress(FileNotFoundError, NotADirectoryError), open(path, "rb") as file:
                for line in file:
                    with contextlib.suppress(ValueError, RecursionError):
                        event = json.loads(line)
                        if isinstance(event, dict):
                            yield event

    def _notify(self, command: str, line: str) -> str | None:
        """One move can publish a dozen events, so a command that hangs is waited for once."""
        if command in self._hung:
            return self._hung[command]
        timeout = min(self._policy.timeout, _NOTIFY_TIMEOUT)
        try:
            outcome = run_command(command, self._repo.root, timeout, stdin=line)
        except (OSError, ValueError) as failure:
            return f"`{command}` could not be started: {failure}"
        error = f"`{command}` {outcome.describe(timeout)} {outcome.tail(1)}".strip()
        if outcome.code is None:
            self._hung[command] = error
        return None if outcome.code == 0 else error
