"""`batch`: plan, start and look after many tasks at once. Its commands are in `cli/batch/`."""

import click

from gitloop.cli.batch.planning import add, plan, start
from gitloop.cli.batch.reading import logs, report, status
from gitloop.cli.batch.review import review
from gitloop.cli.batch.steering import clean, drop, resume, retry, stop
from gitloop.cli.terminal import common_options


@click.group("batch", commands=[plan, start, resume, review, retry, stop, drop, add, status, logs, report, clean])
@common_options()
def batch() -> None:
    """Run many tasks side by side, each in a worktree."""
