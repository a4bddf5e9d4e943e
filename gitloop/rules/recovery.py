"""Recognises a key recovery: a person's keys are replaced, and it is the new key that signs that off.

Anyone can make one in anyone's name, so it never passes. This only says what a refused change is.
"""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from gitloop.cache import Cache
from gitloop.errors import Finding, InputError, as_command, nearest
from gitloop.git import ancestry, changes
from gitloop.git.changes import Delta
from gitloop.git.repository import Oid, literal
from gitloop.git.snapshot import Tree
from gitloop.keys.key_files import fingerprint
from gitloop.keys.signers_file import is_for_gitloop, is_name, keys_of, with_only_key
from gitloop.rules.ruling import Ruling
from gitloop.trust.base import THIS_CHANGE, Base
from gitloop.trust.layout import is_record_path, owner_of
from gitloop.trust.policy import ADHOC_LOOP, SIGNERS_PATH, Signatures
from gitloop.trust.records import Kind, Record
from gitloop.trust.signers import listing_in, read_signers
from gitloop.trust.verification import Verifier

_EDITS_TRIED = 8


class Recovery(NamedTuple):
    name: str
    old_keys: Sequence[str]
    new_key: str
    reason: str
    witnesses: Sequence[str] = ()
    """The other people who signed it off, with keys that were listed already."""


def why_not_recoverable(base: Base, name: str) -> Finding | None:
    """Whether the base lists a person of that name, whose keys could be replaced."""
    if base.policy.signatures is Signatures.OFF or not base.adopted or base.policy_from == THIS_CHANGE:
        hint = "list the new key with `gitloop signers add NAME KEY`"
        return Finding("not-recoverable", f"no policy on {base.name} asks for signatures", hint=hint)
    signers = filter(is_for_gitloop, read_signers(base.policy_files))
    names = list(dict.fromkeys(listed for signer in signers for listed in signer.names if is_name(listed)))
    if name not in names:
        message = f"`{name}` is not in {SIGNERS_PATH} on {base.name}"
        return Finding("unknown-signer", message, hint=nearest(name, names))
    if base.policy.is_robot(name):
        hint = "a person replaces its key with `gitloop signers add` and `signers remove --key`, and signs that off"
        return Finding("not-recoverable", f"{name} is a robot, and only a person's key is recovered", hint=hint)
    return None


def why_not_new(base: Base, key: str) -> Finding | None:
    """With someone else's key, the two would count as one person from then on."""
    holders = [name for signer in read_signers(base.policy_files) if signer.key == key for name in signer.names]
    if not holders:
        return None
    hint = "make a new key with `ssh-keygen -t ed25519 -f PATH`; for a new passkey, first move the old one's file away"
    return Finding("not-recoverable", f"that key is listed already, for {', '.join(holders)}", hint=hint)


def naming_a_recovery(ruling: Ruling, result: Oid) -> Ruling:
    """The merge rule's refusal of `result`, which stays one."""
    base, tree = ruling.base, ruling.result
    if tree is None or tree.entry(SIGNERS_PATH) == base.tree.entry(SIGNERS_PATH):
        return ruling
    if base.signer_files:
        return ruling  # it was not the base's list that refused it
    recovery = find_recovery(base, base.tree, tree)
    if recovery:
        return ruling._replace(findings=(_finding(recovery),), notices=())
    return ruling._replace(findings=(*_among_other_work(base, result), *ruling.findings))


def find_recovery(base: Base, before: Tree, after: Tree) -> Recovery | None:
    """None unless the two trees differ by nothing but a recovery under the base's policy, and its sign-offs."""
    with contextlib.suppress(InputError):  # the merge rule says what cannot be read
        replaced = _replaced_key(base, after)
        if replaced is None:
            return None
        name, key = replaced
        signoffs = _signoffs(base, before, after)
        own = [record for record in signoffs if record.signer == name and record.key == fingerprint(key)]
        others = sorted({record.signer for record in signoffs} - {name})
        if own:
            return Recovery(name, keys_of(read_signers(base.policy_files), name), key, own[0].comment, others)
    return None


def _replaced_key(base: Base, after: Tree) -> tuple[str, str] | None:
    """The person and their new key, if the list is to the byte what `signers recover` makes of the base's."""
    signers = read_signers(after)
    if not signers:
        return None
    name, key = signers[-1].names[0], signers[-1].key
    if why_not_recoverable(base, name) or why_not_new(base, key):
        return None
    return (name, key) if listing_in(after) == with_only_key(listing_in(base.policy_files), name, key) else None


def _signoffs(base: Base, before: Tree, after: Tree) -> list[Record]:
    """Those of the list's edit, as the new list verifies them. There are none if the change has anything else."""
    deltas = {delta.path: delta for delta in changes.diff(before, after)}
    edit = deltas.pop(SIGNERS_PATH, None)
    records = [path for path in deltas if path.endswith(".yaml") and is_record_path(base.policy, path)]
    only_adds_records = all(old is None and path.removesuffix(".sig") in records for path, old, _ in deltas.values())
    if edit is None or not only_adds_records:
        return []
    verifier = Verifier(base._replace(signer_files=after), Cache(None))
    signoffs = []
    for path in records:
        owner = owner_of(base.policy, path)
        if owner is None or owner[0].pr or before.files(owner[0].folder(base.policy)):
            return []
        record, problem = verifier.examine(after, owner[0], path)
        if problem or record is None or owner[1] != record.file_name or not _signs_off(record, edit):
            return []
        signoffs.append(record)
    return signoffs


def _signs_off(record: Record, edit: Delta) -> bool:
    """The mode is not compared: git keeps the one that the list had, whichever the record names."""
    is_signoff = record.kind is Kind.APPROVE and record.closes and record.loop == ADHOC_LOOP
    bound = [(step.path, step.old, step.new and step.new.oid) for step in record.steps]
    return is_signoff and bound == [(edit.path, edit.old, edit.new and edit.new.oid)]


def _finding(recovery: Recovery) -> Finding:
    name = recovery.name
    rows = [
        f"{SIGNERS_PATH} gives {name} a new key, and nothing proves who made it",
        *(f"old key: {fingerprint(key) or 'not a key'}" for key in recovery.old_keys),
        f"new key: {fingerprint(recovery.new_key)}",
        *(f"also signed off by {witness}, with a listed key" for witness in recovery.witnesses),
        f"reason: {' '.join(recovery.reason.split())}",  # on one line, or it could pass for the rows above
    ]
    hint = f"whoever administers the branch confirms the new key with {name} in person, and lands this alone, past the "
    hint += "check: with `--no-verify`, by overriding CI, or by `git fetch` on a server with a pre-receive hook; "
    hint += "later work then passes as usual"
    return Finding("key-recovery", "\n".join(rows), SIGNERS_PATH, hint=hint)


def _among_other_work(base: Base, result: Oid) -> list[Finding]:
    """For a change of which one commit is a recovery. What the new key has signed fails until that has landed."""
    repo = base.tree.repo
    options = ("--no-merges", "--reverse", *ancestry.span(base.commit, [result]))
    for commit in ancestry.commits(repo, *options, "--", literal(SIGNERS_PATH))[:_EDITS_TRIED]:
        parent = next(iter(ancestry.parents(repo, commit)), None)
        recovery = find_recovery(base, Tree.of(repo, parent), Tree.of(repo, commit))
        if recovery:
            message = f"{commit[:12]} recovers the key of {recovery.name}, and comes with other work"
            check = as_command("gitloop", "check", "--base", base.name, "--rev", commit[:12])
            hint = f"that commit lands first and alone, as {check} says; the rest is judged after it"
            return [Finding("recovery-not-alone", message, hint=hint)]
    return []
