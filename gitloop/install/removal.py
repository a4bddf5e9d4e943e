"""What a part of `uninstall` took out, and what it left."""

from typing import NamedTuple


class Kept(NamedTuple):
    what: str
    why: str


class Removal(NamedTuple):
    removed: list[str]
    kept: list[Kept]

    def add(self, other: "Removal") -> None:
        self.removed.extend(other.removed)
        self.kept.extend(other.kept)
