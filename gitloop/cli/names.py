"""The names that a shell offers. Finding them judges nothing, and runs none of a team's code."""

import contextlib
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import click

from gitloop.actions.items_elsewhere import items_elsewhere
from gitloop.actions.workspace import Workspace
from gitloop.errors import GitloopError
from gitloop.git.branches import every_branch
from gitloop.git.repository import Repository
from gitloop.trust.layout import Address, branch_item
from gitloop.trust.policy import is_item_id

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from gitloop.loops.model import Graph

Source = Callable[[Workspace, click.Context], Iterable[str]]


def offer_names(command: click.Command) -> None:
    """A parameter's name or placeholder says what it takes, so a new command completes with no more work."""
    for parameter in (one for one in command.params if one.type is click.STRING):
        words = set(re.findall(r"[A-Z]+", parameter.metavar or (parameter.name or "").upper()))
        if parameter.name == "loop" or (command.name, parameter.name) == ("show", "item"):
            words.add("LOOP")
        if command.name != "review":
            words.discard("BRANCH")
        if sources := [source for word, source in _SOURCES.items() if word in words]:
            parameter.type = _Named(sources)


class _Named(click.types.StringParamType):
    def __init__(self, sources: list[Source]) -> None:
        self._sources = sources

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        names: list[str] = []
        # A message would land in the middle of the line that is being typed.
        with contextlib.suppress(GitloopError, OSError), Repository.discover() as repo:
            workspace = Workspace(repo)
            names = [name for source in self._sources for name in source(workspace, ctx)]
        # bash puts a name on the command line unquoted.
        plain = (name for name in dict.fromkeys(names) if re.fullmatch(r"\w[\w.:/-]*", name))
        return [CompletionItem(name) for name in plain if name.startswith(incomplete)]


def _items(workspace: Workspace, context: click.Context) -> list[str]:
    return list(filter(is_item_id, workspace.judge().snapshot.folders(workspace.policy.spec_dir)))


def _elsewhere(workspace: Workspace, context: click.Context) -> list[str]:
    """What can be named without being checked out."""
    names = [other.item for other in items_elsewhere(workspace.judge())]
    return [*names, *(branch.name for branch in every_branch(workspace.repo))]


def _loops(workspace: Workspace, context: click.Context) -> list[str]:
    names = workspace.judge().catalog.names
    shipped = [re.fullmatch("pdlc-(.+)-loop", name) for name in names]
    return [*(found[1] for found in shipped if found), *names]


def _runs(workspace: Workspace, context: click.Context) -> list[str]:
    from gitloop.batch.runs import run_ids

    return run_ids(workspace.repo)


def _graph(workspace: Workspace, context: click.Context) -> "Graph":
    """The loop of the item on the line, else of the branch's item, else the default one."""
    judge, items = workspace.judge(), _items(workspace, context)
    # While an option lacks its value, click leaves the arguments unparsed.
    given = [context.params.get("item"), *context.args, branch_item(workspace.policy, workspace.repo.branch())]
    item = next((name for name in given if name in items), None)
    state = judge.item(Address(item)).state if item else None
    return judge.catalog.declaration(judge.catalog.resolve(state.loop) if state else judge.catalog.default_loop)


_SOURCES: dict[str, Source] = {
    "ITEM": _items,
    "BRANCH": _elsewhere,
    "LOOP": _loops,
    "RUN": _runs,
    "NODE": lambda workspace, context: _graph(workspace, context).nodes,
    "SET": lambda workspace, context: _graph(workspace, context).skip_sets,
}
