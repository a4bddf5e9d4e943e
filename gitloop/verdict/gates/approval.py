"""Hooks that read people's decisions. They read records, never prose."""

from collections.abc import Sequence

from gitloop.errors import Finding
from gitloop.loops.terms import Verb
from gitloop.trust.approvals import Tally, bound_paths, count_signers, standing_approvals
from gitloop.trust.records import Binding, Kind, Record
from gitloop.verdict.approvals import gate_tally
from gitloop.verdict.edited_documents import edited_documents, edited_premises
from gitloop.verdict.gates.context import GateContext
from gitloop.verdict.gates.result import HookResult
from gitloop.verdict.item import Item
from gitloop.verdict.missing_owners import MissingOwners, missing_owners, needs_others
from gitloop.verdict.record_data import with_line_comments
from gitloop.verdict.selection import selections


def classify_phase_selection(context: GateContext) -> HookResult:
    if chosen := selections(context.item.policy, context.item.graph, context.item.records):
        return HookResult.ok(f"selected by {signers(chosen)}", outcome="selected")
    hint = f"a person runs {context.command('select')}"
    return HookResult.wait(Finding("awaiting-selection", "no one has chosen which phases this item walks", hint=hint))


def classify_feedback(context: GateContext) -> HookResult:
    return _classify(context, "approved", "approved-with-comments", "changes-requested")


def classify_adhoc_reply(context: GateContext) -> HookResult:
    return _classify(context, "done", "done", "more-work")


def is_approved(item: Item, name: str) -> bool:
    """Whether some gate has approved an artifact as it is now."""
    gates = [node.id for node in item.graph.nodes.values() if node.verb is Verb.APPROVE]
    return any(name in item.binding(gate) and gate_tally(item, gate).has_quorum for gate in gates)


def current_tally(context: GateContext) -> Tally:
    def fits_code(record: Record) -> bool:
        return not record.closes or not context.paths_changed_since(record.steps)

    return gate_tally(context.item, context.node.id, fits_code)


def closing_approvals(context: GateContext) -> Sequence[Record]:
    """For an earlier gate: the approvals at the loop's last one that fit the code as it is."""
    item, gate = context.item, context.item.graph.closing_gate
    if gate is None or not any(record.closes for record in item.trusted):
        return ()
    return gate_tally(item, gate, lambda record: not context.paths_changed_since(record.steps)).approvals


def owners_awaited(context: GateContext, tally: Tally) -> list[MissingOwners]:
    """At a loop's last gate, for the change as it is."""
    item = context.item
    if not item.policy.has_owners or context.node.id != item.graph.closing_gate or item.graph.guest:
        return []
    steps = tally.approvals[-1].steps if tally.approvals else context.own_steps()
    paths = bound_paths(item.policy, item.address.key, Binding(item.closing_binding, steps))
    return missing_owners(item.policy, paths, tally.approvals)


def signers(records: Sequence[Record]) -> str:
    return ", ".join(dict.fromkeys(record.signer for record in records))


def short_of_quorum(context: GateContext, rule: str, records: Sequence[Record]) -> Finding:
    gate = context.item.rule(context.node.id)
    have = count_signers(records)
    message = (
        f"{context.node.id} needs {gate.quorum} people" if gate.quorum > 1 else f"{context.node.id} needs a person"
    )
    if gate.signers:
        message += f" out of {', '.join(gate.signers)}"
    command = context.command(context.node.verb)
    if not have:
        return Finding(rule, message, hint=f"a person runs {command}")
    return Finding(rule, f"{message}, and has {have} ({signers(records)})", hint=f"another person runs {command}")


def _classify(context: GateContext, approved: str, commented: str, rejected: str) -> HookResult:
    item, gate = context.item, context.node.id
    rejections = item.rejections(gate)
    if rejections:
        hint = f"rework it, then a person runs {context.command('approve')}"
        findings = [
            Finding("changes-requested", f"{r.signer} asked for changes: {with_line_comments(r)}", hint=hint)
            for r in rejections
        ]
        if beyond := _beyond_a_signoff(context):
            return HookResult.block(*beyond, *findings, outcome=rejected, record=rejections[-1].id)
        return HookResult.wait(*findings, outcome=rejected, record=rejections[-1].id)
    tally = current_tally(context)
    current, (delegated, faults) = tally.approvals, tally.delegations
    if tally.is_approved:
        outcome = commented if any(record.comment for record in current) else approved
        return HookResult.ok(f"approved by {signers(current)}", outcome=outcome)
    if delegated:
        said = f"no person has read the change of {item.address.key}: {signers(delegated)} delegated it with --afk"
        context.notice("approval-delegated", said)
        return HookResult.ok(f"delegated by {signers(delegated)}", outcome=approved)
    if beyond := _beyond_a_signoff(context):
        return HookResult.block(*beyond)
    stale = [r for r in standing_approvals(item.decisions(gate, Kind.APPROVE, Kind.REJECT)) if r not in current]
    findings = list(dict.fromkeys(finding for record in stale for finding in _what_changed(context, record)))
    missing = owners_awaited(context, tally)
    if (current or not findings) and (needs_others(tally, missing) or not missing):
        findings.append(short_of_quorum(context, "awaiting-approval", tally.people))
    findings += [owners.finding(context.command("approve")) for owners in missing]
    return HookResult.wait(*findings, *faults)


def _beyond_a_signoff(context: GateContext) -> list[Finding]:
    """So that no one is asked to read what they could not sign."""
    change = context.code() if context.item.is_bounded_signoff else None
    if change is None:
        return []
    from gitloop.verdict.signoff_bounds import beyond_one_signoff

    return beyond_one_signoff(change, context.item, context.own_steps())


def _what_changed(context: GateContext, record: Record) -> list[Finding]:
    item, gate = context.item, context.node.id
    hint = f"a person reviews the edit with {context.command('approve')}"
    changes, after = edited_documents(item, gate, record), "its approval"
    if record.closes and not changes:
        changes = dict.fromkeys(context.paths_changed_since(record.steps), "changed")
    if not changes:
        changes, after = edited_premises(item, gate, record), f"{gate}, which rested on it"
    if not changes:
        return []
    from gitloop.verdict.reformatted import reformatted_since

    reformatted = reformatted_since(item, record, list(changes))
    findings = []
    for path, how in changes.items():
        cause = ", only in spacing and punctuation, as by a formatter" if path in reformatted else ""
        findings.append(Finding("stale-approval", f"{path} was {how} after {after}{cause}", path, hint=hint))
    return findings
