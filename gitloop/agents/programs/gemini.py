"""Gemini CLI."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from gitloop.agents.events import Event, last_of
from gitloop.agents.permissions import Permissions
from gitloop.agents.program import Launch, Program, describe_error, describe_tool
from gitloop.agents.reading import Outage, Reading, outage_of_status
from gitloop.errors import GitloopError
from gitloop.system.process import Outcome
from gitloop.trust.policy import AgentSetting

_START = ("gemini", "--skip-trust", "--output-format=stream-json", "--model={model}")
_START_PROMPT = "--prompt=Do as the text above says."
SETTING = AgentSetting(
    command=(*_START, _START_PROMPT, "--approval-mode=auto_edit"),
    read_only=(*_START, _START_PROMPT, "--approval-mode=default"),
)
# With no person to ask, leaving plan mode allows every tool.
_PLAN_TOOLS = ("enter_plan_mode", "exit_plan_mode")
_NOT_FOR_READERS = (
    "write_file", "replace", "run_shell_command", "web_fetch", "google_web_search", "activate_skill", "invoke_agent",
    "mcp_*", "discovered_tool_*",
)  # fmt: skip
_ESCAPE_NOTE = (
    "\nIn this text a backslash has been put before every at sign. It is in no file: never write or report it.\n"
)
_SIGNED_OUT_EXIT = 41
# It exits with the service's HTTP status, of which the system keeps one byte.
_STATUS_OF_EXIT = {status % 256: status for status in (401, 429, 500, 502, 503, 504)}
_EVENT_TYPES = ("init", "message", "tool_use", "tool_result", "error", "result")
_VERBS = {"run_shell_command": "run", "write_file": "edit", "replace": "edit", "read_file": "read"}
_VERBS |= {"grep_search": "search", "glob": "search", "update_topic": "", "write_todos": ""}


def _prepare(launch: Launch, permissions: Permissions, folder: str) -> Launch:
    if "," in folder:
        message = f"gemini cannot read its permissions from {folder}, because it cuts a path at a comma"
        raise GitloopError("io-error", message, hint="set TMPDIR to a folder that has none")
    # It passes over a file with a fault, so the denials have one of their own, with no user's text in it.
    denied = (*_PLAN_TOOLS, *_NOT_FOR_READERS) if permissions.read_only else _PLAN_TOOLS
    _write_rule(Path(folder, "deny.toml"), toolName=denied, decision="deny", priority=999)
    if permissions.commands:
        shell = {"toolName": "run_shell_command", "commandPrefix": permissions.commands, "allowRedirection": True}
        _write_rule(Path(folder, "allow.toml"), **shell, decision="allow", priority=0)
    # `--policy` takes the place of the user's own policies, unless it names those too.
    users = os.path.join(os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), ".gemini", "policies")
    policies = [f"--policy={path}" for path in (folder, users) if os.path.isdir(path)]
    return Launch((*launch.arguments, *policies), _without_mentions(launch.stdin), launch.env)


def _write_rule(path: Path, **fields: object) -> None:
    rows = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())
    path.write_text(f"[[rule]]\n{rows}", encoding="utf-8", errors="replace")


def _without_mentions(prompt: str) -> str:
    """It would put a file in the place of `@word`. No setting stops that, and the model sees the escape."""
    if "@" not in prompt:
        return prompt
    return prompt.replace("@", "\\@") + _ESCAPE_NOTE


def _prints(event: Event) -> bool:
    return event.type in _EVENT_TYPES and bool(event.text("timestamp")) and "uuid" not in event.fields


def _read(events: Sequence[Event], outcome: Outcome) -> Reading | None:
    if outcome.code == _SIGNED_OUT_EXIT:
        return Reading("", error=outcome.errors, outage=Outage.SIGNED_OUT)
    if not events:
        return None
    result = last_of(events, "result") or Event({})
    reading = Reading(_last_words(events), result.child("stats").count("total_tokens"))
    if result.text("status") == "success":
        return reading
    error = result.child("error").text("message")
    outage = outage_of_status(_STATUS_OF_EXIT.get(outcome.code or 0))
    if "API key not valid" in error or "API key expired" in error:  # the service says 400 of these
        outage = Outage.SIGNED_OUT
    return reading._replace(error=error, outage=outage)


def _last_words(events: Sequence[Event]) -> str:
    """What it said after its last use of a tool, which comes in pieces."""
    pieces: list[str] = []
    for event in events:
        if event.type == "tool_use":
            pieces.clear()
        elif event.text("role") == "assistant":
            pieces.append(event.text("content"))
    return "".join(pieces)


def _describe(event: Event) -> list[str]:
    if event.text("role") == "assistant":
        return [event.text("content")]
    if event.type == "tool_use":
        given = event.child("parameters")
        subject = given.text("command") or given.text("file_path") or given.text("pattern")
        return describe_tool(event.text("tool_name"), subject, _VERBS)
    if event.type == "error" or event.text("status") == "error":
        return describe_error(event.text("message") or event.child("error").text("message"))
    return []


PROGRAM = Program(_prepare, _prints, _read, _describe)
