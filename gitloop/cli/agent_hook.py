"""What a coding agent's hooks run. An objection is JSON on stdout, and the exit status is always 0.

Status 2 would block the agent, so whatever goes wrong here lets it go on. The git hooks and CI are what fail closed.
"""

import contextlib
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from gitloop.limits import OUTPUT_BYTES

if TYPE_CHECKING:
    from gitloop.actions.workspace import Workspace

Message = dict[str, Any]

_TEXT_CHARACTERS = 9000  # Claude Code takes 10,000
_ITEMS_SHOWN = 3


def run_agent_hook(arguments: Sequence[str]) -> int:
    try:
        if len(arguments) != 1 or arguments[0] not in EVENTS:
            raise ValueError(f"it takes one of {', '.join(EVENTS)}, and no option")
        event = json.loads(sys.stdin.buffer.read(OUTPUT_BYTES))
        if not isinstance(event, dict) or not isinstance(event.get("cwd"), str):
            raise ValueError("its input is not a JSON object with a `cwd`")
        with contextlib.redirect_stdout(sys.stderr):
            answer = EVENTS[arguments[0]](event)
        if answer:
            sys.stdout.write(json.dumps(answer) + "\n")
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        from gitloop.cli.output import show

        show([f"gitloop: agent-hook judged nothing: {error}"], error=True)
    return 0


def _session_start(event: Message) -> Message | None:
    from gitloop.agent_hooks.stop_gate import items_in_hand
    from gitloop.report.next_step import next_rows

    with _workspace_with_policy(event) as workspace:
        if workspace is None or _under_run():
            return None
        judge = workspace.judge()
        items = [judge.verdict(address) for address in items_in_hand(judge)[:_ITEMS_SHOWN]]
    rows = [row for item in items for row in next_rows(item)]
    idle = "No work item is in hand. Before you change code, run `gitloop start ITEM`; `gitloop status` lists items."
    text = _text(
        ["This repository's process is enforced by gitloop; `gitloop next` says what is due.", *(rows or [idle])]
    )
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}


def _stop(event: Message) -> Message | None:
    from gitloop.agent_hooks.stop_gate import blocks_stopping, count_block, items_in_hand
    from gitloop.cache import Cache
    from gitloop.report.next_step import next_rows

    # In plan mode the agent may write nothing, so it can mend nothing.
    if _under_run() or event.get("permission_mode") == "plan":
        return None
    with _workspace_with_policy(event, recompute=True) as workspace:
        if workspace is None:
            return None
        judge = workspace.judge()
        held = next(filter(blocks_stopping, map(judge.verdict, items_in_hand(judge))), None)
        first = event.get("stop_hook_active") is False
        if not held or not count_block(Cache(workspace.repo.common_dir), str(event.get("session_id")), first=first):
            return None
    rows = ["gitloop: a gate that you can mend is unmet. Mend it, or tell the user why you stop.", *next_rows(held)]
    return {"decision": "block", "reason": _text(rows)}


def _pre_tool_use(event: Message) -> Message | None:
    from gitloop.agent_hooks.tool_gate import command_intent, edit_intent, refusals

    if event["tool_name"] == "Bash":
        intent = command_intent(event["tool_input"]["command"], event["cwd"])
    elif event["tool_name"] in ("Edit", "MultiEdit", "Write"):
        intent = edit_intent(event["tool_input"]["file_path"], event["cwd"])
    else:
        return None
    # Most commands end here, before any git call.
    if not (intent.findings or intent.writes):
        return None
    with _workspace_with_policy(event) as workspace:
        findings = refusals(intent, workspace) if workspace else []
    if not findings:
        return None  # `allow` would skip the user's own permission prompt
    from gitloop.report.text import finding_rows, hint_rows

    reason = _text(["gitloop: refused", *finding_rows(findings), *hint_rows(findings)])
    decision = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": decision}


EVENTS: dict[str, Callable[[Message], Message | None]] = {
    "session-start": _session_start,
    "pre-tool-use": _pre_tool_use,
    "stop": _stop,
}


@contextlib.contextmanager
def _workspace_with_policy(event: Message, *, recompute: bool = False) -> Iterator["Workspace | None"]:
    """The worktree that the agent is in, if it has a policy."""
    from gitloop.actions.workspace import Workspace
    from gitloop.git.repository import Repository

    with Repository.discover(event["cwd"]) as repo:
        workspace = Workspace(repo, recompute=recompute)
        yield workspace if workspace.base.adopted else None


def _under_run() -> bool:
    """`gitloop run` briefs its agents and judges their work itself."""
    from gitloop.system.process import UNDER_RUN

    return UNDER_RUN in os.environ


def _text(rows: Sequence[str]) -> str:
    from gitloop.report.text import lines

    text = lines(rows).rstrip()
    return text if len(text) <= _TEXT_CHARACTERS else f"{text[:_TEXT_CHARACTERS]}\n… `gitloop next` has the rest"
