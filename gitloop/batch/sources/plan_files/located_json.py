"""JSON in a plan, with the line of every value, so that a refusal can name it."""

import re
from collections.abc import Iterator

from gitloop.errors import InputError
from gitloop.formats.fields import Field
from gitloop.formats.json import load_json

_VALUE_OR_KEY = re.compile(r'"(?:[^"\\]++|\\.)*+"(?P<colon>\s*+:)?|[{\[]|[^\s,{}\[\]"]+')


def load_located(text: str, path: str, first_line: int) -> Field:
    try:
        root = load_json(text.encode(), path)
    except InputError as error:
        rule, message, _, line, hint = error.finding
        raise InputError(rule, message, path=path, line=first_line + (line or 1) - 1, hint=hint) from None
    root.line = first_line
    for field, line in zip(_values(root), _lines(text, first_line), strict=False):
        field.line = line
    return root


def refusal(field: Field, message: str, hint: str) -> InputError:
    return field.error(message, hint, "bad-plan")


def _values(field: Field) -> Iterator[Field]:
    """In the order in which they begin in the text."""
    yield field
    if field.is_mapping or field.is_list:
        for inner in field.mapping().values() if field.is_mapping else field.items():
            yield from _values(inner)


def _lines(text: str, line: int) -> Iterator[int]:
    counted = 0
    for token in _VALUE_OR_KEY.finditer(text):
        if not token["colon"]:
            line += text.count("\n", counted, token.start())
            counted = token.start()
            yield line
