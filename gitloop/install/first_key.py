"""The key that `init` is given or makes. It must not be one with which an agent could approve its own work."""

import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from gitloop.cache import Cache
from gitloop.errors import Finding, GitloopError, as_command
from gitloop.git.repository import Repository
from gitloop.git.working_tree import WorkingTree
from gitloop.keys import key_files
from gitloop.keys.listing import lines_for, why_unlisted
from gitloop.keys.own_key import KEY_SETTING, private_path, public_key, signing_key, stored_public_key
from gitloop.keys.passkey import is_passkey, passkey_path
from gitloop.keys.signers_file import check_name
from gitloop.system.atomic_write import write_atomic
from gitloop.trust.signers import Signer, read_signers
from gitloop.verdict.find_base import find_base

_ANYWAY = "where no agent runs as you, add --unattended-key"
Enrol = Callable[[str], bytes]
"""Has a person of that name make a passkey, and gives its file."""


class KeyRequest(NamedTuple):
    path: str | None
    new: bool
    unattended: bool
    ask: bool
    """Whether there is a person at a terminal, to give a new key a passphrase."""
    enrol: Enrol | None = None
    """Given if a passkey is wanted."""

    @property
    def names_a_key(self) -> bool:
        return bool(self.path or self.new or self.enrol)


def key_path(repo: Repository, request: KeyRequest) -> str:
    if request.enrol:
        return str(passkey_path(own_name(repo)))
    if request.new:
        path = key_files.unused_key_path()
        if path.resolve().is_relative_to(repo.root):
            hint = "make one elsewhere with `ssh-keygen -t ed25519 -f PATH`, and name it with --key PATH"
            raise GitloopError("bad-key", f"a new key at {path} would be inside this repository", hint=hint)
        return str(path)
    key = os.path.abspath(os.path.expanduser(request.path)) if request.path else signing_key(repo)
    if key is None:
        hint = (
            "make a passkey with --passkey or an SSH key with --new-key, name yours with --key PATH, or go --unsigned"
        )
        raise GitloopError("no-signing-key", "no signing key is configured", hint=hint)
    key_files.read_key(key, or_certificate=True)
    return key


def own_name(repo: Repository) -> str:
    name = repo.settings.get("user.email")
    if not name:
        raise GitloopError(
            "no-identity", "git has no user.email to name you by", hint="run `git config user.email YOU`"
        )
    check_name(name)
    return name


def has_listed_key(repo: Repository, signers: Sequence[Signer]) -> bool:
    """Whether the key that this clone signs with is among these."""
    path = signing_key(repo)
    key = path and stored_public_key(path)
    return bool(key and lines_for(signers, key, repo.settings.get("user.email", "")))


def passkey_of(name: str, enrol: Enrol) -> str:
    """The path of a person's passkey, which they make only if this machine has none of theirs."""
    path = passkey_path(name)
    if not os.path.lexists(path):
        key_files.require_signing()
        path.parent.mkdir(mode=0o700, exist_ok=True)
        write_atomic(path, enrol(name))
    elif not is_passkey(str(path)):
        raise GitloopError("bad-key", f"{path} is not a passkey's file", hint="move it away")
    return str(path)


def sign_with_passkey(repo: Repository, path: str, *, is_being_listed: bool = False) -> list[Finding]:
    """Makes it this clone's key, unless that would cost the person the key that they need to get it listed."""
    base = find_base(repo, WorkingTree(repo), Cache(None))
    signers = read_signers(base.policy_files)
    unlisted = why_unlisted(signers, public_key(path), own_name(repo))
    if unlisted and has_listed_key(repo, signers):
        hint = "once it is listed on the base, run `gitloop init --passkey`"
        if not is_being_listed:
            hint = (
                f"run {as_command('gitloop', 'signers', 'add', own_name(repo), '--passkey')} and sign that off; {hint}"
            )
        return [Finding("unlisted-key", "your passkey does not count yet, so you still sign with your key", hint=hint)]
    repo.configure(KEY_SETTING, path)
    return [unlisted] if unlisted else []


def set_up_key(repo: Repository, request: KeyRequest, key: str) -> list[Finding]:
    if request.enrol:
        passkey_of(own_name(repo), request.enrol)
    if request.new:
        if not (request.ask or request.unattended):
            raise _no_passphrase("there is no terminal at which to give a new key a passphrase")
        key_files.make_key(Path(key), repo.settings.get("user.email", "gitloop"), ask=request.ask)
        if key_files.is_unencrypted(key) and not request.unattended:
            for made in (key, f"{key}.pub"):
                os.unlink(made)
            raise _no_passphrase("the new key was given no passphrase, and is deleted again")
    # A key from the person's own configuration stays there. The clone's is shared with whatever runs in it.
    if request.names_a_key:
        repo.configure(KEY_SETTING, key)
    return [unprompted_key(key)] if request.new and key_files.is_unencrypted(key) else []


def why_unattended(request: KeyRequest, path: str) -> Finding | None:
    if request.unattended or not key_files.signs_unattended(path):
        return None
    private = private_path(path)
    if key_files.is_unencrypted(path):
        how = "has no passphrase"
        mend = f"give it one with {as_command('ssh-keygen', '-p', '-f', private)}"
    else:
        how = "is unlocked in ssh-agent"
        mend = f"have the agent ask each time, with {as_command('ssh-add', '-c', private)}"
    message = f"{private} {how}, so any agent that runs as you could approve its own work with it"
    return Finding(
        "unattended-key",
        message,
        hint=f"{mend}; or use --passkey, or --new-key for a key that is gitloop's alone; {_ANYWAY}",
    )


def _no_passphrase(why: str) -> GitloopError:
    hint = f"run `gitloop init --new-key` at a terminal, and give a passphrase; {_ANYWAY}"
    return GitloopError("unattended-key", f"{why}; without one, any agent could approve its own work", hint=hint)


def unprompted_key(path: str) -> Finding:
    private = private_path(path)
    message = f"{private} has no passphrase, so an agent that runs as you could sign with it"
    return Finding("unprompted-key", message, hint=f"give it one with `ssh-keygen -p -f {shlex.quote(private)}`")
