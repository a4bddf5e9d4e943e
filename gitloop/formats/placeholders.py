"""Fills in a template's `{{name}}`. A name with no value stays, and a value is never searched for more."""

import re
from collections.abc import Mapping


def fill(template: str, values: Mapping[str, str]) -> str:
    return re.sub(r"\{\{(\w+)\}\}", lambda found: values.get(found[1], found[0]), template)


def fill_bytes(template: bytes, values: Mapping[str, str]) -> bytes:
    """Every other byte stays as it is, so that whoever reads the result can say what is wrong with its encoding."""
    return fill(template.decode(errors="surrogateescape"), values).encode(errors="surrogateescape")
