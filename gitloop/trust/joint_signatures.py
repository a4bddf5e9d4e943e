"""One signature for several records, so that they cost one touch or one passphrase.

What is signed is then a list of the records' digests. Each record's `.sig` file holds the signature and, after it, that
list. No record can be taken for a list, nor a list for a record: a record has no key of this name.
"""

from collections.abc import Sequence

from gitloop.formats.text import exact_digest, normalise

_HEADING = b"gitloop records signed together, by SHA-256:\n"
_END = b"-----END SSH SIGNATURE-----\n"


def message_for(records: Sequence[bytes]) -> bytes:
    if len(records) == 1:
        return records[0]
    return _HEADING + b"".join(map(_line, records))


def signature_file(records: Sequence[bytes], signature: bytes) -> bytes:
    if len(records) == 1:
        return signature
    return normalise(signature).rstrip() + b"\n" + message_for(records)


def signed_message(record: bytes, file: bytes) -> tuple[bytes, bytes]:
    """The message and the signature that must verify, for a record to count."""
    signature, end, listed = normalise(file).partition(_END)
    if listed.startswith(_HEADING) and b"\n" + _line(record) in listed:
        return listed, signature + end
    return record, file


def _line(record: bytes) -> bytes:
    return f"{exact_digest(record)}\n".encode()
