"""A document's task boxes, each with the notes that are listed under it."""

from typing import NamedTuple

from gitloop.markdown.blocks import BlockKind
from gitloop.markdown.boxes import BOX
from gitloop.markdown.document import Document
from gitloop.markdown.prose import visible


class Task(NamedTuple):
    line: int
    done: bool
    text: str
    """Its own words, then those of the indented paragraphs up to the next box."""


def tasks_of(doc: Document) -> list[Task]:
    boxes = {box.line: box for box in doc.boxes}
    parts: dict[int, list[str]] = {}
    current = None
    for block in doc.blocks:
        if block.line in boxes:
            current = block.line
            parts[current] = [BOX.sub("", visible(block), count=1).strip()]
        elif current is None:
            continue
        elif _indent(doc, block.line) <= _indent(doc, current):
            current = None
        elif block.kind is BlockKind.PARAGRAPH:
            parts[current].append(visible(block))
    return [Task(line, boxes[line].done, "\n".join(texts)) for line, texts in parts.items()]


def _indent(doc: Document, line: int) -> int:
    text = doc.lines[line - 1].expandtabs(4)
    return len(text) - len(text.lstrip())
