"""What a policy says about some of its paths, as values. The hook path imports this: keep it light."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

_compiled = lru_cache(maxsize=4096)(re.compile)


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


class Section(NamedTuple):
    """The entries of a CODEOWNERS of which one decides. `expression` has a group for each, and the first match wins."""

    expression: str
    owners: tuple[Owners | None, ...]

    @classmethod
    def from_plain(cls, values: Any) -> "Section":
        return cls(values[0], tuple(owners and Owners(*owners) for owners in values[1]))

    def owners_of(self, path: str) -> Owners | None:
        found = _compiled(self.expression).fullmatch(path)
        return self.owners[found.lastindex - 1] if found and found.lastindex else None


class SignoffBounds(NamedTuple):
    """How much, and what, may land on the ad-hoc loop."""

    max_lines: int | None = None
    exclude: Globs = Globs()


def is_among(name: str, names: Iterable[str]) -> bool:
    return name.casefold() in map(str.casefold, names)
