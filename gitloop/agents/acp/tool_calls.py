"""What an ACP agent says of a tool call, and whether it may make it."""

import os
import shlex
from typing import NamedTuple

from gitloop.agents.events import Event
from gitloop.agents.permissions import Permissions

_READING = ("read", "search")
_EDITING = ("edit", "delete", "move")


class ToolCall(NamedTuple):
    kind: str
    title: str
    command: str
    paths: tuple[str, ...]

    @classmethod
    def of(cls, told: Event) -> "ToolCall":
        """From the protocol's JSON."""
        places = [*told.children("locations"), *told.children("content")]
        paths = dict.fromkeys(filter(None, (place.text("path") for place in places)))
        return cls(told.text("kind"), told.text("title"), _command(told.child("rawInput")), tuple(paths))

    @property
    def subject(self) -> str:
        return self.command or ", ".join(self.paths) or self.title

    def is_allowed(self, permissions: Permissions, root: str) -> bool:
        stays_inside = all(_is_inside(path, root) for path in self.paths)
        if self.kind in _READING:
            return stays_inside
        if permissions.read_only:
            return False
        if self.kind == "execute":
            # Some agents give the command only as the title.
            return stays_inside and permissions.allow_line(self.command or self.title)
        return stays_inside and self.kind in (*_EDITING, "think")


def _command(given: Event) -> str:
    words = given.fields.get("command")
    if not isinstance(words, list):
        return given.text("command")
    words = list(map(str, words))
    is_shell_line = (
        len(words) == 3 and os.path.basename(words[0]) in ("sh", "bash", "zsh") and words[1] in ("-c", "-lc")
    )
    return str(words[2]) if is_shell_line else shlex.join(words)


def _is_inside(path: str, root: str) -> bool:
    if "\0" in path:
        return False
    steps = os.path.relpath(os.path.realpath(os.path.join(root, path)), os.path.realpath(root)).split(os.sep)
    return steps[0] != os.pardir and ".git" not in map(str.lower, steps)
