"""The algorithms other than Ed25519. They are slow to import, and a commit should not wait for one that no key uses."""

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature

from gitloop.trust.ssh.wire import Reader, require

_CURVES: dict[bytes, tuple[ec.EllipticCurve, hashes.HashAlgorithm]] = {
    b"nistp256": (ec.SECP256R1(), hashes.SHA256()),
    b"nistp384": (ec.SECP384R1(), hashes.SHA384()),
    b"nistp521": (ec.SECP521R1(), hashes.SHA512()),
}
_RSA_HASHES = {b"rsa-sha2-256": hashes.SHA256(), b"rsa-sha2-512": hashes.SHA512()}
_RSA_EXPONENT, _RSA_BITS = 65537, range(2048, 16385)  # some systems' OpenSSH refuses a shorter key
_UNCOMPRESSED = b"\x04"


def check_rsa(key: Reader, algorithm: bytes, number: bytes, data: bytes) -> None:
    exponent, modulus = key.integer(), key.integer()
    require(algorithm in _RSA_HASHES)
    require(exponent == _RSA_EXPONENT and modulus.bit_length() in _RSA_BITS)
    public = rsa.RSAPublicNumbers(exponent, modulus).public_key()
    public.verify(number, data, padding.PKCS1v15(), _RSA_HASHES[algorithm])


def check_ecdsa(name: bytes, point: bytes, numbers: Reader, data: bytes) -> None:
    require(name in _CURVES and point.startswith(_UNCOMPRESSED))
    curve, digest = _CURVES[name]
    signature = encode_dss_signature(numbers.integer(), numbers.integer())
    numbers.end()
    ec.EllipticCurvePublicKey.from_encoded_point(curve, point).verify(signature, data, ec.ECDSA(digest))
