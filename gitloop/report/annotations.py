"""Findings for a CI service, which pins each one to a file and grades it."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from pathlib import PurePosixPath
from typing import NamedTuple

from gitloop.errors import Finding
from gitloop.report.items import BY_RECEIPT, is_untouched
from gitloop.report.text import printable
from gitloop.rules.ruling import RuleKind, Ruling
from gitloop.trust.layout import STATE
from gitloop.verdict.result import ItemVerdict, Status

_PER_RULE = 200


class Level(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Annotation(NamedTuple):
    level: Level
    finding: Finding

    @property
    def path(self) -> str | None:
        """The file, if it is one of the repository's."""
        path = PurePosixPath(self.finding.path or "")
        return None if path.is_absolute() or not path.parts or ".." in path.parts else str(path)

    @property
    def line(self) -> int:
        return (self.path and self.finding.line) or 1

    @property
    def text(self) -> str:
        _, message, path, _, hint = self.finding
        place = f"{path}: " if path and not self.path and path not in message else ""
        return "\n".join(map(printable, [*f"{place}{message}".split("\n"), *([f"hint: {hint}"] if hint else [])]))


def ruling_annotations(ruling: Ruling) -> list[Annotation]:
    """Only a ruling that refuses has errors."""
    annotations = [Annotation(Level.WARNING if ruling.ok else Level.ERROR, finding) for finding in ruling.findings]
    notices = list(ruling.notices)
    if ruling.ok and ruling.rests_on_receipts:
        notices.append(Finding("tests-not-run", BY_RECEIPT))
    if ruling.rule is RuleKind.ITEMS:
        unmet = {finding.path for finding in ruling.findings if finding.rule == "item-unmet"}
        annotations += [annotation for item in ruling.items if item.folder in unmet for annotation in _causes(item)]
        notices += [notice for item in ruling.items for notice in item.notices]
    annotations += [Annotation(Level.NOTE, notice) for notice in notices]
    # A service cannot show an annotation on a folder.
    states = {item.folder: f"{item.folder}/{STATE}" for item in ruling.items if item.state_found}
    levels: dict[Finding, Level] = {}
    for level, finding in annotations:
        levels.setdefault(finding._replace(path=states.get(finding.path or "", finding.path)), level)
    return _shortened([Annotation(level, finding) for finding, level in levels.items()])


def _shortened(annotations: list[Annotation]) -> list[Annotation]:
    """A service takes only so many. The rest of each rule's are counted."""
    counts: Counter[tuple[Level, str]] = Counter()
    kept = []
    for annotation in annotations:
        counts[kind := (annotation.level, annotation.finding.rule)] += 1
        if counts[kind] <= _PER_RULE:
            kept.append(annotation)
    beyond = [(level, rule, count - _PER_RULE) for (level, rule), count in counts.items() if count > _PER_RULE]
    return kept + [Annotation(level, Finding(rule, f"and {count:,} more")) for level, rule, count in beyond]


def _causes(item: ItemVerdict) -> Iterator[Annotation]:
    yield from (Annotation(Level.ERROR, finding) for finding in item.findings)
    for index, node in enumerate(item.nodes):
        reached = index < item.position or node.id == item.current
        if node.walked and not node.met and (reached or not is_untouched(node)):
            yield from (
                Annotation(Level.ERROR if node.status is Status.BLOCK else Level.WARNING, finding)
                for finding in node.findings
            )
