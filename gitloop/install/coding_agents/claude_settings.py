"""gitloop's three hooks in Claude Code's settings file."""

import json
import re
from collections.abc import Iterator
from typing import Any

from gitloop.errors import InputError
from gitloop.install.coding_agents import json_edits

SETTINGS = ".claude/settings.json"

# A gitloop that has no `agent-hook` exits 2, which Claude Code would take for a block of every call and every stop.
_OR_TRUE = " || true"
_HOOKS = {
    "SessionStart": ("session-start", 10, {}),
    "PreToolUse": ("pre-tool-use", 10, {"matcher": "Bash|Edit|MultiEdit|Write"}),
    "Stop": ("stop", 60, {}),
}
# The user may have put a path or a launcher in front.
_GITLOOP_COMMAND = re.compile(r"""[^;&|\n]*\bgitloop["']? agent-hook [\w-]+(?P<guard> *\|\| *(true|:|exit 0))? *""")


def with_hooks(text: str) -> str:
    text = text if text.strip() else "{}\n"
    if "hooks" not in _read(text):
        text = json_edits.append(text, [], {}, "hooks")
    for event, (name, timeout, matcher) in _HOOKS.items():
        hooks = _read(text)["hooks"]
        present = list(_handlers(hooks.get(event, [])))
        for group, index, command in present:
            if not command["guard"]:
                text = json_edits.replace(
                    text, ["hooks", event, group, "hooks", index, "command"], command[0] + _OR_TRUE
                )
        handler = {"type": "command", "command": f"gitloop agent-hook {name}{_OR_TRUE}", "timeout": timeout}
        if event not in hooks:
            text = json_edits.append(text, ["hooks"], [{**matcher, "hooks": [handler]}], event)
        elif not present:
            text = json_edits.append(text, ["hooks", event], {**matcher, "hooks": [handler]})
    return text


def without_hooks(text: str) -> str:
    """A group, an event or `hooks` goes too when gitloop's handler was all that it held."""
    for event in _HOOKS if text.strip() else ():
        while found := next(_handlers((hooks := _read(text).get("hooks", {})).get(event, [])), None):
            group, index, _ = found
            route: list[str | int] = ["hooks", event, group, "hooks", index]
            for holder, depth in ((hooks[event][group]["hooks"], 3), (hooks[event], 2), (hooks, 1)):
                if len(holder) > 1:
                    break
                route = route[:depth]
            text = json_edits.remove(text, route)
    return text


def switched_off(text: str) -> bool:
    return _read(text).get("disableAllHooks") is True


def _handlers(groups: list[Any]) -> Iterator[tuple[int, int, re.Match[str]]]:
    for number, group in enumerate(groups):
        handlers = group.get("hooks") if isinstance(group, dict) else None
        for index, handler in enumerate(handlers if isinstance(handlers, list) else []):
            if isinstance(handler, dict) and (command := _GITLOOP_COMMAND.fullmatch(str(handler.get("command")))):
                yield number, index, command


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
        fault = "the settings must be an object"
    elif not isinstance(hooks := settings.get("hooks", {}), dict):
        fault = "`hooks` must be an object"
    elif event := next((event for event in _HOOKS if not isinstance(hooks.get(event, []), list)), None):
        fault = f"`hooks.{event}` must be an array"
    else:
        return settings
    raise InputError("bad-value", fault, path=SETTINGS, hint="correct it, then run this again; nothing was written")
