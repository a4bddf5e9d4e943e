"""The leaves of a Markdown document. One that is read from the cache needs no parser."""

from enum import StrEnum
from typing import NamedTuple


class BlockKind(StrEnum):
    PARAGRAPH = "paragraph"
    HEADING = "heading"
    TABLE = "table"
    FENCE = "fence"
    CODE = "code"
    HTML = "html"
    DEFINITION = "definition"


class Block(NamedTuple):
    """A leaf of the document, on lines `line` up to but not including `end`."""

    kind: BlockKind
    text: str  # without the markers of the lists and quotes around it
    line: int
    end: int
    nested: bool  # in a list or a quote
    opens_item: bool = False
    info: str = ""  # a heading's tag, or a fence's info string

    @property
    def is_unclosed_fence(self) -> bool:
        return self.kind is BlockKind.FENCE and self.text.count("\n") == self.end - self.line - 1
