"""The key that this clone signs with."""

import os
import re
import shlex
import subprocess
from base64 import b64decode
from itertools import islice

from gitloop.errors import GitloopError
from gitloop.formats.text import normalise
from gitloop.git.repository import Repository
from gitloop.trust.signatures import scratch_file, ssh_keygen
from gitloop.trust.ssh.wire import key_text, strings
from gitloop.trust.touch import Method, method_of_key

KEY_SETTING = "gitloop.signingKey"
KEY_HINT = f"name your SSH key with `git config {KEY_SETTING} ~/.ssh/id_ed25519`"
_KEY_TEXT = r"((?:ssh|ecdsa|sk)-\S+) +([A-Za-z0-9+/=]+)"
_PRIVATE_FILE = rb"-----BEGIN OPENSSH PRIVATE KEY-----([A-Za-z0-9+/=\s]+)"
_KEY_COMMAND_SECONDS = 30


def signing_key(repo: Repository) -> str | None:
    """The path of this person's key: `gitloop.signingKey`, else the SSH key that git signs with."""
    return _as_path(repo, repo.settings.get(KEY_SETTING.lower(), "")) or key_of_git(repo)


def key_of_git(repo: Repository) -> str | None:
    key = repo.settings.get("user.signingkey", "")
    if repo.settings.get("gpg.format") == "ssh":
        return _as_path(repo, key or _default_key(repo))
    is_a_gpg_id = "/" not in key and not key.startswith(("key::", "ssh-"))
    return None if is_a_gpg_id else _as_path(repo, key)


def _as_path(repo: Repository, setting: str) -> str | None:
    """A setting holds a path, or a public key's text."""
    text = setting.removeprefix("key::")
    if re.match(_KEY_TEXT, text):
        return scratch_file(repo, text.encode(errors="replace") + b"\n")
    return os.path.join(repo.root, os.path.expanduser(setting)) if setting else None


def _default_key(repo: Repository) -> str:
    """The first key that `gpg.ssh.defaultKeyCommand` prints. Where it prints none, as for an agent, there is none."""
    command = repo.settings.get("gpg.ssh.defaultkeycommand", "").strip()
    if not command:
        return ""
    try:
        done = subprocess.run(
            shlex.split(command), cwd=repo.root, input=b"", capture_output=True, timeout=_KEY_COMMAND_SECONDS
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return ""
    line = done.stdout.decode(errors="replace").partition("\n")[0].strip().removeprefix("key::")
    return line if done.returncode == 0 and re.match(_KEY_TEXT, line) else ""


def public_key(path: str) -> str:
    """`type base64` for a private key's file or a public one's."""
    if key := stored_public_key(path):
        return key
    result = ssh_keygen("-y", "-f", path)
    if result.returncode:
        raise GitloopError("bad-key", f"{path} is not an SSH key: {last_words(result)}", hint=KEY_HINT)
    return " ".join(result.stdout.decode().split()[:2])


def stored_public_key(path: str) -> str | None:
    """The same, if it can be read with no passphrase."""
    for candidate in filter(os.path.isfile, (f"{path}.pub", path)):
        with open(candidate, "rb") as file:
            data = normalise(file.read(65536))
        if found := re.match(_KEY_TEXT.encode(), data):
            return b" ".join(found.groups()).decode(errors="replace")
        if found := re.match(_PRIVATE_FILE, data):
            return _public_half(found[1])
    return None


def _public_half(armoured: bytes) -> str | None:
    """OpenSSH keeps it in the clear, after the cipher, the way from a passphrase to its key, and a count."""
    try:
        data = b64decode(armoured).removeprefix(b"openssh-key-v1\0")
        cipher, derivation, options = islice(strings(data), 3)
        (key,) = islice(strings(data[3 * 4 + len(cipher + derivation + options) + 4 :]), 1)
        return key_text(key)
    except ValueError:
        return None


def key_method(key: str) -> Method | None:
    """For `type base64`. None if that is not a key."""
    try:
        return method_of_key(b64decode(key.partition(" ")[2]))
    except ValueError:
        return None


def private_path(path: str) -> str:
    """Where ssh-keygen looks for the private half of a public key or a certificate."""
    return re.sub(r"(-cert)?\.pub$", "", path)


def last_words(result: subprocess.CompletedProcess[bytes]) -> str:
    return (result.stderr.decode(errors="replace").strip().splitlines() or ["no reason given"])[-1]
