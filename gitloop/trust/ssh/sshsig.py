"""What `ssh-keygen -Y verify` does, by OpenSSH's PROTOCOL.sshsig, for a signature and a signer in the usual forms."""

import hashlib
import re
from base64 import b64decode, b64encode

from gitloop.trust.ssh.algorithms import check_signature
from gitloop.trust.ssh.certificate import parse_certificate
from gitloop.trust.ssh.plain_signers import admits
from gitloop.trust.ssh.wire import Reader, joined, key_text, require

_ARMOUR = re.compile(rb"-----BEGIN SSH SIGNATURE-----\n([A-Za-z0-9+/=\n]+)\n-----END SSH SIGNATURE-----\n?")
_MAGIC, _VERSION, _HASHES = b"SSHSIG", 1, (b"sha256", b"sha512")
_LONGEST = 16_384  # far beyond any real signature, and within every buffer of OpenSSH's


def key_in_process(message: bytes, file: bytes, signer: str, listing: bytes, namespace: str, moment: int) -> str | None:
    """The fingerprint of the key, if ssh-keygen would accept it. None says nothing of what ssh-keygen would do."""
    try:
        return _fingerprint(_listed_key(message, file, signer, listing, namespace.encode(), moment))
    except ValueError:
        return None


def _listed_key(message: bytes, file: bytes, signer: str, listing: bytes, namespace: bytes, moment: int) -> bytes:
    require(signer and moment > 0)  # ssh-keygen takes neither as an argument
    key, digest_name, signature = _open(_unarmoured(file), namespace)
    certificate = parse_certificate(key)
    listed = certificate.authority if certificate else key_text(key)
    require(admits(listing, listed, signer, namespace, moment, as_authority=certificate is not None))
    if certificate:
        require(not certificate.critical_options and certificate.fault(signer, moment) is None)
        check_signature(b64decode(listed.split()[1]), certificate.signature, certificate.signed)
        key = certificate.key
    digest = hashlib.new(digest_name.decode(), message).digest()
    check_signature(key, signature, _MAGIC + joined(namespace, b"", digest_name, digest))
    return key


def _unarmoured(file: bytes) -> bytes:
    found = _ARMOUR.fullmatch(file) if len(file) <= _LONGEST else None
    if found is None:
        raise ValueError("not one signature by itself")
    encoded = found[1].replace(b"\n", b"")
    blob = b64decode(encoded)
    require(b64encode(blob) == encoded)
    return blob


def _open(blob: bytes, namespace: bytes) -> tuple[bytes, bytes, bytes]:
    """The key, the name of the message's digest, and the signature proper."""
    reader = Reader(blob)
    require(reader.take(len(_MAGIC)) == _MAGIC and reader.number(4) == _VERSION)
    key, own_namespace, _reserved, digest_name, signature = (reader.string() for _ in range(5))
    reader.end()
    require(own_namespace == namespace)
    require(digest_name in _HASHES)
    return key, digest_name, signature


def _fingerprint(key: bytes) -> str:
    return f"SHA256:{b64encode(hashlib.sha256(key).digest()).decode().rstrip('=')}"
