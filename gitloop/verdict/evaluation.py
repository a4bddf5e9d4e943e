"""Judges every node of an item. Pure: the result depends on the snapshot and the policy alone."""

import errno
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from gitloop.errors import Finding, GitloopError, InputError, nearest
from gitloop.loops.hook_specs import VALIDATE_ARTIFACTS
from gitloop.loops.model import CLEANUP, ESCALATED, PASSED, SKIPPED, Call, Node, alternatives, is_pattern
from gitloop.trust.layout import STATE, has_closing_record
from gitloop.trust.records import Kind
from gitloop.verdict.brief import brief_of
from gitloop.verdict.gates.context import Evaluation, GateContext
from gitloop.verdict.gates.result import HookResult
from gitloop.verdict.gates.table import gate_for
from gitloop.verdict.item import Item
from gitloop.verdict.pointer import Walk, first_state, phase_after
from gitloop.verdict.result import Artifact, ItemVerdict, NodeVerdict, Status
from gitloop.verdict.state import State

Context = TypeVar("Context", bound=GateContext)
_SET_BY_GATES = ("outcome", "record", "stage", "awaited_command", "by_receipt")
"""The fields of a `NodeVerdict` that a shipped gate may give in its result's data."""
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def evaluate(evaluation: Evaluation) -> ItemVerdict:
    item = evaluation.item
    closed = has_closing_record(item.snapshot, item.folder)
    verdict = ItemVerdict(item.address, "", item.folder, state_found=STATE in item.files, closed=closed)
    untrusted = [file.problem for file in item.record_files if file.problem]
    try:
        graph = item.graph
    except InputError as error:
        return verdict._replace(findings=(error.finding,), notices=tuple(untrusted))

    state, problems = _state(item)
    if item.address.pr and not any(record.kind is Kind.START for record in item.records):
        hint = f"a person runs `gitloop start {item.address.arguments}`"
        problems.append(Finding("loop-unsigned", f"{graph.name} has no signed start record", item.folder, hint=hint))
    nodes = [_judge(evaluation, node) for node in graph.nodes.values()]
    verdict = verdict._replace(nodes=_along_the_walk(item, state.pointer if state else "", nodes))
    if state:
        verdict = _with_pointer(item, verdict, state)
    if verdict.pending:
        verdict = verdict._replace(nodes=_along_the_walk(item, verdict.pointer, nodes))
    return verdict._replace(
        loop=graph.name,
        findings=tuple(problems),
        notices=tuple(dict.fromkeys([*untrusted, *item.ignored_skips(), *evaluation.notices])),
        code_position=graph.position(graph.first_code_node),
        guest=graph.guest,
        layout=graph.layout or "",
        closing_gate=graph.closing_gate or "",
        brief=brief_of(item, state),
        # A closing record binds the documents that git does not ignore, and the folder alone does not tell which.
        needs_code=evaluation.needs_code or closed,
    )


def _with_pointer(item: Item, verdict: ItemVerdict, stored: State) -> ItemVerdict:
    walk = Walk(item, verdict, stored)
    walk.follow_decisions()
    pending = tuple(walk.moves)
    state = stored.after(pending)
    return verdict._replace(
        pointer=state.pointer,
        position=item.graph.position(resting_place(state, item)),
        phase=phase_after(item, stored, pending),
        archived=(state.archived or "unknown") if state.pointer == CLEANUP else "",
        pending=pending,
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
    verdict = NodeVerdict(
        node.id,
        Status.PASS,
        outcome=PASSED,
        forced=node.id in item.forced,
        actor=node.actor,
        verb=node.verb,
        description=node.description,
        command=node.command,
        terminal=node.terminal,
    )
    if node.id in item.skips:
        return verdict._replace(status=Status.SKIP, note=item.skips[node.id], outcome=SKIPPED, declared=True)
    verdict = verdict._replace(artifacts=_artifacts(item, node))
    if node.cycle:
        verdict = verdict._replace(cycle_paths=item.graph.cycles[node.cycle].output.patterns.expressions)
    if node.optional and not item.present(*node.produces):
        note = f"optional, and there is no {node.produces[0]}"
        return verdict._replace(status=Status.SKIP, note=note, outcome=SKIPPED)

    for call in node.exit:
        if call.spec.effect:
            continue
        result = run_gate(call, GateContext(evaluation, node, call.params))
        verdict = verdict._replace(**{key: result.data[key] for key in _SET_BY_GATES if key in result.data})
        if result.objects:
            findings = (*result.findings, *_untrusted_at(item, node))
            return verdict._replace(status=result.status, findings=findings, hook=call.hook, retriable=result.retriable)
        if result.status is Status.PASS and result.messages and not verdict.note:
            verdict = verdict._replace(note=result.findings[0].message)
    return verdict


def _untrusted_at(item: Item, node: Node) -> list[Finding]:
    """Why the records that claim to decide a node do not."""
    return [file.problem for file in item.record_files if file.problem and file.record and file.record.node == node.id]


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
        return first_state(item), []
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
    for call in node.calls(VALIDATE_ARTIFACTS):
        if all(map(item.is_planned_absence, call.params.get("onlyWhenSkipped", ()))):
            for slot in node.judged_by(call.params):
                sections[slot] = (*sections.get(slot, ()), *call.params.get("sections", ()))
    artifacts = []
    for slot, wanted in sections.items():
        if is_pattern(slot):
            artifacts += [Artifact(name, item.path(name), True, wanted) for name in item.present(slot)]
        elif node.optional or not item.is_planned_absence(slot):
            present = item.present(slot)
            misnamed = not present and item.in_another_case(slot) is not None
            artifacts.append(
                Artifact(slot, item.path((present or alternatives(slot))[0]), bool(present), wanted, misnamed)
            )
    return tuple(artifacts)
