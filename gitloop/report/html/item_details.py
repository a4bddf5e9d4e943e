"""All that the report shows of one item. A part that cannot be read is a finding, and costs only that part."""

import contextlib
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from gitloop.errors import Finding, GitloopError, InputError
from gitloop.limits import DATA_BYTES
from gitloop.loops.terms import Verb
from gitloop.report.cycles import feedback_json
from gitloop.report.data import Json, findings_json, item_json
from gitloop.report.item_log import history_json
from gitloop.report.items import group_name
from gitloop.report.text import status_text
from gitloop.trust.approvals import standing_approvals
from gitloop.trust.charter import parse_charter
from gitloop.trust.layout import CHARTER, FEEDBACK, HISTORY, RECORDS, Address
from gitloop.trust.records import Kind, Record, parse_record
from gitloop.trust.verification import RecordFile
from gitloop.verdict.approvals import gate_delegations
from gitloop.verdict.cycles.status import all_feedback, waived_ids
from gitloop.verdict.cycles.work_files import SORT, parse_history
from gitloop.verdict.gates.approval import current_tally
from gitloop.verdict.gates.context import Evaluation, GateContext
from gitloop.verdict.item import Item
from gitloop.verdict.judge import Judge
from gitloop.verdict.next_step import assignment
from gitloop.verdict.result import ItemVerdict, Topic

_DECISIONS = (Kind.APPROVE, Kind.REJECT, Kind.ATTEST, Kind.FORCE, Kind.DELEGATION)


class DecisionState(StrEnum):
    """What a decision is worth now. item.js has the words for each."""

    CURRENT = "current"
    STALE = "stale"
    SUPERSEDED = "superseded"
    ANSWERED = "answered"
    UNANSWERED = "unanswered"
    RECORDED = "recorded"
    DELEGATED = "delegated"
    LANDED = "landed"
    UNTRUSTED = "untrusted"
    INERT = "inert"


class OtherBranch(NamedTuple):
    """The branch of an item that is not in this worktree, and the command that gets there."""

    branch: str = ""
    command_there: str = ""


def item_details(judge: Judge, address: Address, other_branch: OtherBranch) -> Json:
    try:
        verdict = judge.verdict(address)
    except (GitloopError, OSError) as error:
        return unreadable(address, other_branch, error)
    content = _outline(verdict, other_branch)
    if not (verdict.nodes or verdict.landed):
        return content
    item, faults = judge.item(address), []
    record_files = list(_as_landed(judge, item)) if verdict.landed else item.record_files
    parts: dict[str, Callable[[], Any]] = {
        "goal": lambda: content["goal"] or _goal(item, record_files),
        "edges": lambda: [] if verdict.landed else [[*start, end] for start, end in item.graph.edges.items()],
        "approvals": lambda: _approvals(judge, item, verdict, record_files),
        "feedback": lambda: _feedback(item) if FEEDBACK in item.files else [],
        "history": lambda: history_json(item, record_files),
        "stages": lambda: _stages(item),
    }
    for name, read in parts.items():
        try:
            content[name] = read()
        except (GitloopError, OSError) as error:
            faults.append(failure(error))
    return {**content, "faults": findings_json(f for f in dict.fromkeys(faults) if f not in verdict.findings)}


def unreadable(address: Address, other_branch: OtherBranch, error: GitloopError | OSError) -> Json:
    return _outline(ItemVerdict(address, "", "", findings=(failure(error),)), other_branch)


def failure(error: GitloopError | OSError) -> Finding:
    if isinstance(error, GitloopError):
        return error.finding
    return Finding("io-error", error.strerror or str(error), error.filename, hint="check its kind and its permissions")


def _outline(verdict: ItemVerdict, other_branch: OtherBranch) -> Json:
    content, (due, _, command) = item_json(verdict), assignment(verdict)
    for shown, node in zip(content["nodes"], verdict.nodes, strict=True):
        shown |= {"walked": node.walked, "terminal": node.terminal, "actor": node.actor, "about": node.description}
    return {
        **content,
        "group": group_name(verdict),
        "standing": status_text(verdict),
        "branch": other_branch.branch,
        "due": due.id if due else None,
        "command": command and " && ".join(filter(None, (other_branch.command_there, command))),
        "goal": next((line.text for line in verdict.brief if line.topic is Topic.GOAL), ""),
        "brief": [line for line in verdict.brief if line.topic not in (Topic.GOAL, Topic.FEEDBACK)],
        **{name: [] for name in ("edges", "approvals", "feedback", "history", "stages", "faults")},
    }


def _as_landed(judge: Judge, item: Item) -> Iterator[RecordFile]:
    """The base's records, as they read. Today's keys say nothing of them: `audit` verifies each under its own."""
    tree, folder = judge.base.tree, f"{item.folder}/{RECORDS}"
    for path in sorted(f"{folder}/{name}" for name in tree.files(folder) if name.endswith(".yaml")):
        try:
            yield RecordFile(parse_record(tree.read(path, DATA_BYTES) or b"", path), None)
        except InputError as error:
            yield RecordFile(None, error.finding)


def _goal(item: Item, record_files: list[RecordFile]) -> str:
    """For an item with no goal in its brief: the titles of its tasks, its state's goal, or its closing comment."""
    if CHARTER in item.files:
        return "; ".join(task.title for task in item.parsed(CHARTER, parse_charter).tasks)
    with contextlib.suppress(InputError):  # the verdict reports the state
        if item.state and item.state.goal:
            return item.state.goal
    return next(
        (record.comment for record, problem in reversed(record_files) if record and record.closes and not problem), ""
    )


def _approvals(judge: Judge, item: Item, verdict: ItemVerdict, record_files: list[RecordFile]) -> list[Json]:
    known = {} if verdict.landed else _decision_states(judge, item)
    rows = []
    for record, problem in record_files:
        if not record or record.kind not in _DECISIONS:
            continue
        if problem:
            state = DecisionState.UNTRUSTED
        elif verdict.landed:
            state = DecisionState.LANDED
        else:
            state = known.get(record.id, DecisionState.INERT)
        rows.append(_approval(record, state, problem))
    if gate := verdict.closing_gate:
        in_force = any(notice.rule == "approval-delegated" for notice in verdict.notices)
        state = DecisionState.DELEGATED if in_force else DecisionState.INERT
        rows += [_approval(record, state) for record in gate_delegations(item, gate)[0]]
    return rows


def _decision_states(judge: Judge, item: Item) -> dict[str, DecisionState]:
    """By record id, what each trusted decision is worth at its gate. A later state replaces an earlier one."""
    states = {record.id: DecisionState.RECORDED for record in item.records if record.kind in (Kind.ATTEST, Kind.FORCE)}
    for node in item.graph.nodes.values():
        decisions = item.decisions(node.id, Kind.APPROVE, Kind.REJECT) if node.verb is Verb.APPROVE else []
        if not decisions:
            continue
        for record in decisions:
            states[record.id] = DecisionState.ANSWERED if record.kind is Kind.REJECT else DecisionState.SUPERSEDED
        for record in item.rejections(node.id):
            states[record.id] = DecisionState.UNANSWERED
        for record in standing_approvals(decisions):
            states[record.id] = DecisionState.STALE
        for record in current_tally(GateContext(Evaluation(judge, item), node, {})).approvals:
            states[record.id] = DecisionState.CURRENT
    return states


def _approval(record: Record, state: DecisionState, problem: Finding | None = None) -> Json:
    return {
        **{key: getattr(record, key) for key in ("kind", "node", "signer", "comment")},
        "at": record.time,
        "state": state,
        "doubt": problem and problem.message,
        "bound": [*sorted(record.binding.documents), *(step.path for step in record.steps)],
    }


def _feedback(item: Item) -> list[Json]:
    waived = waived_ids(item)
    return [feedback_json(thread, waived) for thread in all_feedback(item)[0]]


def _stages(item: Item) -> list[Json]:
    return [
        {"type": "stage", "at": entry.timestamp, "stage": entry.stage, "comment": entry.comment}
        for entry in item.parsed(HISTORY, parse_history)
        if entry.stage != SORT
    ]
