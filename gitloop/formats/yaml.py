"""Strict YAML: one document of text, lists and mappings, in which what is written is what is meant.

Values are built from the parser's events. So `no` and `1.10` stay text, an alias is refused before it can
multiply, and nesting is refused before it can exhaust the stack.
"""

import re
from typing import Any

import yaml

from gitloop.errors import GitloopError, InputError
from gitloop.formats.fields import Field
from gitloop.formats.text import decode
from gitloop.limits import DATA_BYTES, YAML_DEPTH

CONFLICT_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_QUOTE_IT = "put a value in quotes when it holds `: ` or starts with punctuation"


def load_yaml(data: bytes, path: str, limit: int = DATA_BYTES) -> Field:
    return parse_yaml(decode(data, path, limit), path)


def parse_yaml(text: str, path: str, first_line: int = 1) -> Field:
    """The document in `text`, which starts on `first_line` of the file at `path`."""
    require_libyaml()
    marker = CONFLICT_MARKER.search(text) if may_hold_conflict(text) else None
    if marker:
        raise conflict_error(path, first_line + text.count("\n", 0, marker.start()))
    try:
        return _Reader(text, path, first_line).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, path, first_line) from None
    except yaml.reader.ReaderError as error:
        line = first_line + text.encode().count(b"\n", 0, error.position)
        message = f"not valid YAML: {error.reason}"
        raise InputError("bad-yaml", message, path=path, line=line, hint="delete the character") from None


def require_libyaml() -> None:
    """PyYAML's own parser differs from libyaml on odd input, and a file must mean the same on every machine."""
    if not yaml.__with_libyaml__:
        hint = "install libyaml and its headers, then run `pip install --force-reinstall --no-cache-dir PyYAML`"
        raise GitloopError("missing-program", "this PyYAML was built without libyaml, which gitloop needs", hint=hint)


def may_hold_conflict(text: str) -> bool:
    """Much quicker than a search for `CONFLICT_MARKER`."""
    return "<<<<<<<" in text or ">>>>>>>" in text


def conflict_error(path: str, line: int) -> InputError:
    hint = "finish the merge: keep the right side and delete the `<<<<<<<`, `=======` and `>>>>>>>` lines"
    return InputError("conflict-markers", "a merge conflict is unresolved", path=path, line=line, hint=hint)


def _syntax_error(error: yaml.MarkedYAMLError, text: str, path: str, first_line: int) -> InputError:
    mark = error.problem_mark
    # An unclosed quote or bracket is noticed at the end of the text; the mend belongs where it opened.
    if mark is None or mark.index >= len(text):
        mark = error.context_mark or mark
    line = first_line + mark.line if mark else first_line
    if "maximum nesting depth" in (error.problem or ""):  # libyaml's own limit, met as it reads ahead
        return _too_deep(path, line)
    hint = f"check the indentation (spaces only), and {_QUOTE_IT}"
    no_break_space = text.find(":\xa0")
    if no_break_space >= 0:
        line = first_line + text.count("\n", 0, no_break_space)
        hint = "replace the no-break space after `:` with a space"
    message = " ".join(filter(None, ["not valid YAML:", error.problem, error.context]))
    return InputError("bad-yaml", message, path=path, line=line, hint=hint)


def _too_deep(path: str, line: int) -> InputError:
    message = f"YAML is nested past the limit of {YAML_DEPTH} levels"
    return InputError("too-large", message, path=path, line=line, hint="flatten the structure")


class _Reader:
    def __init__(self, text: str, path: str, first_line: int) -> None:
        self._next: Any = yaml.CBaseLoader(text).get_event
        self._path = path
        self._first_line = first_line

    def document(self) -> Field:
        self._next()  # the stream's start
        if isinstance(self._next(), yaml.StreamEndEvent):
            return Field(None, self._path, self._first_line)
        root = self._value(self._next(), None, 1)
        self._next()  # the document's end
        event = self._next()
        if not isinstance(event, yaml.StreamEndEvent):
            raise self._error(event, "a second YAML document starts here", "keep one document a file")
        return root

    def _value(self, event: Any, key: str | None, depth: int) -> Field:
        if event.anchor is not None:
            raise self._error(event, "anchors and aliases are not allowed", f"write the value out; {_QUOTE_IT}")
        if event.tag is not None:
            raise self._error(event, "tags are not allowed", f"delete the tag; {_QUOTE_IT}")
        value: str | list[Field] | dict[str, Field] | None
        if isinstance(event, yaml.ScalarEvent):
            value = None if event.value in _NULLS and not event.style else event.value
            end = _end(event)
        elif depth > YAML_DEPTH:
            raise _too_deep(self._path, self._first_line + event.start_mark.line)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            inner = self._next()
            while not isinstance(inner, yaml.SequenceEndEvent):
                value.append(self._value(inner, key, depth + 1))
                inner = self._next()
            # A block's end event lies at the next token, past any comments in between.
            end = _end(inner) if event.flow_style else value[-1].end
        else:
            value = {}
            inner = self._next()
            while not isinstance(inner, yaml.MappingEndEvent):
                end = self._entry(inner, value, depth + 1).end
                inner = self._next()
            if event.flow_style:
                end = _end(inner)
        mark = event.start_mark
        field = Field(value, self._path, self._first_line + mark.line, mark.index, end)
        field.key = key
        return field

    def _entry(self, event: Any, entries: dict[str, Field], depth: int) -> Field:
        name = self._value(event, None, depth)
        if not isinstance(event, yaml.ScalarEvent):
            raise self._error(event, "a key must be text", _QUOTE_IT)
        if event.value in entries:
            message = f"`{event.value}` is given twice, first on line {entries[event.value].key_line}"
            raise self._error(event, message, "keep one of the two")
        field = entries[event.value] = self._value(self._next(), event.value, depth)
        field.key_line, field.key_start = name.line, name.start
        return field

    def _error(self, event: Any, message: str, hint: str) -> InputError:
        line = self._first_line + event.start_mark.line
        return InputError("bad-yaml", message, path=self._path, line=line, hint=hint)


def _end(event: Any) -> int:
    return int(event.end_mark.index)
