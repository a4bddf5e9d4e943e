"""Effects that write a decision into the artifacts that it is about. What they write proves nothing."""

from gitloop.actions.pointer.context import EffectContext
from gitloop.errors import Finding
from gitloop.loops.model import RETURNING
from gitloop.markdown.edits import append_comment, set_front_matter
from gitloop.trust.records import Kind
from gitloop.verdict.approvals import gate_tally
from gitloop.verdict.gates.result import HookResult
from gitloop.verdict.item import Item


def record_feedback(context: EffectContext) -> HookResult:
    item, gate = context.item, context.node.id
    if _is_bound_as_it_is(item):
        return HookResult.skip()
    records = item.decisions(gate, Kind.REJECT)
    if context.outcome not in RETURNING:
        records += gate_tally(item, gate).approvals
    for name in item.present(*context.params["into"]):
        path = item.path(name)
        data = context.workspace.read(path)
        for record in records:
            if record.comment.strip():
                data = append_comment(data, path, record.signer, record.comment)
        context.workspace.write(path, data)
    return HookResult.ok()


def lock_artifacts(context: EffectContext) -> HookResult:
    item = context.item
    approvers = sorted({record.signer for record in gate_tally(item, context.node.id).approvals})
    if context.outcome in RETURNING or not approvers or _is_bound_as_it_is(item):
        return HookResult.skip("nothing was approved")
    for slot in context.params["artifacts"]:
        if len(names := item.present(slot)) > 1:
            message = f"{' and '.join(names)} are both here, so neither can be locked"
            return HookResult.block(
                Finding("artifact-ambiguous", message, item.path(names[0]), hint="keep one of them")
            )
        for path in map(item.path, names):
            values = {"status": "approved", "approvedBy": approvers}
            context.workspace.write(path, set_front_matter(context.workspace.read(path), path, values))
    return HookResult.ok()


def _is_bound_as_it_is(item: Item) -> bool:
    """The last approval binds every byte of the earlier gates' documents, so a late note would void it."""
    gate = item.graph.closing_gate
    return gate is not None and bool(gate_tally(item, gate).approvals)
