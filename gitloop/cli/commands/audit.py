"""`audit`."""

import sys
from collections.abc import Callable

import click

from gitloop.cli.output import emit
from gitloop.cli.terminal import Reply, Terminal, command
from gitloop.report.audit import audit_json, audit_rows
from gitloop.rules.audit import audit as audit_history


@command("audit", "gitloop audit --since v1.0")
@click.option("--base", metavar="REF", help="The branch to audit, if not the base branch.")
@click.option("--since", metavar="REV", help="Begin after this commit.")
def audit(terminal: Terminal, base: str | None, since: str | None) -> Reply:
    """Replay the merge rule along history, and name each breach."""
    result = audit_history(terminal.repo, base, since, _progress(terminal))
    return Reply(audit_json(result), audit_rows(result), result.ok)


def _progress(terminal: Terminal) -> Callable[[int, int], None]:
    """One line that is redrawn on a terminal; in a log, a line for each tenth."""
    tenths = 0

    def report(done: int, total: int) -> None:
        nonlocal tenths
        message = f"audited {done:,} of {total:,} commits"
        if sys.stderr.isatty():
            emit(f"\rgitloop: {message}" + ("\n" if done == total else ""), error=True)
        elif 10 * done // total > tenths:
            tenths = 10 * done // total
            terminal.progress(message)

    return report
