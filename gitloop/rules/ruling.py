"""What a rule says about a change."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from gitloop.errors import Finding
from gitloop.git.snapshot import Tree
from gitloop.trust.base import Base
from gitloop.trust.policy import Enforce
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

    @property
    def ok(self) -> bool:
        return not self.findings or (self.rule is not RuleKind.ITEMS and self.base.policy.enforce is Enforce.WARN)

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
    deciding = (refused or rulings)[-1]
    deciding_too = refused or [ruling for ruling in rulings if deciding.base.policy.enforce is Enforce.WARN]
    findings = [finding for ruling in deciding_too for finding in ruling.findings]
    remarks = [remark for ruling in rulings for remark in (*ruling.findings, *ruling.notices)]
    not_repeated = {*findings, *(remark for remark in remarks if remark.rule == "empty-change" and rulings[1:])}
    items = tuple(item for ruling in rulings for item in ruling.items)
    whole = Ruling(RuleKind.MERGE, deciding.base, items=items, result=rulings[-1].result)
    return whole.adding(findings, [remark for remark in remarks if remark not in not_repeated])
