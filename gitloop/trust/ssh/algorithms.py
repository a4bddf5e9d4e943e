"""Whether a key signed some bytes, for each type of key. An authenticator's forms are in OpenSSH's PROTOCOL.u2f."""

from base64 import urlsafe_b64encode
from hashlib import sha256

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ed25519

from gitloop.trust.ssh.wire import Reader, require

_ED25519, _RSA = b"ssh-ed25519", b"ssh-rsa"
_SK_ED25519, _SK_ECDSA = b"sk-ssh-ed25519@openssh.com", b"sk-ecdsa-sha2-nistp256@openssh.com"
_WEBAUTHN = b"webauthn-" + _SK_ECDSA
_HAS_CREDENTIAL, _HAS_EXTENSIONS = 0x40, 0x80


def check_signature(key: bytes, signature: bytes, data: bytes) -> None:
    """Raises ValueError unless the key made it. A certificate is no key here."""
    key_fields, signature_fields = Reader(key), Reader(signature)
    try:
        _check(key_fields, signature_fields, data)
    except (InvalidSignature, UnsupportedAlgorithm) as error:
        raise ValueError("the key did not make this signature") from error
    key_fields.end()
    signature_fields.end()


def _check(key: Reader, signature: Reader, data: bytes) -> None:
    kind, algorithm, numbers = key.string(), signature.string(), signature.string()
    if kind == _RSA:
        from gitloop.trust.ssh.rsa_and_ecdsa import check_rsa

        check_rsa(key, algorithm, numbers, data)
        return
    require(algorithm == kind or (kind, algorithm) == (_SK_ECDSA, _WEBAUTHN))
    if kind in (_ED25519, _SK_ED25519):
        point = key.string()
        if kind == _SK_ED25519:
            data = _as_an_authenticator_signs(key.text(), algorithm, signature, data)
        ed25519.Ed25519PublicKey.from_public_bytes(point).verify(numbers, data)
        return
    from gitloop.trust.ssh.rsa_and_ecdsa import check_ecdsa

    curve, point = key.string(), key.string()
    require(kind == b"ecdsa-sha2-" + curve or (kind, curve) == (_SK_ECDSA, b"nistp256"))
    if kind == _SK_ECDSA:
        data = _as_an_authenticator_signs(key.text(), algorithm, signature, data)
    check_ecdsa(curve, point, Reader(numbers), data)


def _as_an_authenticator_signs(application: bytes, algorithm: bytes, signature: Reader, data: bytes) -> bytes:
    flags, counter, extensions = signature.take(1), signature.take(4), b""
    if algorithm == _WEBAUTHN:
        origin, client_data, extensions = signature.text(), signature.string(), signature.string()
        require(not flags[0] & _HAS_CREDENTIAL)
        require(bool(flags[0] & _HAS_EXTENSIONS) == bool(extensions))
        require(b'"' not in origin)
        challenge = urlsafe_b64encode(data).rstrip(b"=")
        require(client_data.startswith(b'{"type":"webauthn.get","challenge":"%s","origin":"%s"' % (challenge, origin)))
        data = client_data
    return sha256(application).digest() + flags + counter + extensions + sha256(data).digest()
