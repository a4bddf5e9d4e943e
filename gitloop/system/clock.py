"""The time, as gitloop writes it."""

from datetime import UTC, datetime


def now() -> str:
    return timestamp(datetime.now(UTC))


def timestamp(moment: datetime) -> str:
    """A time in UTC, in one spelling, so that times compare as text."""
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
