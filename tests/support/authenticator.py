"""An authenticator in software, which signs with whatever flags a test asks for. See OpenSSH's PROTOCOL.u2f."""

import subprocess
from base64 import b64encode, urlsafe_b64encode
from hashlib import sha256, sha512

from tests.support.tools import need

ECDSA, ED25519 = b"sk-ecdsa-sha2-nistp256@openssh.com", b"sk-ssh-ed25519@openssh.com"
PRESENT, VERIFIED = 0x01, 0x04


def openssl(*args, stdin=b""):
    return subprocess.run([need("openssl"), *args], input=stdin, capture_output=True, check=True).stdout


def strings(*parts):
    return b"".join(len(part).to_bytes(4) + part for part in parts)


class Authenticator:
    """`application` is `ssh:` for a security key, and `localhost` for a passkey."""

    def __init__(self, path, kind=ECDSA, application=b"ssh:"):
        self._path, self._kind, self._application = path, kind, application
        algorithm = ("EC", "-pkeyopt", "ec_paramgen_curve:P-256") if kind == ECDSA else ("ED25519",)
        openssl("genpkey", "-out", path, "-algorithm", *algorithm)
        der = openssl("pkey", "-in", path, "-pubout", "-outform", "DER")
        self.fields = (b"nistp256", der[-65:], application) if kind == ECDSA else (der[-32:], application)
        self.key = strings(kind, *self.fields)
        self.public = f"{kind.decode()} {b64encode(self.key).decode()}"

    def sign(self, message, flags, *, webauthn=False, key=None, origin=b"http://localhost:1", extensions=b""):
        """`key` is what the signature holds in place of the public key, such as a certificate."""
        scope = strings(b"gitloop", b"", b"sha512")
        data, kind, more = b"SSHSIG" + scope + strings(sha512(message).digest()), self._kind, b""
        if webauthn:
            challenge = urlsafe_b64encode(data).rstrip(b"=")
            data = b'{"type":"webauthn.get","challenge":"%s","origin":"%s"}' % (challenge, origin)
            kind, more = b"webauthn-" + kind, strings(origin, data, extensions)
        state = bytes([flags]) + (7).to_bytes(4)
        numbers = self._numbers(sha256(self._application).digest() + state + extensions + sha256(data).digest())
        signature = strings(kind, numbers) + state + more
        blob = b"SSHSIG" + (1).to_bytes(4) + strings(key or self.key) + scope + strings(signature)
        return b"-----BEGIN SSH SIGNATURE-----\n" + b64encode(blob) + b"\n-----END SSH SIGNATURE-----\n"

    def _numbers(self, data):
        file = self._path.with_suffix(".data")
        file.write_bytes(data)
        if self._kind == ED25519:
            return openssl("pkeyutl", "-sign", "-rawin", "-inkey", self._path, "-in", file)
        der = openssl("dgst", "-sha256", "-sign", self._path, file)
        return strings(der[4 : 4 + der[3]], der[6 + der[3] :])
