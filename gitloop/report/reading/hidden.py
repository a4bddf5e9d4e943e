"""Characters that a reader would not see, or that change how the text round them reads."""

import re
from collections.abc import Iterator, Sequence

from gitloop.git.tree_objects import EXECUTABLE, FILE, LINK, SUBMODULE
from gitloop.report.reading.files import FileDiff

# Python calls these printable, but they draw nothing: fillers, joiners and variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
_EMOJI_STYLE = "\ufe0f"
_MODES = {FILE: "a plain file", EXECUTABLE: "executable", LINK: "a link", SUBMODULE: "a submodule"}


def pieces(text: str) -> Iterator[tuple[str, bool]]:
    """The text in runs, each with whether it is the name of a hidden character. A tab stays."""
    if text.replace("\t", "").isprintable() and (text.isascii() or not _BLANK.search(text)):
        yield text, False
        return
    start = 0
    for place, character in enumerate(text):
        if _is_hidden(character, text[place - 1] if place else " "):
            yield text[start:place], False
            yield _name(character), True
            start = place + 1
    yield text[start:], False


def spelled_out(text: str) -> str:
    return "".join(piece for piece, _ in pieces(text))


def has_crlf(lines: Sequence[str]) -> bool:
    """Whether every line that ends does so in CRLF."""
    ended = [line for line in lines if line.endswith("\n")]
    return bool(ended) and all(line.endswith("\r\n") for line in ended)


def line_end(diff: FileDiff) -> str:
    """What to take off each line. Where the ends are mixed, or change, a CR is left to be spelled out."""
    sides = [lines for lines in (diff.old_lines, diff.new_lines) if lines]
    return "\r\n" if sides and all(map(has_crlf, sides)) else "\n"


def remarks(diff: FileDiff) -> list[str]:
    """What the lines alone would not tell: a mode, line ends, and where hidden characters were added."""
    change, end = diff.change, line_end(diff)
    said = [change.note] if change.note else []
    if change.old and change.new and change.old.mode != change.new.mode:
        said.append(f"mode {change.old.mode} -> {change.new.mode}: now {_MODES[change.new.mode]}")
    elif (version := change.new or change.old) and version.mode != FILE:
        said.append(f"mode {version.mode}: {_MODES[version.mode]}")
    if end == "\r\n" and not diff.old_lines:
        said.append("its lines end in CRLF")
    added = (line for edit in diff.edits for line in edit.new)
    marked = [line + 1 for line in added if _has_hidden(diff.new_lines[line].removesuffix(end))]
    if len(marked) == 1:
        said.append(f"hidden characters in line {marked[0]}")
    elif marked:
        said.append(f"hidden characters in {len(marked):,} lines, from line {marked[0]}")
    return said


def _has_hidden(text: str) -> bool:
    return any(is_name for _, is_name in pieces(text))


def _is_hidden(character: str, before: str) -> bool:
    if character == "\t":
        return False
    if character == _EMOJI_STYLE and before > "\u2000" and before.isprintable() and not _BLANK.match(before):
        return before.isalpha()  # after a symbol it only chooses the coloured form
    return not character.isprintable() or _BLANK.match(character) is not None


def _name(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        return f"<0x{ord(character) - 0xDC00:02X}>"
    return "<CR>" if character == "\r" else f"<U+{ord(character):04X}>"
