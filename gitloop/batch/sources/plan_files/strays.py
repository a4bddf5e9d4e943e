"""The lines of a plan that look like tasks and are none, so that nothing is left out in silence."""

import re
from collections.abc import Iterator, Sequence

from gitloop.batch.sources.plan_files.entries import NUMBER, T_NUMBER, TASK_WORD, PlanEntry
from gitloop.batch.sources.plan_files.order import Numbering
from gitloop.markdown.blocks import BlockKind
from gitloop.markdown.document import Document

_MISTYPED_BOX = re.compile(r"[\s>|*+•\u2013—\\-]*+(?:\d{1,6}[.)]\s*+)?(?:\[\s*+\\?\]|☐)\*?\s*+[^\s(\[]")
_NUMBERED = re.compile(
    rf"[\s>]*+(?:[#|*+-]++\s*+)+(?:{TASK_WORD} ?({NUMBER})|({T_NUMBER})|(\d{{1,6}}\.\d{{1,6}}))\**[\s:\uff1a.|]", re.I
)
_LINES_SHOWN = 8


def stray_notes(document: Document, entries: Sequence[PlanEntry], numbering: Numbering) -> Iterator[str]:
    groups = {parent.key: parent for entry in entries for parent in entry.parents}
    owned = {block.line for entry in (*entries, *groups.values()) for block in entry.blocks}
    if groups:
        yield f"{document.path}: these only group the tasks under them: {', '.join(groups)}"
    loose = [box.line for box in document.boxes if not box.done and box.line not in owned]
    if loose:
        yield f"{_place(document, loose)}: open boxes outside every numbered task are left out ({len(loose)})"
    lookalikes = list(_lookalikes(document, owned, numbering))
    if lookalikes:
        yield f"{_place(document, lookalikes)}: not read as a task; write it as the plan's other tasks are written"


def _lookalikes(document: Document, owned: set[int], numbering: Numbering) -> Iterator[int]:
    boxes = {box.line for box in document.boxes}
    for block in document.blocks:
        if block.kind in (BlockKind.FENCE, BlockKind.HTML):
            continue
        for line in range(block.line, block.end):
            text = document.lines[line - 1]
            if line in boxes:
                continue
            numbered = None if block.line in owned else _NUMBERED.match(text)
            # `### 2.1 Storage` is the usual way to number a section.
            is_section = block.kind is BlockKind.HEADING and numbered is not None and bool(numbered[3])
            is_unknown = numbered is not None and numbering.find(numbered[numbered.lastindex or 0]) is None
            if _MISTYPED_BOX.match(text) or (is_unknown and not is_section):
                yield line


def _place(document: Document, lines: Sequence[int]) -> str:
    shown = ", ".join(map(str, lines[:_LINES_SHOWN])) + (", …" if lines[_LINES_SHOWN:] else "")
    return f"{document.path}, {'lines' if lines[1:] else 'line'} {shown}"
