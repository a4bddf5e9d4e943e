"""Reads what an agent gives its hook into one event, whichever agent it is."""

import json
import os
from enum import StrEnum
from typing import Any, NamedTuple

from gitloop.agent_hooks.writes import Write, patch_writes
from gitloop.agents.own_hooks import HOOK_FILES, CodingAgent, Moment, hook_file_text

Message = dict[str, Any]

_SHELL_TOOLS = ("Bash", "Monitor", "PowerShell", "Shell", "run_shell_command")
_FILE_TOOLS = ("Edit", "MultiEdit", "Write", "Delete", "apply_patch", "write_file", "replace")


class Sender(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"
    COPILOT = "copilot"
    CURSOR = "cursor"
    GEMINI = "gemini"


class ShellCall(NamedTuple):
    line: str
    folder: str


class FileCall(NamedTuple):
    writes: list[Write]
    folder: str


class HookEvent(NamedTuple):
    moment: Moment
    sender: Sender
    through_claudes_file: bool
    folder: str
    session: str
    call: ShellCall | FileCall | None
    """None for a tool that neither runs a command nor changes a file."""
    is_first_stop: bool
    """Of this turn: no hook has sent the agent back yet."""
    can_work_on: bool
    """Not in plan mode, where it may write nothing, and not after a person's interrupt or an error."""


def read_event(moment: Moment, named: Sender | None, data: bytes) -> HookEvent:
    """`named` is the agent that the hook's command names. Input that no agent sends is a ValueError."""
    message = json.loads(data)
    if not isinstance(message, dict):
        raise ValueError("its input is not a JSON object")
    folder = _folder(message)
    return HookEvent(
        moment,
        named or _sender(message),
        through_claudes_file=named in (None, Sender.CLAUDE),
        folder=folder,
        session=_text(message, "session_id", "conversation_id"),
        call=_call(message, folder) if moment is Moment.TOOL else None,
        is_first_stop=message.get("stop_hook_active") is False or message.get("loop_count") == 0,
        can_work_on=message.get("permission_mode") != "plan" and message.get("status") not in ("aborted", "error"),
    )


def is_second_copy(event: HookEvent, root: str) -> bool:
    """Copilot runs the hooks of Claude Code's file as well as those of its own, which then answer alone."""
    if event.sender is not Sender.COPILOT or not event.through_claudes_file:
        return False
    file = HOOK_FILES[CodingAgent.COPILOT]
    try:
        own = json.loads(hook_file_text(root, file))
        handlers = json.dumps(own["hooks"][file.events[event.moment]])
    except (ValueError, KeyError, TypeError):
        return False
    return own.get("disableAllHooks") is not True and f"agent-hook {event.moment} {file.argument}" in handlers


def _sender(message: Message) -> Sender:
    """Of the agents that load Claude Code's file, and Gemini, which can copy it."""
    if "cursor_version" in message:
        return Sender.CURSOR
    if message.get("hook_event_name") in ("BeforeTool", "AfterAgent"):
        return Sender.GEMINI
    if "timestamp" in message and "permission_mode" not in message:
        return Sender.COPILOT
    return Sender.CLAUDE


def _folder(message: Message) -> str:
    if folder := _text(message, "cwd"):
        return os.path.abspath(folder)
    match message.get("workspace_roots"):  # all that Cursor gives with some events
        case [str(first), *_]:
            return first
    raise ValueError("its input has no `cwd`")


def _call(message: Message, folder: str) -> ShellCall | FileCall | None:
    tool, given = message.get("tool_name"), message.get("tool_input")
    if tool in _FILE_TOOLS and isinstance(given, str):
        return FileCall(patch_writes(given), folder)  # Copilot's `apply_patch`, which it reports as Edit
    if tool not in (*_SHELL_TOOLS, *_FILE_TOOLS):
        return None
    if not isinstance(given, dict):
        raise ValueError("its `tool_input` is not a JSON object")
    if tool in _SHELL_TOOLS:
        inner = _text(given, "dir_path", "working_directory", "cwd")
        return ShellCall(_text(given, "command"), os.path.join(folder, inner))
    if given.get("command") == "view":
        return None  # Copilot's `str_replace_editor` is reported as Edit even when it reads
    if path := _text(given, "file_path", "path"):
        return FileCall([Write(path, removes=tool == "Delete")], folder)
    return FileCall(patch_writes(_text(given, "command", "input", "patch")), folder)


def _text(message: Message, *keys: str) -> str:
    """Under the first of these keys that has any."""
    values = (message.get(key) for key in keys)
    return next((value for value in values if value and isinstance(value, str)), "")
