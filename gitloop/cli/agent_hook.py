"""What a coding agent's hooks run. An objection is JSON on stdout, and the exit status is always 0.

Status 2 would block the agent, so whatever goes wrong here lets it go on. The git hooks and CI are what fail closed.
"""

import contextlib
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from gitloop.agent_hooks.answers import answer
from gitloop.agent_hooks.events import HookEvent, Sender, is_second_copy, read_event
from gitloop.agents.own_hooks import Moment
from gitloop.limits import OUTPUT_BYTES

if TYPE_CHECKING:
    from gitloop.actions.workspace import Workspace

_TEXT_CHARACTERS = 9000  # Claude Code takes 10,000
_ITEMS_SHOWN = 3


def run_agent_hook(arguments: Sequence[str]) -> int:
    try:
        event = read_event(*_read_arguments(arguments), sys.stdin.buffer.read(OUTPUT_BYTES))
        with contextlib.redirect_stdout(sys.stderr):
            rows = _HANDLERS[event.moment](event)
        if rows:
            sys.stdout.write(json.dumps(answer(event, _text(rows))) + "\n")
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        from gitloop.cli.output import show

        show([f"gitloop: agent-hook judged nothing: {error}"], error=True)
    return 0


def _read_arguments(arguments: Sequence[str]) -> tuple[Moment, Sender | None]:
    match arguments:
        case [moment] if moment in list(Moment):
            return Moment(moment), None
        case [moment, sender] if moment in list(Moment) and sender in list(Sender):
            return Moment(moment), Sender(sender)
    raise ValueError(f"it takes one of {', '.join(Moment)}, then at most one of {', '.join(Sender)}, and no option")


def _session_start(event: HookEvent) -> list[str]:
    from gitloop.agent_hooks.stop_gate import items_in_hand
    from gitloop.report.next_step import next_rows

    with _workspace_with_policy(event) as workspace:
        if workspace is None or _under_run() or is_second_copy(event, workspace.repo.root):
            return []
        judge = workspace.judge()
        items = [judge.verdict(address) for address in items_in_hand(judge)[:_ITEMS_SHOWN]]
    rows = [row for item in items for row in next_rows(item)]
    idle = "No work item is in hand. Before you change code, run `gitloop start ITEM`; `gitloop status` lists items."
    return ["This repository's process is enforced by gitloop; `gitloop next` says what is due.", *(rows or [idle])]


def _stop(event: HookEvent) -> list[str]:
    from gitloop.agent_hooks.stop_gate import blocks_stopping, count_block, items_in_hand
    from gitloop.cache import Cache
    from gitloop.report.next_step import next_rows

    if _under_run() or not event.can_work_on:
        return []
    with _workspace_with_policy(event, recompute=True) as workspace:
        if workspace is None or is_second_copy(event, workspace.repo.root):
            return []
        judge = workspace.judge()
        held = next(filter(blocks_stopping, map(judge.verdict, items_in_hand(judge))), None)
        if not held or not count_block(Cache(workspace.repo.common_dir), event.session, first=event.is_first_stop):
            return []
    return ["gitloop: a gate that you can mend is unmet. Mend it, or tell the user why you stop.", *next_rows(held)]


def _pre_tool_use(event: HookEvent) -> list[str]:
    from gitloop.agent_hooks.tool_gate import intent_of, refusals

    if event.call is None:
        return []
    intent = intent_of(event.call)
    # Most commands end here, before any git call.
    if not (intent.findings or intent.writes):
        return []
    with _workspace_with_policy(event) as workspace:
        findings = refusals(intent, workspace) if workspace else []
    if not findings:
        return []  # `allow` would skip the user's own permission prompt
    from gitloop.report.text import finding_rows, hint_rows

    return ["gitloop: refused", *finding_rows(findings), *hint_rows(findings)]


_HANDLERS: dict[Moment, Callable[[HookEvent], list[str]]] = {
    Moment.START: _session_start,
    Moment.TOOL: _pre_tool_use,
    Moment.STOP: _stop,
}


@contextlib.contextmanager
def _workspace_with_policy(event: HookEvent, *, recompute: bool = False) -> Iterator["Workspace | None"]:
    """The worktree that the agent is in, if it has a policy."""
    from gitloop.actions.workspace import Workspace
    from gitloop.git.repository import Repository

    with Repository.discover(event.folder) as repo:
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
