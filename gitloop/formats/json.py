"""JSON as `Field`s. A fault of syntax has its line; a value does not know its own."""

import json
from typing import Any

from gitloop.errors import InputError
from gitloop.formats.fields import Field
from gitloop.formats.text import decode
from gitloop.formats.yaml import CONFLICT_MARKER, conflict_error
from gitloop.limits import DATA_BYTES, YAML_DEPTH


def load_json(data: bytes, path: str) -> Field:
    text = decode(data, path, DATA_BYTES)
    if not text.strip():
        return Field(None, path, line=1)  # as an empty YAML file is
    try:
        # An object is read as a tuple of pairs, so that a repeated key shows. Numbers stay text, as in YAML.
        value = json.loads(text, object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=str)
    except RecursionError:
        raise _too_deep(path) from None
    except json.JSONDecodeError as error:
        marker = CONFLICT_MARKER.search(text)
        if marker:
            raise conflict_error(path, text.count("\n", 0, marker.start()) + 1) from None
        hint = "mend the syntax, or restore the file with git"
        raise InputError("bad-json", f"not valid JSON: {error.msg}", path=path, line=error.lineno, hint=hint) from None
    return _field(value, path, None, 1)


def _field(value: Any, path: str, key: str | None, depth: int) -> Field:
    if depth > YAML_DEPTH:
        raise _too_deep(path)
    if isinstance(value, tuple):
        entries = {name: _field(inner, path, name, depth + 1) for name, inner in value}
        if len(entries) < len(value):
            raise InputError("bad-json", "an object has one key twice", path=path, hint="keep one of the two")
        value = entries
    elif isinstance(value, list):
        value = [_field(inner, path, key, depth + 1) for inner in value]
    elif isinstance(value, bool):
        value = json.dumps(value)
    field = Field(value, path, line=0)
    field.key = key
    return field


def _too_deep(path: str) -> InputError:
    message = f"JSON is nested past the limit of {YAML_DEPTH} levels"
    return InputError("too-large", message, path=path, hint="flatten the structure")
