"""The code of each shipped effect, by its name in `loops/hook_specs.py`."""

from collections.abc import Callable
from functools import partial

from gitloop.actions.cycle_writer import begin
from gitloop.actions.pointer.annotate import lock_artifacts, record_feedback
from gitloop.actions.pointer.announce import announce
from gitloop.actions.pointer.context import EffectContext
from gitloop.actions.pointer.mcp_call import mcp_call
from gitloop.loops.hook_specs import CYCLE_BEGIN
from gitloop.verdict.gates.result import HookResult


def _begin_cycle(context: EffectContext) -> HookResult:
    begin(context.workspace, context.item.address, context.node)
    return HookResult.ok()


def _done_by_every_move(context: EffectContext) -> HookResult:
    """The state has the phase, the log has every entry, and `next` is the assignment. Graphs may still name these."""
    return HookResult.skip("every transition does this")


WRITING_EFFECTS = ("record-feedback", "lock-artifacts", CYCLE_BEGIN)
"""Those that write in the item's folder. The others tell someone."""

EFFECTS: dict[str, Callable[[EffectContext], HookResult]] = {
    "record-feedback": record_feedback,
    "lock-artifacts": lock_artifacts,
    "notify": partial(announce, "graph.notified"),
    "request-review": partial(announce, "graph.review_requested"),
    "publish-artifact": partial(announce, "graph.artifact_published"),
    "post-phase-selection": partial(announce, "graph.selection_requested"),
    "post-goal-request": partial(announce, "graph.goal_requested"),
    "post-review-brief": partial(announce, "graph.brief_requested"),
    "post-quiz-attestation": partial(announce, "graph.quiz_requested"),
    "set-phase-label": _done_by_every_move,
    "log-entry": _done_by_every_move,
    "deliver-assignment": _done_by_every_move,
    "mcp-call": mcp_call,
    CYCLE_BEGIN: _begin_cycle,
}
