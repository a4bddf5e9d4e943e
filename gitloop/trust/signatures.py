"""Verifies signatures: in this process where that can vouch for one, and otherwise with OpenSSH's `ssh-keygen`."""

import os
import re
import subprocess
import time
from functools import lru_cache
from hashlib import sha256

from gitloop.cache import Cache
from gitloop.errors import GitloopError
from gitloop.formats.text import normalise
from gitloop.git.repository import Repository

NAMESPACE = "gitloop"


def ssh_keygen(*args: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        # An expiry date without a zone must mean the same everywhere.
        return subprocess.run(["ssh-keygen", *args], input=stdin, capture_output=True, env={**os.environ, "TZ": "UTC"})
    except FileNotFoundError:
        hint = "install OpenSSH 8.7 or later (the openssh-client package)"
        raise GitloopError("missing-program", "ssh-keygen is not on PATH; records need it", hint=hint) from None


class Keyring:
    """An allowed_signers file. Dates in it, and in certificates, are read at `moment` (seconds since 1970), or now."""

    def __init__(self, repo: Repository, allowed_signers: bytes, cache: Cache, moment: int | None = None) -> None:
        self._cache = cache
        self._repo, self._allowed, self._moment = repo, normalise(allowed_signers), moment
        # A certificate carries dates of its own.
        self.depends_on_time = any(word in self._allowed.lower() for word in (b"valid-", b"cert-authority"))

    def verify(self, message: bytes, signature: bytes, signer: str) -> str | None:
        """The fingerprint of the key, if it is listed for the signer and made this signature."""
        if not signer.isprintable():
            return None
        if self.depends_on_time or not self._cache.enabled:
            return self._ask(message, signature, signer)
        key = ("signature", signer, *(sha256(part).hexdigest() for part in (self._allowed, message, signature)))
        found: str | None = self._cache.get(*key)
        if found is None:
            found = self._ask(message, signature, signer)
            if found:
                self._cache.put(found, *key)
        return found

    def _ask(self, message: bytes, signature: bytes, signer: str) -> str | None:
        moment = None
        if self.depends_on_time:
            moment = int(time.time()) if self._moment is None else self._moment
        return _key(self._repo, normalise(message), normalise(signature), signer, self._allowed, moment)


@lru_cache(maxsize=256)  # one command judges an item several times
def _key(
    repo: Repository, message: bytes, signature: bytes, signer: str, listing: bytes, moment: int | None
) -> str | None:
    """This process only ever says yes, so what it cannot read still verifies. A listing with no dates has no moment."""
    from gitloop.trust.ssh.sshsig import key_in_process

    when = int(time.time()) if moment is None else moment
    key = key_in_process(message, signature, signer, listing, NAMESPACE, when)
    return key or key_by_ssh_keygen(repo, message, signature, signer, listing, moment)


def key_by_ssh_keygen(
    repo: Repository, message: bytes, signature: bytes, signer: str, listing: bytes, moment: int | None
) -> str | None:
    args = ["-Y", "verify", "-n", NAMESPACE, "-I", signer]
    args += ["-f", scratch_file(repo, listing), "-s", scratch_file(repo, signature)]
    if moment is not None:
        args.append(time.strftime("-Overify-time=%Y%m%d%H%M%S", time.gmtime(moment)))
    result = ssh_keygen(*args, stdin=message)
    found = re.search(rb" key (SHA256:\S+)\s*\Z", result.stdout)
    return found[1].decode() if result.returncode == 0 and found else None


def scratch_file(repo: Repository, content: bytes) -> str:
    path = os.path.join(repo.scratch_dir, sha256(content).hexdigest())
    if os.path.exists(path):
        return path
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
    return path
