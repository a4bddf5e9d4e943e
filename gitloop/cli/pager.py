"""Long text for a person at a terminal, through the pager that git would use."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence

from gitloop.cli.output import rendered, show
from gitloop.git.repository import Repository

_AS_GIT_SETS_THEM = {"LESS": "FRX", "LV": "-c"}


def page(repo: Repository, rows: Sequence[str]) -> None:
    """On stderr, like all that is shown before a question. Whatever the pager does, the first row stays in view."""
    is_terminal = sys.stdin.isatty() and sys.stderr.isatty()
    pager = repo.git("var", "GIT_PAGER") if is_terminal and len(rows) >= shutil.get_terminal_size().lines - 2 else "cat"
    if pager != "cat" and _through(pager, rendered(rows, sys.stderr)):
        rows = [rows[0], *(row for row in rows if row.startswith("warning: "))]
    show(rows, error=True)


def _through(pager: str, text: str) -> bool:
    """Whether it ran. Ctrl-C is the pager's to answer."""
    handler = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        data = text.encode(sys.stderr.encoding, "backslashreplace")
        done = subprocess.run(
            pager, shell=True, input=data, stdout=sys.stderr, env=_AS_GIT_SETS_THEM | dict(os.environ)
        )
    finally:
        signal.signal(signal.SIGINT, handler)
    return done.returncode == 0
