"""Judges one tool call of an agent before it runs: a shell command, or an edit of a file."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from gitloop.agent_hooks.bypasses import bypass, objections
from gitloop.agent_hooks.invocations import Invocation, invocations, resolve, split_options
from gitloop.agent_hooks.shell import ParseBudget
from gitloop.errors import Finding, GitloopError

if TYPE_CHECKING:
    from gitloop.actions.workspace import Workspace

_REMOVERS = ("rm", "unlink", "rmdir", "shred")
_WRITERS = {"tee": "", "touch": "-r -d -t", "truncate": "-s -r", "chmod": "", "chown": ""}
_COPIERS = ("cp", "mv", "ln", "install", "rsync")
_GIT_FILES = ("hooks", "hooks.gitloop", "config")


class Write(NamedTuple):
    path: str
    removes: bool = False


class Intent(NamedTuple):
    """What a call would do, as far as can be told without the repository."""

    findings: list[Finding]
    writes: list[Write]


def command_intent(line: str, folder: str) -> Intent:
    try:
        calls = list(invocations(line, folder, ParseBudget()))
        findings = [finding for call in calls for finding in objections(call)]
    except GitloopError as error:
        return Intent([error.finding], [])
    writes = [Write(resolve(call.folder, word), removes) for call in calls for word, removes in _written(call)]
    return Intent(findings, [write for write in writes if write.path != os.devnull])


def edit_intent(path: str, folder: str) -> Intent:
    return Intent([], [Write(os.path.normpath(os.path.join(folder, path)))])


def refusals(intent: Intent, workspace: "Workspace") -> list[Finding]:
    found = [*intent.findings, *(finding for write in intent.writes for finding in _judge_write(write, workspace))]
    return list(dict.fromkeys(found))


def _written(call: Invocation) -> Iterator[tuple[str, bool]]:
    """Each word that names a file to be changed, and whether the file goes away."""
    yield from ((word, False) for word in call.outputs)
    program, arguments = call.program, call.arguments
    if program in _REMOVERS or program in _WRITERS:
        operands = split_options(arguments, _WRITERS.get(program, ""), mixed=True)[1]
        yield from ((word, program in _REMOVERS) for word in operands)
    elif program in _COPIERS:
        options, sources = split_options(
            arguments, "" if program == "rsync" else "-t -m --target-directory", mixed=True
        )
        target = dict(options).get("-t") or dict(options).get("--target-directory") or (sources and sources.pop())
        if isinstance(target, str) and os.path.isdir(resolve(call.folder, target)):
            yield from ((os.path.join(target, os.path.basename(word)), False) for word in sources)
        elif isinstance(target, str):
            yield target, False
        yield from ((word, True) for word in sources if program == "mv")
    elif program in ("sed", "perl"):
        options, operands = split_options(arguments, "-e -f -i? --expression --file", mixed=True)
        yield from ((word, False) for word in operands if dict(options).keys() & {"-i", "--in-place"})
    elif program == "dd":
        yield from ((word[3:], False) for word in arguments if word.startswith("of="))
    elif program == "find" and "-delete" in arguments:
        yield arguments[0], True


def _judge_write(write: Write, workspace: "Workspace") -> Iterator[Finding]:
    from gitloop.trust.layout import RECORDS, is_managed, is_record_path

    # A link counts both as itself and as the file that it leads to.
    itself = os.path.join(os.path.realpath(os.path.dirname(write.path)), os.path.basename(write.path))
    for path in dict.fromkeys((itself, itself if write.removes else os.path.realpath(itself))):
        root = _worktree_of(path, workspace)
        inside = os.path.relpath(path, root)
        for git_dir in (workspace.repo.common_dir, os.path.join(root, ".git")):
            for name in _GIT_FILES:
                if f"{path}/".startswith(f"{os.path.realpath(os.path.join(git_dir, name))}/"):
                    yield bypass(f"a change to .git/{name} can switch the git hooks off")
        if write.removes:
            # State is a cache, and deleting it is the mend for a broken one. Records are people's decisions.
            records = inside.removesuffix("/*").endswith(f"/{RECORDS}") and workspace.policy.item_of(inside)
            managed = bool(records) or is_record_path(workspace.policy, inside)
        else:
            managed = is_managed(workspace.policy, inside)
        if managed:
            hint = "use `gitloop complete` and `gitloop feedback`; a record comes from a person's own command"
            yield Finding("managed-file", f"only gitloop writes {inside}", inside, hint=hint)


def _worktree_of(path: str, workspace: "Workspace") -> str:
    """An agent may reach into another worktree than the one that it stands in."""
    while path != (path := os.path.dirname(path)):
        if os.path.lexists(f"{path}/.git"):
            return path if os.path.isdir(f"{path}/.gitloop") else workspace.repo.root
    return workspace.repo.root
