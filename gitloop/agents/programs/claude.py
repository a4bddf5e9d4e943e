"""Claude Code."""

import json
import re
from collections.abc import Sequence

from gitloop.agents.envelope import read_envelope
from gitloop.agents.events import Event, last_of
from gitloop.agents.permissions import Permissions
from gitloop.agents.program import Launch, Program, describe_error, describe_tool
from gitloop.agents.reading import Outage, Reading
from gitloop.system.process import Outcome
from gitloop.trust.charter import TIERS
from gitloop.trust.policy import AgentSetting

_START = ("claude", "-p", "--output-format=stream-json", "--verbose", "--no-session-persistence", "--model={model}")
SETTING = AgentSetting(
    command=(*_START, "--permission-mode=acceptEdits"),
    # `--tools` limits only the built-in ones.
    read_only=(*_START, "--permission-mode=dontAsk", "--tools=Read,Grep,Glob", "--strict-mcp-config"),
    models=tuple((tier, tier) for tier in TIERS),
)
_OUTAGES = {
    "rate_limit": Outage.LIMIT,
    "billing_error": Outage.LIMIT,
    "overloaded": Outage.OVERLOAD,
    "server_error": Outage.OVERLOAD,
    "authentication_failed": Outage.SIGNED_OUT,
}
_VERBS = {"Bash": "run", "Edit": "edit", "Write": "edit", "NotebookEdit": "edit", "Read": "read"}
_VERBS |= {"Grep": "search", "Glob": "search", "TodoWrite": "", "ToolSearch": ""}


def _prepare(launch: Launch, permissions: Permissions, folder: str) -> Launch:
    # It would attach any file that a diff or an issue names after `@`, outside the repository too.
    launch = launch._replace(env={**launch.env, "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1"})
    if permissions.read_only:
        return launch
    # As settings, because `--allowedTools` cuts a rule at a comma or a space that follows a bracket.
    settings = {"permissions": {"allow": [rule for command in permissions.commands for rule in _rules(command)]}}
    return launch._replace(arguments=(*launch.arguments, f"--settings={json.dumps(settings)}"))


def _rules(command: str) -> list[str]:
    literal = re.sub(r"[\\()]", r"\\\g<0>", command)
    return [f"Bash({literal})", f"Bash({literal} *)"]


def _prints(event: Event) -> bool:
    return "session_id" in event.fields and "uuid" in event.fields


def _read(events: Sequence[Event], outcome: Outcome) -> Reading | None:
    if not events:
        return None
    result = last_of(events, "result")
    if not result:
        return Reading("", error="")
    reading = read_envelope(result)
    last_message = last_of(events, "assistant")
    if reading.error is None or not last_message:
        return reading
    return reading._replace(outage=reading.outage or _OUTAGES.get(last_message.text("error")))


def _describe(event: Event) -> list[str]:
    if event.type == "result" and event.fields.get("is_error"):
        return describe_error(event.text("result") or event.text("subtype"))
    if event.text("subtype") == "api_retry":
        return describe_error(f"{event.text('error')}; it tries again")
    if event.text("error"):
        return []  # the result says it again
    lines = []
    for block in event.child("message").children("content"):
        if block.type == "text" and event.type == "assistant":
            lines.append(block.text("text"))
        elif block.type == "tool_use":
            given = block.child("input")
            subject = given.text("command") or given.text("file_path") or given.text("pattern")
            lines += describe_tool(block.text("name"), subject, _VERBS)
        elif block.type == "tool_result" and block.fields.get("is_error"):
            lines += describe_error(block.text("content"))
    return lines


PROGRAM = Program(_prepare, _prints, _read, _describe)
