"""gitloop's three hooks in Claude Code's settings file."""

import json
import re
from typing import Any, NamedTuple

from gitloop.errors import InputError
from gitloop.install.coding_agents import json_edits
from gitloop.install.coding_agents.json_edits import Route

SETTINGS = ".claude/settings.json"

# A gitloop that has no `agent-hook` exits 2, which Claude Code would take for a block of every call and every stop.
_OR_TRUE = " || true"
# The user may have put a path or a launcher in front.
_GITLOOP_COMMAND = re.compile(r"""[^;&|\n]*\bgitloop["']? agent-hook [\w-]+(?P<or_true> *\|\| *(true|:|exit 0))? *""")


class _Hook(NamedTuple):
    argument: str
    timeout: int
    matcher: str = ""

    def group(self) -> dict[str, Any]:
        command = f"gitloop agent-hook {self.argument}{_OR_TRUE}"
        handlers = [{"type": "command", "command": command, "timeout": self.timeout}]
        return {"matcher": self.matcher, "hooks": handlers} if self.matcher else {"hooks": handlers}


_HOOKS = {
    "SessionStart": _Hook("session-start", timeout=10),
    "PreToolUse": _Hook("pre-tool-use", timeout=10, matcher="Bash|Edit|MultiEdit|Write"),
    "Stop": _Hook("stop", timeout=60),
}


class _Handler(NamedTuple):
    """One that runs gitloop, and its place among an event's groups."""

    group: int
    position: int
    command: str
    has_or_true: bool


def with_hooks(text: str) -> str:
    if not text.strip():
        text = "{}\n"
    if "hooks" not in _read(text):
        text = json_edits.append(text, [], {}, "hooks")
    for event, hook in _HOOKS.items():
        present = _handlers(text, event)
        for handler in present:
            if not handler.has_or_true:
                route: Route = ["hooks", event, handler.group, "hooks", handler.position, "command"]
                text = json_edits.replace(text, route, handler.command + _OR_TRUE)
        if event not in _read(text)["hooks"]:
            text = json_edits.append(text, ["hooks"], [hook.group()], event)
        elif not present:
            text = json_edits.append(text, ["hooks", event], hook.group())
    return text


def without_hooks(text: str) -> str:
    if not text.strip():
        return text
    for event in _HOOKS:
        while present := _handlers(text, event):
            text = json_edits.remove(text, _route_to_remove(text, event, present[0]))
    return text


def switched_off(text: str) -> bool:
    return _read(text).get("disableAllHooks") is True


def _handlers(text: str, event: str) -> list[_Handler]:
    found = []
    for number, group in enumerate(_read(text).get("hooks", {}).get(event, [])):
        if not isinstance(group, dict) or not isinstance(group.get("hooks"), list):
            continue
        for position, handler in enumerate(group["hooks"]):
            if not isinstance(handler, dict):
                continue
            if command := _GITLOOP_COMMAND.fullmatch(str(handler.get("command"))):
                found.append(_Handler(number, position, command[0], bool(command["or_true"])))
    return found


def _route_to_remove(text: str, event: str, handler: _Handler) -> Route:
    """A group, an event or `hooks` goes too when gitloop's handler was all that it held."""
    hooks = _read(text)["hooks"]
    if len(hooks[event][handler.group]["hooks"]) > 1:
        return ["hooks", event, handler.group, "hooks", handler.position]
    if len(hooks[event]) > 1 or json_edits.is_repeated(text, ["hooks", event]):
        return ["hooks", event, handler.group]
    if len(hooks) > 1 or json_edits.is_repeated(text, ["hooks"]):
        return ["hooks", event]
    return ["hooks"]


def _read(text: str) -> dict[str, Any]:
    def no_constant(name: str) -> None:
        raise json.JSONDecodeError(f"{name} is no JSON value", text, text.find(name))

    hint = "correct it (JSON has no comments or trailing commas), then run this again; nothing was written"
    try:
        settings = json.loads(text, parse_constant=no_constant)
    except (ValueError, RecursionError) as error:
        message, line = f"this is not valid JSON: {getattr(error, 'msg', error)}", getattr(error, "lineno", None)
        raise InputError("bad-json", message, path=SETTINGS, line=line, hint=hint) from None
    if not isinstance(settings, dict):
        raise _bad_value("the settings must be an object")
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict):
        raise _bad_value("`hooks` must be an object")
    for event in _HOOKS:
        if not isinstance(hooks.get(event, []), list):
            raise _bad_value(f"`hooks.{event}` must be an array")
    return settings


def _bad_value(message: str) -> InputError:
    return InputError("bad-value", message, path=SETTINGS, hint="correct it, then run this again; nothing was written")
