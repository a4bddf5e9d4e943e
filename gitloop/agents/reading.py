"""What an agent's output says of its call."""

from enum import StrEnum
from typing import NamedTuple

_REASON_CHARACTERS = 300


class Outage(StrEnum):
    """Why an agent cannot work, whatever it is asked."""

    LIMIT = "its usage limit is reached"
    OVERLOAD = "it is overloaded"
    SIGNED_OUT = "it is signed out"


class Reading(NamedTuple):
    text: str
    tokens: int | None = None
    cost: float | None = None
    error: str | None = None
    """The program's own words for a failure, which may be empty. None if it reports none."""
    outage: Outage | None = None
    """Only ever taken from the program's report of an error, and never from an answer or a tool's output."""

    @property
    def unavailable(self) -> str:
        if not self.outage:
            return ""
        first_line = (self.error or "").strip().partition("\n")[0][:_REASON_CHARACTERS]
        return f"{self.outage}: {first_line}" if first_line else str(self.outage)


def outage_of_status(status: int | None) -> Outage | None:
    """By the HTTP status that the model's service gave."""
    if status in (402, 429):
        return Outage.LIMIT
    if status == 401:
        return Outage.SIGNED_OUT
    if status is not None and 500 <= status < 600:
        return Outage.OVERLOAD
    return None
