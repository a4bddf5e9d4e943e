"""Whether a document is still a template, or still holds a question. No heading's words have a say."""

import re
from collections.abc import Iterator

from gitloop.errors import Finding
from gitloop.markdown.blocks import Block, BlockKind
from gitloop.markdown.checks import check_boxes, says_something
from gitloop.markdown.document import Document
from gitloop.markdown.prose import visible
from gitloop.markdown.requirements import has_requirement

_BLANKS_OF_A_TEMPLATE = 5
"""Fewer may be the author's own brackets."""

_CODE_SPAN = re.compile(r"`[^`\n]*+`")
_LABEL = re.compile(r"\*\*[^*\n.\u3002]{1,30}\*\*|`<[^<>`\n]*+>`|^\W*+(?:\[.\])?[\d. ]++", re.MULTILINE)
_BLANK = re.compile(r"(?:^|[:\uff1a]\**+)\s*+(\[[^\W\d_][^\[\]]{7,}+\])\s*+$")
_MARK = r"NEEDS\sCLARIFICATION"
_QUESTION = re.compile(
    rf"""
    # spec-kit's early template shows how to write one, with "specific question" in the place of the question.
      [\[\u3010\uff3b] \**+ (?i: {_MARK} ) (?! :\ specific\ question\] | \] \s (?i: mark|items|tags|remain ) )
    | {_MARK} \**+ \s*+ [:\uff1a(\u2013\u2014-] (?! \ specific\ question\] )
    | (?: ^ | [:\uff1a(|] ) [ *_]{{0,9}}+ {_MARK} (?! \**+ \ *+ \w )
    """,
    re.VERBOSE | re.MULTILINE,
)
"""In brackets, before its question, or standing for a value. A sentence about such marks has none of these forms."""


def findings(doc: Document, template: Document | None, lists: str | None) -> list[Finding]:
    """`lists` is what it must have at least one of: `requirements` or `tasks`."""
    texts = list(_texts_outside_code(doc))
    lines = [numbered for first, text in texts for numbered in enumerate(text.split("\n"), first)]
    blanks = [(line, found[1]) for line, text in lines if (found := _BLANK.search(text)) and not _QUESTION.search(text)]
    if len(blanks) >= _BLANKS_OF_A_TEMPLATE:
        line, blank = blanks[0]
        message = f"this is still the template: `{blank[:60]}` and {len(blanks) - 1} more blanks are not filled in"
        return [Finding("template-untouched", message, doc.path, line, "fill each one in, or delete its line")]
    if not any(_is_the_authors(block, template) for block in doc.blocks):
        hint = "write its content; headings, comments, labels and the template's text do not count"
        return [Finding("template-untouched", "nothing is written here yet", doc.path, None, hint)]
    hint = "answer it, and delete the mark; to speak of the mark, put it in backticks"
    asking = dict.fromkeys(line for first, text in texts for line in _question_lines(text, first))
    found_open = [Finding("needs-clarification", "a question is open", doc.path, line, hint) for line in asking]
    return [*found_open, *_lacking(doc, lists)]


def _lacking(doc: Document, lists: str | None) -> list[Finding]:
    if lists == "requirements" and not has_requirement(doc):
        hint = "number them (`FR-001`, `R1`, or a list under a numbered heading), or say SHALL or MUST"
        return [Finding("no-requirement", "it states no requirement", doc.path, None, hint)]
    if lists == "tasks" and not doc.boxes:
        return check_boxes(doc, need_one=True)
    return []


def _texts_outside_code(doc: Document) -> Iterator[tuple[int, str]]:
    """Each block's first line and its text."""
    for block in doc.blocks:
        if block.kind not in (BlockKind.FENCE, BlockKind.CODE):
            yield block.line, _CODE_SPAN.sub("code", visible(block))


def _is_the_authors(block: Block, template: Document | None) -> bool:
    if block.kind is BlockKind.HEADING or not says_something(block, template):
        return False
    return says_something(block._replace(text=_LABEL.sub("", block.text)), None)


def _question_lines(text: str, line: int) -> Iterator[int]:
    counted_to = 0
    for question in _QUESTION.finditer(text):
        line += text.count("\n", counted_to, question.start())
        counted_to = question.start()
        yield line
