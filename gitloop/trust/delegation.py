"""`--afk`: when a batch record stands in for a person's approval of a task's change.

No one signs a delegation, so nothing in it is believed. It only names a change, which must lie within what was signed.
"""

from collections.abc import Callable, Sequence

from gitloop.errors import Finding, InputError
from gitloop.git.tree_objects import EXECUTABLE, FILE
from gitloop.limits import RECORD_BYTES
from gitloop.trust.approvals import Delegations, is_met
from gitloop.trust.charter import is_literal, signed_charter
from gitloop.trust.item_folder import ItemFolder
from gitloop.trust.layout import is_delegation
from gitloop.trust.records import Kind, Record, parse_record
from gitloop.trust.steps import Step


def read_delegations(item: ItemFolder, fits_documents: Callable[[Record], bool]) -> Delegations:
    valid, faults = [], []
    hint = f"a person reviews the change with `gitloop approve {item.address.arguments}`"
    for name in sorted(filter(is_delegation, item.files)):
        path = item.path(name)
        try:
            record = parse_record(item.snapshot.read(path, RECORD_BYTES) or b"", path)
            why = _why_void(item, record, name, fits_documents)
        except InputError as error:
            why = error.finding.message
        if why:
            faults.append(Finding("bad-delegation", f"this delegation counts for nothing: {why}", path, hint=hint))
        else:
            valid.append(record)
    return Delegations(valid, faults)


def why_withheld(item: ItemFolder) -> str | None:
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
    for record in item.trusted:
        if record.kind is Kind.REJECT and record.loop == signed.loop and item.policy.may_close(record.signer):
            return f"{record.signer} asked for changes, so a person decides"
    return None


def why_beyond(item: ItemFolder, steps: Sequence[Step]) -> str | None:
    """Why a change is more than the batch record can stand for."""
    charter, signed = signed_charter(item)
    listed = {entry for task in charter.tasks for entry in task.files if is_literal(entry)}
    for step in steps:
        if item.policy.is_policy(step.path):
            return f"{step.path} is part of the policy"
        if step.path not in listed:
            return f"{step.path} is not named in the approved list"
        if not all(is_met(item.policy, owners, [signed]) for owners in item.policy.owners_of(step.path)):
            return f"{step.path} has owners for whom {signed.signer} cannot stand"
        if any(entry and entry.mode not in (FILE, EXECUTABLE) for entry in (step.old, step.new)):
            return f"{step.path} is a link or a submodule"
        if step.replaces:
            return f"{step.path} would replace a change that a person approved"
    return None


def _why_void(item: ItemFolder, record: Record, name: str, fits_documents: Callable[[Record], bool]) -> str | None:
    _, batch = signed_charter(item)
    is_of_this_item = record.repository == item.policy.id and record.item == item.address.key
    is_of_this_batch = record.data.get("batch") == batch.id and record.signer == batch.signer
    if not (is_of_this_item and is_of_this_batch and record.file_name == name and record.closes):
        return "it was not made under this item's batch record"
    if not fits_documents(record):
        return "the item's documents changed after it"
    return why_withheld(item) or why_beyond(item, record.steps)
