"""What a reader sees of a block: its text without comments, and the words that are left without markup."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from enum import Enum, auto
from html import unescape
from typing import NamedTuple

from gitloop.markdown.blocks import Block, BlockKind

# Format and filler characters. Some of the fillers are letters to Unicode.
INVISIBLE = re.compile(
    "[\u00ad\u034f\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0]"
)
TAG = re.compile(r"""<(/?)([a-z][a-z0-9-]*+)(?:\s(?:[^<>"']|"[^"<]*+"|'[^'<]*+')*+|/)?>""", re.IGNORECASE)

_OPENER = re.compile(r"\\[\\`<]|`+|<!--")
_BACKTICKS = re.compile("`+")
_NOT_A_WORD = re.compile(r"[^\w\u2190-\u2bff\U0001f000-\U0001faff]+|_+")
_ENTITY = re.compile(r"&#?\w{1,32};")
_MEDIA = frozenset({"img", "video", "audio"})


class PieceKind(Enum):
    TEXT = auto()
    CODE = auto()
    COMMENT = auto()


class Piece(NamedTuple):
    kind: PieceKind
    text: str


def pieces(block: Block) -> Iterator[Piece]:
    """The block's text, cut into comments, code and the rest. Escaped punctuation counts as code."""
    text = block.text
    if block.kind in (BlockKind.FENCE, BlockKind.CODE):
        yield Piece(PieceKind.CODE, text)
        return
    if "<" not in text:  # with no comment or tag to shield, code spans make no difference
        yield Piece(PieceKind.TEXT, text)
        return

    raw = block.kind is BlockKind.HTML
    runs: defaultdict[int, deque[int]] = defaultdict(deque)
    for run in _BACKTICKS.finditer(text):
        runs[len(run[0])].append(run.end())
    last_close = text.rfind("-->")
    done = position = 0
    while opener := _OPENER.search(text, position):
        start, position = opener.span()
        if opener[0] == "<!--":
            if last_close >= start + 2:
                position = text.index("-->", start + 2) + 3
            elif raw:
                position = len(text)
            else:
                continue
        elif raw:
            if opener[0][0] == "\\":
                position = start + 1  # in HTML a backslash escapes nothing
            continue
        elif opener[0][0] == "`":
            closers = runs[len(opener[0])]
            while closers and closers[0] <= position:
                closers.popleft()
            if not closers:
                continue
            position = closers[0]
        yield Piece(PieceKind.TEXT, text[done:start])
        yield Piece(PieceKind.COMMENT if opener[0] == "<!--" else PieceKind.CODE, text[start:position])
        done = position
    yield Piece(PieceKind.TEXT, text[done:])


def visible(block: Block) -> str:
    """The block's text without comments and HTML tags, each line where it was."""
    if block.kind is BlockKind.DEFINITION:
        return ""
    shown = []
    for kind, text in pieces(block):
        if kind is PieceKind.COMMENT:
            text = "\n" * text.count("\n")
        elif kind is PieceKind.TEXT:
            text = _ENTITY.sub(_character, TAG.sub(_tag_shown, text))
        shown.append(text)
    return "".join(shown)


def words(text: str) -> str:
    """Only the letters, digits and pictographs, so that case, wrapping and punctuation make no difference."""
    return _NOT_A_WORD.sub("", text if text.isascii() else INVISIBLE.sub("", text)).casefold()


def _tag_shown(tag: re.Match[str]) -> str:
    return tag[0] if tag[2].lower() in _MEDIA else " " + "\n" * tag[0].count("\n")


def _character(entity: re.Match[str]) -> str:
    return unescape(entity[0]).replace("\n", " ")
