"""What gitloop says when something is wrong: a finding, and the errors that carry one."""

from typing import NamedTuple

CANNOT_WRITE = "check the permissions and the free space, then run it again"


class Finding(NamedTuple):
    """One thing that is wrong, its place, and the command or edit that mends it."""

    rule: str
    message: str
    path: str | None = None
    line: int | None = None
    hint: str | None = None

    def after_place(self, text: str) -> str:
        if not self.path:
            return text
        return f"{self.path}:{self.line}: {text}" if self.line else f"{self.path}: {text}"

    @property
    def headline(self) -> str:
        """The message's first line, after its place unless it names that itself."""
        first_line = self.message.partition("\n")[0]
        if self.path and self.line is None and self.path in self.message:
            # The first line would end in the middle of such a path.
            return self.message if "\n" in self.path else first_line
        return self.after_place(first_line)


class GitloopError(Exception):
    """The command could not run."""

    exit_code = 2
    causes: tuple[Finding, ...] = ()

    def __init__(
        self, rule: str, message: str, *, path: str | None = None, line: int | None = None, hint: str | None = None
    ) -> None:
        super().__init__(message)
        self.finding = Finding(rule, message, path, line or None, hint)  # line 0 is a place that is not known

    @property
    def reasons(self) -> tuple[Finding, ...]:
        """The findings behind it, else its own."""
        return self.causes or (self.finding,)


class InputError(GitloopError):
    """One file cannot be read as what it should be. In an item's folder this blocks that item alone."""


class Refusal(GitloopError):
    """The command ran, and a gate or a rule says no. `causes` are the findings behind it."""

    exit_code = 1

    def __init__(self, rule: str, message: str, *, hint: str | None = None, causes: tuple[Finding, ...] = ()) -> None:
        super().__init__(rule, message, hint=hint)
        self.causes = causes


def closest(word: str, known: "list[str] | tuple[str, ...]") -> str | None:
    """The one of `known` that a word is most likely a slip for."""
    from difflib import get_close_matches

    spelling = {name.casefold(): name for name in known}
    close = get_close_matches(word.casefold(), spelling, n=1)
    return spelling[close[0]] if close else None


def nearest(word: str, known: "list[str] | tuple[str, ...]") -> str:
    """A hint for a name that is not one of `known`."""
    meant = closest(word, known)
    if meant:
        return f"did you mean `{meant}`?"
    shown = ", ".join(known[:12]) + (", …" if len(known) > 12 else "")
    return f"choose one of: {shown}" if known else "there is none to choose from"


def as_command(*words: str) -> str:
    """A command for a hint, which a shell runs as it stands whatever a branch or a file is called."""
    from shlex import join

    return f"`{join(words)}`"
