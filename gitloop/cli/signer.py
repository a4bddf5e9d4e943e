"""How a command gets a person's signature."""

from collections.abc import Sequence

from gitloop.cli.terminal import Terminal
from gitloop.keys.identity import SigningIdentity


def ready_to_sign(terminal: Terminal, identity: SigningIdentity, shown: Sequence[str]) -> SigningIdentity:
    """`shown` is what the person has been told that they sign."""
    return identity
