"""What a heading says once it is rendered, and when two headings name the same section."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from gitloop.markdown.prose import INVISIBLE

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# No section has a name this long, and inline parsing is not linear.
_LONGEST = 300
_MARKUP = re.compile(r"[*_`\[<&\\]")
_NUMBER = re.compile(r"\d+(?:\.\d+)*(?:[.):]\s*|\s+)(?:[-\u2013\u2014]\s+)?")
_CLOSERS = {")": "(", "]": "["}

# `{#id}`, an emoji's `:name:`, a permalink's `#`, and a number in a keycap or a circle.
_DECORATION = re.compile(r"\{:?\s*[#.][^{}]*\}|(?<!\w):[a-z0-9_+-]+:|(?<!\S)#(?!\S)|[\d#*]\u20e3|[\u2460-\u24ff]")
# The ideographic comma and full stop, and the lenticular brackets, have no plain form in Unicode's tables.
_PLAIN_PUNCTUATION = str.maketrans("\u3001\u3002\u3010\u3011", "..[]")
_SENTENCE_ENDS = ".,;:!?"


def rendered(source: str) -> str:
    """The heading's text without its inline markup."""
    if len(source) <= _LONGEST and _MARKUP.search(source):
        source = "".join(
            " " if token.type.endswith("break") else token.content
            for token in _inline().parseInline(source)[0].children or ()
            if token.type not in ("html_inline", "image")
        )
    return " ".join(source.split())


def heading_key(title: str) -> str:
    """Equal for titles that differ as `plain_key` allows, or in the emoji, anchors and punctuation round them."""
    return title if len(title) > _LONGEST else _undecorated_key(title)


def plain_key(title: str) -> str:
    """Equal for titles that differ in case, spacing, a leading number, a trailing colon or bracketed remarks.

    Signatures of release 0.1.0 rest on it, so it never changes.
    """
    return title if len(title) > _LONGEST else _key(title)


@lru_cache(maxsize=1024)
def _undecorated_key(title: str) -> str:
    bare = _trimmed(_DECORATION.sub(" ", INVISIBLE.sub("", title)))
    key = _trimmed(_key(unicodedata.normalize("NFKC", bare).translate(_PLAIN_PUNCTUATION)))
    while key.endswith(tuple(_CLOSERS)) and (remark := _remark_start(key)) >= 0:
        is_all_in_brackets = remark == 0
        key = _trimmed(key[1:-1] if is_all_in_brackets else key[:remark])
    return key or _key(title)


def _trimmed(title: str) -> str:
    if not (title and (_is_ornament(title[0]) or _is_ornament(title[-1]))):
        return title
    return title.strip("".join(filter(_is_ornament, set(title))))


def _is_ornament(character: str) -> bool:
    """No ASCII sign is one, so that `C`, `C++` and `C#` stay apart. Nor is a bracket, which may enclose a remark."""
    if character.isspace() or character in _SENTENCE_ENDS:
        return True
    if character.isascii() or character in "\uff08\uff09\uff3b\uff3d\u3010\u3011":
        return False
    category = unicodedata.category(character)
    # An emoji that is newer than Python's tables is unassigned. The information sign counts as a letter.
    return category[0] in "SP" or category in ("Cf", "Cn") or character == "\u2139"


def _key(title: str) -> str:
    title = INVISIBLE.sub("", title).casefold().strip()
    if number := _NUMBER.match(title):
        title = title[number.end() :] or title
    title = "".join(title.split()).rstrip(":")
    remark = _remark_start(title)
    while remark > 0:
        title = title[:remark].rstrip(":")
        remark = _remark_start(title)
    return title


def _remark_start(title: str) -> int:
    closer = title[-1:]
    if closer in _CLOSERS:
        depth = 0
        for index in reversed(range(len(title))):
            if title[index] == closer:
                depth += 1
            elif title[index] == _CLOSERS[closer]:
                depth -= 1
            if not depth:
                return index
    return -1


@cache
def _inline() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark")
