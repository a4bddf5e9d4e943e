"""Items for a terminal: `check` and `status`."""

from collections.abc import Sequence
from itertools import groupby

from gitloop.errors import Finding
from gitloop.loops.terms import Actor
from gitloop.report.text import VerdictRow, finding_rows, hint_rows, notice_rows, refusal_rows, status_text
from gitloop.rules.ruling import RuleKind, Ruling
from gitloop.trust.base import Base
from gitloop.trust.layout import STATE
from gitloop.trust.policy import Signatures
from gitloop.verdict.next_step import assignment
from gitloop.verdict.result import ItemVerdict, NodeVerdict, Status

BY_RECEIPT = "no tests were run: this rests on a receipt, which anyone can write; with --run they are run"
_STATUS_WIDTH = 7


def policy_row(base: Base) -> str:
    row = f"policy: from {base.policy_from}"
    if base.policy.signatures is Signatures.OFF:
        row += "; signatures are off, so records are attributed and not proved"
    return row


def is_untouched(node: NodeVerdict) -> bool:
    return all(f.rule == "artifact-missing" or f.rule.startswith("awaiting-") for f in node.findings)


def item_rows(item: ItemVerdict) -> list[str]:
    """Every node on the route. Findings about nodes that are far ahead would only be noise, so a note stands in."""
    heading = f"{item.id}: {status_text(item)}"
    if item.loop:
        heading += f"  ({item.loop})"
    state = f"  state: {item.folder}/{STATE}"
    if not item.state_found:
        state += " (not found)"
    if item.pointer:
        state += f", pointer at {item.pointer}"
    rows = [heading, state, *finding_rows(item.findings)]
    walked = [node for node in item.nodes if node.walked]
    width = max((len(node.id) for node in walked), default=0)
    for node in walked:
        rows += _node_rows(item, node, width)
    return rows + notice_rows(item.notices, "  notice")


def _node_rows(item: ItemVerdict, node: NodeVerdict, width: int) -> list[str]:
    summarised = bool(node.findings) and is_untouched(node) and node.id != item.current
    note = _what_it_lacks(item, node) if summarised else node.note
    if node.forced and not node.met:
        note = f"forced past; {note}" if summarised else "forced past"
    gap = " " * (_STATUS_WIDTH - len(node.status))
    row = VerdictRow("  ", node.status, f"{gap}{node.id:<{width}}  {note}", node.status)
    if summarised:
        return [row]
    return [row, *finding_rows(node.findings, "  " + " " * _STATUS_WIDTH)]


def _what_it_lacks(item: ItemVerdict, untouched: NodeVerdict) -> str:
    if untouched.status is not Status.BLOCK:
        return "needs a person"
    if path := untouched.findings[0].path:
        return f"no {path.removeprefix(item.folder + '/')} yet"
    return untouched.note


def check_rows(ruling: Ruling) -> list[str]:
    if ruling.rule is RuleKind.ITEMS:
        return _checked_item_rows(ruling)
    base = ruling.base
    if ruling.findings:
        return [policy_row(base), *refusal_rows(ruling, f"{ruling.rule} against {base.name}")]
    passed = VerdictRow(f"gitloop: the {ruling.rule} rule ", "passes", f" against {base.name}", Status.PASS)
    summary = [f"  {item.id}: {status_text(item)}" for item in ruling.items]
    return [policy_row(base), passed, *summary, *notice_rows(ruling.notices), *_receipt_rows(ruling)]


def unmet_items(ruling: Ruling) -> list[ItemVerdict]:
    folders = {finding.path for finding in ruling.findings if finding.rule == "item-unmet"}
    return [item for item in ruling.items if item.folder in folders]


def _checked_item_rows(ruling: Ruling) -> list[str]:
    rows = [row for item in ruling.items for row in (*item_rows(item), "")]
    about_tests = [finding for finding in ruling.findings if finding.rule != "item-unmet"]
    rows += [*finding_rows(about_tests, ""), *notice_rows(ruling.notices), *_receipt_rows(ruling)]
    unmet = unmet_items(ruling)
    unmet_folders = {item.folder for item in unmet}
    in_progress = [
        item for item in ruling.items if not (item.complete or item.archived or item.folder in unmet_folders)
    ]
    counts = f"{len(ruling.items)} checked, {len(unmet)} unmet"
    if in_progress:
        counts += f", {len(in_progress)} in progress"
    rows += [policy_row(ruling.base), counts]
    if not ruling.ok:
        causes = _first_to_mend(unmet[0]) if unmet else ()
        rows += hint_rows([*causes, *about_tests])
    return rows


def _receipt_rows(ruling: Ruling) -> list[str]:
    return [BY_RECEIPT] if ruling.rests_on_receipts else []


def group_name(item: ItemVerdict) -> str:
    if item.findings:
        return "unreadable"
    if item.landed:
        return "landed"
    if item.archived:
        return "archived"
    return item.phase or "not started"


def group_order(phases: Sequence[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(("unreadable", "not started", *phases, "archived", "landed"))}


def status_rows(items: Sequence[ItemVerdict], phases: Sequence[str]) -> list[str]:
    order = group_order(phases)
    width = max((len(item.id) for item in items), default=0)
    in_order = sorted(items, key=lambda item: order.get(group_name(item), 0))
    rows = []
    for name, members in groupby(in_order, group_name):
        rows += [name, *(f"  {item.id:<{width}}  {_due_text(item)}" for item in members)]
    return rows


def _first_to_mend(item: ItemVerdict) -> Sequence[Finding]:
    """A block that counts under either --fail-on comes before a gate that only waits."""
    if item.findings:
        return item.findings
    behind = item.nodes[: item.position] if item.state_found else item.nodes
    blocked = (node for node in behind if node.status is Status.BLOCK)
    return next((node.findings for node in (*blocked, *item.nodes) if node.findings), ())


def _due_text(item: ItemVerdict) -> str:
    node, actor, command = assignment(item)
    if item.findings:
        return f"see `gitloop next {item.address.arguments}`"
    if node is None or actor is Actor.NOBODY:
        return "" if item.landed else status_text(item)
    if actor is Actor.HUMAN:
        return f"{node.id}: waits for a person (`{command}`)"
    return node.id
