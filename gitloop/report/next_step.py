"""What an item needs now. `next` says it, and so does every command that moves the item."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gitloop.loops.terms import Actor
from gitloop.report.text import finding_rows, hint_rows, notice_rows, status_text
from gitloop.trust.layout import Address
from gitloop.verdict.judge import Judge
from gitloop.verdict.next_step import assignment
from gitloop.verdict.result import ItemVerdict, Status

_SAID_BY_THE_STAGE = ("cycle-open", "cycle-limit", "cycle-stopped")


class Upcoming(NamedTuple):
    data: dict[str, Any]
    rows: list[str]


def upcoming(judge: Judge, address: Address) -> Upcoming:
    from gitloop.report.data import next_json  # an agent's hooks import this module for `next_rows` alone

    verdict = judge.verdict(address)
    node = assignment(verdict).node
    if not (node and node.stage):
        return Upcoming(next_json(verdict), next_rows(verdict))
    from gitloop.report.cycles import briefing_json, briefing_rows
    from gitloop.verdict.cycles.briefing import briefing
    from gitloop.verdict.cycles.status import CycleStatus

    item = judge.item(address)
    facts = briefing(CycleStatus(judge.change, item, item.graph.nodes[node.id]))
    return Upcoming({**next_json(verdict), "cycle": briefing_json(facts)}, next_rows(verdict, briefing_rows(facts)))


def next_rows(item: ItemVerdict, briefing: Sequence[str] = ()) -> list[str]:
    node, actor, command = assignment(item)
    if node is None or actor is Actor.NOBODY:
        over = item.archived or item.guest or item.findings
        lands = [] if over else ["next: commit it; from a branch, merge it or run `gitloop land`"]
        return [f"{item.id}: {status_text(item)}", *finding_rows(item.findings), *hint_rows(item.findings), *lands]
    rows = [
        f"{item.id} is at {node.id}"
        + (f" (the pointer is at {item.pointer})" if item.pointer not in ("", node.id) else "")
    ]
    rows += [f"  {node.description}"] if node.description else []
    for label, text in item.brief:
        first, *rest = text.split("\n")
        rows += [f"  {label}: {first}", *(f"    | {line}" for line in rest)]
    for artifact in node.artifacts:
        rows.append(
            f"  {'edit' if artifact.exists else 'write'} {artifact.path}"
            + (f": {', '.join(artifact.sections)}" if artifact.sections else "")
        )
    rows += [f"  command: /{node.command}"] if node.command else []
    rows += briefing
    # The rows above say what to write and what people asked for. They do not say that a file is only misnamed.
    said = ("artifact-missing", "changes-requested", "awaiting-appraisal", *_SAID_BY_THE_STAGE)
    findings = [f for f in node.findings if f.rule not in said or (f.hint or "").startswith("rename ")]
    rows += finding_rows(findings)
    rows += notice_rows([notice for notice in item.notices if notice not in findings])
    if any(not artifact.exists for artifact in node.artifacts):
        optional = "; this step is optional, so to leave it out just go on" if node.status is Status.SKIP else ""
        rows.append(f"hint: `gitloop draft {item.address.arguments}` writes the template{optional}")
    rows += hint_rows(findings) if actor is Actor.AGENT else hint_rows(node.findings) if node.awaited_command else []
    return [*rows, f"next: {'a person runs ' if actor is Actor.HUMAN else ''}`{command}`"]
