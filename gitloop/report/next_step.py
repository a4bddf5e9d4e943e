"""What an item needs now. `next` says it, and so does every command that moves the item."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gitloop.errors import as_command
from gitloop.git import branches
from gitloop.loops.model import ESCALATED
from gitloop.loops.terms import Actor
from gitloop.report.text import finding_rows, hint_rows, notice_rows, status_text, text_rows
from gitloop.trust.base import Base
from gitloop.trust.layout import Address
from gitloop.verdict.judge import Judge
from gitloop.verdict.next_step import assignment
from gitloop.verdict.result import BriefLine, ItemVerdict, NodeVerdict, Status, Topic

# The rows before the findings say what to write, what people asked for, and where a cycle is.
_SAID_ALREADY = (
    "artifact-missing", "changes-requested", "awaiting-appraisal", "cycle-open", "cycle-limit", "cycle-stopped",
)  # fmt: skip
_LANDING = "once all is committed, merge its branch or run `gitloop land`"


class Upcoming(NamedTuple):
    data: dict[str, Any]
    rows: list[str]


def upcoming(judge: Judge, address: Address) -> Upcoming:
    from gitloop.report.data import next_json  # an agent's hooks import this module for `next_rows` alone

    verdict = judge.verdict(address)
    node = assignment(verdict).node
    if not (node and node.stage):
        landing = _how_to_land(judge.base) if verdict.complete else _LANDING
        return Upcoming(next_json(verdict), next_rows(verdict, landing=landing))
    from gitloop.report.cycles import briefing_json, briefing_rows
    from gitloop.verdict.cycles.briefing import briefing
    from gitloop.verdict.cycles.status import CycleStatus

    item = judge.item(address)
    facts = briefing(CycleStatus(judge.change, item, item.graph.nodes[node.id]))
    return Upcoming({**next_json(verdict), "cycle": briefing_json(facts)}, next_rows(verdict, briefing_rows(facts)))


def _how_to_land(base: Base) -> str:
    repo = base.tree.repo
    branch = repo.branch()
    if branch and base.protects(branch):
        return f"once all is committed, push {branch}" if branches.upstream(repo, branch) else "commit it"
    remote = branches.remote_of(base.name, branches.remotes(repo))
    target = base.name.removeprefix(f"{remote}/") if remote else base.name
    if target == base.branch or not base.protects(target):
        return _LANDING
    land = as_command("gitloop", "land", "--base", target)
    return f"once all is committed, merge its branch into {target} or run {land}"


def next_rows(item: ItemVerdict, briefing: Sequence[str] = (), landing: str = _LANDING) -> list[str]:
    node, actor, command = assignment(item)
    if node is None or actor is Actor.NOBODY:
        return _nothing_due_rows(item, landing)
    misnamed = {artifact.path for artifact in node.artifacts if artifact.misnamed}
    findings = [one for one in node.findings if one.rule not in _SAID_ALREADY or one.path in misnamed]
    notices = [notice for notice in item.notices if notice not in findings]
    rows = [*_node_rows(item, node), *briefing, *finding_rows(findings), *notice_rows(notices)]
    if item.pointer != ESCALATED and not all(artifact.exists for artifact in node.artifacts):
        hint = f"hint: `gitloop draft {item.address.arguments}` writes the template"
        if item.layout:
            hint = f"hint: write it with {item.layout}, as usual"
        if node.status is Status.SKIP:
            hint += "; this step is optional, so to leave it out just go on"
        rows.append(hint)
    if actor is Actor.AGENT:
        rows += hint_rows(findings)
    elif node.awaited_command:
        rows += hint_rows(node.findings)
    who = "a person runs " if actor is Actor.HUMAN else ""
    return [*rows, f"next: {who}`{command}`"]


def _nothing_due_rows(item: ItemVerdict, landing: str) -> list[str]:
    comments = _brief_rows([line for line in item.brief if line.topic is Topic.COMMENT])
    rows = [f"{item.id}: {status_text(item)}", *comments, *finding_rows(item.findings), *hint_rows(item.findings)]
    if not (item.archived or item.guest or item.findings):
        rows.append(f"next: {landing}")
    return rows


def _brief_rows(brief: Sequence[BriefLine]) -> list[str]:
    return [row for label, text in brief for row in text_rows(f"{label}: {text}")]


def _node_rows(item: ItemVerdict, node: NodeVerdict) -> list[str]:
    heading = f"{item.id} is at {node.id}"
    if item.pointer not in ("", node.id):
        heading += f" (the pointer is at {item.pointer})"
    rows = [heading]
    if node.description:
        rows.append(f"  {node.description}")
    rows += _brief_rows(item.brief)
    for artifact in node.artifacts:
        verb = "edit" if artifact.exists else "write"
        sections = f": {', '.join(artifact.sections)}" if artifact.sections else ""
        rows.append(f"  {verb} {artifact.path}{sections}")
    if node.command:
        rows.append(f"  command: /{node.command}")
    return rows
