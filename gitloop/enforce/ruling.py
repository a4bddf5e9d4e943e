"""What a rule says about a change."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitloop.errors import Finding
from gitloop.graph.verdict import ItemVerdict
from gitloop.trust.base import Base

_PATHS_LISTED = 200


class Ruling(NamedTuple):
    """`rule` is commit, merge, push or items. Findings refuse, unless the policy only warns; notices never do."""

    rule: str
    base: Base
    findings: tuple[Finding, ...] = ()
    notices: tuple[Finding, ...] = ()
    items: tuple[ItemVerdict, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.findings or (self.rule != "items" and self.base.policy.enforce == "warn")

    def adding(self, findings: Sequence[Finding] = (), notices: Sequence[Finding] = ()) -> "Ruling":
        return self._replace(
            findings=tuple(dict.fromkeys((*self.findings, *findings))),
            notices=tuple(dict.fromkeys((*self.notices, *notices))),
        )


def per_path(rule: str, paths: Sequence[str], say: Callable[[str], str], hint: str | None) -> list[Finding]:
    findings = [Finding(rule, say(path), path, hint=hint) for path in paths[:_PATHS_LISTED]]
    if rest := len(paths) - len(findings):
        findings.append(Finding(rule, f"and so do {rest:,} more paths", hint=hint))
    return findings
