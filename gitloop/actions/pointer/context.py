"""What an effect is given: all that a gate is, and the workspace in which to act."""

from dataclasses import dataclass

from gitloop.actions.workspace import Workspace
from gitloop.verdict.gates.context import GateContext


@dataclass(frozen=True, kw_only=True)
class EffectContext(GateContext):
    workspace: Workspace
    outcome: str = ""
    """How the node is being left."""
