"""The key that `init` is given or makes. It must not be one with which an agent could approve its own work."""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

from gitloop.errors import Finding, GitloopError, as_command
from gitloop.git.repository import Repository
from gitloop.keys import key_files
from gitloop.keys.own_key import KEY_SETTING, signing_key
from gitloop.trust.policy import SIGNERS_PATH

_ANYWAY = "where no agent runs as you, add --unattended-key"


class KeyRequest(NamedTuple):
    path: str | None
    new: bool
    unattended: bool
    ask: bool
    """Whether there is a person at a terminal, to give a new key a passphrase."""


def key_path(repo: Repository, request: KeyRequest) -> str:
    if request.new:
        path = key_files.unused_key_path()
        if path.resolve().is_relative_to(repo.root):
            hint = "make one elsewhere with `ssh-keygen -t ed25519 -f PATH`, and name it with --key PATH"
            raise GitloopError("bad-key", f"a new key at {path} would be inside this repository", hint=hint)
        return str(path)
    key = os.path.abspath(os.path.expanduser(request.path)) if request.path else signing_key(repo)
    if key is None:
        hint = "use your SSH key with --key PATH, make one with --new-key, or go without signatures with --unsigned"
        raise GitloopError("no-signing-key", "no signing key is configured", hint=hint)
    key_files.read_key(key)
    return key


def set_up_key(repo: Repository, request: KeyRequest, key: str) -> list[Finding]:
    if request.new:
        if not (request.ask or request.unattended):
            raise _no_passphrase("there is no terminal at which to give a new key a passphrase")
        key_files.make_key(Path(key), repo.settings.get("user.email", "gitloop"), ask=request.ask)
        if key_files.is_unencrypted(key) and not request.unattended:
            for made in (key, f"{key}.pub"):
                os.unlink(made)
            raise _no_passphrase("the new key was given no passphrase, and is deleted again")
    # A key from the person's own configuration stays there. The clone's is shared with whatever runs in it.
    if request.path or request.new:
        repo.configure(KEY_SETTING, key)
    return [unprompted_key(key)] if request.new and key_files.is_unencrypted(key) else []


def why_unattended(request: KeyRequest, path: str) -> Finding | None:
    if request.unattended or not key_files.signs_unattended(path):
        return None
    private = path.removesuffix(".pub")
    if key_files.is_unencrypted(path):
        how = "has no passphrase"
        mend = f"give it one with {as_command('ssh-keygen', '-p', '-f', private)}"
    else:
        how = "is unlocked in ssh-agent"
        mend = f"have the agent ask each time, with {as_command('ssh-add', '-c', private)}"
    message = f"{private} {how}, so any agent that runs as you could approve its own work with it"
    return Finding("unattended-key", message, hint=f"{mend}; or make a key for gitloop alone with --new-key; {_ANYWAY}")


def _no_passphrase(why: str) -> GitloopError:
    hint = f"run `gitloop init --new-key` at a terminal, and give a passphrase; {_ANYWAY}"
    return GitloopError("unattended-key", f"{why}; without one, any agent could approve its own work", hint=hint)


def unprompted_key(path: str) -> Finding:
    private = path.removesuffix(".pub")
    message = f"{private} has no passphrase, so an agent that runs as you could sign with it"
    return Finding("unprompted-key", message, hint=f"give it one with `ssh-keygen -p -f {shlex.quote(private)}`")


def unlisted_key(repo: Repository, public: str) -> Finding:
    command = shlex.join(["gitloop", "signers", "add", repo.settings.get("user.email") or "NAME", public])
    message = f"your key is not in the base's {SIGNERS_PATH}, so you cannot approve yet"
    return Finding("unlisted-key", message, hint=f"a listed person runs `{command}`, and lands that change")
