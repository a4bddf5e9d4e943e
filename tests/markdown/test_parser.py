"""The shortcuts of the block parser change no result."""

from random import Random

from markdown_it import MarkdownIt

from gitloop.markdown.parser import parse_blocks

PREFIXES = ["", "", "", " ", "  ", "    ", "\t", "> ", ">", "- ", "* ", "+ ", "1. ", "2) ", "  - ", "> - "]
LINES = [
    *("", "", "text", "é", "# Title", "#no", "---", "===", "-", "= =", "***", "___", "```", "~~~ sh", "[ ] task"),
    *("<div>", "<!-- note", "-->", "[label]: target", "| a | b |", "|---|---|", "a | b", ":-- | --:", "--- "),
    *("- - -", "*\t* *", "_ _ _ ", "- - x", "-- *", "__"),
]
KINDS = {"paragraph_open", "heading_open", "table_open", "fence", "code_block", "html_block", "definition"}


def test_the_blocks_are_those_of_the_library_with_no_shortcut():
    library = MarkdownIt("commonmark", {"inline_definitions": True}).enable("table")
    random = Random(0)
    for _ in range(4000):
        text = "".join(f"{random.choice(PREFIXES)}{random.choice(LINES)}\n" for _ in range(random.randint(1, 8)))
        tokens = []
        library.block.parse(text, library, {}, tokens)
        expected = [(token.type.partition("_")[0], *token.map) for token in tokens if token.type in KINDS]
        assert [(block.kind, block.line, block.end) for block in parse_blocks(text, "a.md", 0)] == expected, text
