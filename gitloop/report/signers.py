"""The list of signers, and what taking keys off it affects, as text and as JSON."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from gitloop.actions.signers.affected_work import AffectedItem, AffectedWork
from gitloop.errors import Finding
from gitloop.keys.key_files import fingerprint
from gitloop.keys.own_key import key_method
from gitloop.keys.signers_file import is_for_gitloop
from gitloop.report.data import Json
from gitloop.report.text import counted, finding_rows, hint_rows
from gitloop.trust.base import Base
from gitloop.trust.policy import Policy
from gitloop.trust.signers import Signer, read_signers
from gitloop.trust.touch import Method


class KeyState(StrEnum):
    ACTIVE = "active"
    PENDING = "pending"
    LEAVING = "leaving"


_MEANINGS = {
    KeyState.ACTIVE: "counts now",
    KeyState.PENDING: "pending: counts once it has landed",
    KeyState.LEAVING: "counts until its removal has landed",
}


class ListedKey(NamedTuple):
    name: str
    key: str
    fingerprint: str | None
    state: KeyState
    how: Method | None
    robot: Sequence[str] | None
    """The paths that it may approve. None for a person's."""


def listed_keys(base: Base, listed: Sequence[Signer], policy: Policy) -> list[ListedKey]:
    """`listed` and `policy` are the working tree's. A key that counts now does so under the base's policy."""
    here, landed = (
        [(name, signer._replace(names=(), line=0)) for signer in filter(is_for_gitloop, some) for name in signer.names]
        for some in (listed, read_signers(base.policy_files))
    )
    keys = []
    for entry in dict.fromkeys([*landed, *here]):
        if entry not in landed:
            state = KeyState.PENDING
        elif entry in here:
            state = KeyState.ACTIVE
        else:
            state = KeyState.LEAVING
        name, signer = entry
        how = Method.CERTIFICATE if signer.is_authority else key_method(signer.key)
        paths = (policy if state is KeyState.PENDING else base.policy).robot_paths(name)
        robot = None if paths is None else paths.written
        keys.append(ListedKey(name, signer.key, fingerprint(signer.key), state, how, robot))
    return keys


def key_json(key: ListedKey) -> Json:
    return key._asdict()


def key_rows(keys: Sequence[ListedKey]) -> list[str]:
    width = max((len(key.name) for key in keys), default=0)
    rows = []
    for key in keys:
        remarks = [_MEANINGS[key.state]]
        if key.how not in (Method.KEY, None):
            remarks.append(f"with a {key.how}")
        if key.robot is not None:
            remarks.append(f"a robot for {', '.join(key.robot)}")
        rows.append(f"{key.name:<{width}}  {key.fingerprint or 'not a key'}  {', '.join(remarks)}")
    return rows or ["no signers"]


def affected_json(work: AffectedWork) -> list[Json]:
    return [
        {
            "id": item.address.key,
            "branch": item.place.name or None,
            "worktree": item.place.folder,
            "decisions": [{"id": one.id, "kind": one.kind, "node": one.node} for one in item.decisions],
            "commands": _commands(item),
        }
        for item in work.items
    ]


def affected_rows(work: AffectedWork) -> list[str]:
    if not work.items:
        return ["no work in flight that this clone can see is affected"]
    rows = [f"once this has landed, decisions stop counting in {counted(len(work.items), 'item', 'items')}:"]
    for item in work.items:
        rows.append(f"  {item.address.key}, on {item.place.name or item.place.folder}")
        for record in item.decisions:
            remark = ", which will no longer hold the work back" if record.objects else ""
            rows.append(f"    {record.kind} at {record.node}{remark}")
        if item.commands:
            rows += ["    then a listed person runs:", *(f"      {command}" for command in _commands(item))]
        else:
            rows.append("    it has enough approvals without that")
    return rows


def to_mend_rows(findings: Sequence[Finding]) -> list[str]:
    if not findings:
        return []
    return ["still to mend before this can be committed:", *finding_rows(findings), *hint_rows(findings)]


def _commands(item: AffectedItem) -> list[str]:
    there = item.place.command_there
    return [there, *item.commands] if there and item.commands else [*item.commands]
