"""When each commit of a line landed, and the dates that bound a period."""

import re
import time
from datetime import UTC, datetime

from gitloop.errors import GitloopError
from gitloop.git.repository import Oid, Repository

DATE_HINT = "write a day as 2026-03-31, or a moment as 2026-03-31T17:00+02:00"
_LOOKS_LIKE_A_DATE = re.compile(r"\d{4}-\d\d?-\d\d?(?P<time>[T ]\d.*)?")
_DAY = 24 * 60 * 60


def parse_date(text: str, *, is_end: bool) -> int | None:
    """The first second of a period, or with `is_end` the first one after it. None for what may be a revision.

    A date comes before a revision of the same name, since anyone may push a tag.
    """
    found = _LOOKS_LIKE_A_DATE.fullmatch(text)
    if not found:
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise GitloopError("usage", f"`{text}` is not a date", hint=DATE_HINT) from None
    seconds = int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return seconds + _DAY if is_end and not found["time"] else seconds


def landing_times(repo: Repository, tip: Oid) -> dict[Oid, int]:
    """For each commit of a line. They never fall, so a period is one run of commits and adjoining ones leave no gap.

    Anyone can write any date in a commit. One that is earlier than a date before it is raised to that. One in the
    future would take every later commit with it, so it gives way to the next that is not.
    """
    rows = repo.git("rev-list", "--first-parent", "--reverse", "--timestamp", tip).splitlines()
    now, latest = int(time.time()), 0
    times: dict[Oid, int] = {}
    undated: list[Oid] = []
    for date, commit in map(str.split, rows):
        undated.append(Oid(commit))
        if int(date) <= now:
            latest = max(latest, int(date))
            times |= dict.fromkeys(undated, latest)
            undated.clear()
    return times | dict.fromkeys(undated, now)
