"""The document binding: what an approval of an artifact is an approval of."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from gitloop.markdown.blocks import Block, BlockKind
from gitloop.markdown.boxes import BOX, has_letter, leading_matches
from gitloop.markdown.document import Document, Section, parse_strictly
from gitloop.markdown.headings import heading_key, plain_key, rendered
from gitloop.markdown.prose import TAG, PieceKind, pieces

REVIEW_COMMENTS = "Review comments"

_APPROVAL_KEYS = ("status", "approvedby")
_BARE_FRONT_MATTER = "---\n---\n"


class _Reading(NamedTuple):
    """Which headings name one section, and what a task box is."""

    key: Callable[[str], str]
    box: re.Pattern[str]


_CURRENT = _Reading(heading_key, BOX)
_FIRST_RELEASE = _Reading(plain_key, re.compile(r"(?P<brackets>\[(?:(?P<mark>[xX~-])| *)\])(?=\s|$)"))


def document_digest(doc: Document, mutable: Collection[str], keep_ticks: bool = False) -> str:
    """Hex SHA-256 of the JSON list `[front, body, reach]`. Signed records hold it, so the definition is fixed.

    The file is read without its BOM, and with every line, the last too, ended by `\\n`.

    front: the front matter with its delimiters, less the `status` and `approvedBy` entries (a comment after one
        stays). It is "" when only the delimiters remain.
    body: the other lines, with each task box as `[ ]` unless `keep_ticks`, less the bodies of the `mutable`
        sections. Their headings stay, so moving, renaming or re-levelling one shows. The exception is a last
        section headed exactly `## Review comments`, which an approval may create: it goes with its blank line.
        A box that holds a letter other than `x` stays as it is, since that may be wording.
    reach: the source of each block in those bodies that acts outside its section. That is an unclosed fence,
        comment or HTML element, a style or script, a heading that repeats one in `body`, or the definition of a
        link label that `body` uses.
    """
    return _digest(*_parts(doc, mutable, keep_ticks, _CURRENT))


def fits_digest(doc: Document, digest: str, mutable: Collection[str], keep_ticks: bool = False) -> bool:
    """Whether a signed digest is of this document, also if release 0.1.0 took it, which knew fewer headings and boxes.

    A document that had no front matter may since have got one from its approval, with a blank line after it.
    """
    for read, reading in ((doc, _CURRENT), (parse_strictly(doc), _FIRST_RELEASE)):
        front, body, reach = _parts(read, mutable, keep_ticks, reading)
        bodies = [body]
        if doc.front.opening and not front:
            bodies.append(body.removeprefix("\n"))
        if any(_digest(front, one, reach) == digest for one in bodies):
            return True
    return False


def signed_text(doc: Document, mutable: Collection[str], keep_ticks: bool = False) -> str:
    """What the digest is taken of."""
    front, body, reach = _parts(doc, mutable, keep_ticks, _CURRENT)
    return "".join([front, body, *reach])


def _digest(front: str, body: str, reach: list[str]) -> str:
    return hashlib.sha256(json.dumps([front, body, reach]).encode()).hexdigest()


def _parts(doc: Document, mutable: Collection[str], keep_ticks: bool, reading: _Reading) -> tuple[str, str, list[str]]:
    mutable_keys = set(map(reading.key, mutable))
    sections = _outermost([section for section in doc.sections if reading.key(section.title) in mutable_keys])
    front = doc.front
    left_out = set(range(1, (front.opening + front.source + front.closing).count("\n") + 1))
    for section in sections:
        left_out.update(range(section.heading.end, section.end))
    if sections and _could_be_appended(doc, sections):
        heading = sections[-1].line
        left_out.add(heading)
        follows_blank_line = not doc.lines[heading - 2]
        if follows_blank_line:
            left_out.add(heading - 1)

    lines = list(doc.lines)
    if not keep_ticks:
        for block, box in leading_matches(doc.blocks, reading.box):
            if not has_letter(box):
                lines[block.line - 1] = lines[block.line - 1].replace(box["brackets"], "[ ]", 1)
    body = "\n".join([*(text for line, text in enumerate(lines, 1) if line not in left_out), ""])

    reach = []
    if sections:
        headings = {reading.key(section.title) for section in doc.sections if section.line not in left_out}
        headings -= mutable_keys
        labels = link_labels(body)
        for section in sections:
            blocks = _reaching(doc.blocks[section.body], lambda title: reading.key(title) in headings, labels)
            reach += [doc.source(block.line, block.end) for block in blocks]
    return _front(doc), body, reach


def _outermost(sections: Sequence[Section]) -> list[Section]:
    """A heading in a quote or a list frees nothing."""
    outermost: list[Section] = []
    for section in sections:
        if section.heading.nested:
            continue
        if not outermost or section.line >= outermost[-1].end:
            outermost.append(section)
    return outermost


def _could_be_appended(doc: Document, sections: list[Section]) -> bool:
    last = sections[-1]
    if last.line == 1 or last.end <= len(doc.lines) or doc.lines[last.line - 1] != f"## {REVIEW_COMMENTS}":
        return False
    # After another mutable section the blank line is part of that section's body, and may come and go.
    return not doc.lines[last.line - 2] or any(section.end == last.line for section in sections)


def _front(doc: Document) -> str:
    source = doc.front.source
    for key, field in reversed(doc.front_matter.items()):
        if key.casefold() in _APPROVAL_KEYS:
            before, after = source[: field.key_start], source[len(source[: field.end].rstrip()) :]
            source = before.rstrip(" ") + after[1:] if after.startswith("\n") else before + after
    front = doc.front.opening + source + doc.front.closing
    return "" if front == _BARE_FRONT_MATTER else front


# Left open, these hide, strike out or enclose what follows.
_ENCLOSING = re.compile(
    "a|blockquote|code|del|details|dialog|div|iframe|noembed|noframes|noscript|object|pre|s|section|select"
    "|small|span|strike|sub|summary|sup|svg|table|template|textarea|title|xmp"
)

# Closed or not, these restyle the page or pose as one of its headings.
_PAGE_WIDE = frozenset({"base", "h1", "h2", "h3", "h4", "h5", "h6", "link", "meta", "plaintext", "script", "style"})

_BROKEN_TAG = re.compile(r"<[!?/a-zA-Z]")

_LABEL = re.compile(r"\[([^\[\]]++)\]")


def link_labels(text: str) -> frozenset[str]:
    """Everything in `text` that a link definition could turn into a link."""
    return frozenset(_label(label) for label in _LABEL.findall(text))


def _reaching(blocks: Sequence[Block], is_heading: Callable[[str], bool], labels: Collection[str]) -> Iterator[Block]:
    """Those of a section's `blocks` that reach out of it, given the headings and link labels found outside."""
    tags = [list(_tags(block)) for block in blocks]
    depth: Counter[str] = Counter()
    unbalanced = set(_PAGE_WIDE)
    for closes, name in chain.from_iterable(tags):
        if not _ENCLOSING.fullmatch(name):
            continue
        depth[name] += -1 if closes else 1
        if depth[name] < 0:
            unbalanced.add(name)
    unbalanced.update(name for name, still_open in depth.items() if still_open > 0)

    for block, found in zip(blocks, tags, strict=True):
        if (
            (block.is_unclosed_fence and not block.nested)
            or (block.kind is BlockKind.HTML and _is_unfinished(block))
            or any(name in unbalanced for _, name in found)
            or (block.kind is BlockKind.HEADING and is_heading(rendered(block.text)))
            or (block.kind is BlockKind.DEFINITION and _label(block.text) in labels)
        ):
            yield block


def _tags(block: Block) -> Iterator[tuple[bool, str]]:
    for kind, text in pieces(block):
        if kind is PieceKind.TEXT:
            yield from ((bool(slash), name.lower()) for slash, name in TAG.findall(text))


def _is_unfinished(html: Block) -> bool:
    for kind, text in pieces(html):
        if kind is PieceKind.COMMENT:
            if not text.endswith("-->"):
                return True
        elif _BROKEN_TAG.search(TAG.sub("", text)):
            return True
    return False


def _label(text: str) -> str:
    return " ".join(text.split()).casefold()
