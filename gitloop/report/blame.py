"""A file's lines and their origins, as text and as JSON."""

from itertools import groupby

from gitloop.report.data import Json
from gitloop.report.evidence import landed_item_json, utc_time
from gitloop.rules.evidence.blame import Blame, BlamedLine
from gitloop.rules.evidence.items import ROBOT, UNSIGNED, LandedItem, Signing, Standing
from gitloop.rules.evidence.trace import Origin

_WORDS = {
    Standing.BREACH: "NO APPROVAL: it broke the merge rule",
    Standing.KEY_RECOVERY: "NO APPROVAL: a lost key was replaced",
    Standing.UNCOMMITTED: "not committed",
    Standing.BEFORE_POLICY: "no approval: from before the policy",
    Standing.SET_UP: "no approval: it came with the first policy",
    Standing.EXEMPT: "no approval needed: an exempt path",
    Standing.DRAFT: "no approval needed: an item's own file",
    Standing.SKIPPED: "no approval: it was skipped",
    Standing.DELEGATED: "no approval: it was delegated with --afk",
    Standing.UNSIGNED: "approved with signatures off, which proves nothing",
    Standing.ROBOT: "approved by a robot",
    Standing.APPROVED: "approved",
}


def blame_rows(blame: Blame) -> list[str]:
    """Each run of lines under its origin. A line of the file comes after a bar, so none can pass for gitloop's own."""
    if not blame.lines:
        return [f"{blame.path} is empty"]
    width = len(str(blame.lines[-1].number))
    rows = []
    for origin, run in groupby(blame.lines, key=lambda line: line.origin):
        rows += [*_origin_rows(blame, origin), *(_line_row(line, width) for line in run), ""]
    return rows[:-1]


def blame_json(blame: Blame) -> Json:
    """Many lines share an origin, so each has the index of its own."""
    origins = {origin: place for place, origin in enumerate(dict.fromkeys(line.origin for line in blame.lines))}
    lines = [
        {"line": number, "text": text, "verdict": origin.standing, "origin": origins[origin]}
        for number, text, origin in blame.lines
    ]
    return {"base": blame.base, "path": blame.path, "lines": lines, "origins": [*map(_origin_json, origins)]}


def _origin_json(origin: Origin) -> Json:
    return {
        "verdict": origin.standing,
        "enforced": origin.enforced if origin.standing.breaks_the_rule else None,
        "commit": origin.commit,
        "subject": origin.subject,
        "landing": origin.landing,
        "time": None if origin.time is None else utc_time(origin.time),
        "path": origin.path,
        "items": [landed_item_json(item) for item in origin.items],
    }


def _line_row(line: BlamedLine, width: int) -> str:
    return f"  {line.number:>{width}} | {line.text}" if line.number else "  the whole file, which is not text"


def _origin_rows(blame: Blame, origin: Origin) -> list[str]:
    heading = f"not on {blame.base}" if origin.standing is Standing.NOT_LANDED else _WORDS[origin.standing]
    if origin.standing.breaks_the_rule and not origin.enforced:
        heading += " (enforce: warn)"
    if origin.commit and origin.time is not None:
        heading = f"{origin.commit[:12]}  {utc_time(origin.time)}  {heading}"
    if origin.path != blame.path:
        heading += f", as {origin.path}"
    rows = [heading]
    if origin.standing.breaks_the_rule:
        rows.append(f"  commit: {origin.subject}")
    if len(origin.items) > 1:
        rows.append("  the edit of one or more of these items:")
    return rows + [row for item in origin.items for row in _item_rows(item)]


def _item_rows(item: LandedItem) -> list[str]:
    rows = [f"  item: {item.id}"]
    if item.goal.text:
        first_line = item.goal.text.partition("\n")[0]
        rows.append(f"  {'goal' if item.goal.signed else 'goal, unsigned'}: {first_line}")
    if item.skipped_approval:
        rows.append(f"  approval: {item.skipped_approval}")
    if item.delegation:
        rows.append(f"  delegated by: {_signer(item.delegation)}")
    return rows + [f"  by: {_signer(approver)}" for approver in item.approvers]


def _signer(signing: Signing) -> str:
    how = {ROBOT: "a robot", UNSIGNED: "unsigned"}.get(signing.how, f"with a {signing.how}")
    return f"{signing.signer}, {how}"
