"""`signers add`, `remove` and `list`."""

from enum import StrEnum
from functools import partial

import click

from gitloop.actions.workspace import setting_up
from gitloop.cache import Cache
from gitloop.cli.signer import enrol_passkey
from gitloop.cli.terminal import Reply, Terminal, base_option, command
from gitloop.errors import Finding, GitloopError, Refusal
from gitloop.git.snapshot import Snapshot
from gitloop.git.working_tree import WorkingTree
from gitloop.install.first_key import passkey_of, sign_with_passkey
from gitloop.keys.key_files import fingerprint, read_key
from gitloop.keys.own_key import key_method
from gitloop.keys.signers_file import (
    check_name,
    doubtful_signers,
    is_for_gitloop,
    short_of_quorum,
    with_signer,
    without_signer,
)
from gitloop.limits import DATA_BYTES
from gitloop.report.data import findings_json, policy_json
from gitloop.report.items import policy_row
from gitloop.report.text import problem_rows
from gitloop.system.atomic_write import write_atomic
from gitloop.trust.base import THIS_CHANGE, has_policy, read_policy
from gitloop.trust.policy import CONFIG_PATH, SIGNERS_PATH
from gitloop.trust.signers import parse_signers
from gitloop.trust.touch import Method
from gitloop.verdict.find_base import find_base


class _KeyState(StrEnum):
    ACTIVE = "active"
    PENDING = "pending"
    LEAVING = "leaving"


_MEANINGS = {
    _KeyState.ACTIVE: "counts now",
    _KeyState.PENDING: "pending: counts once it has landed",
    _KeyState.LEAVING: "counts until its removal has landed",
}


@click.group("signers")
def signers() -> None:
    """Say whose keys may sign."""


@command("add", "gitloop signers add bob@example.com bob.pub", group=signers)
@click.argument("name")
@click.argument("key", required=False)
@click.option("--passkey", is_flag=True, help="In place of KEY: their passkey, made in a browser if none is here.")
def add(terminal: Terminal, name: str, key: str | None, passkey: bool) -> Reply:
    """List a person's key.

    Give a key file, a public key's text, or --passkey. Only the public half is written.
    """
    if passkey == (key is not None):
        raise GitloopError("usage", "give either KEY or --passkey", hint="KEY is a key's file, or a public key's text")
    tree = _policy_tree(terminal)
    check_name(name)
    if key is None:
        key = passkey_of(name, partial(enrol_passkey, terminal))
    with setting_up(terminal.repo):
        edited = with_signer(_listing(tree), name, read_key(key))
        changed = edited != _listing(tree)
        said = f"added {name} to {SIGNERS_PATH}" if changed else f"{name} is listed with that key already"
        rows, notices = [said], _save(tree, edited) if changed else []
        if passkey:
            rows.append(f"passkey: {key}")
        if passkey and name == terminal.repo.settings.get("user.email"):
            notices += sign_with_passkey(terminal.repo, key, is_being_listed=True)
    return _edited(name, changed, rows, notices)


@command("remove", "gitloop signers remove bob@example.com", group=signers)
@click.argument("name")
def remove(terminal: Terminal, name: str) -> Reply:
    """Take a person, with all of their keys, off the list."""
    tree = _policy_tree(terminal)
    with setting_up(terminal.repo):
        edited = without_signer(_listing(tree), name)
        if short := short_of_quorum(parse_signers(edited)[0], read_policy(tree, Cache(None))):
            raise Refusal("quorum-unreachable", f"without {name} too few people could approve", causes=tuple(short))
        return _edited(name, True, [f"removed {name} from {SIGNERS_PATH}"], _save(tree, edited))


@command("list", "gitloop signers list", group=signers)
@base_option
def list_signers(terminal: Terminal, base: str | None) -> Reply:
    """Show who counts now, and which edits are still to land."""
    tree = _policy_tree(terminal)
    found = find_base(terminal.repo, tree, Cache(None), base)
    listed, faults = parse_signers(_listing(tree))
    here, landed = (
        [(name, signer._replace(names=(), line=0)) for signer in filter(is_for_gitloop, some) for name in signer.names]
        for some in (listed, parse_signers(_listing(found.policy_files))[0])
    )
    width = max((len(name) for name, *_ in (*landed, *here)), default=0)
    entries, rows = [], []
    for entry in dict.fromkeys([*landed, *here]):
        if entry not in landed:
            state = _KeyState.PENDING
        elif entry in here:
            state = _KeyState.ACTIVE
        else:
            state = _KeyState.LEAVING
        name, signer = entry
        digest = fingerprint(signer.key)
        how = Method.CERTIFICATE if signer.is_authority else key_method(signer.key)
        entries.append({"name": name, "key": signer.key, "fingerprint": digest, "state": state, "how": how})
        remark = "" if how in (Method.KEY, None) else f", with a {how}"
        rows.append(f"{name:<{width}}  {digest or 'not a key'}  {_MEANINGS[state]}{remark}")
    notices = [*faults, *doubtful_signers(listed)]
    rows = [*(rows or ["no signers"]), policy_row(found), *problem_rows([], notices)]
    return Reply({"policy": policy_json(found), "signers": entries, "notices": findings_json(notices)}, rows)


def _policy_tree(terminal: Terminal) -> WorkingTree:
    tree = WorkingTree(terminal.repo)
    if not has_policy(tree):
        hint = "run this in a clone" if terminal.repo.bare else "run `gitloop init`"
        raise GitloopError("no-policy", f"there is no {CONFIG_PATH} here", hint=hint)
    return tree


def _listing(files: Snapshot) -> bytes:
    return files.read(SIGNERS_PATH, DATA_BYTES) or b""


def _save(tree: WorkingTree, edited: bytes) -> list[Finding]:
    if find_base(tree.repo, tree, Cache(None)).policy_from == THIS_CHANGE:
        pending = Finding("pending", "the policy is not committed yet, so this counts with it")
    else:
        hint = f'stage {SIGNERS_PATH}; a person who is listed now runs `gitloop signoff -m "why"`'
        pending = Finding("pending", "this counts once it is signed off and has landed", hint=hint)
    write_atomic(tree.locate(SIGNERS_PATH), edited)
    return [*doubtful_signers(parse_signers(edited)[0]), pending]


def _edited(name: str, changed: bool, rows: list[str], notices: list[Finding]) -> Reply:
    data = {"name": name, "changed": changed, "notices": findings_json(notices)}
    return Reply(data, [*rows, *problem_rows([], notices)])
