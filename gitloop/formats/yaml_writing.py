"""Writes YAML that the strict reader reads back as it was."""

import re
from typing import Any

import yaml

from gitloop.formats.yaml import CONFLICT_MARKER, require_libyaml

_UNFOLDED = 2**31 - 1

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


def dump_yaml(value: Any) -> str:
    """Block-style YAML in insertion order, which `load_yaml` reads back whatever a checkout does to line ends."""
    return _dump(value, flow=False)


def dump_inline(value: str | list[str]) -> str:
    """Text or a list of it, as it is written after `key: `."""
    return _dump([value], flow=True).rstrip("\n")[1:-1]


def _dump(value: Any, flow: bool) -> str:
    require_libyaml()
    node = _Representer(default_flow_style=flow, sort_keys=False).represent_data(value)
    text: str = yaml.serialize(node, Dumper=yaml.CSafeDumper, allow_unicode=True, width=_UNFOLDED)
    if "\\U" in text:  # the C emitter escapes emoji; the Python one keeps them, but is several times slower
        text = yaml.serialize(node, Dumper=yaml.SafeDumper, allow_unicode=True, width=_UNFOLDED)
    return text
