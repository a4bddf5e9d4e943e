"""`land`."""

import click

from gitloop.actions.land import branch_of
from gitloop.actions.land import land as land_branch
from gitloop.cli.terminal import Reply, Terminal, command
from gitloop.git import branches
from gitloop.report.data import ruling_json
from gitloop.report.text import notice_rows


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
    unfinished = [item for item in result.ruling.items if item.current and not (item.closed or item.archived)]
    rows += [f"{item.id} is not finished: it has yet to pass {item.current}" for item in unfinished]
    if branches.upstream(repo, result.target):
        rows.append(f"next: push {result.target}")
    return Reply(data, rows)
