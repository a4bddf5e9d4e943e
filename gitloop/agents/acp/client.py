"""A program that puts one prompt to an ACP agent. It reads its job on stdin, and prints events for `bridge.py`."""

import asyncio
import json
import os
import sys
from typing import Any, cast

import acp
from acp import schema
from pydantic import BaseModel, ValidationError

from gitloop.agents.acp.bridge import CANNOT_START, REFUSED, RESULT, TOOL, WORDS
from gitloop.agents.acp.tool_calls import ToolCall
from gitloop.agents.events import Event
from gitloop.agents.permissions import Permissions
from gitloop.limits import OUTPUT_BYTES


class _Listener:
    """The client's side of the protocol. It offers no files and no terminal, so the agent uses its own."""

    def __init__(self, permissions: Permissions) -> None:
        self._permissions = permissions
        self._calls: dict[str, dict[str, Any]] = {}
        self._pieces: list[str] = []
        self.tokens: int | None = None
        self.cost: float | None = None

    async def session_update(self, session_id: str, update: BaseModel, **rest: Any) -> None:
        told = _as_event(update)
        match told.text("sessionUpdate"):
            case "agent_message_chunk":
                self._pieces.append(told.child("content").text("text"))
            case "tool_call":
                self.end_words()
                call = self._merged(told)
                _print(TOOL, kind=call.kind, subject=call.subject)
            case "tool_call_update":
                self._merged(told)
            case "usage_update":
                self.tokens = told.child("cumulativeUsage").count("totalTokens") or self.tokens
                if told.child("cost").text("currency") == "USD":
                    self.cost = told.child("cost").amount("amount")

    async def request_permission(
        self, session_id: str, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **rest: Any
    ) -> schema.RequestPermissionResponse:
        self.end_words()
        is_new = tool_call.tool_call_id not in self._calls
        call = self._merged(_as_event(tool_call))
        if is_new:
            _print(TOOL, kind=call.kind, subject=call.subject)
        # Never an answer for always: the agent would keep it, and stop asking.
        offered = {option.kind: option.option_id for option in options}
        if "allow_once" in offered and call.is_allowed(self._permissions, os.getcwd()):
            return _selected(offered["allow_once"])
        _print(REFUSED, kind=call.kind, subject=call.subject)
        if "reject_once" in offered:
            return _selected(offered["reject_once"])
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    def end_words(self) -> str:
        """Prints and gives what the agent has said since its last use of a tool."""
        words, self._pieces = "".join(self._pieces), []
        if words:
            _print(WORDS, text=words)
        return words

    def _merged(self, told: Event) -> ToolCall:
        """A later message about a call has only what has changed."""
        known = self._calls.setdefault(told.text("toolCallId"), {})
        known.update(told.fields)
        return ToolCall.of(Event(known))


def _selected(option_id: str) -> schema.RequestPermissionResponse:
    return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(outcome="selected", option_id=option_id))


def _as_event(message: BaseModel) -> Event:
    return Event(message.model_dump(by_alias=True, exclude_none=True))


def _print(event_type: str, **fields: object) -> None:
    sys.stdout.write(json.dumps({"type": event_type, **fields}) + "\n")
    sys.stdout.flush()


async def _ask(listener: _Listener, command: list[str], prompt: str) -> str:
    """Gives the reason for which the agent stopped."""
    started = acp.spawn_agent_process(
        cast(acp.Client, listener), *command, env=os.environ, transport_kwargs={"limit": OUTPUT_BYTES}
    )
    async with started as (agent, _):
        await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
        session = await agent.new_session(cwd=os.getcwd(), mcp_servers=[])
        model = os.environ.get("GITLOOP_MODEL", "")
        model_is_an_argument = any(argument.rpartition("=")[2] == model for argument in command)
        for option in session.config_options or ():
            if option.category == "model" and model and not model_is_an_argument:
                await agent.set_config_option(config_id=option.id, session_id=session.session_id, value=model)
        reply = await agent.prompt(
            session_id=session.session_id, prompt=[schema.TextContentBlock(type="text", text=prompt)]
        )
        return reply.stop_reason


def main() -> int:
    job = json.load(sys.stdin)
    listener = _Listener(Permissions(job["read_only"], tuple(job["commands"])))
    failure: dict[str, object] = {}
    try:
        reason = asyncio.run(_ask(listener, job["command"], job["prompt"].encode(errors="replace").decode()))
        if reason != "end_turn":
            failure = {"error": f"it stopped early: {reason}"}
    except acp.RequestError as error:
        failure = {"error": f"{error}\n{json.dumps(error.data)}" if error.data else str(error), "code": error.code}
    except ValidationError:
        failure = {"error": "its reply does not follow the protocol"}
    except ConnectionError:
        failure = {"error": "it ended before it had answered"}
    except OSError as error:
        _print(CANNOT_START, program=job["command"][0], reason=error.strerror)
        return 1
    _print(RESULT, text=listener.end_words(), tokens=listener.tokens, cost=listener.cost, **failure)
    return 1 if failure else 0


if __name__ == "__main__":
    sys.exit(main())
