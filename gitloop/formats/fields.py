"""A value read from YAML, which knows its key and its place and so can say what is wrong with it."""

from collections.abc import Collection
from typing import Any, TypeVar

from gitloop.errors import InputError, nearest

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_MAX_DIGITS = 18
Option = TypeVar("Option", bound=str)


class Field:
    """Text, a list, a mapping or null. Every scalar is text until the reader asks for a number or a flag.

    The items of a list share its `key`. `key_start`, `start` and `end` are offsets into the parsed text.
    """

    __slots__ = ("_value", "end", "key", "key_line", "key_start", "line", "path", "start")

    def __init__(
        self, value: "str | list[Field] | dict[str, Field] | None", path: str, line: int, start: int = 0, end: int = 0
    ) -> None:
        self._value = value
        self.path = path
        self.line = self.key_line = line
        self.start = self.key_start = start
        self.end = end
        self.key: str | None = None

    def __repr__(self) -> str:
        return f"Field({self.plain()!r} at {self.path}:{self.line})"

    @property
    def is_null(self) -> bool:
        return self._value is None

    @property
    def is_text(self) -> bool:
        return isinstance(self._value, str)

    @property
    def is_list(self) -> bool:
        return isinstance(self._value, list)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self._value, dict)

    def text(self) -> str:
        if isinstance(self._value, str):
            return self._value
        raise self._expected("text", "write the value, in quotes if it holds `:`, `#` or brackets")

    def integer(self, minimum: int = 0) -> int:
        if isinstance(self._value, str):
            digits = self._value.removeprefix("-")
            if digits.isascii() and digits.isdigit() and len(digits) <= _MAX_DIGITS and int(self._value) >= minimum:
                return int(self._value)
        raise self._expected(f"a whole number, {minimum} or more", f"write digits only, such as `{max(minimum, 1)}`")

    def flag(self) -> bool:
        if isinstance(self._value, str) and self._value.lower() in _FLAGS:
            return _FLAGS[self._value.lower()]
        raise self._expected("true or false", "write `true` or `false`")

    def choice(self, *options: Option) -> Option:
        """Which of `options` this is, in any letter case."""
        word = self._value if isinstance(self._value, str) else ""
        for option in options:
            if option.casefold() == word.casefold():
                return option
        raise self._expected(f"one of {', '.join(options)}", nearest(word, options))

    def items(self) -> "list[Field]":
        if self._value is None:
            return []
        if isinstance(self._value, list):
            return list(self._value)
        raise self._expected("a list", "write `[first, second]`, or one `- item` a line")

    def texts(self) -> tuple[str, ...]:
        """A list of text. Text alone is a list of one."""
        if isinstance(self._value, str):
            return (self._value,)
        return tuple(item.text() for item in self.items())

    def mapping(self, known: Collection[str] | None = None, required: Collection[str] = ()) -> "dict[str, Field]":
        """The entries, in the file's order. With `known`, each key is one of those or of `required`, so spelled."""
        if not (self._value is None or isinstance(self._value, dict)):
            raise self._expected("a mapping", "write one `key: value` a line")
        entries: dict[str, Field] = {}
        for key, field in (self._value or {}).items():
            name = key if known is None or key in known else field._spelled((*known, *required))
            if name in entries:
                message = f"`{name}` is given twice, first on line {entries[name].key_line}"
                raise InputError("bad-yaml", message, path=self.path, line=field.key_line, hint="keep one of the two")
            entries[name] = field
        for name in required:
            if name not in entries:
                raise self.error(f"{self._name} has no `{name}`", f"add `{name}:` with its value", "missing-key")
        return entries

    def plain(self) -> Any:
        """The value as `str`, `list`, `dict` and `None`."""
        if isinstance(self._value, list):
            return [item.plain() for item in self._value]
        if isinstance(self._value, dict):
            return {key: field.plain() for key, field in self._value.items()}
        return self._value

    def error(self, message: str, hint: str | None = None, rule: str = "bad-value") -> InputError:
        """An error at this value's place, for the caller to raise."""
        return InputError(rule, message, path=self.path, line=self.line, hint=hint)

    @property
    def _name(self) -> str:
        return "the document" if self.key is None else f"`{self.key}`"

    def _spelled(self, known: tuple[str, ...]) -> str:
        key = self.key or ""
        for name in known:
            if name.casefold() == key.casefold():
                return name
        hint = nearest(key, tuple(dict.fromkeys(known)))
        raise InputError("unknown-key", f"unknown key `{key}`", path=self.path, line=self.key_line, hint=hint)

    def _expected(self, kind: str, hint: str) -> InputError:
        if isinstance(self._value, str):
            found = f"`{self._value[:60]}`" if self._value else "empty text"
        elif self.is_null:
            found = "nothing"
        elif self.is_list:
            found = "a list"
        else:
            found = "a mapping"
        return self.error(f"{self._name} needs {kind}, and has {found}", hint)
