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


def policy_row(base: Base) -> str:
    unsigned = (
        "; signatures are off, so records are attributed and not proved"
        if base.policy.signatures is Signatures.OFF
        else ""
    )
    return f"policy: from {base.policy_from}{unsigned}"


def is_untouched(node: NodeVerdict) -> bool:
    return all(f.rule == "artifact-missing" or f.rule.startswith("awaiting-") for f in node.findings)


def item_rows(item: ItemVerdict) -> list[str]:
    """Every node on the route. Findings about nodes that are far ahead would only be noise, so they are counted."""
    rows = [f"{item.id}: {status_text(item)}" + (f"  ({item.loop})" if item.loop else "")]
    pointer = f", pointer at {item.pointer}" if item.pointer else ""
    rows.append(f"  state: {item.folder}/{STATE}{pointer if item.state_found else ' (not found)'}")
    rows += finding_rows(item.findings)
    shown = [node for node in item.nodes if node.walked]
    width = max((len(node.id) for node in shown), default=0)
    for node in shown:
        note = node.note
        brief = is_untouched(node) and node.id != item.current
        if brief and node.findings and node.status is Status.BLOCK:
            note = f"no {node.findings[0].path.removeprefix(item.folder + '/')} yet" if node.findings[0].path else note
        elif brief and node.findings:
            note = "needs a person"
        if node.forced and not node.met:
            note = f"forced past; {note}" if brief and node.findings else "forced past"
        gap = " " * (7 - len(node.status))
        rows.append(VerdictRow("  ", node.status, f"{gap}{node.id:<{width}}  {note}", node.status))
        rows += [] if brief else finding_rows(node.findings, " " * 9)
    return rows + notice_rows(item.notices, "  notice")


def check_rows(ruling: Ruling) -> list[str]:
    base = ruling.base
    if ruling.rule is RuleKind.ITEMS:
        rows = [row for item in ruling.items for row in (*item_rows(item), "")]
        about_tests = [finding for finding in ruling.findings if finding.rule != "item-unmet"]
        folders = {finding.path for finding in ruling.findings if finding.rule == "item-unmet"}
        failed = [item for item in ruling.items if item.folder in folders]
        unfinished = sum(not (item.complete or item.archived or item.folder in folders) for item in ruling.items)
        rows += [*finding_rows(about_tests, ""), *notice_rows(ruling.notices), *_receipt_rows(ruling), policy_row(base)]
        rows.append(
            f"{len(ruling.items)} checked, {len(failed)} unmet" + (f", {unfinished} in progress" if unfinished else "")
        )
        causes = _first_to_mend(failed[0]) if failed else ()
        return rows + (hint_rows([*causes, *about_tests]) if not ruling.ok else [])
    summary = [f"  {item.id}: {status_text(item)}" for item in ruling.items]
    if ruling.findings:
        return [policy_row(base), *refusal_rows(ruling, f"{ruling.rule} against {base.name}")]
    passed = VerdictRow(f"gitloop: the {ruling.rule} rule ", "passes", f" against {base.name}", Status.PASS)
    return [policy_row(base), passed, *summary, *notice_rows(ruling.notices), *_receipt_rows(ruling)]


def _receipt_rows(ruling: Ruling) -> list[str]:
    return [BY_RECEIPT] if ruling.rests_on_receipts else []


def group_name(item: ItemVerdict) -> str:
    if item.findings:
        return "unreadable"
    return "landed" if item.landed else "archived" if item.archived else item.phase or "not started"


def group_order(phases: Sequence[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(("unreadable", "not started", *phases, "archived", "landed"))}


def status_rows(items: Sequence[ItemVerdict], phases: Sequence[str]) -> list[str]:
    order = group_order(phases)
    width = max((len(item.id) for item in items), default=0)
    rows = []
    for name, members in groupby(sorted(items, key=lambda item: order.get(group_name(item), 0)), group_name):
        rows += [name, *(f"  {item.id:<{width}}  {_due_text(item)}" for item in members)]
    return rows


def _first_to_mend(item: ItemVerdict) -> Sequence[Finding]:
    """A block that counts under either --fail-on comes before a gate that only waits."""
    behind = item.nodes[: item.position] if item.state_found else item.nodes
    blocked = (node for node in behind if node.status is Status.BLOCK)
    return item.findings or next((node.findings for node in (*blocked, *item.nodes) if node.findings), ())


def _due_text(item: ItemVerdict) -> str:
    node, actor, command = assignment(item)
    if item.findings:
        return f"see `gitloop next {item.address.arguments}`"
    if node is None or actor is Actor.NOBODY:
        return "" if item.landed else status_text(item)
    return f"{node.id}: waits for a person (`{command}`)" if actor is Actor.HUMAN else node.id
