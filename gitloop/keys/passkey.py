"""A passkey as an SSH key: what a browser is asked, and the key and the signatures that its answers make.

The private half stays in the authenticator. Its file is a public key's, with the credential's id as the comment.
Bytes go to and from the page in base64, and `web/passkey.js` is the other end.
"""

import os
import re
from base64 import b64decode, b64encode
from hashlib import sha512
from pathlib import Path
from tempfile import NamedTemporaryFile
from textwrap import wrap
from typing import Any
from urllib.parse import quote

from gitloop.errors import GitloopError, Refusal
from gitloop.keys.own_key import key_method, public_key, stored_public_key
from gitloop.trust.signatures import NAMESPACE, ssh_keygen
from gitloop.trust.ssh.wire import joined
from gitloop.trust.touch import BEGIN, END, WITHOUT_TOUCH, Method, lacks_touch

_KEY_TYPE = b"sk-ecdsa-sha2-nistp256@openssh.com"
_SITE = "localhost"
_ES256 = -7
# How a P-256 key begins in DER. Its point follows.
_P256_PREFIX = bytes.fromhex("3059301306072a8648ce3d020106082a8648ce3d030107034200")
_POINT_BYTES = 65
_CREDENTIAL = "passkey:"
_SCOPE = (NAMESPACE.encode(), b"", b"sha512")


def is_passkey(path: str | None) -> bool:
    """For the path of a signing key, such as `SigningIdentity.key`."""
    return path is not None and key_method(stored_public_key(path) or "") is Method.PASSKEY


def passkey_path(name: str) -> Path:
    """Where a person's passkey is kept, for all of their repositories."""
    return Path.home() / ".ssh" / f"gitloop_passkey_{quote(name, safe='@+')[:200]}.pub"


def creation_options(name: str) -> dict[str, Any]:
    """For `createPasskey`. The user's id is new each time, or the authenticator would replace an earlier passkey."""
    return {
        "rp": {"id": _SITE, "name": "gitloop"},
        "user": {"id": _encoded(os.urandom(16)), "name": f"{name} (gitloop)", "displayName": f"{name} (gitloop)"},
        "challenge": _encoded(os.urandom(32)),
        "pubKeyCredParams": [{"type": "public-key", "alg": _ES256}],
        "authenticatorSelection": {"residentKey": "preferred", "userVerification": "required"},
    }


def key_file(credential: object) -> bytes:
    """A passkey's file, from what `createPasskey` gave."""
    identifier, der = _decoded(credential, "id"), _decoded(credential, "publicKey")
    point = der.removeprefix(_P256_PREFIX)
    if not der.startswith(_P256_PREFIX) or len(point) != _POINT_BYTES:
        raise _bad_answer("its key is not ECDSA on P-256")
    key = joined(_KEY_TYPE, b"nistp256", point, _SITE.encode())
    return b"%s %s %s%s\n" % (_KEY_TYPE, b64encode(key), _CREDENTIAL.encode(), b64encode(identifier))


def request_options(path: str, message: bytes) -> dict[str, Any]:
    """For `signWithPasskey`. If the file has no credential's id, the browser offers the passkeys that it knows."""
    file = Path(path if os.path.isfile(path) else f"{path}.pub").read_text("ascii", errors="replace")
    identifiers = re.findall(rf" {_CREDENTIAL}([A-Za-z0-9+/]+=*)", file)
    return {
        "rpId": _SITE,
        "challenge": _encoded(b"SSHSIG" + joined(*_SCOPE, sha512(message).digest())),
        "allowCredentials": [{"type": "public-key", "id": identifier} for identifier in identifiers],
        "userVerification": "required",
    }


def ssh_signature(path: str, assertion: object) -> bytes:
    """The armoured signature, from what `signWithPasskey` gave. It is not checked."""
    client_data, signed = _decoded(assertion, "clientDataJSON"), _decoded(assertion, "authenticatorData")
    flags_and_counter, extensions = signed[32:37], signed[37:]
    signature = (
        joined(b"webauthn-" + _KEY_TYPE, joined(*_numbers(_decoded(assertion, "signature"))))
        + flags_and_counter
        + joined(_origin(client_data), client_data, extensions)
    )
    key = b64decode(public_key(path).split()[1])
    blob = b"SSHSIG" + (1).to_bytes(4) + joined(key, *_SCOPE, signature)
    return BEGIN + b"\n" + "\n".join(wrap(_encoded(blob), 70)).encode() + END + b"\n"


def checked_signature(path: str, message: bytes, assertion: object) -> bytes:
    """The same, once it is known to be this passkey's, of this message, and made with a touch."""
    signature = ssh_signature(path, assertion)
    with NamedTemporaryFile() as stored:
        stored.write(signature)
        stored.flush()
        checked = ssh_keygen("-Y", "check-novalidate", "-n", NAMESPACE, "-s", stored.name, stdin=message)
    if checked.returncode:
        raise _bad_answer("ssh-keygen does not accept it (is it another passkey's, or is OpenSSH older than 8.4?)")
    require_touch(signature)
    return signature


def require_touch(signature: bytes) -> None:
    if lacks_touch(signature):
        hint = "sign with a passkey that asks for a fingerprint, a face or a PIN, or a security key that needs a touch"
        raise Refusal("no-touch", f"the signature was made {WITHOUT_TOUCH}", hint=hint)


def _numbers(der: bytes) -> tuple[bytes, bytes]:
    """ECDSA's r and s. DER spells an integer as SSH does."""
    if len(der) < 8 or (der[0], der[2]) != (0x30, 0x02):
        raise _bad_answer("its signature is not ECDSA's")
    end_of_r = 4 + der[3]
    return der[4:end_of_r], der[end_of_r + 2 :]


def _origin(client_data: bytes) -> bytes:
    found = re.search(rb'"origin":"([^"]*)"', client_data)
    if not found:
        raise _bad_answer("it names no origin")
    return found[1]


def _encoded(data: bytes) -> str:
    return b64encode(data).decode()


def _decoded(answer: Any, field: str) -> bytes:
    try:
        return b64decode(answer[field], validate=True)
    except (KeyError, TypeError, ValueError):
        raise _bad_answer(f"it has no `{field}`") from None


def _bad_answer(why: str) -> GitloopError:
    hint = "try again, or with another browser or authenticator"
    return GitloopError("bad-key", f"the passkey's answer cannot be used: {why}", hint=hint)
