"""The files that a command or a patch would change."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from gitloop.agent_hooks.invocations import GIT_VALUED, Invocation, resolve, split_options

_REMOVERS = ("rm", "unlink", "rmdir", "shred")
_WRITERS = {"tee": "", "touch": "-r -d -t", "truncate": "-s -r", "chmod": "", "chown": ""}
_COPIERS = ("cp", "mv", "ln", "install", "rsync")
_PATCH_HEADER = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")


class Write(NamedTuple):
    path: str
    removes: bool = False


def patch_writes(patch: str) -> list[Write]:
    """Of a patch for `apply_patch`, the editing tool of Codex and Copilot."""
    headers = (_PATCH_HEADER.fullmatch(line.strip()) for line in patch.split("\n"))
    return [Write(header[2].strip(), removes=header[1] == "Delete File") for header in headers if header]


def command_writes(call: Invocation) -> Iterator[Write]:
    """With each path as it was typed."""
    yield from map(Write, call.outputs)
    program, arguments = call.program, call.arguments
    if program in _REMOVERS:
        _, operands = split_options(arguments, "", mixed=True)
        yield from (Write(word, removes=True) for word in operands)
    elif program in _WRITERS:
        _, operands = split_options(arguments, _WRITERS[program], mixed=True)
        yield from map(Write, operands)
    elif program in _COPIERS:
        yield from _copies(call)
    elif program in ("sed", "perl"):
        options, operands = split_options(arguments, "-e -f -i? --expression --file", mixed=True)
        edits_in_place = any(name in ("-i", "--in-place") for name, _ in options)
        if edits_in_place:
            yield from map(Write, operands)
    elif program == "dd":
        yield from (Write(word.removeprefix("of=")) for word in arguments if word.startswith("of="))
    elif program == "find" and "-delete" in arguments:
        yield Write(arguments[0], removes=True)
    elif program == "git":
        yield from _git_writes(call)
    elif program in ("apply_patch", "applypatch"):
        yield from patch_writes("\n".join([*arguments, call.stdin]))


def _git_writes(call: Invocation) -> Iterator[Write]:
    """`git rm` and `git mv` do what their namesakes do."""
    options, words = split_options(call.arguments, GIT_VALUED, mixed=False)
    if words[:1] not in (["rm"], ["mv"]):
        return
    folder = call.folder
    for name, value in options:
        if name == "-C":
            folder = resolve(folder, value)
    for write in command_writes(call._replace(program=words[0], arguments=words[1:], folder=folder)):
        yield write._replace(path=resolve(folder, write.path))


def _copies(call: Invocation) -> Iterator[Write]:
    valued = "" if call.program == "rsync" else "-t -m --target-directory"
    found, sources = split_options(call.arguments, valued, mixed=True)
    options = dict(found)
    target = options.get("-t") or options.get("--target-directory")
    if not target:
        if not sources:
            return
        target = sources.pop()
    if os.path.isdir(resolve(call.folder, target)):
        yield from (Write(os.path.join(target, os.path.basename(word))) for word in sources)
    else:
        yield Write(target)
    if call.program == "mv":
        yield from (Write(word, removes=True) for word in sources)
