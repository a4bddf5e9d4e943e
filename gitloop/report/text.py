"""Findings and rulings for a terminal. Every line that is shown goes through `lines`, so text stays text."""

import re
from collections.abc import Iterable, Sequence

from gitloop.errors import Finding, GitloopError
from gitloop.rules.ruling import Ruling
from gitloop.verdict.result import ItemVerdict, Status

_SHOWN_PER_RULE = 10
_HINTS_SHOWN = 5
_ALIGN_UP_TO = 88


class VerdictRow(str):
    """A row in which one of gitloop's own words is a verdict. Any string that is made from it is plain text again."""

    __slots__ = ("before", "status", "word")  # `check --all` holds one for each node of each item
    before: str
    word: str
    status: Status

    def __new__(cls, before: str, word: str, after: str, status: Status) -> "VerdictRow":
        row = super().__new__(cls, before + word + after)
        row.before, row.word, row.status = before, word, status
        return row


def printable(text: str) -> str:
    """One line, in which nothing can move the cursor, reorder the text, or be taken for a CI service's command."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text.replace("\t", "    "))
    return re.sub(r"^(\s*):(?=:)", r"\1\\:", text).replace("##[", "##\\[").replace("##vso[", "##vso\\[")


def columns(text: str) -> int:
    """How wide it is on a terminal, once `printable` has spelled out its escapes."""
    shown = printable(text)
    if shown.isascii():
        return len(shown)
    from unicodedata import category, east_asian_width

    spacing = (c for c in shown if category(c) not in ("Mn", "Me"))
    return sum(2 if east_asian_width(c) in "WF" else 1 for c in spacing)


def padded(text: str, width: int) -> str:
    return text + " " * (width - columns(text))


def lines(rows: Iterable[str]) -> str:
    return "".join(f"{printable(row).rstrip()}\n" for row in rows)


def text_rows(text: str) -> list[str]:
    """Someone's words. Each line after the first is marked, so that none can pass for gitloop's own."""
    first, *rest = text.split("\n")
    return [f"  {first}", *(f"    | {line}" for line in rest)]


def finding_rows(findings: Sequence[Finding], indent: str = "  ") -> list[str]:
    """One row each, with the rule at the end. Long runs of one rule are counted, not listed."""
    counts: dict[str, int] = {}
    shown = []
    for finding in findings:
        counts[finding.rule] = counts.get(finding.rule, 0) + 1
        if counts[finding.rule] <= _SHOWN_PER_RULE:
            shown.append(finding)
    headlines = [finding.headline for finding in shown]
    width = max((size for size in map(columns, headlines) if size <= _ALIGN_UP_TO), default=0)
    margin = indent if indent.isspace() else ""
    rows = []
    for finding, headline in zip(shown, headlines, strict=True):
        rows.append(f"{indent}{padded(headline, width)}  [{finding.rule}]")
        if "\n" not in headline:
            rows += [f"{margin}  | {line}" for line in finding.message.split("\n")[1:]]
    for rule, count in counts.items():
        if count > _SHOWN_PER_RULE:
            rows.append(f"{indent}… and {count - _SHOWN_PER_RULE:,} more  [{rule}]")
    return rows


def hint_rows(findings: Iterable[Finding]) -> list[str]:
    hints = dict.fromkeys(finding.hint for finding in findings if finding.hint)
    return [f"hint: {hint}" for hint in list(hints)[:_HINTS_SHOWN]]


def notice_rows(notices: Sequence[Finding], label: str = "notice") -> list[str]:
    return finding_rows(notices, f"{label}: ")


def error_rows(error: GitloopError) -> list[str]:
    finding, causes = error.finding, error.causes
    return [*finding_rows([finding], "gitloop: "), *finding_rows(causes), *hint_rows([*causes, finding])]


def refusal_rows(ruling: Ruling, subject: str) -> list[str]:
    """What a hook prints: nothing for a pass with no notices."""
    notices = [notice for notice in ruling.notices if notice.rule != "empty-change"]
    if not ruling.findings:
        return [*finding_rows(notices, "gitloop: "), *hint_rows(notices)]
    # A path with no item, or ahead of a gate, is of course not approved either. Saying it once is enough.
    explained = {f.path for f in ruling.findings if f.rule in ("no-work-item", "code-before-gate")}
    findings = [f for f in ruling.findings if f.rule != "unapproved-change" or f.path not in explained]
    if ruling.ok:
        heading = VerdictRow(f"gitloop: {subject} ", "would be refused", " (enforce: warn)", Status.WAIT)
    else:
        heading = VerdictRow(f"gitloop: {subject} ", "refused", "", Status.BLOCK)
    return [heading, *finding_rows(findings), *notice_rows(notices), *hint_rows(findings)]


def problem_rows(findings: Sequence[Finding], notices: Sequence[Finding]) -> list[str]:
    return [*finding_rows(findings, "gitloop: "), *notice_rows(notices), *hint_rows([*findings, *notices])]


def status_text(item: ItemVerdict) -> str:
    if item.landed:
        return "landed"
    if item.archived == "completed" and not item.complete:
        return "archived, completed by its own word"
    if item.archived:
        return f"archived, {item.archived}"
    if item.findings:
        return "unreadable"
    if item.complete:
        return "complete"
    if item.node(item.current).status is Status.BLOCK:
        return f"blocked at {item.current}"
    return f"waiting at {item.current}"


def counted(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"
