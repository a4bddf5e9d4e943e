"""Judges one tool call of an agent before it runs: a shell command, or an edit of a file."""

import contextlib
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from gitloop.agent_hooks.bypasses import bypass, objections, starting_on
from gitloop.agent_hooks.invocations import Invocation, invocations, resolve, split_options
from gitloop.agent_hooks.shell import ParseBudget
from gitloop.errors import Finding, GitloopError

if TYPE_CHECKING:
    from gitloop.actions.workspace import Workspace
    from gitloop.trust.policy import Policy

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
    writes = []
    for call in calls:
        for write in _writes(call):
            path = resolve(call.folder, write.path)
            if path != os.devnull:
                writes.append(write._replace(path=path))
    return Intent(findings, writes)


def edit_intent(path: str, folder: str) -> Intent:
    return Intent([], [Write(os.path.normpath(os.path.join(folder, path)))])


def refusals(intent: Intent, workspace: "Workspace") -> list[Finding]:
    free_starts = _free_starts(workspace) if intent.findings else []
    found = [finding for finding in intent.findings if finding not in free_starts]
    found += [finding for write in intent.writes for finding in _judge_write(write, workspace)]
    return list(dict.fromkeys(found))


def _free_starts(workspace: "Workspace") -> list[Finding]:
    """Those of each free loop but the default, by its full name and by its short one."""
    from gitloop.loops.catalog import short_name

    with contextlib.suppress(GitloopError):  # a policy that does not load frees nothing
        catalog = workspace.catalog
        names = [name for loop in catalog.other_free_loops for name in (loop, short_name(loop))]
        return [starting_on(name) for name in names if catalog.resolve(name) in catalog.other_free_loops]
    return []


def _writes(call: Invocation) -> Iterator[Write]:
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


def _judge_write(write: Write, workspace: "Workspace") -> Iterator[Finding]:
    for path in _real_paths(write):
        root = _worktree_of(path, workspace)
        for git_dir in (workspace.repo.common_dir, os.path.join(root, ".git")):
            for name in _GIT_FILES:
                git_file = os.path.realpath(os.path.join(git_dir, name))
                if path == git_file or path.startswith(f"{git_file}/"):
                    yield bypass(f"a change to .git/{name} can switch the git hooks off")
        inside = os.path.relpath(path, root)
        if _is_gitloops_alone(workspace.policy, write._replace(path=inside)):
            hint = "use `gitloop complete` and `gitloop feedback`; a record comes from a person's own command"
            yield Finding("managed-file", f"only gitloop writes {inside}", inside, hint=hint)


def _real_paths(write: Write) -> list[str]:
    """A link counts as itself and, unless it is only removed, as the file that it leads to."""
    folder, name = os.path.split(write.path)
    itself = os.path.join(os.path.realpath(folder), name)
    target = os.path.realpath(itself)
    if write.removes or target == itself:
        return [itself]
    return [itself, target]


def _is_gitloops_alone(policy: "Policy", write: Write) -> bool:
    """The write's path is from the worktree's root."""
    from gitloop.trust.layout import RECORDS, is_managed, is_record_path

    if not write.removes:
        return is_managed(policy, write.path)
    # State is a cache, and deleting it is the mend for a broken one. Records are people's decisions.
    names_all_records = write.path.removesuffix("/*").endswith(f"/{RECORDS}")
    if names_all_records and policy.item_of(write.path):
        return True
    return is_record_path(policy, write.path)


def _worktree_of(path: str, workspace: "Workspace") -> str:
    """An agent may reach into another worktree than the one that it stands in."""
    while path != os.path.dirname(path):
        path = os.path.dirname(path)
        if os.path.lexists(f"{path}/.git"):
            return path if os.path.isdir(f"{path}/.gitloop") else workspace.repo.root
    return workspace.repo.root
