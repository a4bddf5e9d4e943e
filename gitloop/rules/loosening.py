"""In what one policy lets more land, or lets more people sign, than another."""

from gitloop.cache import Cache
from gitloop.git.changes import all_paths
from gitloop.git.snapshot import Snapshot
from gitloop.trust.base import read_policy
from gitloop.trust.path_rules import Globs, OwnerRule, Owners
from gitloop.trust.policy import CodeOwnersStyle, Enforce, GateRule, Policy, Signatures
from gitloop.trust.signers import read_signers

_UNSET = GateRule(required=False)


def looser_settings(files: Snapshot, than: Snapshot) -> list[str]:
    """Those that say what needs whose approval, by the names that the policy's files give them."""
    one, other = read_policy(files, Cache(None)), read_policy(than, Cache(None))
    looser = {
        "enforce": one.enforce is Enforce.WARN and other.enforce is not Enforce.WARN,
        "signatures": one.signatures is Signatures.OFF and other.signatures is not Signatures.OFF,
        "exempt": not _has_all(other.exempt, one.exempt),
        "guard": bool(one.guard.written) and not (other.guard.written and _has_all(one.guard, other.guard)),
        "afk": one.afk and not other.afk,
        "approval": _asks_less(one.approval, other.approval),
        "gates": any(_asks_less(dict(one.gates).get(node, _UNSET), rule) for node, rule in other.gates),
        "owners": not all(_keeps(one, rule) for rule in other.owners),
        "codeowners": _frees_owned_files(files, one, other),
        "robots": _robots_may_do_more(files, one, other),
        "signoff": _allows_larger_signoffs(one, other),
        "allowed_signers": other.signatures is not Signatures.OFF and not listed_keys(files) <= listed_keys(than),
    }
    return [name for name, is_looser in looser.items() if is_looser]


def lighter_process(one: Policy, other: Policy) -> list[str]:
    """The other settings in which one asks less."""
    attached = [attachment._replace(line=0) for attachment in one.attach]
    lighter = {
        "tests": not set(other.test_commands) <= set(one.test_commands),
        "protected": one.base != other.base or not _has_all(one.protected, other.protected),
        "freeLoops": not set(one.free_loops) <= set(other.free_loops),
        "attach": any(attachment._replace(line=0) not in attached for attachment in other.attach),
    }
    return [name for name, is_lighter in lighter.items() if is_lighter]


def listed_keys(files: Snapshot) -> set[tuple[str, str, str]]:
    """A name, its line's options, and its key."""
    signers = read_signers(files)
    return {(name, signer.options, signer.key) for signer in signers for name in signer.names}


def _has_all(globs: Globs, of: Globs) -> bool:
    return set(of.written) <= set(globs.written)


def _asks_less(one: GateRule, other: GateRule) -> bool:
    return _takes_fewer(one, other) or (other.required and not one.required)


def _takes_fewer(one: GateRule | Owners, other: GateRule | Owners) -> bool:
    """Whether some people who are enough for one rule are not enough for the other."""
    admits_more = bool(other.signers) and not (one.signers and all(map(other.admits, one.signers)))
    return one.quorum < other.quorum or admits_more


def _keeps(policy: Policy, rule: OwnerRule) -> bool:
    as_strict = [one for one in policy.owners if not _takes_fewer(one.owners, rule.owners)]
    return set(rule.paths.written) <= {glob for one in as_strict for glob in one.paths.written}


def _frees_owned_files(files: Snapshot, one: Policy, other: Policy) -> bool:
    """In a CODEOWNERS a new line can undo an earlier one, so the two are compared on the files that there are."""
    if not other.codeowners_sections or one.codeowners_sections == other.codeowners_sections:
        return False
    if one.codeowners is CodeOwnersStyle.UNREAD:
        return True
    before = other._replace(owners=())
    return any(
        all(_takes_fewer(now, owners) for now in one.owners_of(path))
        for path in filter(one.is_in_scope, all_paths(files.code()))
        for owners in before.owners_of(path)
    )


def _robots_may_do_more(files: Snapshot, one: Policy, other: Policy) -> bool:
    """A key that stays listed when its name leaves `robots` is a person's."""
    has_new_paths = any(not _has_all(other.robot_paths(name) or Globs(), paths) for name, paths in one.robots)
    no_longer = [name for name, _ in other.robots if not one.is_robot(name)]
    return has_new_paths or any(signer.is_named(name) for signer in read_signers(files) for name in no_longer)


def _allows_larger_signoffs(one: Policy, other: Policy) -> bool:
    most, before = one.signoff.max_lines, other.signoff.max_lines
    has_more_lines = before is not None and (most is None or most > before)
    return has_more_lines or not _has_all(one.signoff.exclude, other.signoff.exclude)
