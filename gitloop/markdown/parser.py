"""The block-level CommonMark parse, held to time that is linear in the size of the file."""

from markdown_it import MarkdownIt, rules_block
from markdown_it.parser_block import ParserBlock
from markdown_it.rules_block import StateBlock

from gitloop.errors import InputError
from gitloop.limits import MARKDOWN_DEPTH, MARKDOWN_LINES, STACKED_MARKERS
from gitloop.markdown.blocks import Block, BlockKind
from gitloop.markdown.first_characters import ByFirstCharacter, may_have_underlined_heading
from gitloop.markdown.lean_state import LeanState

_DEFINITION_LINES = 50
_QUOTE_READS_PER_LINE = 4
_SPARE_QUOTE_READS = 100_000
_CHARACTERS_A_MARKER = 400


_KIND_OF_TOKEN = {
    "paragraph_open": BlockKind.PARAGRAPH,
    "heading_open": BlockKind.HEADING,
    "table": BlockKind.TABLE,
    "fence": BlockKind.FENCE,
    "code_block": BlockKind.CODE,
    "html_block": BlockKind.HTML,
    "definition": BlockKind.DEFINITION,
}


def parse_blocks(body: str, path: str, first_line: int) -> list[Block]:
    """The leaves of `body`, which starts on `first_line` of its file and ends with a line end."""
    lines = body.count("\n")
    if lines > MARKDOWN_LINES:
        message = f"the Markdown is past the limit of {MARKDOWN_LINES:,} lines"
        raise InputError("too-large", message, path=path, line=first_line + MARKDOWN_LINES, hint="split it up")
    facts = {"limits": _Limits(path, first_line, lines), "underlines": may_have_underlined_heading(body)}
    state = LeanState(body, _MARKDOWN, facts)
    _MARKDOWN.block.tokenize(state, 0, lines)

    blocks, tokens = [], state.tokens
    for index, token in enumerate(tokens):
        kind = _KIND_OF_TOKEN.get(token.type)
        if kind is None:
            continue
        text, info = token.content, token.info
        if kind is BlockKind.PARAGRAPH:
            text = tokens[index + 1].content
        elif kind is BlockKind.HEADING:
            text, info = tokens[index + 1].content, token.tag
        elif kind is BlockKind.DEFINITION:
            text = token.meta["label"]
        assert token.map is not None
        start, end = token.map
        opens_item = tokens[index - 1].type == "list_item_open"
        blocks.append(Block(kind, text, first_line + start, first_line + end, token.level > 0, opens_item, info))
    return blocks


class _Limits:
    """Refuses one file where the library would silently drop the rest of it, or read it again and again."""

    def __init__(self, path: str, first_line: int, lines: int) -> None:
        self._path, self._first_line = path, first_line
        self._quote_reads_left = _SPARE_QUOTE_READS + _QUOTE_READS_PER_LINE * lines
        self._depth = 0
        self._stacked_markers = 0
        self._last_start: int | None = None

    def enter(self, state: StateBlock, start: int, end: int) -> None:
        """The parser is about to read the content of the file, a list item or a quote."""
        if self._depth > MARKDOWN_DEPTH:
            message = f"lists and quotes are nested past the limit of {MARKDOWN_DEPTH} levels"
            raise self._too_large(start, message, "flatten the nesting")
        if state.parentType == "blockquote":
            # Each quote reads ahead to the next blank line, so quotes that alternate with plain lines are quadratic.
            self._quote_reads_left -= end - start
            if self._quote_reads_left < 0:
                message = f"block quotes overlap past the limit of {_QUOTE_READS_PER_LINE} to a line on average"
                raise self._too_large(start, message, "end each quote with a blank line, or use a code fence")
        if self._depth > 1 and self._last_start == start:
            # `- - - x` makes a list of two bytes, and each one reads this line and the next again.
            characters = state.eMarks[start + 1] - state.bMarks[start]
            self._stacked_markers += 1 + characters // _CHARACTERS_A_MARKER
            if self._stacked_markers > STACKED_MARKERS:
                message = f"markers that follow another on their line are past the limit of {STACKED_MARKERS:,}"
                raise self._too_large(start, message, "start each nested list or quote on a line of its own")
        self._last_start = start
        self._depth += 1

    def leave(self) -> None:
        self._depth -= 1

    def _too_large(self, index: int, message: str, hint: str) -> InputError:
        return InputError("too-large", message, path=self._path, line=self._first_line + index, hint=hint)


class _BoundedParser(ParserBlock):
    def tokenize(self, state: StateBlock, startLine: int, endLine: int) -> None:
        limits: _Limits = state.env["limits"]
        limits.enter(state, startLine, endLine)
        super().tokenize(state, startLine, endLine)
        limits.leave()


def _thematic_break(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The library steps through `___x` a character at a time, and again for each list or quote around the line."""
    line = state.src[state.bMarks[start] + state.tShift[start] : state.eMarks[start]]
    return not line.rstrip(f"{line[:1]} \t") and rules_block.hr(state, start, end, silent)


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A table as one token. The library makes three a cell, and pads short rows, so 2 MiB could yield millions."""
    below = state.bMarks[start + 1] + state.tShift[start + 1]
    if state.src[below : below + 1] not in ("|", "-", ":") or not rules_block.table(state, start, end, True):
        return False
    if silent:
        return True
    outer, state.parentType = state.parentType, "table"
    terminators = state.md.block.ruler.getRules("blockquote")
    row = start + 2
    while (
        row < end
        and state.sCount[row] >= state.blkIndent
        and not state.isEmpty(row)
        and not state.is_code_block(row)
        and not any(rule(state, row, end, True) for rule in terminators)
    ):
        row += 1
    token = state.push("table", "table", 0)
    token.map = [start, row]
    token.content = state.getLines(start, row, state.blkIndent, False)
    state.parentType, state.line = outer, row
    return True


def _underlined_heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    return state.env["underlines"] and rules_block.lheading(state, start, end, silent)


def _definition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A link definition of a sane length. The library copies an unclosed title once for every line of it."""
    line_max, state.lineMax = state.lineMax, min(state.lineMax, start + _DEFINITION_LINES)
    found = rules_block.reference(state, start, end, silent)
    state.lineMax = line_max
    return found


# The library counts a list as two levels. Its own limit is set where ours always comes first.
_MARKDOWN = MarkdownIt("commonmark", {"maxNesting": 2 * MARKDOWN_DEPTH + 3, "inline_definitions": True})
_MARKDOWN.block = _BoundedParser()
_MARKDOWN.block.ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
_MARKDOWN.block.ruler.at("hr", _thematic_break, {"alt": ["paragraph", "reference", "blockquote", "list"]})
_MARKDOWN.block.ruler.at("reference", _definition)
_MARKDOWN.block.ruler.at("lheading", _underlined_heading)
_MARKDOWN.block.ruler = ByFirstCharacter(_MARKDOWN.block.ruler)
