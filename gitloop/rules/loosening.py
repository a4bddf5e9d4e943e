"""In what one policy lets more land, or lets more people sign, than another."""

from gitloop.cache import Cache
from gitloop.git.snapshot import Snapshot
from gitloop.trust.base import read_policy
from gitloop.trust.policy import Enforce, GateRule, Signatures
from gitloop.trust.signers import read_signers

_UNSET = GateRule(required=False)


def looser_settings(files: Snapshot, than: Snapshot) -> list[str]:
    """By the names that the policy's files give them."""
    one, other = read_policy(files, Cache(None)), read_policy(than, Cache(None))
    looser = {
        "enforce": one.enforce is Enforce.WARN and other.enforce is not Enforce.WARN,
        "signatures": one.signatures is Signatures.OFF and other.signatures is not Signatures.OFF,
        "exempt": not set(one.exempt.written) <= set(other.exempt.written),
        "afk": one.afk and not other.afk,
        "approval": _asks_less(one.approval, other.approval),
        "gates": any(_asks_less(dict(one.gates).get(node, _UNSET), rule) for node, rule in other.gates),
        "allowed_signers": other.signatures is not Signatures.OFF and not _signers(files) <= _signers(than),
    }
    return [name for name, is_looser in looser.items() if is_looser]


def _asks_less(one: GateRule, other: GateRule) -> bool:
    admits_more = bool(other.signers) and not (one.signers and all(map(other.admits, one.signers)))
    return one.quorum < other.quorum or (other.required and not one.required) or admits_more


def _signers(files: Snapshot) -> set[tuple[str, str, str]]:
    signers = read_signers(files)
    return {(name, signer.options, signer.key) for signer in signers for name in signer.names}
