"""How a command gets a person's signature, and a new passkey."""

from collections.abc import Sequence
from functools import partial

from gitloop.cli.terminal import Terminal
from gitloop.keys.identity import SigningIdentity
from gitloop.keys.own_key import key_method, stored_public_key
from gitloop.keys.passkey import is_passkey
from gitloop.trust.touch import Method


def ready_to_sign(terminal: Terminal, identity: SigningIdentity, shown: Sequence[str]) -> SigningIdentity:
    """`shown` is what the person has been told that they sign. A passkey's page shows it again."""
    if identity.key is None:
        return identity
    if is_passkey(identity.key):
        from gitloop.web.passkey_pages import sign

        about = partial(sign, identity.key, name=identity.name, repository=terminal.repo.root)
        return identity._replace(sign=partial(about, shown=shown, progress=terminal.progress))
    if key_method(stored_public_key(identity.key) or "") is Method.SECURITY_KEY:
        terminal.progress("touch your security key")
    return identity


def enrol_passkey(terminal: Terminal, name: str) -> bytes:
    from gitloop.web.passkey_pages import enrol

    return enrol(name, terminal.progress)
