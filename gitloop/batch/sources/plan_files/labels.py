"""A task's text as statements, each with the label that it begins with: `Files:`, `Run:`, `Depends on:`."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from gitloop.batch.sources.plan_files.entries import plain
from gitloop.markdown.blocks import Block, BlockKind
from gitloop.markdown.boxes import BOX

SPAN = re.compile(r"`([^`\n]+)`")


class Label(StrEnum):
    NONE = ""
    FENCE = "fence"
    FILES = "files"
    RUN = "run"
    EXPECTED = "expected"
    DEPENDS = "depends"
    CONSUMES = "consumes"
    PRODUCES = "produces"
    INTERFACES = "interfaces"
    CRITERIA = "criteria"
    KIND = "kind"
    DIFFICULTY = "difficulty"
    BLAST_RADIUS = "blast"


_LABELS = {
    Label.FILES: r"files?(?:\(s\)| to \w+| changed| touched)?|файлы?|(?:修改)?文件",
    Label.RUN: r"(?:re-?)?run|запустить|запуск|выполнить|运行",
    Label.EXPECTED: r"expect(?:ed)?(?: output| result)?|ожидается|ожидаем\w*|预期|期望",
    Label.DEPENDS: r"depends on|depends|dependenc(?:y|ies)|blocked by|зависит от|依赖",
    Label.CONSUMES: r"consumes|потребляет|использует",
    Label.PRODUCES: r"produces",
    Label.INTERFACES: r"interfaces?|интерфейсы",
    Label.CRITERIA: r"ac|acceptance(?: criteria)?",
    Label.KIND: r"kind",
    Label.DIFFICULTY: r"difficulty|complexity",
    Label.BLAST_RADIUS: r"blast ?radius|risk",
}
_NAMED = "|".join(f"(?P<{name}>{words})" for name, words in _LABELS.items())
_LABEL = re.compile(rf"\uff08?(?:{_NAMED})(?: \([^()]{{0,80}}\))? ?(?:[:\uff1a]|(?<=consumes )|(?<=depends on ))", re.I)


class Statement(NamedTuple):
    label: Label
    text: str
    line: int
    listed: bool
    """Whether it opens a list item that has no box."""


def statements(blocks: Sequence[Block]) -> Iterator[Statement]:
    """A line without a label continues the one above it. A fence of shell commands is one statement."""
    for block in blocks:
        if block.kind is BlockKind.FENCE:
            shell = block.info.strip().casefold() in ("", "bash", "sh", "shell", "zsh", "console")
            yield Statement(Label.FENCE, block.text if shell else "", block.line, False)
        elif block.kind in (BlockKind.PARAGRAPH, BlockKind.HEADING, BlockKind.TABLE):
            parts: list[tuple[Label, int, list[str]]] = []
            for line, text in enumerate(map(str.strip, plain(block).split("\n")), block.line):
                if found := _LABEL.match(text):
                    parts.append((Label(found.lastgroup or ""), line, [text[found.end() :]]))
                elif parts:
                    parts[-1][2].append(text)
                else:
                    parts.append((Label.NONE, line, [text]))
            listed = block.opens_item and not BOX.match(block.text)
            for label, line, texts in parts:
                yield Statement(label, " ".join(texts).strip(), line, listed)


def without_remarks(text: str) -> str:
    """Blanks what stands in round brackets, and keeps every position. Brackets in code are code."""
    kept, depth = [], 0
    for piece in re.findall(r"`[^`]*`|[^`()\uff08\uff09]+|.", text, re.S):
        if piece in "(\uff08":
            depth += 1
        kept.append(" " * len(piece) if depth else piece)
        if depth and piece in ")\uff09":
            depth -= 1
    return "".join(kept)
