"""Reads `allowed_signers`, to say who is listed. What verifies is decided in `signatures.py`."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from gitloop.errors import Finding
from gitloop.formats.text import decode
from gitloop.git.snapshot import Snapshot
from gitloop.limits import DATA_BYTES
from gitloop.trust.policy import SIGNERS_PATH

_LINE = re.compile(
    r'(?P<names>"[^"]+"|[^\s"]+)\s+(?:(?P<options>(?:[^\s"]|"[^"]*")+)\s+)??'
    r"(?P<type>(?:ssh|ecdsa|sk)-\S+)\s+(?P<key>AAAA[A-Za-z0-9+/]+=*)(?:\s.*)?"
)


class Signer(NamedTuple):
    """One line. `key` is `type base64`."""

    names: tuple[str, ...]
    options: str
    key: str
    line: int

    @property
    def is_authority(self) -> bool:
        return "cert-authority" in self.options

    def is_named(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern.replace("[", "[[]")) for pattern in self.names)


def listing_in(files: Snapshot) -> bytes:
    return files.read(SIGNERS_PATH, DATA_BYTES) or b""


def read_signers(files: Snapshot) -> list[Signer]:
    """Those that a snapshot's list has."""
    return parse_signers(listing_in(files))[0]


def parse_signers(data: bytes) -> tuple[list[Signer], list[Finding]]:
    """The signers, and the lines that ssh-keygen would pass over in silence."""
    signers, faults = [], []
    for number, text in enumerate(decode(data, SIGNERS_PATH, DATA_BYTES).split("\n"), start=1):
        if not (text := text.strip()) or text.startswith("#"):
            continue
        if found := _LINE.fullmatch(text):
            names = tuple(found["names"].strip('"').split(","))
            signers.append(Signer(names, found["options"] or "", f"{found['type']} {found['key']}", number))
        else:
            hint = "write `NAME KEY-TYPE KEY`, or let `gitloop signers add` write it"
            faults.append(Finding("bad-signer", "this line lists no signer", SIGNERS_PATH, number, hint))
    return signers, faults
