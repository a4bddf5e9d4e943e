"""A record names its item. A signed `rename` record lets those of a former name count under the new one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gitloop.trust.base import Base
from gitloop.trust.layout import Address
from gitloop.trust.policy import is_item_id
from gitloop.trust.records import Record


class Rename(NamedTuple):
    """What a `rename` record says. Each repeats what the earlier ones said, so the last stands by itself."""

    former: tuple[str, ...]
    """The item's earlier names."""
    carries: tuple[str, ...]
    """The ids of the records that go on counting. An id, since another item may take a former name."""

    @classmethod
    def of(cls, record: Record) -> "Rename":
        former = map(str, record.texts("from"))
        return cls(tuple(filter(is_item_id, former)), tuple(map(str, record.texts("carries"))))

    def data(self) -> dict[str, Any]:
        return {"from": self.former, "carries": self.carries}


def why_not_carried(base: Base, record: Record, address: Address, renames: Sequence[Rename]) -> str | None:
    """Why a record that was made under another name does not count for an item that has these believed renames."""
    made_for = f"it was made for the item `{record.item}`"
    naming_it = [rename for rename in renames if record.item in rename.former]
    if not naming_it:
        return made_for
    if record.closes:
        return f"{made_for}, and no rename carries a closing record"
    if record.objects:
        return None  # whether or not the person who renamed the item knew of it
    if not any(record.id in rename.carries for rename in naming_it):
        return f"{made_for}, and `gitloop rename {record.item} {address.item}` has not carried it"
    if is_on_base(base, record):
        return f"{made_for}, which has it on {base.name}"
    return None


def is_on_base(base: Base, record: Record) -> bool:
    """Whether the item that a record was made for has it there. It then serves no other."""
    return base.tree.entry(f"{Address(record.item).folder(base.policy)}/{record.file_name}") is not None
