"""The library's block state, with its lines and its tokens made more cheaply. Every rule reads it alike."""

from itertools import accumulate
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from markdown_it.utils import EnvType


class _BareToken(Token):
    """Has only what a rule sets on it. Most tokens open or close a list or a paragraph, and are never read."""

    content = info = ""

    def __init__(self, kind: str, tag: str, level: int) -> None:
        self.type, self.tag, self.level = kind, tag, level


class LeanState(StateBlock):
    def __init__(self, text: str, parser: MarkdownIt, env: EnvType) -> None:
        """`text` ends with a line end, so its last line is the empty one that the rules expect after the end."""
        super().__init__(src="", md=parser, env=env, tokens=[])
        self.src = text
        lines = text.split("\n")
        self.lineMax = len(lines) - 1
        self.bMarks = list(accumulate([len(line) + 1 for line in lines[:-1]], initial=0))
        self.eMarks = [start - 1 for start in self.bMarks[1:]] + [len(text)]
        self.tShift = [len(line) - len(line.lstrip(" \t")) for line in lines]
        self.sCount = self.tShift.copy()
        self._has_tabs = "\t" in text
        if self._has_tabs:
            self.sCount = [len(line[:shift].expandtabs(4)) for line, shift in zip(lines, self.tShift, strict=True)]
        self.bsCount = [0] * len(lines)

    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        outer = self.level
        self.level += nesting
        token = _BareToken(ttype, tag, self.level if nesting < 0 else outer)
        self.tokens.append(token)
        return token

    def getLines(self, begin: int, end: int, indent: int, keepLastLF: bool) -> str:
        if self._has_tabs or begin >= end:
            return super().getLines(begin, end, indent, keepLastLF)
        text, starts, shifts, ends = self.src, self.bMarks, self.tShift, self.eMarks
        lines = "\n".join([text[starts[n] + min(indent, shifts[n]) : ends[n]] for n in range(begin, end)])
        return f"{lines}\n" if keepLastLF else lines
