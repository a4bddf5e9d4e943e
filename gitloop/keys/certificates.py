"""What a person's SSH certificate says, for advice. Whether one counts is for ssh-keygen to say."""

from base64 import b64decode
from io import BytesIO
from typing import NamedTuple

from gitloop.errors import GitloopError
from gitloop.keys.own_key import key_text
from gitloop.trust.touch import strings

# How many strings the certified key takes, by the start of the certificate's type.
_KEY_STRINGS = {"ssh-ed25519": 1, "ssh-rsa": 2, "ssh-dss": 4, "ecdsa": 2, "sk-ssh-ed25519": 2, "sk-ecdsa": 3}


class Certificate(NamedTuple):
    principals: tuple[str, ...]
    valid_from: int
    valid_until: int
    authority: str
    """Its key, as `type base64`."""

    def fault(self, name: str, moment: float) -> str | None:
        """Why it cannot sign for a name at a time, in seconds since 1970."""
        if name not in self.principals:
            return f"is for {', '.join(self.principals) or 'no one'}, and git's user.email is {name or 'not set'}"
        if moment < self.valid_from:
            return "is not valid yet"
        if moment >= self.valid_until:
            return "has expired"
        return None


def read_certificate(key: str) -> Certificate | None:
    """From `type base64`. None for a key that is not a certificate."""
    kind, _, encoded = key.partition(" ")
    if "-cert-" not in kind:
        return None
    try:
        (key_strings,) = (count for start, count in _KEY_STRINGS.items() if kind.startswith(start))
        return _parse(BytesIO(b64decode(encoded)), key_strings)
    except ValueError:
        raise GitloopError("bad-key", "that is not a whole certificate", hint="have it issued again") from None


def _parse(data: BytesIO, key_strings: int) -> Certificate:
    """The fields are those of OpenSSH's PROTOCOL.certkeys."""

    def number(size: int) -> int:
        return int.from_bytes(data.read(size))

    def texts(count: int) -> list[bytes]:
        return [data.read(number(4)) for _ in range(count)]

    _kind, _nonce, *_key = texts(2 + key_strings)
    _serial, _user_or_host = number(8), number(4)
    _id, principals = texts(2)
    valid_from, valid_until = number(8), number(8)
    _options, _extensions, _reserved, authority = texts(4)
    names = tuple(name.decode(errors="replace") for name in strings(principals))
    return Certificate(names, valid_from, valid_until, key_text(authority))
