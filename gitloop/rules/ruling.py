"""What a rule says about a change."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from gitloop.errors import Finding
from gitloop.git.snapshot import Tree
from gitloop.trust.base import Base
from gitloop.trust.policy import Enforce
from gitloop.verdict.judge import Judge
from gitloop.verdict.result import ItemVerdict


class RuleKind(StrEnum):
    COMMIT = "commit"
    MERGE = "merge"
    PUSH = "push"
    ITEMS = "items"


class Ruling(NamedTuple):
    """Findings refuse, unless the policy only warns; notices never do."""

    rule: RuleKind
    base: Base
    findings: tuple[Finding, ...] = ()
    notices: tuple[Finding, ...] = ()
    items: tuple[ItemVerdict, ...] = ()
    result: Tree | None = None
    """For the merge rule: the files that would land."""
    start: Tree | None = None
    """For a change that was judged in parts: the files before the first. `base` is that of a later part."""
    judges: tuple[Judge, ...] = ()
    """For what has landed: the judge of each part, so that evidence is read from what the rule itself counted."""

    @property
    def ok(self) -> bool:
        only_warns = self.base.policy.enforce is Enforce.WARN and self.rule is not RuleKind.ITEMS
        return only_warns or not self.findings

    @property
    def rests_on_receipts(self) -> bool:
        return any(node.by_receipt and node.met for item in self.items for node in item.nodes)

    def adding(self, findings: Sequence[Finding] = (), notices: Sequence[Finding] = ()) -> "Ruling":
        return self._replace(
            findings=tuple(dict.fromkeys((*self.findings, *findings))),
            notices=tuple(dict.fromkeys((*self.notices, *notices))),
        )


def per_path(rule: str, paths: Sequence[str], say: Callable[[str], str], hint: str | None) -> list[Finding]:
    return [Finding(rule, say(path), path, hint=hint) for path in paths]


def combined(rulings: Sequence[Ruling]) -> Ruling:
    """The rulings on a change's parts as one. What a part's own policy only warns of does not refuse the whole."""
    refused = [ruling for ruling in rulings if not ruling.ok]
    if refused:
        base, deciding = refused[-1].base, refused
    else:
        base = rulings[-1].base
        deciding = list(rulings) if base.policy.enforce is Enforce.WARN else []
    findings = dict.fromkeys(finding for ruling in deciding for finding in ruling.findings)

    said = [finding for ruling in rulings for finding in (*ruling.findings, *ruling.notices)]
    notices = [finding for finding in said if finding not in findings]
    if len(rulings) > 1:
        notices = [notice for notice in notices if notice.rule != "empty-change"]
    items = tuple(item for ruling in rulings for item in ruling.items)
    judges = tuple(judge for ruling in rulings for judge in ruling.judges)
    start = rulings[0].start or rulings[0].base.tree
    whole = Ruling(RuleKind.MERGE, base, items=items, result=rulings[-1].result, start=start, judges=judges)
    return whole.adding(list(findings), notices)
