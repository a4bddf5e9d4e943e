"""Splits a shell command line into its simple commands. It runs nothing and expands no variable."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from gitloop.errors import GitloopError
from gitloop.limits import SHELL_CHARACTERS, SHELL_DEPTH

# Reading even a short text takes time, and each level of `eval $(eval $(…))` doubles the number of readings.
_LEAST_READING = 100
_BLANKS = re.compile(r"(?:[ \t\r]|\\\n)*(?:#[^\n]*)?")
_REDIRECTION = re.compile(r"[0-9]*(<<<|<<-|<<|<>|<&|>&|>>|>\||[<>](?!\())|(&>>?)")
_SEPARATOR = re.compile(r"&&|\|\||\|&|[;&|\n)]")
_ARITHMETIC = re.compile(r"\(\((?:[^()]|\([^()]*+\))*+\)\)")
_PLAIN = re.compile(r"""[^\s;&|()<>'"\\$`]+""")
_SINGLE = re.compile(r"'([^']*)'?")
_ANSI = re.compile(r"\$'((?:[^'\\]|\\.)*+)'?", re.S)
_BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*+)`?", re.S)
_LINE = re.compile(r"([^\n]*)\n?")


@dataclass
class Command:
    words: list[str] = field(default_factory=list)
    """Without their quotes. A variable or a substitution stays as it was typed."""
    outputs: list[str] = field(default_factory=list)
    """The files that it is redirected to."""
    stdin: str = ""
    """A here-document or a here-string."""
    piped_from: "Command | None" = None


Script = list["Command | Script"]
"""An inner list runs in a subshell."""


class ParseBudget:
    """What reading one line may still cost. `eval`, `sh -c` and a here-document have their text read again."""

    def __init__(self) -> None:
        self._characters = self._depth = 0

    def spend(self, characters: int) -> None:
        self._characters += characters
        if self._characters > SHELL_CHARACTERS:
            message = f"the command, with what it expands to, is past the limit of {SHELL_CHARACTERS:,} characters"
            raise GitloopError("too-large", message, hint="split it into several commands")

    def spend_on_reading(self, text: str) -> None:
        self.spend(max(len(text), _LEAST_READING))

    @contextmanager
    def deeper(self) -> Iterator[None]:
        if self._depth > SHELL_DEPTH:
            message = f"the command is nested past the limit of {SHELL_DEPTH} levels"
            raise GitloopError("too-large", message, hint="split it into several commands")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1


def parse(text: str, budget: ParseBudget) -> Script:
    """Text that a shell would reject is read as far as it goes."""
    with budget.deeper():
        budget.spend_on_reading(text)
        return _Parser(text, budget).script(nested=False)


class _HereDocument(NamedTuple):
    """One whose text is still to come, after the line that announces it."""

    command: Command
    delimiter: str
    indented: bool
    expands: bool


class _Parser:
    def __init__(self, text: str, budget: ParseBudget) -> None:
        self._text, self._at, self._budget = text, 0, budget
        self._documents: list[_HereDocument] = []

    def script(self, *, nested: bool) -> Script:
        script: Script = []
        command = Command()
        while self._take(_BLANKS) and self._at < len(self._text):
            if redirection := self._take(_REDIRECTION):
                self._redirect(command, redirection[1] or redirection[2], script)
            elif separator := self._take(_SEPARATOR):
                if command.words or command.outputs:
                    script.append(command)
                    command = Command(piped_from=command if separator[0] in ("|", "|&") else None)
                if separator[0] == "\n":
                    self._read_documents(script)
                if separator[0] == ")" and nested:
                    return script
            elif self._text[self._at] == "(":
                if command.words:  # a keyword, or the name of a function
                    script.append(command)
                    command = Command()
                self._parentheses(script)
            else:
                command.words.append(self._word(script))
        return [*script, command] if command.words or command.outputs else script

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self._at):
            self._at = found.end()
        return found

    def _parentheses(self, script: Script) -> None:
        if not self._take(_ARITHMETIC):
            self._at += 1
            with self._budget.deeper():
                script.append(self.script(nested=True))

    def _redirect(self, command: Command, operator: str, script: Script) -> None:
        self._take(_BLANKS)
        start = self._at
        target = self._word(script)
        if operator in ("<<", "<<-"):
            is_unquoted = target == self._text[start : self._at]
            self._documents.append(_HereDocument(command, target, indented=operator == "<<-", expands=is_unquoted))
        elif operator == "<<<":
            command.stdin = target
        elif ">" in operator:
            names_a_descriptor = operator == ">&" and re.fullmatch(r"[0-9]*-?", target)
            if not names_a_descriptor:
                command.outputs.append(target)

    def _read_documents(self, script: Script) -> None:
        documents, self._documents = self._documents, []
        for command, delimiter, indented, expands in documents:
            lines = []
            while self._at < len(self._text):
                line = self._take(_LINE)
                assert line
                content = line[1].lstrip("\t") if indented else line[1]
                if content.removesuffix("\r") == delimiter:
                    break
                lines.append(line[0])
            command.stdin = "".join(lines)
            if expands:
                self._budget.spend_on_reading(command.stdin)
                _Parser(command.stdin, self._budget)._quoted(script, "")

    def _word(self, script: Script) -> str:
        parts = []
        while self._at < len(self._text):
            pair = self._text[self._at : self._at + 2]
            if plain := self._take(_PLAIN):
                parts.append(plain[0])
            elif single := self._take(_SINGLE):
                parts.append(single[1])
            elif ansi := self._take(_ANSI):
                parts.append(re.sub(r"\\(.)", lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), ansi[1]))
            elif pair[0] == '"':
                self._at += 1
                parts.append(self._quoted(script, '"'))
            elif pair[0] == "\\":
                self._at += 2
                parts.append(pair[1:].strip("\n"))
            elif pair[0] in " \t\r\n;&|()<>" and pair not in ("<(", ">("):
                break
            else:
                parts.append(self._expansion(script, ("$(", "<(", ">(")))
        return "".join(parts)

    def _quoted(self, script: Script, end: str) -> str:
        parts = []
        while self._at < len(self._text) and self._text[self._at] != end:
            pair = self._text[self._at : self._at + 2]
            if pair in ("\\$", "\\`", '\\"', "\\\\", "\\\n"):
                self._at += 2
                parts.append(pair[1].strip("\n"))
            else:
                parts.append(self._expansion(script, ("$(",)))
        self._at += 1
        return "".join(parts)

    def _expansion(self, script: Script, openers: tuple[str, ...]) -> str:
        """A substitution, whose commands join the script; else one character."""
        start = self._at
        if backticks := self._take(_BACKTICKS):
            script.append(parse(re.sub(r"\\([`$\\])", r"\1", backticks[1]), self._budget))
        else:
            self._at += 1
            if self._text.startswith(openers, start):
                self._parentheses(script)
        return self._text[start : self._at]
