"""`mcp-call`: MCP is an agent's protocol, so gitloop asks the configured agent to make the call."""

import json

from gitloop.actions.pointer.context import EffectContext
from gitloop.errors import GitloopError
from gitloop.formats.placeholders import fill
from gitloop.verdict.gates.result import HookResult


def mcp_call(context: EffectContext) -> HookResult:
    """No verdict rests on it, so a failure is a warning."""
    from gitloop.agents.calls import call_agent, log_path
    from gitloop.agents.selector import AgentSelector

    workspace, item, params = context.workspace, context.item, context.params
    if not (params.get("prompt") or params.get("tool")):
        return HookResult.ok(error="it has neither a `tool` nor a `prompt`")
    call = {key: params[key] for key in ("server", "tool", "arguments") if key in params}
    lines = [
        f"The work item {item.address.key} is at the {context.boundary} of {context.node.id}.",
        "Use your MCP tools for what follows. Change no file, and exit with an error if it cannot be done.",
        params.get("prompt", ""),
        f"The call: {json.dumps(call, ensure_ascii=False)}" if call else "",
    ]
    prompt = fill("\n\n".join(filter(None, lines)), {"item": item.address.item}) + "\n"
    try:
        agent = AgentSelector.load(workspace.repo, workspace.policy).agent("mcp-call")
        facts = {"item": item.address.item, "node": context.node.id, "stage": "mcp-call"}
        answer = call_agent(
            agent, workspace.repo, prompt, log_path(workspace.repo, item.address.key, "mcp-call"), facts
        )
    except (GitloopError, OSError) as error:
        return HookResult.ok(error=str(error))
    return HookResult.ok(error=answer.failure.message if answer.failure else "")
