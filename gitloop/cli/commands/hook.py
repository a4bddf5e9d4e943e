"""`hook`, when it is run with an option. Git's own calls go round click, in `gitloop.cli.main`."""

import click

from gitloop.cli import GitEvent
from gitloop.cli.git_hook import hook_rows, judge_event
from gitloop.cli.terminal import Reply, Terminal, command
from gitloop.report.data import ruling_json


@command("hook", "gitloop hook pre-commit")
@click.argument("event", type=click.Choice([event.value for event in GitEvent]))
@click.argument("arguments", nargs=-1, metavar="[GIT'S ARGUMENTS]...")
def hook(terminal: Terminal, event: str, arguments: tuple[str, ...]) -> Reply:
    """What the git hooks run."""
    rulings = judge_event(terminal.repo, GitEvent(event), arguments)
    data = {"rulings": [{"subject": subject, "ok": ruling.ok, **ruling_json(ruling)} for subject, ruling in rulings]}
    return Reply(data, hook_rows(rulings), all(ruling.ok for _, ruling in rulings))
