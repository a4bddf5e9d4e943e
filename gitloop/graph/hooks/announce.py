"""Effects that tell people something. Each is an event in the log, which the policy's `notify` commands also get."""

from gitloop.graph.context import GateContext
from gitloop.graph.contract import Hook, HookResult, shipped_hook


def _announcer(name: str, event: str) -> Hook:
    @shipped_hook(name, params={"event": "text", "roles": "texts", "artifact": "artifacts"}, effect=True)
    def announce(context: GateContext) -> HookResult:
        node, item = context.node, context.item
        slots = context.params.get("artifact") or node.approves
        errors = context.workspace.events.publish(
            context.params.get("event", event),
            item,
            node=node.id,
            roles=list(context.params.get("roles", ())),
            artifacts=[item.path(name) for name in item.present(*slots)],
            command=context.command(node.verb or "next").strip("`"),
        )
        return HookResult.ok(error="; ".join(errors))

    return announce


def _kept_by_the_runtime(name: str) -> Hook:
    """The state has the phase, the log has every entry, and `next` is the assignment. Graphs may still name these."""
    return shipped_hook(name, effect=True)(lambda context: HookResult.skip("every transition does this"))


notify = _announcer("notify", "graph.notified")
request_review = _announcer("request-review", "graph.review_requested")
publish_artifact = _announcer("publish-artifact", "graph.artifact_published")
post_phase_selection = _announcer("post-phase-selection", "graph.selection_requested")
post_goal_request = _announcer("post-goal-request", "graph.goal_requested")
post_review_brief = _announcer("post-review-brief", "graph.brief_requested")
post_quiz_attestation = _announcer("post-quiz-attestation", "graph.quiz_requested")

set_phase_label = _kept_by_the_runtime("set-phase-label")
log_entry = _kept_by_the_runtime("log-entry")
deliver_assignment = _kept_by_the_runtime("deliver-assignment")
