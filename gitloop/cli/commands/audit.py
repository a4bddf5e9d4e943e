"""`audit`."""

import sys
from collections.abc import Callable

import click

from gitloop.cli.output import Format, emit, show
from gitloop.cli.terminal import Reply, Terminal, command
from gitloop.report.audit import audit_json, audit_rows
from gitloop.report.evidence import csv_rows
from gitloop.rules.audit import audit as audit_history

_COMMITS_WORTH_PROGRESS = 100


@command("audit", "gitloop audit --since 2026-01-01 --until 2026-03-31 --format csv", formats=[Format.CSV])
@click.option("--base", metavar="REF", help="The branch to audit, if not the base branch.")
@click.option("--since", metavar="DATE|REV", help="Begin with this day (UTC), or after this commit.")
@click.option("--until", metavar="DATE|REV", help="End with this day (UTC), or with this commit's landing.")
def audit(terminal: Terminal, base: str | None, since: str | None, until: str | None) -> Reply:
    """Replay the merge rule along history, and name each breach."""
    result = audit_history(terminal.repo, base, since, until, _progress(terminal))
    if terminal.format is Format.CSV:
        show(audit_rows(result), error=True)
        return Reply({}, csv_rows(result.changes), result.ok)
    return Reply(audit_json(result), audit_rows(result), result.ok)


def _progress(terminal: Terminal) -> Callable[[int, int], None]:
    """One line that is redrawn on a terminal; in a log, a line for each tenth."""
    tenths = 0

    def report(done: int, total: int) -> None:
        nonlocal tenths
        if total < _COMMITS_WORTH_PROGRESS:
            return
        message = f"audited {done:,} of {total:,} commits"
        if sys.stderr.isatty():
            emit(f"\rgitloop: {message}" + ("\n" if done == total else ""), error=True)
        elif 10 * done // total > tenths:
            tenths = 10 * done // total
            terminal.progress(message)

    return report
