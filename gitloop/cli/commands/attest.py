"""`attest`."""

from gitloop.actions.approve import propose_attestation
from gitloop.cli.signing import decision

attest = decision(
    "attest", "Sign that you understood the spec, or the change.", "gitloop attest login", propose_attestation
)
