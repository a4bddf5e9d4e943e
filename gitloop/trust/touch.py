"""Whether a person was there when a signature was made. An authenticator signs that, and ssh-keygen ignores it."""

from binascii import a2b_base64
from enum import StrEnum
from itertools import islice

from gitloop.formats.text import normalise
from gitloop.trust.ssh.wire import strings

BEGIN, END = b"-----BEGIN SSH SIGNATURE-----", b"\n-----END SSH SIGNATURE-----"
WITHOUT_TOUCH = "without a touch, or by a passkey that did not check who gave it"
_PRESENT, _VERIFIED = 0x01, 0x04
# Which string of an authenticator's public key names what the key was made for.
_APPLICATION_AT = {
    b"sk-ssh-ed25519@openssh.com": 2,
    b"sk-ssh-ed25519-cert-v01@openssh.com": 3,
    b"sk-ecdsa-sha2-nistp256@openssh.com": 3,
    b"sk-ecdsa-sha2-nistp256-cert-v01@openssh.com": 4,
}


class Method(StrEnum):
    PASSKEY = "passkey"
    SECURITY_KEY = "security key"
    CERTIFICATE = "certificate"
    KEY = "key"


def method_of(signature: bytes) -> Method | None:
    """How a `.sig` file says that it was made, or None if it holds no signature. This verifies nothing."""
    try:
        return _method_and_flags(signature)[0]
    except ValueError:
        return None


def lacks_touch(signature: bytes) -> bool:
    """For a signature that has been verified, and so its flags too."""
    try:
        method, flags = _method_and_flags(signature)
    except ValueError:
        return True
    needed = {Method.PASSKEY: _PRESENT | _VERIFIED, Method.SECURITY_KEY: _PRESENT}.get(method, 0)
    return flags & needed != needed


def method_of_key(key: bytes) -> Method:
    """OpenSSH makes a security key only for an application that starts with `ssh:`, which no browser can name."""
    (kind,) = islice(strings(key), 1)
    if kind in _APPLICATION_AT:
        (application,) = islice(strings(key), _APPLICATION_AT[kind], _APPLICATION_AT[kind] + 1)
        return Method.SECURITY_KEY if application.startswith(b"ssh:") else Method.PASSKEY
    return Method.CERTIFICATE if b"-cert-" in kind else Method.KEY


def _method_and_flags(file: bytes) -> tuple[Method, int]:
    """Reads the first armour, as ssh-keygen does.

    The key decides what is needed, and not the signature's type: OpenSSH takes either type from a passkey.
    """
    blob = a2b_base64(normalise(file).removeprefix(BEGIN).partition(END)[0])
    key, _namespace, _reserved, _hash, signature = islice(strings(blob[len(b"SSHSIG") + 4 :]), 5)
    kind, numbers = islice(strings(signature), 2)
    flags = signature[4 + len(kind) + 4 + len(numbers) :][:1]
    method = method_of_key(key)
    if flags and method not in (Method.PASSKEY, Method.SECURITY_KEY):
        raise ValueError("OpenSSH knows an authenticator's key by other names too, such as ED25519-SK")
    return method, int.from_bytes(flags)
