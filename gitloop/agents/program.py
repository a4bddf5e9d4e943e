"""What gitloop has to know of a program: how to start it, and how to read what it prints."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from gitloop.agents.events import Event
from gitloop.agents.permissions import Permissions
from gitloop.agents.reading import Reading
from gitloop.errors import GitloopError
from gitloop.system.process import Outcome


class Launch(NamedTuple):
    arguments: tuple[str, ...]
    stdin: str
    env: Mapping[str, str]


class Program(NamedTuple):
    prepare: Callable[[Launch, Permissions, str], Launch]
    """Adds the permissions to a launch. It may put files in the folder, which lasts as long as the call."""
    prints: Callable[[Event], bool]
    """Whether an event has this program's form."""
    read: Callable[[Sequence[Event], Outcome], Reading | None]
    """From its own events. None if it has nothing to go by."""
    describe: Callable[[Event], list[str]]
    """What a person would want to read of one event."""


def cannot_start(name: str, reason: str | None) -> GitloopError:
    message = f"the agent `{name}` cannot be started: {reason}"
    return GitloopError("missing-program", message, hint="install it, or name another with --agent")


def describe_tool(name: str, subject: str, verbs: Mapping[str, str]) -> list[str]:
    """`verbs` has gitloop's word for a tool, or "" for one that is not worth a line."""
    verb = verbs.get(name, f"use {name}")
    return [f"{verb} {subject}".strip()] if verb else []


def describe_error(message: str) -> list[str]:
    first_line = message.strip().partition("\n")[0]
    return [f"error: {first_line}" if first_line else "error"]
