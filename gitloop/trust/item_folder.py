"""One item's folder in one snapshot: its files, and the records among them that verify."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

from gitloop.formats.text import exact_digest
from gitloop.git.snapshot import Snapshot
from gitloop.limits import DATA_BYTES, RECORD_BYTES
from gitloop.trust.layout import Address
from gitloop.trust.records import Kind, Record, unsuperseded
from gitloop.trust.renames import Rename
from gitloop.trust.verification import RecordFile, Verifier

Parsed = TypeVar("Parsed")


class ItemFolder:
    def __init__(self, address: Address, snapshot: Snapshot, verifier: Verifier) -> None:
        self.address, self.snapshot, self.policy = address, snapshot, verifier.base.policy
        self.folder = address.folder(self.policy)
        self._verifier = verifier
        self.base_tree = verifier.base.tree
        self._parsed: dict[str, Any] = {}

    @cached_property
    def files(self) -> dict[str, str]:
        """The mode of each, by its name from the folder."""
        return self.snapshot.files(self.folder)

    @cached_property
    def record_files(self) -> list[RecordFile]:
        return self._verifier.records(self.snapshot, self.address)

    @cached_property
    def trusted(self) -> list[Record]:
        return [record for record, problem in self.record_files if record and not problem]

    @property
    def starts(self) -> list[Record]:
        """The records in force that put the item on a loop."""
        return unsuperseded([record for record in self.trusted if record.kind in (Kind.START, Kind.BATCH)])

    @property
    def former_names(self) -> list[str]:
        """Those that its trusted `rename` records give."""
        renames = [Rename.of(record) for record in self.trusted if record.kind is Kind.RENAME and not self.address.pr]
        return sorted({name for rename in renames for name in rename.former} - {self.address.item})

    def path(self, name: str) -> str:
        return f"{self.folder}/{name}"

    def exact_digest(self, name: str) -> str:
        return exact_digest(self.snapshot.read_stored(self.path(name), RECORD_BYTES) or b"")

    def parsed(self, name: str, parse: Callable[[bytes, str], Parsed]) -> Parsed:
        """One of gitloop's own files in the folder, read once. An absent file is an empty one."""
        if name not in self._parsed:
            path = f"{self.folder}/{name}"
            self._parsed[name] = parse(self.snapshot.read(path, DATA_BYTES) or b"", path)
        return cast(Parsed, self._parsed[name])
