"""Did a quorum sign every changed byte? The answer comes from the records and the base's policy alone.

No loop, gate or cache has a say here. The merge rule asks those afterwards, and they can only add findings.

A quorum is that of `approval`, or a robot within its paths, and with it each path's owners: `approvals.py`.

A changed path needs no approval in four cases:

1. It is exempt or outside `guard`, or is one of gitloop's own files or a draft in an item that has not landed:
   `unsigned_files.py`.
2. The change adds the policy, and the path is one that `init` writes: `set_up.py`.
3. The policy says `afk: true`, and a person's batch record names the path: `delegation.py`.
4. The policy says `approval: {required: false}`, and a person has skipped the approval: `_skips_approval`.
"""

import contextlib
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from gitloop.cache import Cache
from gitloop.errors import InputError
from gitloop.git.malformed import malformed_folders
from gitloop.git.repository import Oid
from gitloop.git.snapshot import Tree
from gitloop.trust.approvals import Delegations, Tally, standing_approvals, tally
from gitloop.trust.base import Base
from gitloop.trust.change import Change
from gitloop.trust.edits.approved_change import ApprovedChange
from gitloop.trust.item_folder import ItemFolder
from gitloop.trust.layout import Address, has_closing_record, is_artifact_name, is_bound_by_digest
from gitloop.trust.records import Kind, Record, unsuperseded
from gitloop.trust.set_up import beyond_set_up
from gitloop.trust.unsigned_files import UnsignedFiles
from gitloop.trust.verification import Verifier


class Unsigned(NamedTuple):
    """What stands in the way of a yes."""

    malformed: Mapping[str, str]
    """Folders that git would not have written, with their faults. No one can tell what such a tree holds."""
    paths: list[str]
    """Those with a change that no quorum signed, and those that lack an edit which it did sign."""


def landing(base: Base, result: Oid) -> Change:
    """The change from the base to a commit with the tree that would land, whatever that commit's ancestry."""
    heads = [base.commit, result] if base.commit else [result]
    return Change(base, Tree.of(base.tree.repo, result), heads)


def find_unsigned(base: Base, result: Oid, moment: int | None = None) -> Unsigned:
    """`moment` is when the keys must have been valid, if not now."""
    change = landing(base, result)
    malformed = dict(malformed_folders(base.tree, change.snapshot.code()))
    if malformed:
        return Unsigned(malformed, [])

    verifier = Verifier(base, Cache(None), moment)
    items = [ItemFolder(address, change.snapshot, verifier) for address in closing_items(change)]
    tallies = {}
    for item in items:
        with contextlib.suppress(InputError):  # an item that cannot be read covers nothing
            closing = _closing_tally(item)
            if closing.passing:
                tallies[item.address] = closing

    unsigned_files = UnsignedFiles(change)
    paths = beyond_set_up(change, ApprovedChange(change, tallies, unsigned_files).uncovered())
    if any(map(_skips_approval, items)):
        paths = [path for path in paths if not unsigned_files.allows_under_a_skip(path)]
    return Unsigned({}, paths)


def closing_items(change: Change) -> list[Address]:
    """Those whose closing record arrives with the change. One that has landed covers nothing more."""
    return [one for one in change.in_flight if has_closing_record(change.snapshot, one.folder(change.policy))]


def _closing_tally(item: ItemFolder) -> Tally:
    by_gate = defaultdict(list)
    for record in item.trusted:
        if record.kind in (Kind.APPROVE, Kind.REJECT) and item.policy.may_close(record.signer):
            by_gate[record.loop, record.node].append(record)

    # A draft may land unsigned, so its digest proves nothing. Every other document must be as it was signed.
    bound = [name for name, mode in item.files.items() if is_bound_by_digest(name, mode)]
    documents = {name: item.exact_digest(name) for name in bound if not is_artifact_name(name)}

    def fits_documents(record: Record) -> bool:
        signed = record.binding.documents
        return {name: signed[name] for name in signed if not is_artifact_name(name)} == documents

    def delegations() -> Delegations:
        from gitloop.trust.delegation import read_delegations  # a commit on the base should not wait for it

        return read_delegations(item, fits_documents)

    standing = [record for decisions in by_gate.values() for record in standing_approvals(decisions)]
    approvals = [record for record in standing if record.closes and fits_documents(record)]
    return tally(item.policy, item.policy.approval, approvals, delegations)


def _skips_approval(item: ItemFolder) -> bool:
    rule = item.policy.approval
    if rule.required:
        return False
    choices = [one for one in item.trusted if one.kind in (Kind.SELECT, Kind.SKIP) and rule.admits(one.signer)]
    return any(record.closes for record in unsuperseded(choices))
