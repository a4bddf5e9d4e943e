"""Who stood behind an item as it landed. All of it is read from the judge that the merge rule asked."""

import contextlib
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from gitloop.errors import InputError
from gitloop.limits import DATA_BYTES
from gitloop.loops.model import TASK_LOOP
from gitloop.trust.charter import signed_charter
from gitloop.trust.layout import Address
from gitloop.trust.policy import Signatures
from gitloop.trust.records import Kind, Record
from gitloop.trust.touch import method_of
from gitloop.verdict.brief import signoff_goal
from gitloop.verdict.item import Item
from gitloop.verdict.judge import Judge
from gitloop.verdict.record_data import Force

ROBOT, UNSIGNED = "robot", "unsigned"
"""How a record was signed, where that says more than the kind of key."""


class Standing(StrEnum):
    """On what ground a change landed, weakest first."""

    BREACH = "breach"
    KEY_RECOVERY = "key-recovery"
    UNCOMMITTED = "uncommitted"
    NOT_LANDED = "not-landed"
    BEFORE_POLICY = "before-policy"
    SET_UP = "set-up"
    EMPTY = "empty"
    EXEMPT = "exempt"
    DRAFT = "draft"
    SKIPPED = "skipped"
    DELEGATED = "delegated"
    UNSIGNED = "unsigned"
    ROBOT = "robot"
    APPROVED = "approved"

    @property
    def breaks_the_rule(self) -> bool:
        return self in (Standing.BREACH, Standing.KEY_RECOVERY)


class Signing(NamedTuple):
    """A record that the rule believed."""

    signer: str
    how: str
    key: str
    """Its fingerprint; empty with `signatures: off`."""
    at: str
    """By the signer's own clock."""
    record: str


class Skip(NamedTuple):
    node: str
    reason: str


class Forced(NamedTuple):
    signer: str
    to: str
    bypassed: tuple[str, ...]
    reason: str


class Goal(NamedTuple):
    text: str = ""
    signed: bool = False


class LandedItem(NamedTuple):
    id: str
    loop: str
    goal: Goal
    approvers: tuple[Signing, ...]
    delegation: Signing | None
    """The batch record that stood in for an approval."""
    skips: tuple[Skip, ...]
    forces: tuple[Forced, ...]
    skipped_approval: str
    """Who skipped its last gate and why, if anyone did."""

    @property
    def standing(self) -> Standing | None:
        """None if nothing passed its last gate."""
        ways = {approver.how for approver in self.approvers}
        if self.skipped_approval:
            return Standing.SKIPPED
        if self.delegation:
            return Standing.DELEGATED
        if not ways:
            return None
        if UNSIGNED in ways:
            return Standing.UNSIGNED
        return Standing.ROBOT if ways == {ROBOT} else Standing.APPROVED


def has_closed(item: LandedItem | None) -> bool:
    """Whether there is an item, and it passed its last gate or skipped it."""
    return item is not None and item.standing is not None


def landed_item(judge: Judge, address: Address) -> LandedItem:
    """Raises InputError for an item that cannot be read."""
    item, counted = judge.item(address), judge.closings.counted(address)
    approvals = {record.signer: record for record in counted if record.kind is Kind.APPROVE}
    is_delegated = bool(counted) and not approvals
    return LandedItem(
        address.key,
        item.loop,
        _goal(judge, item),
        approvers=tuple(_signing(item, record) for record in approvals.values()),
        delegation=_signing(item, signed_charter(item)[1]) if is_delegated else None,
        skips=tuple(Skip(node, reason) for node, reason in item.skips.items() if not item.graph.nodes[node].opt_in),
        forces=tuple(
            Forced(record.signer, record.node, tuple(map(str, Force.of(record).bypassed)), record.comment)
            for record in item.records
            if record.kind is Kind.FORCE
        ),
        skipped_approval=item.skips.get(item.graph.closing_gate or "", ""),
    )


def _signing(item: Item, record: Record) -> Signing:
    if item.policy.signatures is Signatures.OFF:
        return Signing(record.signer, UNSIGNED, "", record.time, record.id)
    if item.policy.is_robot(record.signer):
        how = ROBOT
    else:
        how = method_of(item.snapshot.read(f"{item.folder}/{record.file_name}.sig", DATA_BYTES) or b"") or ""
    return Signing(record.signer, how, record.key, record.time, record.id)


def _goal(judge: Judge, item: Item) -> Goal:
    """What a person signed comes before what the state says, which anyone can write."""
    signed = _last_comment(item.statements(Kind.GOAL))
    if not signed and item.loop == TASK_LOOP:
        signed = "; ".join(task.title for task in signed_charter(item)[0].tasks)
    signed = signed or _last_comment(item.starts) or signoff_goal(item.records)
    if signed:
        return Goal(signed, item.policy.signatures is Signatures.REQUIRED)
    with contextlib.suppress(InputError):
        if item.state and item.state.goal:
            return Goal(item.state.goal)
        if item.address.pr:
            return _goal(judge, judge.item(item.address.outer))
    return Goal()


def _last_comment(records: Sequence[Record]) -> str:
    return next((record.comment for record in reversed(records) if record.comment), "")
