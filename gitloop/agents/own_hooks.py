"""Where each coding agent keeps hooks of its own, and what it calls the events and tools that gitloop minds."""

import os
import re
from enum import StrEnum
from typing import NamedTuple

from gitloop.limits import ARTIFACT_BYTES


class CodingAgent(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"
    COPILOT = "copilot"
    GEMINI = "gemini"
    OPENCODE = "opencode"


class Moment(StrEnum):
    """gitloop's name for an event, whatever the agent calls it."""

    START = "session-start"
    TOOL = "pre-tool-use"
    STOP = "stop"


class HookFile(NamedTuple):
    path: str
    events: dict[Moment, str]
    tools: tuple[str, ...]
    """Those that run a command or change a file."""
    argument: str = ""
    """What tells `agent-hook` who calls. Claude Code's file has none, since other agents load it too."""
    command_key: str = "command"
    timeout_key: str = "timeout"
    units_in_a_second: int = 1
    has_groups: bool = True
    """Whether an event lists groups of handlers with one matcher each, or the handlers themselves."""
    has_comments: bool = False
    version: int | None = None


_USUAL_EVENTS = {Moment.START: "SessionStart", Moment.TOOL: "PreToolUse", Moment.STOP: "Stop"}

HOOK_FILES = {
    CodingAgent.CLAUDE: HookFile(
        ".claude/settings.json",
        _USUAL_EVENTS,
        # The last two are Cursor's.
        tools=("Bash", "Edit", "MultiEdit", "Write", "Monitor", "PowerShell", "Shell", "Delete"),
    ),
    CodingAgent.CODEX: HookFile(".codex/hooks.json", _USUAL_EVENTS, ("Bash", "apply_patch"), CodingAgent.CODEX),
    CodingAgent.COPILOT: HookFile(
        ".github/hooks/gitloop.json",
        _USUAL_EVENTS,  # spelt so, they bring Claude Code's names of fields and tools
        ("Bash", "Edit", "Write"),
        CodingAgent.COPILOT,
        # A `command` would go to PowerShell too, which has no `true`, and Copilot takes a failed hook for a denial.
        command_key="bash",
        timeout_key="timeoutSec",
        has_groups=False,
        version=1,
    ),
    CodingAgent.GEMINI: HookFile(
        ".gemini/settings.json",
        {Moment.START: "SessionStart", Moment.TOOL: "BeforeTool", Moment.STOP: "AfterAgent"},
        ("run_shell_command", "write_file", "replace"),
        CodingAgent.GEMINI,
        units_in_a_second=1000,
        has_comments=True,
    ),
}

CALL = r"""\bgitloop\\?["']? agent-hook"""
"""In a hook's command, or in the JSON that holds it."""


def hook_file_text(root: str, file: HookFile) -> str:
    """Empty if it cannot be read."""
    path = os.path.join(root, file.path)
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as stream:
            return stream.read(ARTIFACT_BYTES)
    except OSError:
        return ""


def calls_gitloop(root: str, file: HookFile) -> bool:
    return re.search(CALL, hook_file_text(root, file)) is not None
