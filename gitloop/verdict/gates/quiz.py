"""The explainers and their quizzes: a person attests that they understood the spec, or the change."""

import contextlib

from gitloop.errors import Finding, InputError
from gitloop.loops.model import STALE
from gitloop.trust.approvals import has_quorum
from gitloop.trust.records import Kind, Record, unsuperseded
from gitloop.verdict.edited_documents import edited_documents, fits_digest
from gitloop.verdict.gates.approval import short_of_quorum, signers
from gitloop.verdict.gates.context import GateContext
from gitloop.verdict.gates.receipts import read_receipt
from gitloop.verdict.gates.result import HookResult


def explainer_postdates_spec(context: GateContext) -> HookResult:
    """It waits and does not block, so that the edit to the spec can still be committed for its reviewer."""
    if not is_outdated(context):
        return HookResult.ok()
    path = context.item.path(next(iter(explainer_digests(context)["explainer"]), ""))
    hint = f"bring it up to date, then run {context.command('complete')}"
    return HookResult.wait(Finding("stale-explainer", "the spec changed after this was written", path, hint=hint))


def quiz_attested(context: GateContext) -> HookResult:
    item, gate = context.item, context.node.id
    attested = unsuperseded(item.decisions(gate, Kind.ATTEST))
    current = current_attestations(context)
    if has_quorum(current, item.rule(gate).quorum):
        return HookResult.ok(f"attested by {signers(current)}", outcome="attested")
    if current or not attested:
        return HookResult.wait(short_of_quorum(context, "awaiting-attestation", current))
    subject = "change" if context.params.get("change") else "spec"
    hint = f"bring the explainer up to date, then a person runs {context.command('attest')}"
    finding = Finding("stale-attestation", f"the {subject} was edited after {signers(attested)} attested", hint=hint)
    return HookResult.wait(finding, outcome=STALE, record=attested[-1].id)


def current_attestations(context: GateContext) -> list[Record]:
    attested = unsuperseded(context.item.decisions(context.node.id, Kind.ATTEST))
    return [record for record in attested if _holds(context, record)]


def _holds(context: GateContext, record: Record) -> bool:
    if edited_documents(context.item, context.node.id, record):
        return False
    if not context.params.get("change"):
        return True
    return record.binding.change is not None and not context.paths_changed_since(record.steps)


def explainer_digests(context: GateContext) -> dict[str, dict[str, str]]:
    item = context.item
    own = item.present(*context.node.produces, *context.node.parameter("validates"))
    return {"spec": item.document_binding(context.params["spec"]), "explainer": {n: item.exact_digest(n) for n in own}}


def is_outdated(context: GateContext) -> bool:
    """The spec moved on and the explainer did not."""
    receipt = None
    with contextlib.suppress(InputError):
        receipt = read_receipt(context.item, context.node.id, "spec", "explainer")
    if receipt is None:
        return False
    now = explainer_digests(context)
    if receipt["explainer"].plain() != now["explainer"]:
        return False
    then = receipt["spec"].plain()
    if then == now["spec"]:
        return False
    has_the_same_files = isinstance(then, dict) and then.keys() == now["spec"].keys()
    return not (has_the_same_files and all(fits_digest(context.item, name, then[name]) for name in then))
