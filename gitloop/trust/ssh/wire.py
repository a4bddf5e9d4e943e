"""The binary encoding of SSH's keys and signatures, from RFC 4251."""

from base64 import b64encode
from collections.abc import Iterator


def require(condition: object) -> None:
    if not condition:
        raise ValueError("not a good signature in the usual form")


class Reader:
    """Raises ValueError for a field that is cut short, or that has a second spelling."""

    def __init__(self, data: bytes) -> None:
        self._data, self.position = data, 0

    def take(self, size: int) -> bytes:
        start, self.position = self.position, self.position + size
        require(self.position <= len(self._data))
        return self._data[start : self.position]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size))

    def string(self) -> bytes:
        return self.take(self.number(4))

    def text(self) -> bytes:
        """A string that OpenSSH reads as C does, up to a NUL."""
        found = self.string()
        require(b"\0" not in found)
        return found

    def integer(self) -> int:
        """A positive one, in its shortest form."""
        spelt = self.string()
        value = int.from_bytes(spelt)
        require(len(spelt) == value.bit_length() // 8 + 1)
        return value

    @property
    def has_more(self) -> bool:
        return self.position < len(self._data)

    def end(self) -> None:
        require(not self.has_more)


def strings(data: bytes) -> Iterator[bytes]:
    """SSH's strings, each after its length, as far as they are whole."""
    while len(data) >= (end := 4 + int.from_bytes(data[:4])):
        yield data[4:end]
        data = data[end:]


def joined(*parts: bytes) -> bytes:
    """Each as a string."""
    return b"".join(len(part).to_bytes(4) + part for part in parts)


def key_text(key: bytes) -> str:
    """`type base64`, from a public key's bytes."""
    return f"{Reader(key).string().decode()} {b64encode(key).decode()}"
