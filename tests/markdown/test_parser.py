"""The rules that keep the block parser's time linear and short change no result."""

import sys
from itertools import pairwise
from random import Random

from markdown_it import MarkdownIt

from gitloop.markdown.parser import parse_blocks

PREFIXES = [
    "",
    "",
    "",
    " ",
    "  ",
    "    ",
    "\t",
    " \t ",
    "-\t",
    ">\t",
    "> ",
    ">",
    "- ",
    "* ",
    "+ ",
    "1. ",
    "2) ",
    "  - ",
    "> - ",
]
LINES = [
    *("", "", "text", "é", "# Title", "#no", "---", "===", "-", "= =", "***", "___", "```", "~~~ sh", "[ ] task"),
    *("<div>", "<!-- note", "-->", "[label]: target", "| a | b |", "|---|---|", "a | b", ":-- | --:", "--- "),
    *("- - -", "*\t* *", "_ _ _ ", "- - x", "-- *", "__", "[label]:", "'title", "title'", "-|-", ":-:", "|"),
]
PARAGRAPH = "paragraph_open"
KINDS = {PARAGRAPH, "heading_open", "table_open", "fence", "code_block", "html_block", "definition"}


def test_the_blocks_are_those_of_the_library_as_it_comes():
    library = MarkdownIt("commonmark", {"inline_definitions": True}).enable("table")
    random = Random(0)
    for _ in range(4000):
        text = "".join(f"{random.choice(PREFIXES)}{random.choice(LINES)}\n" for _ in range(random.randint(1, 8)))
        tokens = []
        library.block.parse(text, library, {}, tokens)
        expected = [(token.type.partition("_")[0], *token.map) for token in tokens if token.type in KINDS]
        blocks = parse_blocks(text, "a.md", 0)
        assert [(block.kind, block.line, block.end) for block in blocks] == expected, text
        paragraphs = [(inner.content, token.level > 0) for token, inner in pairwise(tokens) if token.type == PARAGRAPH]
        assert [(block.text, block.nested) for block in blocks if block.kind == "paragraph"] == paragraphs, text
        verbatim = [token.content for token in tokens if token.type in ("fence", "code_block", "html_block")]
        assert [block.text for block in blocks if block.kind in ("fence", "code", "html")] == verbatim, text


def lines_of_python_run(text):
    """A measure of the parser's work that is the same on every machine."""
    count = 0

    def trace(frame, event, arg):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        parse_blocks(text, "a.md", 1)
    finally:
        sys.settrace(before)
    return count


def test_a_long_line_is_not_read_again_for_each_quote_around_it():
    quotes = "".join(f"{'>' * depth} text\n" for depth in range(1, 21))
    short, long = (lines_of_python_run(f"{quotes}{'_' * length}x\n") for length in (10, 10_000))
    assert long - short < 10_000
