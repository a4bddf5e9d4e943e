"""An SSH certificate. The fields are those of OpenSSH's PROTOCOL.certkeys."""

from typing import NamedTuple

from gitloop.trust.ssh.wire import Reader, joined, key_text, require

_SUFFIX = b"-cert-v01@openssh.com"
_USER, _MOST_PRINCIPALS = 1, 256
# How many strings follow the type of a key.
_KEY_STRINGS = {
    b"ssh-ed25519": 1,
    b"ssh-rsa": 2,
    b"ssh-dss": 4,
    b"ecdsa-sha2-nistp256": 2,
    b"ecdsa-sha2-nistp384": 2,
    b"ecdsa-sha2-nistp521": 2,
    b"sk-ssh-ed25519@openssh.com": 2,
    b"sk-ecdsa-sha2-nistp256@openssh.com": 3,
}
_CERTIFIED = {kind.removesuffix(b"@openssh.com") + _SUFFIX: kind for kind in _KEY_STRINGS}


class Certificate(NamedTuple):
    key: bytes
    """The one that it certifies."""
    is_for_a_user: bool
    principals: tuple[str, ...]
    valid_from: int
    valid_until: int
    critical_options: bytes
    authority: str
    """Its key, as `type base64`."""
    signed: bytes
    signature: bytes
    """The authority's, of `signed`."""

    def fault(self, name: str, moment: float) -> str | None:
        """Why it cannot sign for a name at a time, in seconds since 1970."""
        if not self.is_for_a_user:
            return "is a host's, and not a person's"
        if name not in self.principals:
            return f"is for {', '.join(self.principals) or 'no one'}, and git's user.email is {name or 'not set'}"
        if moment < self.valid_from:
            return "is not valid yet"
        if moment >= self.valid_until:
            return "has expired"
        return None


def parse_certificate(data: bytes) -> Certificate | None:
    """None for a key that is not a certificate. Its signature is not checked."""
    reader = Reader(data)
    kind = _CERTIFIED.get(reader.string())
    if kind is None:
        return None
    _nonce = reader.string()
    key = joined(kind, *(reader.string() for _ in range(_KEY_STRINGS[kind])))
    _serial, holder, _id = reader.number(8), reader.number(4), reader.text()
    principals = _principals(Reader(reader.string()))
    valid_from, valid_until = reader.number(8), reader.number(8)
    critical_options, extensions = reader.string(), Reader(reader.string())
    while extensions.has_more:
        _name, _value = extensions.string(), extensions.string()
    _reserved, authority = reader.string(), key_text(reader.string())
    signed, signature = data[: reader.position], reader.string()
    reader.end()
    return Certificate(
        key, holder == _USER, principals, valid_from, valid_until, critical_options, authority, signed, signature
    )


def _principals(reader: Reader) -> tuple[str, ...]:
    names: list[str] = []
    while reader.has_more:
        require(len(names) < _MOST_PRINCIPALS)
        names.append(reader.text().decode(errors="surrogateescape"))
    return tuple(names)
