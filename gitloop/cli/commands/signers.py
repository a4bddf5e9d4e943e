"""`signers add`, `remove`, `recover` and `list`."""

import os
from functools import partial

import click

from gitloop.actions.signers.affected_work import affected_work, listed_elsewhere
from gitloop.actions.signers.recover import propose_recovery, require_recoverable, sign_and_stage
from gitloop.actions.workspace import setting_up
from gitloop.cache import Cache
from gitloop.cli.signer import enrol_passkey, ready_to_sign
from gitloop.cli.terminal import Reply, Terminal, base_option, command, not_blank, yes_option
from gitloop.errors import Finding, GitloopError, InputError, Refusal
from gitloop.git.working_tree import WorkingTree
from gitloop.install.first_key import passkey_of, sign_with_passkey, unprompted_key
from gitloop.keys.key_files import fingerprint, is_unencrypted, read_key
from gitloop.keys.named_key import named_key
from gitloop.keys.signers_file import (
    check_name,
    doubtful_signers,
    keys_of,
    quorum_advice,
    short_of_quorum,
    still_signing,
    with_signer,
    without_signer,
)
from gitloop.loops.lint import lint_policy
from gitloop.report.data import findings_json, policy_json
from gitloop.report.items import policy_row
from gitloop.report.proposals import proposal_rows
from gitloop.report.recovery import landing_json, landing_rows, landing_steps
from gitloop.report.signers import affected_json, affected_rows, key_json, key_rows, listed_keys, to_mend_rows
from gitloop.report.text import problem_rows
from gitloop.system.atomic_write import write_atomic
from gitloop.trust.base import THIS_CHANGE, Base, has_policy, read_policy
from gitloop.trust.policy import CONFIG_PATH, SIGNERS_PATH, Policy
from gitloop.trust.signers import listing_in, parse_signers, read_signers
from gitloop.verdict.find_base import find_base

_passkey_option = click.option(
    "--passkey", is_flag=True, help="In place of KEY: their passkey, made in a browser if none is here."
)


@click.group("signers")
def signers() -> None:
    """Say whose keys may sign."""


@command("add", "gitloop signers add bob@example.com bob.pub", group=signers)
@click.argument("name")
@click.argument("key", required=False)
@_passkey_option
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
        listing = listing_in(tree)
        edited = with_signer(listing, name, read_key(key))
        changed = edited != listing
        rows, notices = [f"{name} is listed with that key already"], []
        if changed:
            policy = _policy_to_be(tree, find_base(terminal.repo, tree, Cache(None)))
            advice = quorum_advice(parse_signers(listing)[0], parse_signers(edited)[0], policy)
            rows, notices = [f"added {name} to {SIGNERS_PATH}"], [*_save(tree, edited), *advice]
        if passkey:
            rows.append(f"passkey: {key}")
        if passkey and name == terminal.repo.settings.get("user.email"):
            notices += sign_with_passkey(terminal.repo, key, is_being_listed=True)
    data = {"name": name, "changed": changed, "notices": findings_json(notices)}
    return Reply(data, [*rows, *problem_rows([], notices)])


@command("remove", "gitloop signers remove bob@example.com --key bob.pub", group=signers)
@click.argument("name")
@click.option("--key", metavar="KEY", help="Only this key: its fingerprint, its file or its public text.")
def remove(terminal: Terminal, name: str, key: str | None) -> Reply:
    """Take a person, or one of their keys, off the list.

    It says which work in flight rests on those keys.
    """
    tree = _policy_tree(terminal)
    with setting_up(terminal.repo):
        listing = listing_in(tree)
        keys = keys_of(parse_signers(listing)[0], name)
        only = None if key is None else named_key(key, name, keys)
        removed = [only] if only else keys
        what = f"the key {fingerprint(only)} of {name}" if only else name
        edited = without_signer(listing, name, only)
        left, _ = parse_signers(edited)
        if short := short_of_quorum(left, read_policy(tree, Cache(None))):
            hint = "if the key is lost and too few others can sign, use `gitloop signers recover NAME KEY -m WHY`"
            message = f"without {what} too few people could approve"
            raise Refusal("quorum-unreachable", message, hint=hint, causes=tuple(short))
        workspace = terminal.workspace()
        work, elsewhere = affected_work(workspace, name, edited), listed_elsewhere(workspace.base, name, removed)
        notices = [*still_signing(left, removed), *elsewhere, *work.problems, *_save(tree, edited)]
        to_mend = lint_policy(WorkingTree(terminal.repo))
    data = {
        "name": name,
        "changed": True,
        "removed": list(map(fingerprint, removed)),
        "affected": affected_json(work),
        "toMend": findings_json(to_mend),
        "notices": findings_json(notices),
    }
    rows = [f"removed {what} from {SIGNERS_PATH}", *affected_rows(work), *to_mend_rows(to_mend)]
    return Reply(data, [*rows, *problem_rows([], notices)])


@command("recover", 'gitloop signers recover alice@example.com ~/.ssh/new_key -m "Laptop stolen"', group=signers)
@click.argument("name")
@click.argument("key", required=False)
@_passkey_option
@click.option("--message", "-m", required=True, callback=not_blank, metavar="WHY", help="What became of the old key.")
@yes_option
def recover(terminal: Terminal, name: str, key: str | None, passkey: bool, message: str, yes: bool) -> Reply:
    """Replace your lost keys, where too few others can sign.

    KEY is the new key's file, and signs off the edit. Nothing proves who made it, so the merge rule refuses the change:
    whoever administers the branch lands it past the check, and `audit` shows that.
    """
    if passkey == (key is not None):
        raise GitloopError("usage", "give either KEY or --passkey", hint="KEY is the file of your new key")
    workspace = terminal.workspace()
    require_recoverable(workspace, name)
    path = passkey_of(name, partial(enrol_passkey, terminal)) if key is None else _key_file(key)
    proposal = propose_recovery(workspace, name, path, message)
    shown = proposal_rows(proposal)
    terminal.confirm(shown, "Sign it?", yes)
    sign_and_stage(workspace, proposal, ready_to_sign(terminal, proposal.session.identity, shown))

    record = f"{proposal.session.item.folder}/{proposal.records[0].file_name}"
    new, steps = fingerprint(read_key(path)), landing_steps(workspace.base, name, path)
    warnings = [unprompted_key(path)] if is_unencrypted(path) else []
    data = {
        "name": name,
        "removed": list(map(fingerprint, keys_of(read_signers(workspace.base.policy_files), name))),
        "fingerprint": new,
        "record": record,
        "landing": landing_json(steps),
        "notices": findings_json([*proposal.notices, *warnings]),
    }
    rows = [f"staged {SIGNERS_PATH}, in which {name} has only the key {new}", f"staged {record}"]
    return Reply(data, [*rows, *problem_rows([], warnings), *landing_rows(steps)])


@command("list", "gitloop signers list", group=signers)
@base_option
def list_signers(terminal: Terminal, base: str | None) -> Reply:
    """Show who counts now, and which edits are still to land."""
    tree = _policy_tree(terminal)
    found = find_base(terminal.repo, tree, Cache(None), base)
    listed, faults = parse_signers(listing_in(tree))
    keys = listed_keys(found, listed, _policy_to_be(tree, found))
    notices = [*faults, *doubtful_signers(listed)]
    data = {"policy": policy_json(found), "signers": list(map(key_json, keys)), "notices": findings_json(notices)}
    return Reply(data, [*key_rows(keys), policy_row(found), *problem_rows([], notices)])


def _policy_tree(terminal: Terminal) -> WorkingTree:
    tree = WorkingTree(terminal.repo)
    if not has_policy(tree):
        hint = "run this in a clone" if terminal.repo.bare else "run `gitloop init`"
        raise GitloopError("no-policy", f"there is no {CONFIG_PATH} here", hint=hint)
    return tree


def _policy_to_be(tree: WorkingTree, base: Base) -> Policy:
    """The settings that an edit of the list will land with. While they do not load, the base's stand in."""
    try:
        return read_policy(tree, Cache(None))
    except InputError:
        return base.policy


def _key_file(given: str) -> str:
    path = os.path.abspath(os.path.expanduser(given))
    if not os.path.isfile(path):
        # What was given is not shown: it may be a private key's text.
        hint = "make one with `ssh-keygen -t ed25519 -f PATH`, and give that path; or use --passkey"
        raise GitloopError("bad-key", "KEY is not a file, and the new key has to sign", hint=hint)
    return path


def _save(tree: WorkingTree, edited: bytes) -> list[Finding]:
    if find_base(tree.repo, tree, Cache(None)).policy_from == THIS_CHANGE:
        pending = Finding("pending", "the policy is not committed yet, so this counts with it")
    else:
        hint = f'stage {SIGNERS_PATH}; a person who is listed now runs `gitloop signoff -m "why"`'
        pending = Finding("pending", "this counts once it is signed off and has landed", hint=hint)
    write_atomic(tree.locate(SIGNERS_PATH), edited)
    return [*doubtful_signers(parse_signers(edited)[0]), pending]
