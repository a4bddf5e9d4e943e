"""The bytes of a tree object, parsed."""

import re
import stat
from bisect import bisect_left
from functools import lru_cache
from itertools import accumulate
from operator import itemgetter

FILE, EXECUTABLE, LINK, SUBMODULE, FOLDER = "100644", "100755", "120000", "160000", "40000"
RAW_FOLDER = FOLDER.encode()

Listing = dict[bytes, tuple[bytes, bytes]]
"""The mode and the raw id of each entry of a tree, by its name. Few are ever asked for, so none is decoded."""
_Row = tuple[bytes, tuple[bytes, bytes], bytes, int]
_NAME_AND_ENTRY, _SORT_KEY, _SIZE = itemgetter(0, 1), itemgetter(2), itemgetter(3)
_LARGE_BYTES, _LARGE_TREES_HELD = 2048, 8
_large_trees: "dict[tuple[bytes, int], ParsedTree]" = {}


class ParsedTree:
    """`like` changes no result. It only spares parsing the rows that the two have in common."""

    def __init__(self, data: bytes, id_bytes: int, like: "ParsedTree | None" = None) -> None:
        self._data = data
        self._rows: list[_Row] = (like and like._rows_for(data, id_bytes)) or _parse(data, id_bytes)
        self.listing: Listing = dict(map(_NAME_AND_ENTRY, self._rows))
        self.repeats_a_name = len(self.listing) < len(self._rows)
        if self.repeats_a_name:
            # git finds the first.
            self.listing = dict(map(_NAME_AND_ENTRY, reversed(self._rows)))

    def is_in_order(self) -> bool:
        keys = list(map(_SORT_KEY, self._rows))
        return keys == sorted(keys)

    def _rows_for(self, data: bytes, id_bytes: int) -> list[_Row] | None:
        """Those of other bytes, with the rows at both ends taken from here. None if some bytes are in no row."""
        own, starts = self._data, list(accumulate(map(_SIZE, self._rows), initial=0))
        if starts[-1] != len(own):
            return None
        first = bisect_left(starts, True, key=lambda start: not data.startswith(own[:start])) - 1
        rest = data[starts[first] :]
        stop = bisect_left(starts, True, lo=first, key=lambda start: rest.endswith(own[start:]))
        middle = rest.removesuffix(own[starts[stop] :])
        rows = _parse(middle, id_bytes)
        if sum(map(_SIZE, rows)) != len(middle):
            return None
        return [*self._rows[:first], *rows, *self._rows[stop:]]


def parse_tree_object(data: bytes, id_bytes: int) -> ParsedTree:
    """Each landing adds one item to a folder of thousands. A large tree is like the last that began with its name."""
    if len(data) < _LARGE_BYTES:
        return ParsedTree(data, id_bytes)
    if len(_large_trees) > _LARGE_TREES_HELD:
        _large_trees.clear()
    key = data.partition(b"\0")[0], id_bytes
    tree = _large_trees[key] = ParsedTree(data, id_bytes, _large_trees.get(key))
    return tree


def _parse(data: bytes, id_bytes: int) -> list[_Row]:
    rows = []
    for spelt, name, child in re.findall(rb"(?s)([0-7]+) ([^\0]+)\0(.{%d})" % id_bytes, data):
        mode = _canonical_mode(spelt)
        key = name + b"/" if mode == RAW_FOLDER else name
        rows.append((name, (mode, child), key, len(spelt) + len(name) + 2 + id_bytes))
    return rows


@lru_cache(maxsize=64)
def _canonical_mode(spelt: bytes) -> bytes:
    """git takes any octal number for a mode, and reads only its type and its owner's execute bit."""
    mode = int(spelt, 8) & 0o177777
    if stat.S_ISREG(mode):
        return (EXECUTABLE if mode & stat.S_IXUSR else FILE).encode()
    if stat.S_ISDIR(mode):
        return RAW_FOLDER
    return (LINK if stat.S_ISLNK(mode) else SUBMODULE).encode()
