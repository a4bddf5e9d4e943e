"""A spec's requirements, known by marks that outlast translation, and which of them some other text names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gitloop.markdown.blocks import BlockKind
from gitloop.markdown.document import Document
from gitloop.markdown.prose import visible

_DIGITS = r"[0-9]{1,4}(?:\.[0-9]{1,3}){0,2}"
_LABEL = rf"(?:R|N?FR|REQ|AC|SC)-?{_DIGITS}[a-z]?"
_DOTTED = r"[0-9]{1,3}\.[0-9]{1,3}"
_END = r"(?![0-9A-Za-z]|\.[0-9])"
_LINE_START = r"[\s*_|\[(]{0,9}(?:[ xX]\]\s[*_]{0,2})?"
_LABELLED = re.compile(rf"{_LINE_START}({_LABEL}){_END}")
_NUMBERED = re.compile(rf"{_LINE_START}({_DOTTED}){_END}")
_LIST_NUMBER = re.compile(r"\s{0,2}([0-9]{1,3})(?:[.)]\s|[\u3001\uff09\uff0e])")
_HEADING_NUMBER = re.compile(r"[^0-9]{0,30}([0-9]{1,3})(?![0-9]|\.[0-9])")
_NAMED = re.compile(r"(?i)requirement[:\uff1a]\W*+\w")
_BINDING_WORD = re.compile(r"(?<![A-Z])(?:SHALL|MUST)(?![A-Z])")
_ID = rf"{_LABEL}|{_DOTTED}"
_MENTION = re.compile(
    rf"(?<![0-9A-Za-z])(?<![0-9]\.)({_ID}){_END}(?:\s?(?:[-~\u2013\u301c\uff5e]|\.\.|to)\s?({_ID}){_END})?",
    re.IGNORECASE,
)

_WHOLE_GROUP = re.compile(r"(?i)requirement\s([0-9]{1,3})(?![0-9]|\.[0-9])")


class Requirement(NamedTuple):
    id: str
    line: int


def numbered_requirements(doc: Document) -> list[Requirement]:
    """Those with a label, such as `R1` or `FR-001`. Without any, Kiro's: item 2 under heading 1 is `1.2`."""
    first: dict[str, Requirement] = {}
    for requirement in list(_labelled(doc)) or _under_numbered_headings(doc):
        first.setdefault(_key(requirement.id), requirement)
    return list(first.values())


def has_requirement(doc: Document) -> bool:
    """A numbered one, a heading `Requirement: NAME`, or a sentence with SHALL or MUST."""
    if numbered_requirements(doc):
        return True
    # OpenSpec names a renamed requirement in a list, and not in a heading.
    return any(_NAMED.search(text) or _BINDING_WORD.search(text) for _, text in _prose_lines(doc))


def unnamed(requirements: Sequence[Requirement], lines: Iterable[str]) -> list[Requirement]:
    """Those that no line names, by itself, in a range such as `R1-R3`, or with its whole `Requirement 2`."""
    places = {_key(requirement.id): place for place, requirement in enumerate(requirements)}
    reach = [-1] * len(requirements)
    groups = set()
    for line in lines:
        groups.update(_WHOLE_GROUP.findall(line))
        for first, last in _MENTION.findall(line):
            ends = [places[key] for key in (_key(first), _key(last)) if key in places]
            if ends:
                reach[min(ends)] = max(reach[min(ends)], *ends)
    left, named_up_to = [], -1
    for place, requirement in enumerate(requirements):
        named_up_to = max(named_up_to, reach[place])
        if place > named_up_to and requirement.id.partition(".")[0] not in groups:
            left.append(requirement)
    return left


def _key(name: str) -> str:
    """`FR-001` and `fr1` are the same."""
    return re.sub(r"-|(?<![0-9])0+(?=[0-9])", "", name).casefold()


def _prose_lines(doc: Document) -> Iterator[tuple[int, str]]:
    for block in doc.blocks:
        if block.kind not in (BlockKind.FENCE, BlockKind.CODE):
            yield from enumerate(visible(block).split("\n"), block.line)


def _labelled(doc: Document) -> Iterator[Requirement]:
    for line, text in _prose_lines(doc):
        if found := _LABELLED.match(text):
            yield Requirement(found[1], line)


def _under_numbered_headings(doc: Document) -> Iterator[Requirement]:
    number, level = "", ""
    for block in doc.blocks:
        text = visible(block)
        if block.kind is BlockKind.HEADING:
            found = _HEADING_NUMBER.match(text) if block.info != "h1" else None
            if found or block.info <= level:
                number, level = (found[1], block.info) if found else ("", "")
        elif block.kind is BlockKind.PARAGRAPH and number:
            for line, part in enumerate(text.split("\n"), block.line):
                # From the source: the parser takes a list's numbers off, and knows no list with another kind of space.
                if item := _LIST_NUMBER.match(doc.lines[line - 1]):
                    yield Requirement(f"{number}.{item[1]}", line)
                elif (found := _NUMBERED.match(part)) and found[1].startswith(f"{number}."):
                    yield Requirement(found[1], line)
