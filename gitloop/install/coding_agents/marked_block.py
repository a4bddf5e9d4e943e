"""A block that gitloop owns, between two comments in a user's Markdown."""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt

from gitloop.errors import InputError

_MARKER = re.compile(r"<!-- gitloop:(begin|end)((?: [a-z]+)*) -->", re.I)


class MarkedText:
    """Markers that are only quoted, in a code block, do not count."""

    def __init__(self, text: str, path: str) -> None:
        self._text, self._path = text, path
        self._lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)
        self._newline = "\r\n" if self._lines and self._lines[0].endswith("\r\n") else "\n"
        self._tokens = MarkdownIt("commonmark").parse(text)
        markers = [
            (token.map[0], found)
            for token in self._tokens
            if token.type == "html_block" and token.map and (found := _MARKER.fullmatch(token.content.strip()))
        ]
        if markers and [found[1].lower() for _, found in markers] != ["begin", "end"]:
            hint = "leave one `<!-- gitloop:begin -->` with one `<!-- gitloop:end -->` after it, or neither"
            raise InputError(
                "bad-markers", "gitloop's markers are not one pair", path=path, line=markers[-1][0] + 1, hint=hint
            )
        self.span = (markers[0][0], markers[1][0] + 1) if markers else None
        self.labels = markers[0][1][2].lower().split() if markers else []

    def imports(self, name: str) -> bool:
        words = (child.content for token in self._tokens for child in token.children or () if child.type == "text")
        return any(re.search(rf"(?<!\S)@(\./)?{re.escape(name)}(?!\S)", text) for text in words)

    def with_block(self, body: str, labels: Sequence[str] = ()) -> str:
        begin = " ".join(("<!-- gitloop:begin", *labels, "-->"))
        block = self._newline.join((begin, "", *body.splitlines(), "", "<!-- gitloop:end -->"))
        if self.span:
            start, end = self.span
            last = self._lines[end - 1]
            return "".join((*self._lines[:start], block, last[len(last.rstrip("\r\n")) :], *self._lines[end:]))
        if not self._text or self._text.endswith("\n"):
            text = self._text + self._newline * bool(self._text) + block + self._newline
        else:
            text = self._text + self._newline * 2 + block
        if not MarkedText(text, self._path).span:
            message = "a code fence or a comment is still open at the end of the file"
            raise InputError("bad-markers", message, path=self._path, line=len(self._lines), hint="close it")
        return text

    def without_block(self) -> str:
        """The inverse of adding it."""
        if not self.span:
            return self._text
        start, end = self.span
        before, after = "".join(self._lines[:start]), "".join(self._lines[end:])
        if start and not self._lines[start - 1].strip("\r\n") and not "".join(self._lines[end : end + 1]).strip():
            before = before.removesuffix(self._lines[start - 1])
        return before + after if self._lines[end - 1].endswith("\n") else before.removesuffix(self._newline)
