"""Judges every node of an item. Pure: the result depends on the snapshot and the policy alone."""

import errno
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from gitloop.errors import Finding, GitloopError, InputError, nearest
from gitloop.loops.hook_specs import CYCLE_DONE, VERIFY_TESTS
from gitloop.loops.model import CLEANUP, ESCALATED, Call, Node, alternatives
from gitloop.loops.terms import Verb
from gitloop.trust.layout import STATE, has_closing_record
from gitloop.trust.records import Kind, live
from gitloop.verdict.gates.context import Evaluation, GateContext
from gitloop.verdict.gates.result import HookResult
from gitloop.verdict.gates.table import gate_for
from gitloop.verdict.item import Item
from gitloop.verdict.result import Artifact, ItemVerdict, NodeVerdict, Status
from gitloop.verdict.selection import selections
from gitloop.verdict.state import State

Context = TypeVar("Context", bound=GateContext)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def evaluate(evaluation: Evaluation) -> ItemVerdict:
    item = evaluation.item
    verdict = ItemVerdict(item.address, "", item.folder, state_found=STATE in item.files)
    verdict = verdict._replace(closed=has_closing_record(item.snapshot, item.folder))
    untrusted = [problem for _, problem in item.record_files if problem]
    try:
        graph = item.graph
    except InputError as error:
        return verdict._replace(findings=(error.finding,), notices=tuple(untrusted))
    state, problems = _state(item)
    if item.address.pr and not any(record.kind is Kind.START for record in item.records):
        hint = f"a person runs `gitloop start {item.address.arguments}`"
        problems.append(Finding("loop-unsigned", f"{graph.name} has no signed start record", item.folder, hint=hint))
    pointer = state.pointer if state else ""
    nodes = _along_the_walk(item, pointer, [_judge(evaluation, node) for node in graph.nodes.values()])
    return verdict._replace(
        loop=graph.name,
        nodes=nodes,
        findings=tuple(problems),
        notices=tuple(dict.fromkeys([*untrusted, *item.inert_skips, *evaluation.notices])),
        pointer=pointer,
        position=graph.position(resting_place(state, item)) if state else 0,
        code_position=graph.position(graph.first_code_node),
        phase=state.phase if state else "",
        guest=graph.guest,
        closing_gate=graph.closing_gate or "",
        archived=(state.archived or "unknown") if state and state.pointer == CLEANUP else "",
        brief=tuple(_brief(item, state)),
        # A closing record binds the documents that git does not ignore, and the folder alone does not tell which.
        needs_code=evaluation.needs_code or verdict.closed,
    )


def resting_place(state: State, item: Item) -> str:
    """The pointer, or where it was before it left the walk for cleanup or escalated."""
    places = [state.pointer, *(move.source for move in reversed(state.transitions))]
    return next((n for n in places if n in item.graph.nodes and n not in (CLEANUP, ESCALATED)), item.graph.start)


def run_gate(call: Call, context: GateContext) -> HookResult:
    context.evaluation.cacheable &= call.spec.cacheable
    return run_hook(call, gate_for(call), context)


def run_hook(
    call: Call, function: Callable[[Context], HookResult], context: Context, *, writes: bool = False
) -> HookResult:
    """A hook that raises blocks."""
    try:
        result = function(context)
    except InputError as error:
        result = HookResult.block(error.finding)
    except GitloopError:
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, OSError) and (writes or error.errno in _NO_ROOM) and not call.is_teams:
            raise  # the disk is at fault, and there is no hook to mend
        context.evaluation.cacheable = False
        message = f"the hook {call.hook} raised {type(error).__name__}: {error}"
        finding = Finding("hook-failed", message, hint="mend the hook on the base branch")
        result = HookResult.block(finding, retriable=False)
    return replace(result, hook=call.hook)


def _judge(evaluation: Evaluation, node: Node) -> NodeVerdict:
    item = evaluation.item
    verdict = NodeVerdict(node.id, Status.PASS, outcome="pass", forced=node.id in item.forced, actor=node.actor)
    verdict = verdict._replace(
        verb=node.verb, description=node.description, command=node.command, terminal=node.terminal
    )
    if node.id in item.skips:
        return verdict._replace(status=Status.SKIP, note=item.skips[node.id], outcome="skipped", declared=True)
    verdict = verdict._replace(artifacts=_artifacts(item, node))
    if node.cycle:
        verdict = verdict._replace(cycle_paths=item.graph.cycles[node.cycle].output.patterns.expressions)
    if node.optional and not item.present(*node.produces):
        return verdict._replace(
            status=Status.SKIP, note=f"optional, and there is no {node.produces[0]}", outcome="skipped"
        )
    for call in node.exit:
        if call.spec.effect:
            continue
        result = run_gate(call, GateContext(evaluation, node, call.params))
        if "outcome" in result.data:
            verdict = verdict._replace(outcome=result.data["outcome"], record=result.data.get("record", ""))
        if call.hook == VERIFY_TESTS:
            verdict = verdict._replace(by_receipt=result.status is Status.PASS)
        if call.hook == CYCLE_DONE:
            verdict = verdict._replace(stage=result.data.get("stage", ""), awaited_command=result.data.get("ask", ""))
        if result.objects:
            untrusted = [problem for claim, problem in item.record_files if problem and claim and claim.node == node.id]
            findings = (*result.findings, *untrusted)
            return verdict._replace(status=result.status, findings=findings, hook=call.hook, retriable=result.retriable)
        if result.status is Status.PASS and result.messages and not verdict.note:
            verdict = verdict._replace(note=result.findings[0].message)
    return verdict


def _along_the_walk(item: Item, pointer: str, verdicts: list[NodeVerdict]) -> tuple[NodeVerdict, ...]:
    """Follows the outcomes from the start. An unmet node is taken to succeed in the end."""
    graph = item.graph
    walked: list[NodeVerdict] = []
    upcoming: str | None = graph.start
    for verdict in verdicts:
        if verdict.id != upcoming:
            verdict = verdict._replace(walked=False)
            # The pointer may stand off the route, on a node for rework. Only a claim there needs its verdict.
            if verdict.id != pointer or graph.nodes[verdict.id].terminal:
                verdict = verdict._replace(status=Status.SKIP, findings=(), stage="", note="not on this item's route")
        elif graph.nodes[verdict.id].terminal and not all(earlier.met for earlier in walked):
            verdict = verdict._replace(status=Status.WAIT, note="earlier gates are unmet")
        else:
            upcoming = graph.after(verdict.id, verdict.outcome if verdict.met else "")
        walked.append(verdict)
    return tuple(walked)


def _state(item: Item) -> tuple[State | None, list[Finding]]:
    """The state, if it can be read and fits the item."""
    path, start = f"{item.folder}/{STATE}", f"gitloop start {item.address.arguments}"
    try:
        state = item.state
    except InputError as error:
        return None, [error.finding]
    if state is None:
        return None, []
    if state.loop != item.loop:
        message = f"the state names {state.loop}, but no signed record starts that loop, so the item is on {item.loop}"
        hint = f"a person runs `{start} --loop NAME`; or delete the file and run `{start}`"
        return None, [Finding("loop-unsigned", message, path, hint=hint)]
    if state.item != item.address.key:
        return None, [Finding("bad-state", f"this is the state of the item `{state.item}`", path, hint=item.state_hint)]
    if state.pointer not in item.graph.nodes:
        message = f"{item.loop} has no node `{state.pointer}` ({nearest(state.pointer, [*item.graph.nodes])})"
        return None, [Finding("bad-state", message, path, hint=item.state_hint)]
    return state, []


def _artifacts(item: Item, node: Node) -> tuple[Artifact, ...]:
    sections: dict[str, tuple[str, ...]] = dict.fromkeys(node.produces, ())
    for call in node.exit:
        if call.hook == "validate-artifacts" and all(
            map(item.is_planned_absence, call.params.get("onlyWhenSkipped", ()))
        ):
            for slot in call.params.get("validates") or node.produces:
                sections[slot] = (*sections.get(slot, ()), *call.params.get("sections", ()))
    artifacts = []
    for slot, wanted in sections.items():
        if node.optional or not item.is_planned_absence(slot):
            present = item.present(slot)
            artifacts.append(Artifact(slot, item.path((present or alternatives(slot))[0]), bool(present), wanted))
    return tuple(artifacts)


def _brief(item: Item, state: State | None) -> list[tuple[str, str]]:
    lines: list[tuple[str, str]] = []
    for record in live([record for record in item.records if record.kind in (Kind.GOAL, Kind.BRIEF)]):
        lines += [(record.kind, record.comment)] if record.comment else []
        for label, key in (("criterion", "criteria"), ("question", "questions"), ("angle", "angles")):
            lines += [(label, text) for text in record.texts(key)]
        lines += [("validation", text) for text in record.texts("validations")]
        lines += [("pull request", text) for text in record.texts("pullRequests")]
    if state and state.goal and not any(label == "goal" for label, _ in lines):
        lines.insert(0, ("goal", state.goal))
    for record in selections(item.policy, item.graph, item.records)[-1:]:
        lines += [(key, record.data[key]) for key in ("agent", "model", "effort") if record.data.get(key)]
    for gate in (node.id for node in item.graph.nodes.values() if node.verb is Verb.APPROVE):
        lines += [("feedback", f"{record.signer} at {gate}: {record.comment}") for record in item.rejections(gate)]
    return lines
