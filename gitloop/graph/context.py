"""What a shipped hook is given. A team's hook sees the part of it that `team_context` has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from gitloop.errors import Finding
from gitloop.trust.coverage import Step

if TYPE_CHECKING:
    from gitloop.graph.desk import Workspace
    from gitloop.graph.item import Item
    from gitloop.graph.judge import Judge
    from gitloop.graph.model import Node


@dataclass
class Evaluation:
    """One judgement of one item, and what it turned out to depend on."""

    judge: "Judge"
    item: "Item"
    with_code: bool
    """Without it, code is taken to be as it was bound. That is all that the commit rule needs."""
    needs_code: bool = False
    cacheable: bool = True
    notices: list[Finding] = field(default_factory=list)


@dataclass(frozen=True)
class GateContext:
    evaluation: Evaluation
    node: "Node"
    params: Mapping[str, Any]
    boundary: str = "exit"
    outcome: str = ""
    """How the node is being left. Only effects have it."""
    writer: "Workspace | None" = None

    @property
    def item(self) -> "Item":
        return self.evaluation.item

    @property
    def workspace(self) -> "Workspace":
        assert self.writer, "a verdict writes nothing"
        return self.writer

    def command(self, verb: str) -> str:
        return f"`gitloop {verb} {self.item.address.arguments}`"

    def notice(self, rule: str, message: str) -> None:
        self.evaluation.notices.append(Finding(rule, message))

    def paths_changed_since(self, steps: Sequence[Step]) -> list[str]:
        """The paths on which this item's code is not what `steps` bound."""
        self.evaluation.needs_code = True
        if not self.evaluation.with_code or self.item.address.pr_repo:
            return []
        return self.evaluation.judge.closings.paths_changed_since(self.item.address, steps)
