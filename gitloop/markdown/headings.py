"""What a heading says once it is rendered, and when two headings name the same section."""

import re
from functools import cache, lru_cache

from markdown_it import MarkdownIt

from gitloop.markdown.prose import INVISIBLE

# No section has a name this long, and inline parsing is not linear.
_LONGEST = 300
_MARKUP = re.compile(r"[*_`\[<&\\]")
_NUMBER = re.compile(r"\d+(?:\.\d+)*(?:[.):]\s*|\s+)(?:[-\u2013\u2014]\s+)?")
_CLOSERS = {")": "(", "]": "["}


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
    """Equal for titles that differ in case, spacing, a leading number, a trailing colon or bracketed remarks."""
    return title if len(title) > _LONGEST else _key(title)


@lru_cache(maxsize=1024)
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
def _inline() -> MarkdownIt:
    return MarkdownIt("commonmark")
