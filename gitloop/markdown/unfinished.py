"""Whether a document is still a template, or still holds a question. No heading's words have a say."""

import re
from collections.abc import Iterator

from gitloop.errors import Finding
from gitloop.markdown.checks import says_something
from gitloop.markdown.document import Document
from gitloop.markdown.parser import Block, BlockKind
from gitloop.markdown.prose import visible
from gitloop.markdown.requirements import has_requirement

_BLANKS_OF_A_TEMPLATE = 5
"""Fewer may be the author's own brackets."""

_CODE_SPAN = re.compile(r"`[^`\n]*+`")
_LABEL = re.compile(r"\*\*[^*\n]{1,60}\*\*|`<[^<>`\n]*+>`|^\W*+(?:\[.\])?[\d. ]++", re.MULTILINE)
_BLANK = re.compile(r"(?:^|[:\uff1a]\**+)\s*+(\[[^\W\d_][^\[\]]{7,}+\])\s*+$")
# spec-kit's early template shows how to write the mark, with "specific question" in the place of one.
_QUESTION = re.compile(r"(\[?)\*{0,2}NEEDS\sCLARIFICATION(?!: specific question\])\*{0,2}(\]?)")
_ASKS = re.compile(r"\s*+[:\uff1a(\-\u2013\u2014]")
_GOES_ON = re.compile(r"\s*+\w")
_LEADS_IN = re.compile(r"(?:^|[:\uff1a(|])[\s*_]*$")


def findings(doc: Document, template: Document | None, lists: str | None) -> list[Finding]:
    """`lists` is what it must have at least one of: `requirements` or `tasks`."""
    lines = list(_lines_outside_code(doc))
    blanks = [(line, found[1]) for line, text in lines if (found := _BLANK.search(text)) and not _asks(text)]
    if len(blanks) >= _BLANKS_OF_A_TEMPLATE:
        line, blank = blanks[0]
        message = f"this is still the template: `{blank[:60]}` and {len(blanks) - 1} more blanks are not filled in"
        return [Finding("template-untouched", message, doc.path, line, "fill each one in, or delete its line")]
    if not any(_is_the_authors(block, template) for block in doc.blocks):
        hint = "write its content; headings, comments, labels and the template's text do not count"
        return [Finding("template-untouched", "nothing is written here yet", doc.path, None, hint)]
    hint = "answer it, and delete the mark; to speak of the mark, put it in backticks"
    ticked = {box.line for box in doc.boxes if box.done}
    questions = [(line, text) for line, text in lines if line not in ticked and _asks(text)]
    found_open = [Finding("needs-clarification", "a question is open", doc.path, line, hint) for line, _ in questions]
    return [*found_open, *_lacking(doc, lists)]


def _lacking(doc: Document, lists: str | None) -> list[Finding]:
    if lists == "requirements" and not has_requirement(doc):
        hint = "number them (`FR-001`, `R1`, or a list under a numbered heading), or say SHALL or MUST"
        return [Finding("no-requirement", "it states no requirement", doc.path, None, hint)]
    if lists == "tasks" and not doc.boxes:
        return [Finding("task-open", "there is no task box", doc.path, None, "list the work as `- [ ] task`")]
    return []


def _lines_outside_code(doc: Document) -> Iterator[tuple[int, str]]:
    for block in doc.blocks:
        if block.kind not in (BlockKind.FENCE, BlockKind.CODE):
            yield from enumerate(_CODE_SPAN.sub("code", visible(block)).split("\n"), block.line)


def _is_the_authors(block: Block, template: Document | None) -> bool:
    if block.kind is BlockKind.HEADING or not says_something(block, template):
        return False
    return says_something(block._replace(text=_LABEL.sub("", block.text)), None)


def _asks(text: str) -> bool:
    """`[NEEDS CLARIFICATION: which?]` and `Storage: NEEDS CLARIFICATION` do. A sentence about such marks does not."""
    for mark in _QUESTION.finditer(text):
        if _ASKS.match(text, mark.end()) and not mark[2]:
            return True
        stands_alone = mark[1] or _LEADS_IN.search(text[max(mark.start() - 9, 0) : mark.start()])
        if stands_alone and not _GOES_ON.match(text, mark.end()):
            return True
    return False
