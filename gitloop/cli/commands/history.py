"""`land` and `audit`."""

import sys
from collections.abc import Callable

import click

from gitloop.actions.land import branch_of
from gitloop.actions.land import land as land_branch
from gitloop.cli.output import emit
from gitloop.cli.terminal import Reply, Terminal, command
from gitloop.git import branches
from gitloop.report.audit import audit_json, audit_rows
from gitloop.report.data import ruling_json
from gitloop.report.text import notice_rows
from gitloop.rules.audit import audit as audit_history


@command("land", "gitloop land login --squash")
@click.argument("item", required=False, metavar="[ITEM|BRANCH]")
@click.option("--pr", type=click.IntRange(min=1), metavar="N", help="That pull request's branch.")
@click.option("--base", "target", metavar="BRANCH", help="The local branch to land on, if not the base branch.")
@click.option("--squash/--merge", help="Land as one commit, or as a merge commit (the default).")
@click.option("--message", "-m", default="", metavar="TEXT", help="The commit's message.")
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
def land(terminal: Terminal, item: str | None, pr: int | None, target: str | None, squash: bool, message: str) -> Reply:
    """Check a branch, rerun the tests, and merge it into the base.

    It fetches and pushes nothing. If any step fails, no branch and no file has changed.
    """
    repo = terminal.repo
    branch = branch_of(repo, item, pr)
    result = land_branch(repo, branch, target, squash=squash, message=message, progress=terminal.progress)
    data = {
        **ruling_json(result.ruling),
        "branch": branch,
        "target": result.target,
        "commit": result.commit,
    }
    if result.commit is None:
        return Reply(data, [f"{result.target} has all of {branch} already"])
    rows = [*notice_rows(result.ruling.findings, "warning"), *notice_rows(result.ruling.notices)]
    rows.append(f"landed {branch} on {result.target} as {result.commit[:12]}")
    return Reply(data, rows + ([f"next: push {result.target}"] if branches.upstream(repo, result.target) else []))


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
