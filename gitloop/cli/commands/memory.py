"""`memory list`, `get` and `neighbours`."""

from collections.abc import Sequence

import click

from gitloop.actions.cycles.memory import Memory, Row
from gitloop.actions.find_item import find_item
from gitloop.cli.terminal import Reply, Terminal, command, common_options
from gitloop.errors import GitloopError, Refusal, nearest


@click.group("memory")
@common_options()
def memory() -> None:
    """Read what an item's extractors found."""


@command("list", "gitloop memory list class", group=memory)
@click.argument("names", nargs=-1, metavar="[ITEM] [TYPE]")
def list_rows(terminal: Terminal, names: tuple[str, ...]) -> Reply:
    """List one type's rows, or count those of every type."""
    store, kinds = _open_memory(terminal, names, 0, 1)
    if kinds:
        rows = [*store.relation(kinds[0]).values()]
        return Reply({"type": kinds[0], "rows": rows}, [_row_text(store, row, kinds[0]) for row in rows] or ["no rows"])
    counts = {kind: len(store.relation(kind)) for kind in (*store.vocabulary.entities, *store.vocabulary.edges)}
    return Reply({"types": counts}, [f"{kind}  {count:,}" for kind, count in counts.items()] or ["no types"])


@command("get", "gitloop memory get class Cart", group=memory)
@click.argument("names", nargs=-1, metavar="[ITEM] TYPE NAME")
def get(terminal: Terminal, names: tuple[str, ...]) -> Reply:
    """Show one entity."""
    store, (kind, name) = _open_memory(terminal, names, 2, 2)
    row = store.relation(kind).get((name,))
    if row is None:
        hint = nearest(name, [key[0] for key in store.relation(kind)][:1000])
        raise Refusal("unknown-entity", f"memory has no {kind} `{name}`", hint=hint)
    return Reply({"type": kind, **row}, str(row.get("value", "")).splitlines())


@command("neighbours", "gitloop memory neighbours class Cart", group=memory)
@click.argument("names", nargs=-1, metavar="[ITEM] TYPE NAME")
def neighbours(terminal: Terminal, names: tuple[str, ...]) -> Reply:
    """List the edges that start or end at an entity."""
    store, (kind, name) = _open_memory(terminal, names, 2, 2)
    edges = store.neighbours(kind, name)
    return Reply({"edges": edges}, [_row_text(store, edge, edge["edge"]) for edge in edges] or ["no edges"])


def _open_memory(terminal: Terminal, names: Sequence[str], least: int, most: int) -> tuple[Memory, Sequence[str]]:
    judge = terminal.workspace().judge()
    has_item = len(names) > most or (len(names) > least and judge.change.has_item(names[0]))
    rest = names[1:] if has_item else names
    if not least <= len(rest) <= most:
        raise GitloopError("usage", "that is the wrong number of arguments", hint="see --help")
    item = judge.item(find_item(judge, names[0] if has_item else None))
    return Memory(item, judge.catalog.cycles.vocabulary), rest


def _row_text(store: Memory, row: Row, kind: str) -> str:
    if kind in store.vocabulary.edges:
        return f"{row['from_type']} {row['from_name']} -{kind}-> {row['to_type']} {row['to_name']}"
    return f"{row['name']}  {row.get('value', '')}"
