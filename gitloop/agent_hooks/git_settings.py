"""The changes to git's configuration that a command makes, for itself or for good, however it spells them."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from gitloop.agent_hooks.invocations import split_options

_CONFIG_VALUED = "-f -t --file --blob --type --default --comment --value --url"
_ACTIONS = ("get", "list", "set", "unset", "edit", "remove-section", "rename-section")


class Setting(NamedTuple):
    key: str
    """`SECTION.*` for all of a section, and `*` for any key at all."""
    value: str = ""
    """Empty also where it is taken away, or cannot be known."""


def of_options(options: list[tuple[str, str]], variables: dict[str, str]) -> Iterator[Setting]:
    """Of those before git's verb."""
    for name, text in options:
        if name == "-c":
            yield _assignment(text)
        elif name == "--config-env":
            key, _, variable = text.rpartition("=")
            yield Setting(key, variables.get(variable, ""))


def of_variables(variables: dict[str, str]) -> Iterator[Setting]:
    for name, text in variables.items():
        if numbered := re.fullmatch(r"GIT_CONFIG_KEY_([0-9]+)", name):
            yield Setting(text, variables.get(f"GIT_CONFIG_VALUE_{numbered[1]}", ""))
        elif name == "GIT_CONFIG_PARAMETERS":
            try:
                yield from map(_assignment, shlex.split(text))
            except ValueError:
                continue  # git refuses it too


def of_config_command(arguments: list[str]) -> Iterator[Setting]:
    """git takes its action as a word or as an option, and a long option cut short."""
    options, words = split_options(arguments, _CONFIG_VALUED, mixed=False)
    flags = [name for name, _ in options]
    if words and words[0] in _ACTIONS:
        flags.append(f"--{words[0]}")
        words = split_options(words[1:], _CONFIG_VALUED, mixed=False)[1]

    def asks(*starts: str) -> bool:
        return any(flag.startswith(starts) for flag in flags)

    if asks("--get", "--list", "--help", "-h"):
        return
    if asks("-e", "--ed"):
        yield Setting("*")
    elif asks("--rem", "--ren"):
        yield from (Setting(f"{section}.*") for section in words)
    elif words and asks("--unset"):
        yield Setting(words[0])
    elif len(words) > 1:
        yield Setting(words[0], words[1])


def _assignment(text: str) -> Setting:
    key, equals, value = text.partition("=")
    return Setting(key, value if equals else "true")
