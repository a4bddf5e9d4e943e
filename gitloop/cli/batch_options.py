"""The options that `batch plan` and `batch start` share, and the request that they make."""

from typing import Any

import click

from gitloop.batch.model import Amendments, Options, Sources, Topology
from gitloop.cli.terminal import Function
from gitloop.errors import GitloopError

no_host_option = click.option("--no-host", is_flag=True, help="Leave GitHub and GitLab alone.")


def planning_options(function: Function) -> Function:
    def several(flag: str, name: str, metavar: str, text: str) -> Any:
        return click.option(flag, name, multiple=True, metavar=metavar, help=text)

    def switch(flag: str, text: str) -> Any:
        return click.option(flag, is_flag=True, help=text)

    for option in reversed(
        [
            click.argument("items", nargs=-1, metavar="[ITEM]..."),
            several("--label", "labels", "NAME", "The items with this label."),
            several("--milestone", "milestones", "NAME", "The items of this milestone."),
            several("--epic", "epics", "NAME", "The items of this epic."),
            several("--plan", "plans", "PATH|GLOB", "A plan: Markdown, tasks.json or issues.jsonl."),
            several("--tasks", "task_files", "FILE", "The tasks of a YAML task file."),
            several("--goal", "goals", "TEXT", "A goal for an agent to split into tasks."),
            click.option("--max", "width", type=click.IntRange(1, 64), default=4, help="Tasks at once (4)."),
            switch("--stack", "Start a task on its blocker's branch, where they only share a file."),
            switch("--strict", "Review every task at full depth."),
            click.option("--budget", type=click.IntRange(min=1), metavar="TOKENS", help="A ceiling for the run."),
            switch("--unified", "One worktree for each group of tasks that collide."),
            switch("--split", "One worktree for each task."),
            click.option("--scout/--no-scout", default=None, help="Whether agents may find out a task's scope."),
            switch("--rescout", "Scout even the tasks that a plan describes."),
            switch("--automode", "Do not ask. Nothing is committed without --afk."),
            switch("--afk", "Land a task that blocks another, if no person comes and seven checks pass."),
            click.option(
                "--quiet-time",
                type=click.IntRange(0, 10**6),
                default=300,
                metavar="SECONDS",
                help="How long --afk waits for a person (300).",
            ),
            click.option("--agent", default="", metavar="NAME", help="A preset, or one of the policy's agents."),
            switch("--file-issues", "File an issue for each task of a plan or a goal."),
            no_host_option,
            several("--set", "sets", "ID.FIELD=VALUE", "Amend a task."),
            several("--drop", "drops", "ID", "Leave a task out."),
            several("--edge", "edges", "A:B", "Make B wait for A; A:B=soft regrades."),
        ]
    ):
        function = option(function)
    return function


def request_of(given: dict[str, Any], *, dry: bool) -> tuple[Sources, Options, Amendments]:
    if given["unified"] and given["split"]:
        raise GitloopError("usage", "--unified and --split ask for opposite things", hint="give one of them")
    if given["rescout"] and given["scout"] is False:
        raise GitloopError("usage", "--rescout and --no-scout ask for opposite things", hint="give one of them")
    given = {**given, "dry": dry}
    if given["unified"]:
        given["topology"] = Topology.UNIFIED
    elif given["split"]:
        given["topology"] = Topology.SPLIT
    if given["scout"] is None:
        given["scout"] = not dry

    def filled(kind: Any) -> Any:
        return kind(**{name: given[name] for name in kind.__dataclass_fields__ if name in given})

    return filled(Sources), filled(Options), filled(Amendments)
