"""Landed changes and their items as JSON, and as rows for a spreadsheet."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from gitloop.report.data import Json
from gitloop.report.text import printable
from gitloop.rules.audit import AuditedChange
from gitloop.rules.evidence.items import LandedItem, Signing

COLUMNS = (
    "commit", "time", "item", "loop", "goal", "approvers", "how", "skips", "forces", "delegation", "paths", "verdict",
    "enforced", "rules", "from", "landing", "commits",
)  # fmt: skip
_NO_ITEM: Json = {
    "item": None, "loop": None, "goal": "", "goalSigned": False, "approvers": [], "skips": [], "forces": [],
    "delegation": None,
}  # fmt: skip
# Where a list's separator is `;`, a spreadsheet begins a cell after each one, quoted or not.
_BEFORE_A_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[-=+@\uff0d\uff1d\uff0b\uff20])( *)")
# Excel holds 32,767 characters in a cell, and makes a new row of the rest.
_CELL_CHARACTERS = 32_000


def utc_time(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def landed_item_json(item: LandedItem) -> Json:
    return {
        "item": item.id,
        "loop": item.loop,
        "goal": item.goal.text,
        "goalSigned": item.goal.signed,
        "approvers": [approver._asdict() for approver in item.approvers],
        "skips": [skip._asdict() for skip in item.skips],
        "forces": [force._asdict() for force in item.forces],
        "delegation": item.delegation._asdict() if item.delegation else None,
    }


def change_json(audited: AuditedChange) -> Json:
    (standing, item, paths), landing = audited.change, audited.landing
    return {
        "commit": audited.commit,
        "time": utc_time(audited.time),
        **(landed_item_json(item) if item else _NO_ITEM),
        "paths": paths,
        "verdict": standing,
        "enforced": landing.enforced if standing.breaks_the_rule else None,
        "rules": sorted({finding.rule for finding in landing.findings}) if standing.breaks_the_rule else [],
        "from": landing.start,
        "landing": landing.end,
        "commits": audited.commits,
    }


def csv_rows(changes: Iterable[AuditedChange]) -> list[str]:
    rows = [",".join(COLUMNS)]
    for audited in changes:
        item = audited.change.item
        cells = change_json(audited) | (_item_cells(item) if item else {})
        rows.append(",".join(_cell(cells.get(column)) for column in COLUMNS))
    return rows


def _item_cells(item: LandedItem) -> dict[str, Sequence[str]]:
    skipped: dict[str, list[str]] = {}
    for node, reason in item.skips:
        skipped.setdefault(reason, []).append(node)
    return {
        "approvers": [approver.signer for approver in item.approvers],
        "how": [approver.how for approver in item.approvers],
        "skips": [f"{' '.join(nodes)} ({reason})" for reason, nodes in skipped.items()],
        "forces": [f"to {force.to} (forced by {force.signer}: {force.reason})" for force in item.forces],
        "delegation": _delegation(item.delegation),
    }


def _delegation(signing: Signing | None) -> list[str]:
    return [f"{signing.signer} ({signing.how})"] if signing else []


def _cell(value: str | bool | Sequence[str] | None) -> str:
    if isinstance(value, bool):
        text = str(value).lower()
    elif isinstance(value, str):
        text = value
    else:
        text = "; ".join(value or ())
    text = _BEFORE_A_FORMULA.sub(r"\1\2'", printable(text))
    if len(text) > _CELL_CHARACTERS:
        text = f"{text[:_CELL_CHARACTERS]} (cut short: see --format json)"
    return '"' + text.replace('"', '""') + '"'
