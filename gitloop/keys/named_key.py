"""Which of a person's listed keys a user means."""

from collections.abc import Sequence

from gitloop.errors import GitloopError
from gitloop.keys.key_files import fingerprint, read_key


def named_key(given: str, name: str, keys: Sequence[str]) -> str:
    """`given` is a fingerprint, a key's file or a public key's text."""
    wanted = given.strip() if given.strip().startswith("SHA256:") else fingerprint(read_key(given))
    known = {digest: key for key in keys if (digest := fingerprint(key))}
    if wanted is None or wanted not in known:
        hint = f"give one of theirs: {', '.join(known)}" if known else "leave out --key: their lines hold no whole key"
        raise GitloopError("unknown-signer", f"{name} is not listed with the key {wanted}", hint=hint)
    return known[wanted]
