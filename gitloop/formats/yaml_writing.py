"""Writes YAML that the strict reader reads back as it was."""

import re
from typing import Any

import yaml

from gitloop.formats.formatter_edits import FORMATTERS_WIDTH
from gitloop.formats.yaml import CONFLICT_MARKER, require_libyaml

_UNFOLDED = 2**31 - 1

LEAVE_AS_IT_IS = "# prettier-ignore\n---\n"
"""At the top of a file, it has Prettier keep every byte, whatever its options and with no `.prettierignore`."""

# YAML takes these for line ends or drops them, unless they are escaped.
_NEEDS_ESCAPE = re.compile("[\r\x85\u2028\u2029\ufeff]")


class _Representer(yaml.representer.SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def text(self, value: str) -> yaml.ScalarNode:
        style = None
        # A literal block that ends in blank lines would lose them to an editor that trims the end of the file.
        if _NEEDS_ESCAPE.search(value) or CONFLICT_MARKER.match(value) or value.endswith("\n\n") or value == "\n":
            style = '"'
        elif "\n" in value:
            style = "|"
        # The C emitter takes only an exact `str`, which an enum's member is not.
        return self.represent_scalar("tag:yaml.org,2002:str", str.__str__(value), style)


_Representer.add_representer(str, _Representer.text)
_Representer.add_multi_representer(str, _Representer.text)
_Representer.add_multi_representer(tuple, _Representer.represent_list)
_Representer.add_multi_representer(dict, _Representer.represent_dict)


class _FormattersStyle(yaml.SafeDumper):
    """Indents a list under its key and prefers double quotes, as Prettier does by default."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def choose_scalar_style(self) -> str:
        style: str = super().choose_scalar_style()
        assert isinstance(self.event, yaml.ScalarEvent)
        needs_no_escape = not re.search(r'["\\]', self.event.value)
        return '"' if style == "'" and needs_no_escape else style


def dump_yaml(value: Any) -> str:
    """Block-style YAML in insertion order, which `load_yaml` reads back whatever a checkout does to line ends."""
    require_libyaml()
    text = _dump(value, yaml.CSafeDumper)
    if "\\U" in text:  # the C emitter escapes emoji; the Python one keeps them, but is several times slower
        text = _dump(value, yaml.SafeDumper)
    return text


def dump_file(value: Any) -> str:
    """A whole file that only gitloop writes. A signature may rest on its bytes, so a formatter is told to keep them."""
    return LEAVE_AS_IT_IS + dump_yaml(value)


def dump_formatted(value: Any) -> str:
    """For a part of a file, such as front matter, where a formatter cannot be told so."""
    return _dump(value, _FormattersStyle)


def dump_inline(value: str | list[str]) -> str:
    """Text or a list of it, as it is written after `key: `."""
    return _dump([value], _FormattersStyle, flow=True).rstrip("\n")[1:-1]


def dump_entry(key: str, value: str | list[str], indent: str = "") -> str:
    """`key: value` on one line. A list that a formatter would break has a line for each item."""
    line = f"{dump_inline(key)}: {dump_inline(value)}"
    if isinstance(value, str) or len(indent + line) <= FORMATTERS_WIDTH:
        return line
    return f"{dump_inline(key)}:" + "".join(f"\n{indent}  - {dump_inline(item)}" for item in value)


def _dump(value: Any, dumper: "type[yaml.SafeDumper | yaml.CSafeDumper]", *, flow: bool = False) -> str:
    node = _Representer(default_flow_style=flow, sort_keys=False).represent_data(value)
    text: str = yaml.serialize(node, Dumper=dumper, allow_unicode=True, width=_UNFOLDED)
    return text
