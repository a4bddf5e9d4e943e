"""The blocks of a section that can change how the rest of its document reads."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from gitloop.documents.blocks import Block
from gitloop.documents.headings import heading_key, rendered
from gitloop.documents.prose import TAG, pieces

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


def reaching(blocks: Sequence[Block], headings: Collection[str], labels: Collection[str]) -> Iterator[Block]:
    """Those of a section's `blocks` that reach out of it, given the heading keys and link labels found outside."""
    tags = [list(_tags(block)) for block in blocks]
    depth: Counter[str] = Counter()
    unbalanced = set(_PAGE_WIDE)
    for closes, name in (tag for found in tags for tag in found if _ENCLOSING.fullmatch(tag[1])):
        depth[name] += -1 if closes else 1
        if depth[name] < 0:
            unbalanced.add(name)
    unbalanced.update(+depth)

    for block, found in zip(blocks, tags, strict=True):
        if (
            (block.is_unclosed_fence and not block.nested)
            or (block.kind == "html" and _is_unfinished(block))
            or any(name in unbalanced for _, name in found)
            or (block.kind == "heading" and heading_key(rendered(block.text)) in headings)
            or (block.kind == "definition" and _label(block.text) in labels)
        ):
            yield block


def _tags(block: Block) -> Iterator[tuple[bool, str]]:
    for kind, text in pieces(block):
        if kind == "text":
            yield from ((bool(slash), name.lower()) for slash, name in TAG.findall(text))


def _is_unfinished(html: Block) -> bool:
    return any(
        not text.endswith("-->") if kind == "comment" else _BROKEN_TAG.search(TAG.sub("", text))
        for kind, text in pieces(html)
    )


def _label(text: str) -> str:
    return " ".join(text.split()).casefold()
