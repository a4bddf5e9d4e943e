"""`--afk`: when a batch record stands in for a person's approval of a task's change.

No one signs a delegation, so nothing in it is believed. It only names a change, which must lie within what was signed.
"""

from collections.abc import Sequence

from ulid import ULID

from gitloop.batch.charter import signed_charter
from gitloop.batch.scope import is_literal
from gitloop.errors import Finding, InputError
from gitloop.git.snapshot import EXECUTABLE, FILE
from gitloop.graph.item import Item
from gitloop.limits import RECORD_BYTES
from gitloop.system.clock import now
from gitloop.trust.coverage import Step
from gitloop.trust.layout import is_delegation
from gitloop.trust.records import Binding, Record, parse_record


def delegations(item: Item) -> tuple[list[Record], list[Finding]]:
    """Those that hold, and what is wrong with the others."""
    held, faults = [], []
    hint = f"a person reviews the change with `gitloop approve {item.address.arguments}`"
    for name in sorted(filter(is_delegation, item.files)):
        path = item.path(name)
        try:
            record = parse_record(item.snapshot.read(path, RECORD_BYTES) or b"", path)
            why = (
                _why_foreign(item, record, name) or why_withheld(item) or why_beyond(item, record.binding.change or ())
            )
        except InputError as error:
            why = error.finding.message
        if why:
            faults.append(Finding("bad-delegation", f"this delegation counts for nothing: {why}", path, hint=hint))
        else:
            held.append(record)
    return held, faults


def why_withheld(item: Item) -> str | None:
    """Why only a person may close this item."""
    charter, signed = signed_charter(item)
    rule = item.policy.approval
    if not item.policy.afk:
        return "the policy does not say `afk: true`"
    if not charter.delegated:
        return "the battle plan did not delegate this task"
    if rule.quorum > 1:
        return f"the policy asks for {rule.quorum} people's approval"
    if not rule.admits(signed.signer):
        return f"{signed.signer} may not approve a change"
    rejections = item.decisions(item.graph.closing_gate or "", "reject")
    return f"{rejections[0].signer} asked for changes, so a person decides" if rejections else None


def why_beyond(item: Item, steps: Sequence[Step]) -> str | None:
    """Why a change is more than the batch record can stand for."""
    listed = {entry for task in signed_charter(item)[0].tasks for entry in task.files if is_literal(entry)}
    for step in steps:
        if item.policy.is_policy(step.path):
            return f"{step.path} is part of the policy"
        if step.path not in listed:
            return f"{step.path} is not named in the approved list"
        if any(entry and entry.mode not in (FILE, EXECUTABLE) for entry in (step.old, step.new)):
            return f"{step.path} is a link or a submodule"
        if step.replaces:
            return f"{step.path} would replace a change that a person approved"
    return None


def new_delegation(item: Item, steps: Sequence[Step]) -> Record:
    charter, signed = signed_charter(item)
    return Record(
        id=str(ULID()),
        kind="delegation",
        repository=item.policy.id,
        item=item.address.key,
        loop=item.loop,
        node=item.graph.closing_gate or "",
        signer=signed.signer,
        time=now(),
        comment=f"unattended, under the batch {charter.run}",
        closes=True,
        binding=Binding(item.closing_binding, tuple(steps)),
        data={"batch": signed.id},
    )


def _why_foreign(item: Item, record: Record, name: str) -> str | None:
    signed = signed_charter(item)[1]
    ours = (item.policy.id, item.address.key, signed.id, signed.signer, name, True)
    if (
        record.repository,
        record.item,
        record.data.get("batch"),
        record.signer,
        record.file_name,
        record.closes,
    ) != ours:
        return "it was not made under this item's batch record"
    return None if record.binding.documents == item.closing_binding else "the item's documents changed after it"
