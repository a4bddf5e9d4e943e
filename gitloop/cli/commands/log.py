"""`log`."""

from typing import Any

import click

from gitloop.actions.find_item import find_item
from gitloop.cli.terminal import Reply, Terminal, command, item_options
from gitloop.report.data import Json
from gitloop.report.item_log import EntryType, Keys, history_json
from gitloop.report.items import policy_row
from gitloop.rules.evidence.old_records import believed_in_their_day
from gitloop.verdict.record_data import LineComment


@command("log", "gitloop log login")
@item_options
@click.option("--events", is_flag=True, help="This clone's event log, for every item unless one is named.")
def log(terminal: Terminal, item: str | None, pr: int | None, pr_repo: str | None, events: bool) -> Reply:
    """Show an item's history: its moves, and who decided what."""
    workspace = terminal.workspace()
    if events:
        key = workspace.find(item, pr, pr_repo).key if item or pr else None
        found = [event for event in workspace.events.read() if key in (None, event.get("item"))]
        return Reply({"events": found}, [_event_row(event) for event in found] or ["no events in this clone"])
    judge = workspace.judge()
    address = find_item(judge, item, pr, pr_repo)
    subject, landed = judge.item(address), judge.change.landed(address)
    of_their_day = believed_in_their_day(judge.base, subject) if landed else {}
    entries = history_json(subject, subject.record_files, judge.verdict(address).pending, of_their_day)
    rows = [row for entry in entries for row in _entry_rows(entry, landed)]
    return Reply({"item": address.key, "landed": landed, "entries": entries}, [*rows, policy_row(workspace.base)])


def _entry_rows(entry: Json, landed: bool) -> list[str]:
    when = entry["at"][:19].replace("T", " ")
    if entry["type"] is EntryType.TRANSITION:
        source = f"{entry['from']} -> " if entry["from"] else ""
        return [f"{when}  {source}{entry['to']} ({entry['outcome']})"]
    if entry["type"] is EntryType.COMPLETION:
        return [f"{when}  {entry['node']} was claimed again"] if entry["result"] == "replayed" else []
    heading = f"{when}  {entry['kind']} at {entry['node']} by {entry['signer']}"
    lacks_its_day = landed and entry["keys"] is Keys.TODAY
    if entry["how"] and (entry["trusted"] or lacks_its_day):
        heading += f", with a {entry['how']}"
    if not entry["trusted"]:
        heading += " (not verified by today's keys)" if lacks_its_day else "  [untrusted-record]"
    said = filter(None, [entry["comment"], *(str(LineComment(**comment)) for comment in entry["comments"])])
    return [heading, *(f"    | {line}" for text in said for line in text.split("\n"))]


def _event_row(event: dict[str, Any]) -> str:
    rest = " ".join(
        f"{key}={','.join(map(str, value)) if isinstance(value, list) else value}"
        for key, value in event.items()
        if key not in ("schema", "at", "event", "item", "loop") and value not in ("", [])
    )
    return f"{str(event.get('at'))[:19].replace('T', ' ')}  {event.get('item')}  {event.get('event')}  {rest}"
