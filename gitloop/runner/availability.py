"""Tells an agent that could not work from one that worked badly. The first costs no attempt."""

from gitloop.agents.calls import Answer
from gitloop.errors import Refusal

AGENT_UNAVAILABLE = "agent-unavailable"


def why_unavailable(answer: Answer, *, changed: bool = False) -> Refusal | None:
    """`changed` is whether this very call changed a file. An agent that gitloop had to end was at work."""
    exited_with_an_error = answer.exit_code not in (0, None)
    if answer.unavailable:
        message = f"the agent is unavailable: {answer.unavailable}"
    elif answer.failure and exited_with_an_error and not changed:
        message = f"with no work done, {answer.failure.message}"
    else:
        return None
    hint = f"this cost no attempt: run it again once the agent can work. Its output is in {answer.log}.out and .err"
    return Refusal(AGENT_UNAVAILABLE, message, hint=hint)


def require_available(answer: Answer, *, changed: bool = False) -> None:
    if refusal := why_unavailable(answer, changed=changed):
        raise refusal
