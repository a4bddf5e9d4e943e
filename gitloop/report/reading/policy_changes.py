"""What an edit of the policy does to the other signers, which a diff of YAML and keys does not show at a glance."""

from collections.abc import Iterator

from gitloop.cache import Cache
from gitloop.errors import Finding
from gitloop.git.snapshot import Snapshot
from gitloop.keys.key_files import fingerprint
from gitloop.keys.signers_file import people_able
from gitloop.loops.lint import lint_policy
from gitloop.rules.loosening import lighter_process, listed_keys, looser_settings
from gitloop.trust.base import has_policy, read_policy
from gitloop.trust.change import Change
from gitloop.trust.policy import CONFIG_PATH
from gitloop.trust.records import Record
from gitloop.trust.signers import read_signers

_EFFECTS = {
    "enforce": "nothing will be refused any more",
    "signatures": "signatures are turned off, so anyone could write an approval",
    "exempt": "more paths may need no approval",
    "guard": "fewer paths may be guarded",
    "afk": "a batch may land code that no person has read",
    "approval": "fewer people, or others, may approve a change",
    "gates": "fewer people, or others, may pass a gate",
    "owners": "some paths may land without the owners that they need now",
    "codeowners": "some files may land without the owners that they need now",
    "robots": "a robot's key may approve more",
    "signoff": "more may land by a sign-off",
    "tests": "a test command is changed or gone",
    "protected": "a branch may no longer be protected",
    "attach": "one of the team's hooks is changed or gone",
}


def policy_warnings(change: Change, record: Record) -> list[Finding]:
    """For an approval. A person who is the only signer takes nothing from anyone, and is told only of faults."""
    policy = change.policy
    if not (record.closes and any(policy.is_policy(step.path) for step in record.steps)):
        return []
    before, after = change.fork, change.snapshot
    faults = lint_policy(after)
    people = people_able(read_signers(change.base.policy_files), policy, ())
    if faults or (people is not None and people < 2) or not has_policy(before):
        return faults
    if not has_policy(after):
        return [Finding("loosens-policy", f"this change removes the policy, {CONFIG_PATH}", CONFIG_PATH)]
    return [*_keys_taken(before, after), *_loosened(before, after)]


def _keys_taken(before: Snapshot, after: Snapshot) -> Iterator[Finding]:
    now = listed_keys(after)
    for name, _, key in sorted(listed_keys(before) - now):
        if any((name, key) == (other, its_key) for other, _, its_key in now):
            message = f"this change alters when or for what {name}'s key {fingerprint(key)} counts"
        elif any(name == other for other, *_ in now):
            message = f"this change takes away {name}'s key {fingerprint(key)}"
        else:
            message = f"this change takes away {name}'s key {fingerprint(key)}, and leaves them none"
        yield Finding("removes-key", message, hint=f"make sure that {name} knows, or has left")


def _loosened(before: Snapshot, after: Snapshot) -> Iterator[Finding]:
    said = "this change loosens the policy"
    lighter = lighter_process(read_policy(after, Cache(None)), read_policy(before, Cache(None)))
    for setting in (*looser_settings(after, before), *lighter):
        if setting in _EFFECTS:
            yield Finding("loosens-policy", f"{said}: {_EFFECTS[setting]} (`{setting}`)")
    had = {(name, key) for name, _, key in listed_keys(before)}
    for name, key in sorted({(name, key) for name, _, key in listed_keys(after)} - had):
        yield Finding("loosens-policy", f"{said}: the key {fingerprint(key)} may sign as {name}")
