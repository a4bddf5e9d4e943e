"""`hooks install` and `hooks uninstall`."""

import click

from gitloop.actions.workspace import setting_up
from gitloop.cli.terminal import Reply, Terminal, command
from gitloop.install import git_hooks
from gitloop.report.installation import installation_json, installation_rows
from gitloop.report.text import problem_rows
from gitloop.verdict.find_base import PINNED_BRANCH


@click.group("hooks")
def hooks() -> None:
    """Install or remove the git hooks."""


@command("install", "gitloop hooks install", group=hooks)
def install(terminal: Terminal) -> Reply:
    """Have git run gitloop at each commit and push. Hooks that are there keep running."""
    with setting_up(terminal.repo):
        done = git_hooks.install(terminal.repo)
        done.notices.extend(git_hooks.pin_base(terminal.repo))
    base = terminal.repo.settings.get(PINNED_BRANCH)
    rows = installation_rows(done)
    if base:
        rows.append(f"base branch: {base}")
    rows += problem_rows(done.findings, done.notices)
    return Reply({**installation_json(done), "base": base}, rows, not done.findings)


@command("uninstall", "gitloop hooks uninstall", group=hooks)
def uninstall(terminal: Terminal) -> Reply:
    """Remove gitloop's hooks, and put back the earlier ones."""
    with setting_up(terminal.repo):
        done = git_hooks.uninstall(terminal.repo)
    rows = [*installation_rows(done), *problem_rows(done.findings, done.notices)]
    return Reply(installation_json(done), rows, not done.findings)
