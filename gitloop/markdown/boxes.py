"""Task boxes: which list items are tasks, and which of those are done."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from gitloop.markdown.blocks import Block, BlockKind

# Any space, and what is typed unseen: zero-width characters, and the selector that makes a sign an emoji.
_GAP = r"(?:[^\S\n]|[\u200b-\u200d\u2060\ufe0e\ufe0f\ufeff])"
_BRACKETS = rf"(?P<brackets>[\[\uff3b]{_GAP}*+(?P<mark>[^\s\d\[\]\uff3d])?{_GAP}*+[\]\uff3d])"
# A formatter escapes the star.
_OPTIONAL = r"(?P<optional>\\?\*)(?=\s|$)"
# `[ ]Text` and `[x]Text` lack only a space. `[x](url)` is a link, and `[]byte` is a type.
_TEXT_AT_ONCE = r"(?<=[\sxX].)(?![(\[:])"

BOX = re.compile(rf"{_BRACKETS}(?:{_OPTIONAL}|(?=\s|$)|{_TEXT_AT_ONCE})")


class Box(NamedTuple):
    line: int
    done: bool
    text: str
    optional: bool = False
    """Written `[ ]*`, as Kiro does for a task that may be left undone."""


def find_boxes(blocks: Sequence[Block]) -> list[Box]:
    """A letter other than `x` is a mark only in a list that has other boxes. Elsewhere it is a label, as `[P]` is."""
    boxes = []
    for _, one_list in groupby(blocks, key=lambda block: block.nested):
        found = list(leading_matches(list(one_list), BOX))
        if not all(has_letter(box) for _, box in found):
            boxes += [_box(block, box) for block, box in found]
    return boxes


def leading_matches(blocks: Sequence[Block], box: re.Pattern[str]) -> Iterator[tuple[Block, re.Match[str]]]:
    """The list items that start with `box`."""
    for block in blocks:
        found = box.match(block.text) if block.opens_item else None
        if found and _may_hold_box(block):
            yield block, found


def has_letter(box: re.Match[str]) -> bool:
    """Other than a tick."""
    return (box["mark"] or "").isalpha() and not _is_ticked(box)


def _is_ticked(box: re.Match[str]) -> bool:
    return box["mark"] in ("x", "X")


def _box(block: Block, box: re.Match[str]) -> Box:
    text = " ".join(block.text[box.end() :].split())
    return Box(block.line, _is_ticked(box), text, optional=bool(box["optional"]))


def _may_hold_box(block: Block) -> bool:
    # A task stays one when the line below turns its text into a heading or a table.
    return block.kind in (BlockKind.PARAGRAPH, BlockKind.TABLE) or (
        block.kind is BlockKind.HEADING and block.end - block.line > 1
    )
