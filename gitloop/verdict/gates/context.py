"""What a shipped gate is given. A team's hook sees the part of it that `team_context` has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from gitloop.errors import Finding
from gitloop.loops.model import Node
from gitloop.trust.change import Change
from gitloop.trust.layout import Address
from gitloop.trust.policy import Boundary
from gitloop.trust.steps import Step
from gitloop.verdict.item import Item
from gitloop.verdict.result import ItemVerdict

if TYPE_CHECKING:
    from gitloop.verdict.closings import Closings


class AskingJudge(Protocol):
    """What the gates need of the `Judge` that asks them. An item's gate asks it about the item's pull requests."""

    change: Change
    tests_run: bool

    @property
    def closings(self) -> "Closings": ...

    def verdict(self, address: Address) -> ItemVerdict: ...

    def verdict_without_code(self, address: Address) -> ItemVerdict: ...


@dataclass
class Evaluation:
    """One judgement of one item, and what it turned out to depend on."""

    judge: AskingJudge
    item: Item
    with_code: bool = True
    """Without it, code is taken to be as it was bound. That is all that the commit rule needs."""
    needs_code: bool = False
    cacheable: bool = True
    notices: list[Finding] = field(default_factory=list)


@dataclass(frozen=True)
class GateContext:
    """A gate looks beyond its item's folder only through these methods, which note what its answer depends on."""

    evaluation: Evaluation
    node: Node
    params: Mapping[str, Any]
    boundary: Boundary = Boundary.EXIT

    @property
    def item(self) -> Item:
        return self.evaluation.item

    def command(self, verb: str) -> str:
        return f"`gitloop {verb} {self.item.address.arguments}`"

    def notice(self, rule: str, message: str) -> None:
        self.evaluation.notices.append(Finding(rule, message))

    def code(self) -> Change | None:
        """The change, or None if the code is taken to be as it was bound."""
        self.evaluation.needs_code = True
        return self.evaluation.judge.change if self.evaluation.with_code else None

    def paths_changed_since(self, steps: Sequence[Step]) -> list[str]:
        """The paths on which this item's code is not what `steps` bound."""
        if self.code() is None or self.item.address.pr_repo:
            return []
        return self.evaluation.judge.closings.paths_changed_since(self.item.address, steps)

    def own_steps(self) -> tuple[Step, ...]:
        """What an approval of this item's code would bind now. Nothing, if the code is taken to be as it was bound."""
        return () if self.code() is None else self.evaluation.judge.closings.bind(self.item.address)

    def verdict_on(self, address: Address) -> ItemVerdict:
        """Of one of this item's pull requests."""
        evaluation = self.evaluation
        if evaluation.with_code:
            verdict = evaluation.judge.verdict(address)
        else:
            verdict = evaluation.judge.verdict_without_code(address)
        evaluation.needs_code |= verdict.needs_code
        evaluation.cacheable &= verdict.landed
        return verdict
