"""A receipt notes what a check last ran on. It is unsigned: it spares a rerun, and proves nothing to CI."""

from collections.abc import Mapping
from typing import Any

from gitloop.formats.fields import Field
from gitloop.formats.versioning import versioned
from gitloop.formats.yaml import load_yaml
from gitloop.formats.yaml_writing import dump_file
from gitloop.limits import DATA_BYTES
from gitloop.trust.layout import RECEIPTS
from gitloop.verdict.item import Item

VERSION = 1


def receipt_path(item: Item, name: str) -> str:
    return f"{item.folder}/{RECEIPTS}/{name}.yaml"


def read_receipt(item: Item, name: str, *keys: str) -> dict[str, Field] | None:
    path = receipt_path(item, name)
    if (data := item.snapshot.read(path, DATA_BYTES)) is None:
        return None
    return versioned(load_yaml(data, path), VERSION, keys, required=("version", *keys))


def dump_receipt(content: Mapping[str, Any]) -> bytes:
    """No time and no name goes in, so two people who ran the same check write the same file."""
    return dump_file({"version": VERSION, **content}).encode()
