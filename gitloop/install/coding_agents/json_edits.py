"""Edits of a user's JSON text that leave every other character where it was. The text must be valid.

`json.dumps` would put each item of a short array on a line of its own, and respell `1.50` and escapes.
"""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

Route = Sequence[str | int]

_GAP = re.compile(r"[ \t\r\n,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """Of an object or an array. `start`, `value` and `end` are offsets in the text."""

    key: str | int
    start: int
    value: int
    end: int


def append(text: str, route: Route, value: object, key: str | None = None) -> str:
    """Adds a last member to the array, or with `key` the object, at `route`. It is laid out like the rest."""
    container = _find(text, route)
    members = _members(text, container.value)
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = _indent_unit(text)
    label = "" if key is None else f"{json.dumps(key)}: "
    outer = _indent(text, container.start)
    is_inline = bool(members) and "\n" not in text[container.value : members[0].start]
    if unit is None or is_inline:
        lead = " " if members else ""
        body, tail = json.dumps(value), ""
    else:
        inner = _indent(text, members[0].start) if members else outer + unit
        lead, tail = newline + inner, newline + outer
        body = json.dumps(value, indent=unit).replace("\n", lead)
    if members:
        return f"{text[: members[-1].end]},{lead}{label}{body}{text[members[-1].end :]}"
    return f"{text[: container.value + 1]}{lead}{label}{body}{tail}{text[container.end - 1 :]}"


def replace(text: str, route: Route, value: str) -> str:
    member = _find(text, route)
    return text[: member.value] + json.dumps(value, ensure_ascii=False) + text[member.end :]


def remove(text: str, route: Route) -> str:
    container, member = _find(text, route[:-1]), _find(text, route)
    members = _members(text, container.value)
    if len(members) == 1:
        return text[: container.value + 1] + text[container.end - 1 :]
    if index := members.index(member):
        return text[: members[index - 1].end] + text[member.end :]
    return text[: member.start] + text[members[1].start :]


def is_repeated(text: str, route: Route) -> bool:
    """Whether its object has this key more than once. To remove the last would bring an earlier one into force."""
    keys = [member.key for member in _members(text, _find(text, route[:-1]).value)]
    return keys.count(route[-1]) > 1


def _find(text: str, route: Route) -> _Member:
    start = _skip(text, 0)
    member = _Member("", start, start, len(text.rstrip()))
    for step in route:
        # Of a repeated key the last counts, as it does for whoever reads the file.
        member = {one.key: one for one in _members(text, member.value)}[step]
    return member


def _members(text: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    start = _skip(text, opening + 1)
    while text[start] not in "]}":
        if text[opening] == "{":
            key, key_end = _DECODER.raw_decode(text, start)
            value = _skip(text, key_end)
        else:
            key, value = len(members), start
        _, end = _DECODER.raw_decode(text, value)
        members.append(_Member(key, start, value, end))
        start = _skip(text, end)
    return members


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    assert gap
    return gap.end()


def _indent_unit(text: str) -> str | None:
    """None for a text that is all on one line."""
    if indented := re.search(r'\n([ \t]*)"', text):
        return indented[1]
    is_empty = not json.loads(text)
    return "  " if is_empty else None


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]
