"""Effects that tell people something. Each is an event in the log, which the policy's `notify` commands also get."""

from gitloop.actions.pointer.context import EffectContext
from gitloop.verdict.gates.result import HookResult


def announce(event: str, context: EffectContext) -> HookResult:
    node, item = context.node, context.item
    slots = context.params.get("artifact") or node.approves
    errors = context.workspace.events.publish(
        context.params.get("event", event),
        item,
        node=node.id,
        roles=list(context.params.get("roles", ())),
        artifacts=[item.path(name) for name in item.present(*slots)],
        command=f"gitloop {node.verb or 'next'} {item.address.arguments}",
    )
    return HookResult.ok(error="; ".join(errors))
