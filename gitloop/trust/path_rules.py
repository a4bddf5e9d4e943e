"""What a policy says about some of its paths, as values. The hook path imports this: keep it light."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

_compiled = lru_cache(maxsize=16_384)(re.compile)


class Globs(NamedTuple):
    """Globs as they were written, and as the regular expressions that they stand for."""

    written: tuple[str, ...] = ()
    expressions: tuple[str, ...] = ()

    def match(self, name: str) -> bool:
        return any(_compiled(expression).fullmatch(name) for expression in self.expressions)


class Owners(NamedTuple):
    """Who must approve a path, and the line that says so. No signers means anyone."""

    signers: tuple[str, ...]
    quorum: int
    file: str
    line: int

    def admits(self, signer: str) -> bool:
        return not self.signers or is_among(signer, self.signers)


class OwnerRule(NamedTuple):
    """An entry of `owners`."""

    paths: Globs
    owners: Owners

    @classmethod
    def from_plain(cls, values: Any) -> "OwnerRule":
        return cls(Globs(*values[0]), Owners(*values[1]))


class OwnersEntry(NamedTuple):
    """A line of a CODEOWNERS. Every path that it matches holds `literal`, which is far quicker to look for."""

    literal: str
    expression: str
    line: int
    owners: Owners | None

    def matches(self, path: str) -> bool:
        return self.literal in path and _compiled(self.expression).fullmatch(path) is not None


class Section(NamedTuple):
    """The entries of a CODEOWNERS of which the first that matches decides."""

    entries: tuple[OwnersEntry, ...]

    @classmethod
    def from_plain(cls, values: Any) -> "Section":
        entries = (OwnersEntry(*entry) for entry in values[0])
        return cls(tuple(entry._replace(owners=entry.owners and Owners(*entry.owners)) for entry in entries))

    def owners_of(self, path: str) -> Owners | None:
        return next((entry.owners for entry in self.entries if entry.matches(path)), None)


class SignoffBounds(NamedTuple):
    """How much, and what, may land on the ad-hoc loop."""

    max_lines: int | None = None
    exclude: Globs = Globs()


def is_among(name: str, names: Iterable[str]) -> bool:
    return name.casefold() in map(str.casefold, names)
