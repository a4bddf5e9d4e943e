"""Reads an item's records, and decides which of them to believe."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from gitloop.cache import Cache
from gitloop.errors import Finding, InputError
from gitloop.git import ancestry
from gitloop.git.repository import Oid, literal
from gitloop.git.snapshot import Snapshot, Tree
from gitloop.git.tree_objects import EXECUTABLE, FILE
from gitloop.limits import DATA_BYTES, RECORD_BYTES
from gitloop.trust.base import Base
from gitloop.trust.joint_signatures import signed_message
from gitloop.trust.layout import CHARTER, RECORDS, Address, is_delegation, is_rename
from gitloop.trust.policy import SIGNERS_PATH, Signatures
from gitloop.trust.records import Kind, Record, is_reformatted, parse_record
from gitloop.trust.renames import Rename, why_not_carried
from gitloop.trust.robots import why_not_for_a_robot
from gitloop.trust.signatures import Keyring
from gitloop.trust.signers import listing_in, parse_signers
from gitloop.trust.touch import WITHOUT_TOUCH, lacks_touch

_LISTINGS_TRIED = 100


class RecordFile(NamedTuple):
    """A record's file. With a `doubt` it is inert; `record` is then only what the file claims, if it parses."""

    record: Record | None
    problem: Finding | None


class Verifier:
    """Believes the keys that the base lists, as of `moment` or now."""

    def __init__(self, base: Base, cache: Cache, moment: int | None = None) -> None:
        self.base, self.cache, self._moment = base, cache, moment
        self._repo = base.tree.repo
        self._in_trees: dict[tuple[Oid, Address], list[RecordFile]] = {}

    @cached_property
    def keyring(self) -> Keyring:
        return Keyring(self._repo, self._listing, self.cache, self._moment)

    def records(self, snapshot: Snapshot, address: Address) -> list[RecordFile]:
        folder = address.folder(self.base.policy)
        if not isinstance(snapshot, Tree):
            return self.records_in(snapshot, address, folder)
        # The merge rule comes back to each item of a range several times.
        if (snapshot.oid, address) not in self._in_trees:
            self._in_trees[snapshot.oid, address] = self.records_in(snapshot, address, folder)
        return self._in_trees[snapshot.oid, address]

    def records_in(self, snapshot: Snapshot, address: Address, folder: str) -> list[RecordFile]:
        """What a folder's records would be worth if it were that item's."""
        names = sorted(f"{RECORDS}/{name}" for name in snapshot.files(f"{folder}/{RECORDS}") if name.endswith(".yaml"))
        own_renames = [self._read(snapshot, address, folder, name) for name in filter(is_rename, names)]
        renames = [Rename.of(record) for record, problem in own_renames if record and not problem and not address.pr]
        return [self._read(snapshot, address, folder, name, renames) for name in names if not is_delegation(name)]

    def key_of(self, record: Record, data: bytes, signature: bytes) -> str | None:
        """The fingerprint of the key that signed a record, if the policy lists it for the record's signer."""
        if not self.base.adopted:
            return None
        key = self.keyring.verify(data, signature, record.signer)
        if key is None and record.objects:
            return self._key_of_its_day(record, data, signature)
        return key

    def _key_of_its_day(self, record: Record, data: bytes, signature: bytes) -> str | None:
        """An objection does not lapse with a key while its signer is listed, or an author would only have to wait."""
        if not any(signer.is_named(record.signer) for signer in parse_signers(self._listing)[0]):
            return None
        for listing in dict.fromkeys([self._listing, *self._earlier_listings]):
            if key := Keyring(self._repo, listing, self.cache, record.seconds).verify(data, signature, record.signer):
                return key
        return None

    @cached_property
    def _listing(self) -> bytes:
        return listing_in(self.base.signer_files or self.base.policy_files)

    @cached_property
    def _earlier_listings(self) -> list[bytes]:
        if self.base.commit is None:
            return []
        options = ("--first-parent", f"--max-count={_LISTINGS_TRIED}", self.base.commit)
        edits = ancestry.commits(self._repo, *options, "--", literal(SIGNERS_PATH))
        entries = (Tree.of(self._repo, commit).entry(SIGNERS_PATH) for commit in edits)
        return [self._repo.read(entry.oid) for entry in entries if entry and entry.mode in (FILE, EXECUTABLE)]

    def examine(self, snapshot: Snapshot, address: Address, path: str, renames: Sequence[Rename] = ()) -> RecordFile:
        """Whether a file is a signed record of an item, whatever it is called. `renames` are the item's own."""
        try:
            data = snapshot.read(path, RECORD_BYTES) or b""
            signature = snapshot.read(f"{path}.sig", DATA_BYTES)
            record = parse_record(data, path)
        except InputError as error:
            return RecordFile(None, _problem(error.finding.message, error.finding.path, error.finding.line))
        why = self._why_foreign(record, address, renames) or why_not_for_a_robot(self.base.policy, record)
        if why:
            return RecordFile(record, _problem(why, path))
        if self.base.policy.is_robot(record.signer):
            record = replace(record, supersedes=())  # only a person answers a rejection
        if self.base.policy.signatures is Signatures.OFF:
            return RecordFile(replace(record, key=record.signer.casefold()), None)
        if signature is None:
            return RecordFile(record, _problem("it has no signature", path))
        message, signature = signed_message(data, signature)
        key = self.key_of(record, message, signature)
        if key is None and is_reformatted(record, data):
            why = "it was rewritten after it was signed, as by a formatter, which must leave `records/` alone"
            return RecordFile(record, _problem(why, path))
        if key is None:
            why = f"it was edited, or its key is not listed for {record.signer} on {self.base.policy_from}"
            return RecordFile(record, _problem(why, path))
        if lacks_touch(signature):
            if not record.objects:
                return RecordFile(record, _problem(f"it was signed {WITHOUT_TOUCH}", path))
            record = replace(record, supersedes=())  # it holds work back all the same, and can set nothing aside
        return RecordFile(replace(record, key=key), None)

    def _why_foreign(self, record: Record, address: Address, renames: Sequence[Rename]) -> str | None:
        if record.repository != self.base.policy.id:
            return "it was made in another repository"
        if record.kind is Kind.BATCH:
            if f"{address.key}/{CHARTER}" not in record.binding.documents:
                return f"the batch `{record.item}` does not list this item"
        elif record.item != address.key:
            return why_not_carried(self.base, record, address, renames)
        return None

    def _read(
        self, snapshot: Snapshot, address: Address, folder: str, name: str, renames: Sequence[Rename] = ()
    ) -> RecordFile:
        record, problem = self.examine(snapshot, address, f"{folder}/{name}", renames)
        if record and not problem and record.file_name != name:
            problem = _problem("its file was renamed", f"{folder}/{name}")
        return RecordFile(record, problem)


def _problem(why: str, path: str | None, line: int | None = None) -> Finding:
    hint = f"a person listed in the base's {SIGNERS_PATH} decides again; a record that has not landed can be deleted"
    return Finding("untrusted-record", f"this record counts for nothing: {why}", path, line, hint)
