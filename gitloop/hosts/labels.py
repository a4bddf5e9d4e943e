"""The `loop:<phase>` label of an item's issue. It is a sign for people, and nothing reads it."""

import contextlib
from pathlib import Path

from gitloop.git.repository import Repository
from gitloop.hosts.connection import connect
from gitloop.hosts.host import HostError

_PREFIX = "loop:"


def show_phase(repo: Repository, number: int, phase: str) -> str | None:
    """Gives what went wrong. A missing program is told of once in a clone."""
    label = f"{_PREFIX}{phase}"
    try:
        host, notice = connect(repo)
        if host is None:
            return notice if notice and _is_first_time(repo, notice) else None
        issue = host.issue(number)
        if issue is None:
            return f"#{number} is a pull request, so it gets no label"
        ours = [one for one in issue.labels if one.casefold().startswith(_PREFIX)]
        if ours != [label]:
            host.relabel(number, label, [one for one in ours if one.casefold() != label.casefold()])
    except HostError as error:
        return f"#{number} was not labelled {label}: {error.finding.message}"
    return None


def _is_first_time(repo: Repository, notice: str) -> bool:
    told = Path(repo.common_dir, "gitloop", "host-notice")
    with contextlib.suppress(OSError):
        if told.is_file() and told.read_bytes() == notice.encode():
            return False
        told.parent.mkdir(exist_ok=True)
        told.write_bytes(notice.encode())
    return True
