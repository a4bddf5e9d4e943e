"""The JSON objects that an agent prints. A field that is missing, or of another type, reads as empty."""

import json
from collections.abc import Iterable
from typing import Any

_LARGEST_AMOUNT = 10**15


class Event:
    def __init__(self, fields: object) -> None:
        self.fields: dict[str, Any] = fields if isinstance(fields, dict) else {}

    @property
    def type(self) -> str:
        return self.text("type")

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        if not isinstance(value, str):
            return ""
        return value.encode(errors="replace").decode()  # JSON can spell half a character, which no file can hold

    def amount(self, key: str) -> float | None:
        value = self.fields.get(key)
        if isinstance(value, bool) or not isinstance(value, int | float):
            return None
        return value if 0 <= value < _LARGEST_AMOUNT else None

    def count(self, key: str) -> int | None:
        amount = self.amount(key)
        return None if amount is None else int(amount)

    def child(self, key: str) -> "Event":
        return Event(self.fields.get(key))

    def children(self, key: str) -> list["Event"]:
        """The entries of a list, or the values of a mapping."""
        value = self.fields.get(key)
        if isinstance(value, dict):
            value = list(value.values())
        return [Event(one) for one in value] if isinstance(value, list) else []


def parse_event(text: str) -> Event | None:
    if not text.lstrip().startswith("{"):
        return None
    try:
        return Event(json.loads(text))
    except (ValueError, RecursionError):
        return None


def parse_events(output: str) -> list[Event]:
    """One for each line that is a JSON object."""
    return [event for event in map(parse_event, output.split("\n")) if event]


def last_of(events: Iterable[Event], event_type: str) -> Event | None:
    return next((event for event in reversed(list(events)) if event.type == event_type), None)


def total(counts: Iterable[int | None]) -> int | None:
    """None if none of them is known."""
    known = [count for count in counts if count is not None]
    return sum(known) if known else None
