"""opencode. Its own agents allow every tool, so gitloop defines one for each call."""

import json
import os
from collections.abc import Sequence

from gitloop.agents.events import Event, last_of, parse_event, total
from gitloop.agents.permissions import Permissions
from gitloop.agents.program import Launch, Program, describe_error, describe_tool
from gitloop.agents.reading import Outage, Reading, outage_of_status
from gitloop.system.process import Outcome
from gitloop.trust.policy import AgentSetting

_START = ("opencode", "run", "--format=json", "--model={model}")
SETTING = AgentSetting(command=(*_START, "--auto"), read_only=_START)
_SETTINGS_VARIABLE = "OPENCODE_CONFIG_CONTENT"
_AGENT = "gitloop"
# A subagent would not be held to this agent's permissions.
_NOT_FOR_ANYONE = ("external_directory", "task")
# The tools of an MCP server are named SERVER_TOOL.
_NOT_FOR_READERS = ("edit", "bash", "webfetch", "websearch", "*_*")
_VERBS = {"bash": "run", "write": "edit", "edit": "edit", "apply_patch": "edit", "read": "read"}
_VERBS |= {"grep": "search", "glob": "search", "todowrite": ""}


def _prepare(launch: Launch, permissions: Permissions, folder: str) -> Launch:
    users = parse_event(os.environ.get(_SETTINGS_VARIABLE, "")) or Event({})
    agent = {"mode": "primary", "permission": _rules(permissions)}
    settings = {
        **users.fields,
        "agent": {**users.child("agent").fields, _AGENT: agent},
        # Or a request that no person is there to grant would end the call with no answer.
        "experimental": {**users.child("experimental").fields, "continue_loop_on_deny": True},
    }
    env = {**launch.env, _SETTINGS_VARIABLE: json.dumps(settings)}
    return Launch((*launch.arguments, f"--agent={_AGENT}"), launch.stdin, env)


def _rules(permissions: Permissions) -> dict[str, object]:
    """An agent's rules come after the user's, and the last that matches decides."""
    if permissions.read_only:
        return dict.fromkeys((*_NOT_FOR_ANYONE, *_NOT_FOR_READERS), "deny")
    shell = {"*": "deny"} | {f"{command} *": "allow" for command in permissions.commands}
    return {**dict.fromkeys(_NOT_FOR_ANYONE, "deny"), "bash": shell}


def _prints(event: Event) -> bool:
    return "sessionID" in event.fields and "timestamp" in event.fields


def _read(events: Sequence[Event], outcome: Outcome) -> Reading | None:
    if not events:
        return None
    steps = [event.child("part") for event in events if event.type == "step_finish"]
    tokens = total(_tokens(step.child("tokens")) for step in steps)
    cost = sum(step.amount("cost") or 0 for step in steps) or None  # it says 0 where it knows no price
    reading = Reading(_last_words(events), tokens, cost)
    failed = last_of(events, "error")
    if not failed:
        return reading
    error = failed.child("error")
    outage = outage_of_status(error.child("data").count("statusCode"))
    if error.text("name") == "ProviderAuthError":
        outage = Outage.SIGNED_OUT
    return reading._replace(error=_message(error), outage=outage)


def _tokens(counts: Event) -> int | None:
    cache = counts.child("cache")
    return total([*map(counts.count, ("input", "output", "reasoning")), *map(cache.count, ("read", "write"))])


def _last_words(events: Sequence[Event]) -> str:
    """Those of its last step. What it says before a tool's use is no part of its answer."""
    parts: list[str] = []
    for event in events:
        if event.type == "step_start":
            parts.clear()
        elif event.type == "text":
            parts.append(event.child("part").text("text"))
    return "\n".join(parts)


def _message(error: Event) -> str:
    return error.child("data").text("message") or error.text("name")


def _describe(event: Event) -> list[str]:
    part = event.child("part")
    if event.type == "text":
        return [part.text("text")]
    if event.type == "error":
        return describe_error(_message(event.child("error")))
    if event.type != "tool_use":
        return []
    state = part.child("state")
    given = state.child("input")
    subject = given.text("command") or given.text("filePath") or given.text("pattern")
    lines = describe_tool(part.text("tool"), subject, _VERBS)
    return lines + describe_error(state.text("error")) if state.text("status") == "error" else lines


PROGRAM = Program(_prepare, _prints, _read, _describe)
