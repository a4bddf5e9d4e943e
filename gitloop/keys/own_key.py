"""The key that this clone signs with."""

import os
import re
import subprocess

from gitloop.errors import GitloopError
from gitloop.formats.text import normalise
from gitloop.git.repository import Repository
from gitloop.trust.signatures import NAMESPACE, scratch_file, ssh_keygen

KEY_SETTING = "gitloop.signingKey"


def signing_key(repo: Repository) -> str | None:
    """The path of this person's key: `gitloop.signingKey`, else an SSH `user.signingkey`."""
    key = repo.settings.get(KEY_SETTING.lower())
    if not key:
        key = repo.settings.get("user.signingkey", "")
        # Any other value is the id of a GPG key.
        if repo.settings.get("gpg.format") != "ssh" and "/" not in key and not key.startswith(("key::", "ssh-")):
            return None
    if key.startswith(("key::", "ssh-")) and " " in key:
        return scratch_file(repo, key.removeprefix("key::").encode() + b"\n")
    return os.path.join(repo.root, os.path.expanduser(key)) if key else None


def public_key(path: str) -> str:
    """`type base64` for a private key's file or a public one's."""
    for candidate in (f"{path}.pub", path):
        if os.path.isfile(candidate):
            with open(candidate, "rb") as file:
                if found := re.match(rb"((?:ssh|ecdsa|sk)-\S+) +([A-Za-z0-9+/=]+)", normalise(file.read(65536))):
                    return b" ".join(found.groups()).decode()
    result = ssh_keygen("-y", "-f", path)
    if result.returncode:
        raise GitloopError("bad-key", f"{path} is not an SSH key: {_said(result)}", hint=_KEY_HINT)
    return " ".join(result.stdout.decode().split()[:2])


def sign(key: str, message: bytes) -> bytes:
    # From stdin to stdout: given a file, ssh-keygen keeps an old signature beside it and still exits 0.
    result = ssh_keygen("-Y", "sign", "-n", NAMESPACE, "-f", key, stdin=message)
    if result.returncode:
        raise GitloopError("bad-key", f"cannot sign with {key}: {_said(result)}", hint=_KEY_HINT)
    return result.stdout


_KEY_HINT = f"name your SSH key with `git config {KEY_SETTING} ~/.ssh/id_ed25519`"


def _said(result: subprocess.CompletedProcess[bytes]) -> str:
    return (result.stderr.decode(errors="replace").strip().splitlines() or ["no reason given"])[-1]
