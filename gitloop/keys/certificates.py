"""What a person's SSH certificate says, for advice."""

from base64 import b64decode
from contextlib import suppress

from gitloop.errors import GitloopError
from gitloop.trust.ssh.certificate import Certificate, parse_certificate


def read_certificate(key: str) -> Certificate | None:
    """From `type base64`. None for a key that is not a certificate."""
    kind, _, encoded = key.partition(" ")
    if "-cert-" not in kind:
        return None
    with suppress(ValueError):
        if certificate := parse_certificate(b64decode(encoded)):
            return certificate
    raise GitloopError("bad-key", "that is not a whole certificate", hint="have it issued again")
