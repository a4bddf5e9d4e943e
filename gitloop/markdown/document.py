"""The outline of a Markdown artifact, from one parse that every check shares."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from gitloop.cache import Cache
from gitloop.formats.fields import Field
from gitloop.formats.front_matter import FrontMatter, split_front_matter
from gitloop.formats.text import decode
from gitloop.formats.yaml import CONFLICT_MARKER, conflict_error, may_hold_conflict
from gitloop.limits import ARTIFACT_BYTES
from gitloop.markdown.blocks import Block, BlockKind
from gitloop.markdown.boxes import BOX, Box, find_boxes
from gitloop.markdown.headings import heading_key, rendered
from gitloop.markdown.prose import visible, words

# CommonMark takes only a space or a tab after `##` or a bullet. Some keyboards give another space there.
_LEADING_MARKER = re.compile(
    r"^(?:>|[^\S\n])*+(?:#{1,6}[^\S\n]++|(?:[-*+]|\d{1,9}[.)])[^\S\n]++(?=[\[\uff3b]))", re.MULTILINE
)
_OTHER_SPACE = re.compile("[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]")


@dataclass(frozen=True)
class Section:
    """A heading and what it owns, subsections included. The body is on lines `heading.end` up to `end`."""

    heading: Block
    end: int
    body: slice  # of the document's blocks

    @property
    def line(self) -> int:
        return self.heading.line

    @property
    def level(self) -> int:
        return _level(self.heading)

    @cached_property
    def title(self) -> str:
        return rendered(self.heading.text)


@dataclass(frozen=True, eq=False)
class Document:
    """`text` is the whole file, with every line ended by `\\n`. The rest is worked out when first asked for."""

    path: str
    text: str
    front: FrontMatter
    blocks: list[Block]

    @property
    def front_matter(self) -> dict[str, Field]:
        return self.front.fields

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")[:-1]

    @cached_property
    def title(self) -> Section | None:
        """The first heading, if it is of level 1. It is not one of `sections`."""
        return self._headings[0] if self._headings and self._headings[0].level == 1 else None

    @cached_property
    def sections(self) -> list[Section]:
        return self._headings[1:] if self.title else self._headings

    @cached_property
    def boxes(self) -> list[Box]:
        return find_boxes(self.blocks)

    @cached_property
    def phrases(self) -> frozenset[str]:
        """The words of each block and of each line, by which text that came from a template is known."""
        texts = [visible(block) for block in self.blocks]
        texts = [BOX.sub("", text) for text in texts]
        return frozenset(words(part) for text in texts for part in (text, *text.split("\n")))

    def value(self, key: str) -> Field | None:
        """The front matter's entry for `key`, in any letter case."""
        return next((field for name, field in self.front_matter.items() if name.casefold() == key.casefold()), None)

    def sections_named(self, name: str) -> list[Section]:
        return self._by_key.get(heading_key(name), [])

    def section(self, name: str) -> Section | None:
        """The section of that name. Of several: the outermost, then one with that very title, then the first."""
        return min(
            self.sections_named(name),
            key=lambda section: (section.heading.nested, section.level, section.title.casefold() != name.casefold()),
            default=None,
        )

    def section_text(self, name: str) -> str:
        """The source of the section's body without the blank lines around it, or "" if there is no such section."""
        section = self.section(name)
        return self.source(section.heading.end, section.end).strip("\n") if section else ""

    def source(self, line: int, end: int) -> str:
        return "".join(f"{text}\n" for text in self.lines[line - 1 : end - 1])

    @cached_property
    def _by_key(self) -> dict[str, list[Section]]:
        found: dict[str, list[Section]] = {}
        for section in self.sections:
            found.setdefault(heading_key(section.title), []).append(section)
        return found

    @cached_property
    def _headings(self) -> list[Section]:
        found = []
        unclosed: list[int] = []

        def close(index: int, line: int) -> None:
            start = unclosed.pop()
            found.append(Section(self.blocks[start], line, slice(start + 1, index)))

        for index, block in enumerate(self.blocks):
            if block.kind is BlockKind.HEADING:
                while unclosed and _rank(self.blocks[unclosed[-1]]) >= _rank(block):
                    close(index, block.line)
                unclosed.append(index)
        while unclosed:
            close(len(self.blocks), self.text.count("\n") + 1)
        return sorted(found, key=lambda section: section.line)


def parse_markdown(data: bytes, path: str, cache: Cache | None = None) -> Document:
    text = decode(data, path, ARTIFACT_BYTES)
    if text and not text.endswith("\n"):
        text += "\n"
    front, body = split_front_matter(text, path)
    key = ("blocks", sha256(data).hexdigest()) if cache and cache.enabled else ()
    rows = cache.get(*key) if cache else None
    if rows is not None:
        return Document(path, text, front, [Block(BlockKind(kind), *rest) for kind, *rest in rows])
    blocks = _parse(_with_plain_spaces(body), path, _first_line(text, body))
    if may_hold_conflict(text):
        _refuse_conflict(text, blocks, path)
    if cache:
        cache.put(blocks, *key)
    return Document(path, text, front, blocks)


def parse_strictly(doc: Document) -> Document:
    """The same file as CommonMark alone reads it, with no other space taken for a plain one."""
    body = doc.text[len(doc.front.opening + doc.front.source + doc.front.closing) :]
    if _with_plain_spaces(body) == body:
        return doc
    return Document(doc.path, doc.text, doc.front, _parse(body, doc.path, _first_line(doc.text, body)))


def _parse(body: str, path: str, first_line: int) -> list[Block]:
    from gitloop.markdown.parser import parse_blocks  # a sign-off has no document, and should not wait for the library

    return parse_blocks(body, path, first_line)


def _level(heading: Block) -> int:
    return int(heading.info[1])


def _rank(heading: Block) -> tuple[bool, str]:
    """A heading in a quote or a list ranks below all others, so it never ends the section around it."""
    return heading.nested, heading.info


def _with_plain_spaces(body: str) -> str:
    """Round the markers of headings and tasks."""
    if body.isascii() or not _OTHER_SPACE.search(body):
        return body
    return _LEADING_MARKER.sub(lambda marker: _OTHER_SPACE.sub(" ", marker[0]), body)


def _first_line(text: str, body: str) -> int:
    return text.count("\n", 0, len(text) - len(body)) + 1


def _refuse_conflict(text: str, blocks: list[Block], path: str) -> None:
    fences = [block for block in blocks if block.kind is BlockKind.FENCE]
    for line, content in enumerate(text.split("\n"), 1):
        if CONFLICT_MARKER.match(content):
            before = bisect_right(fences, line, key=lambda fence: fence.line)
            if not before or fences[before - 1].end <= line:
                raise conflict_error(path, line)
