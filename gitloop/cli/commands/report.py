"""`report`."""

import os
import stat
from pathlib import Path

import click

from gitloop.cli.output import Format, emit
from gitloop.cli.terminal import Reply, Terminal, base_option, command
from gitloop.errors import GitloopError
from gitloop.report.html.content import report_json
from gitloop.report.html.report_page import OPENING, report_page
from gitloop.report.text import counted
from gitloop.system.atomic_write import write_atomic


@command("report", "gitloop report -o report.html")
@click.option(
    "--output", "-o", metavar="FILE", type=click.Path(allow_dash=True, readable=False),
    help="Where to write it, if not in the git directory. `-` prints it.",
)  # fmt: skip
@click.option("--no-source", is_flag=True, help="Leave out the specs, the diffs and the tests' output.")
@base_option
def report(terminal: Terminal, output: str | None, no_source: bool, base: str | None) -> Reply:
    """Write one HTML page of every item and batch."""
    workspace = terminal.workspace(base)
    default = f"{workspace.repo.git_dir}/gitloop/report.html"
    path = None if output == "-" else Path(output or default).absolute()
    if path and not _is_ours(path):
        message = f"{path} is there already, and is not a gitloop report"
        raise GitloopError("not-a-report", message, hint="name another file with -o, or move that one away")
    content = report_json(workspace, with_source=not no_source)
    html, items, batches = report_page(content), len(content["items"]), len(content["batches"])
    data = {"path": path and str(path), "items": items, "batches": batches}
    if path is None:
        if terminal.format is Format.TEXT:
            emit(html)
        return Reply({**data, "html": html}, [])
    write_atomic(path, html.encode())
    counts = f"{counted(items, 'item', 'items')} and {counted(batches, 'batch', 'batches')}"
    return Reply(data, [f"wrote a report of {counts}", f"open {path.as_uri()}"])


def _is_ours(path: Path) -> bool:
    """Absent, empty as `mktemp` leaves it, or an earlier report. A link or a device is never replaced."""
    if not os.path.lexists(path):
        return True
    if not stat.S_ISREG(path.lstat().st_mode):
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(len(OPENING)) in ("", OPENING)
