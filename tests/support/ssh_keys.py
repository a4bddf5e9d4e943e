"""Keys of every type that OpenSSH knows, and signatures in forms that its own tools would not write."""

import subprocess
from base64 import b64decode, b64encode
from hashlib import new

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import load_ssh_private_key

from tests.support.authenticator import PRESENT, Authenticator, strings

BEGIN, END = b"-----BEGIN SSH SIGNATURE-----\n", b"\n-----END SSH SIGNATURE-----\n"


def keygen(*args, stdin=b""):
    return subprocess.run(["ssh-keygen", "-q", *args], input=stdin, capture_output=True, check=True).stdout


def armoured(blob):
    return BEGIN + b64encode(blob) + END


def unarmoured(signature):
    return b64decode(signature.removeprefix(BEGIN).removesuffix(END))


def envelope(key, signature, *, namespace=b"gitloop", digest=b"sha512"):
    return armoured(b"SSHSIG" + (1).to_bytes(4) + strings(key, namespace, b"", digest, signature))


def to_be_signed(message, digest=b"sha512", *, namespace=b"gitloop"):
    return b"SSHSIG" + strings(namespace, b"", digest, new(digest.decode(), message).digest())


class FileKey:
    """One that ssh-keygen makes and signs with."""

    def __init__(self, path, *options):
        keygen("-N", "", "-f", path, *options)
        self.path, self.public = path, " ".join(path.with_suffix(".pub").read_text().split()[:2])

    def sign(self, message, *options, certificate=None):
        return keygen("-Y", "sign", "-n", "gitloop", "-f", certificate or self.path, *options, stdin=message)

    def certify(self, holder, *options):
        """The file of a certificate for another's key."""
        keygen("-s", self.path, "-I", "test", *options, holder.path.with_suffix(".pub"))
        return holder.path.with_name(f"{holder.path.name}-cert.pub")


class DeviceKey:
    """A security key, or with `webauthn` a passkey."""

    def __init__(self, path, kind, *, webauthn=False):
        self.device, self._webauthn = Authenticator(path, kind, b"localhost" if webauthn else b"ssh:"), webauthn
        self.path, self.public = path, self.device.public
        path.with_suffix(".pub").write_text(f"{self.public}\n")

    def sign(self, message, *, certificate=None):
        key = b64decode(certificate.read_text().split()[1]) if certificate else None
        return self.device.sign(message, PRESENT, webauthn=self._webauthn, key=key)


class BareKey:
    """An Ed25519 key that signs whatever it is given, and starts no program: a new one, or the one in a file."""

    def __init__(self, path=None):
        self._private = load_ssh_private_key(path.read_bytes(), None) if path else Ed25519PrivateKey.generate()
        self.point = self._private.public_key().public_bytes_raw()
        self.key = strings(b"ssh-ed25519", self.point)
        self.public = f"ssh-ed25519 {b64encode(self.key).decode()}"

    def signature(self, data):
        return strings(b"ssh-ed25519", self._private.sign(data))

    def sign(self, message, namespace=b"gitloop"):
        return envelope(self.key, self.signature(to_be_signed(message, namespace=namespace)), namespace=namespace)

    def certificate(self, holder, principals, *, name=b"test", critical=b"", extensions=b"", authority=None):
        body = strings(b"ssh-ed25519-cert-v01@openssh.com", b"nonce", holder.point) + bytes(8) + (1).to_bytes(4)
        body += strings(name, strings(*principals)) + bytes(8) + b"\xff" * 8
        body += strings(critical, extensions, b"", authority or self.key)
        return body + strings(self.signature(body))
