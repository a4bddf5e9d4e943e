"""A block that gitloop owns, between two comments in a user's Markdown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from gitloop.errors import InputError

_MARKER = re.compile(r"<!-- gitloop:(begin|end)((?: [a-z]+)*) -->", re.I)


class _Marker(NamedTuple):
    line_index: int
    word: str
    labels: list[str]


@dataclass(frozen=True)
class MarkedText:
    text: str
    path: str
    lines: list[str]
    """Each with its own line end."""
    tokens: list[Token]
    span: tuple[int, int] | None
    """The block's first line, and the one after its last."""
    labels: list[str]

    @classmethod
    def parse(cls, text: str, path: str) -> "MarkedText":
        """Markers that are only quoted, in a code block, do not count."""
        lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)
        tokens = MarkdownIt("commonmark").parse(text)
        markers = _markers(tokens)
        if not markers:
            return cls(text, path, lines, tokens, None, [])
        if [marker.word for marker in markers] != ["begin", "end"]:
            hint = "leave one `<!-- gitloop:begin -->` with one `<!-- gitloop:end -->` after it, or neither"
            message = "gitloop's markers are not one pair"
            raise InputError("bad-markers", message, path=path, line=markers[-1].line_index + 1, hint=hint)
        begin, end = markers
        return cls(text, path, lines, tokens, (begin.line_index, end.line_index + 1), begin.labels)

    def imports(self, name: str) -> bool:
        words = (child.content for token in self.tokens for child in token.children or () if child.type == "text")
        return any(re.search(rf"(?<!\S)@(\./)?{re.escape(name)}(?!\S)", text) for text in words)

    def with_block(self, body: str, labels: Sequence[str] = ()) -> str:
        newline = self._newline
        begin = " ".join(("<!-- gitloop:begin", *labels, "-->"))
        block = newline.join((begin, "", *body.splitlines(), "", "<!-- gitloop:end -->"))
        if self.span:
            start, end = self.span
            last = self.lines[end - 1]
            line_end = last[len(last.rstrip("\r\n")) :]
            return "".join((*self.lines[:start], block, line_end, *self.lines[end:]))
        if not self.text:
            text = block + newline
        elif self.text.endswith("\n"):
            text = self.text + newline + block + newline
        else:
            text = self.text + newline + newline + block
        if not MarkedText.parse(text, self.path).span:
            message = "a code fence or a comment is still open at the end of the file"
            raise InputError("bad-markers", message, path=self.path, line=len(self.lines), hint="close it")
        return text

    def without_block(self) -> str:
        """The inverse of adding it."""
        if not self.span:
            return self.text
        start, end = self.span
        before, after = self.lines[:start], self.lines[end:]
        blank_before = bool(before) and not before[-1].strip("\r\n")
        blank_after = not after or not after[0].strip()
        if blank_before and blank_after:
            before.pop()
        if self.lines[end - 1].endswith("\n"):
            return "".join(before + after)
        return "".join(before).removesuffix(self._newline)

    @property
    def _newline(self) -> str:
        return "\r\n" if self.lines and self.lines[0].endswith("\r\n") else "\n"


def _markers(tokens: list[Token]) -> list[_Marker]:
    markers = []
    for token in tokens:
        if token.type != "html_block" or not token.map:
            continue
        if found := _MARKER.fullmatch(token.content.strip()):
            markers.append(_Marker(token.map[0], found[1].lower(), found[2].lower().split()))
    return markers
