"""What `inbox` lists, and what `review` has done."""

from collections.abc import Sequence
from datetime import UTC, datetime

from gitloop.actions.branch_items import Place
from gitloop.actions.review.conclude import Outcome
from gitloop.actions.review.delivery import Delivery
from gitloop.actions.review.inbox import Waiting
from gitloop.errors import Finding
from gitloop.loops.model import TASK_LOOP
from gitloop.loops.terms import Actor
from gitloop.report.data import Json, findings_json, next_json
from gitloop.report.text import columns, counted, finding_rows, hint_rows, padded
from gitloop.trust.records import Kind
from gitloop.verdict.next_step import assignment
from gitloop.verdict.result import ItemVerdict, Topic

_BRANCHES_SHOWN = 5
_GOAL_CHARACTERS = 100
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))
_DEEDS = {Kind.APPROVE: "approved", Kind.REJECT: "asked for changes at", Kind.ATTEST: "attested"}


def waiting_json(waiting: Waiting) -> Json:
    place = waiting.place
    return {
        "id": waiting.address.key,
        "branch": place.name or None,
        "node": waiting.node.id,
        "since": waiting.since,
        "command": waiting.command,
        "goal": _goal(waiting),
        "commit": place.branch.commit if place.branch else None,
        "worktree": place.folder,
        "missingOwners": [
            {"signers": one.candidates, "count": one.more, "paths": one.paths} for one in waiting.missing_owners
        ],
    }


def inbox_rows(waiting: Sequence[Waiting]) -> list[str]:
    table = [(one.address.key, one.node.id, _age(one.since), one.place.name) for one in waiting]
    widths = [max(map(columns, column)) for column in zip(*table, strict=True)]
    rows = []
    for one, cells in zip(waiting, table, strict=True):
        rows.append("  ".join([*map(padded, cells, widths), f"`{one.command}`"]))
        if goal := _goal(one).partition("\n")[0]:
            rows.append(f"  | {goal[:_GOAL_CHARACTERS]}{'…' if len(goal) > _GOAL_CHARACTERS else ''}")
        rows += [f"  {missing}" for missing in one.missing_owners]
    if sum(one.is_reviewable for one in waiting) > 1:
        rows.append("next: `gitloop review` takes yours in turn, for one signature")
    return rows


def without_item_rows(branches: Sequence[str]) -> list[str]:
    if not branches:
        return []
    names = ", ".join(branches[:_BRANCHES_SHOWN])
    if len(branches) > _BRANCHES_SHOWN:
        names += f", and {len(branches) - _BRANCHES_SHOWN:,} more"
    return [f"branches with changes and no item: {names} (`gitloop review BRANCH` signs one off)"]


def unpushed_notice(place: Place) -> Finding:
    assert place.branch
    message = f"a decision on {place.branch.name} is signed, and not pushed"
    return Finding("not-pushed", message, hint="`gitloop review --push` pushes it")


def outcome_json(outcome: Outcome) -> Json:
    delivery = outcome.delivery
    return {
        "id": outcome.verdict.id,
        "branch": outcome.decision.review.branch,
        "node": outcome.record.node,
        "decision": "approve" if outcome.decision.approves else "reject",
        "signer": outcome.record.signer,
        "record": outcome.path,
        "commit": delivery.commit,
        "localBranch": delivery.kept_on,
        "pushed": delivery.pushed_to is not None,
        "findings": findings_json([delivery.problem] if delivery.problem else []),
        "next": next_json(outcome.verdict),
    }


def outcome_rows(outcome: Outcome) -> list[str]:
    rows, delivery = decided_rows(outcome), outcome.delivery
    if delivery.problem:
        return [*rows, *_problem_rows(delivery.problem)]
    if delivery.push_command:
        rows.append(f"next: {delivery.push_command}, or give --push next time")
    return rows


def decided_rows(outcome: Outcome) -> list[str]:
    """After a push that failed, the item's standing here is not that of the branch which others see."""
    record, delivery = outcome.record, outcome.delivery
    deed = _DEEDS.get(record.kind, "answered" if outcome.decision.approves else _DEEDS[Kind.REJECT])
    said = f"{deed} {record.node} of {outcome.verdict.id}"
    if delivery.problem:
        return [f"{said}: kept on {delivery.kept_on}, and not pushed"]
    where = f"pushed to {delivery.pushed_to}" if delivery.pushed_to else f"committed on {delivery.kept_on}"
    rows = [f"{said}: {where}"]
    if outcome.decision.approves:
        findings = outcome.verdict.node(record.node).findings
        rows += [f"  it does not count: {one.headline}" for one in findings if one.rule == "changes-requested"]
    return [*rows, f"  {_standing(outcome.verdict)}"]


def pushed_earlier_rows(delivery: Delivery) -> list[str]:
    if delivery.problem:
        return [f"an earlier decision on {delivery.kept_on} is still not pushed", *_problem_rows(delivery.problem)]
    return [f"pushed an earlier decision to {delivery.pushed_to}"]


def _problem_rows(problem: Finding) -> list[str]:
    return [*finding_rows([problem], "gitloop: "), *hint_rows([problem])]


def _standing(verdict: ItemVerdict) -> str:
    node, actor, _ = assignment(verdict)
    if verdict.complete and verdict.loop == TASK_LOOP:
        return "it is complete, and can land after any task that it rests on"
    if node is None or verdict.complete:
        return (
            "it is complete, and can land" if verdict.complete else "it cannot go on; see `gitloop next` on its branch"
        )
    if actor is Actor.HUMAN and node.findings:
        return f"it still waits: {node.findings[0].headline}"
    return f"it is now with its author, at {node.id}"


def _goal(waiting: Waiting) -> str:
    return next((text for topic, text in waiting.verdict.brief if topic is Topic.GOAL), "")


def _age(since: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(since)).total_seconds()
    for unit, length in _UNITS:
        if seconds >= length:
            return f"{counted(int(seconds // length), unit, f'{unit}s')} ago"
    return "just now"
