"""What an agent may not run: a way round the git hooks, or a verb that is a person's."""

import re
from collections.abc import Iterator

from gitloop.agent_hooks.invocations import EXPORTS, Invocation, assignments, invocations, split_options
from gitloop.errors import Finding

HUMAN_VERBS = (
    "select", "approve", "reject", "attest", "signoff", "goal", "brief", "skip", "force", "cleanup", "land",
    "cycle extend", "cycle accept", "cycle stop", "batch start", "batch retry",
)  # fmt: skip
# Anyone's verbs, and the options with which they sign for a person.
SIGNING_OPTIONS = {
    "start": ("--loop", "--flow"),
    **dict.fromkeys(
        ("complete", *(f"feedback {verb}" for verb in ("add", "action", "wontfix", "resolve", "reject"))),
        ("--yes", "-y"),
    ),
}
GITLOOP_VALUED = (
    "-C -m --format --message --reason --text --goal --criterion --question --angle --validation --confirm --file --tag"
)

# The git commands that run hooks, each with those of its options that take a value.
_HOOKED = {
    "commit": "-m -F -C -c -t -S? -u? --message --file --reuse-message --reedit-message --fixup --squash --author"
    " --date --template --cleanup --trailer --pathspec-from-file",
    "merge": "-m -F -s -X -S? --message --file --strategy-option --into-name --cleanup",
    "pull": "-s -X -o -S? --strategy-option --server-option",
    "push": "-o --push-option --repo --receive-pack --exec",
    "rebase": "-x -s -X -C -S? --exec --onto --strategy-option",
    "am": "-C -p -S? --directory --exclude --include --resolvemsg",
    "cherry-pick": "-m -X -S?",
    "revert": "-m -X -S?",
}
_GIT_VALUED = "-C -c --git-dir --work-tree --namespace --config-env --attr-source"
_HOOKS_PATH = "core.hookspath"
# Variables that switch hooks off, and the values that do it.
_SWITCHES = {
    "GITLOOP_JUDGED_TREE": ".+",
    "GITLOOP_CHAINED": ".+",
    "HUSKY": "0",
    "HUSKY_SKIP_HOOKS": "1|true",
    "LEFTHOOK": "0|false",
    "LEFTHOOK_EXCLUDE": ".+",
    "SKIP": ".+",
    "GIT_CONFIG_KEY_[0-9]+": r"core\.hookspath",
    "GIT_CONFIG_PARAMETERS": r".*core\.hookspath.*",
}


def objections(call: Invocation) -> Iterator[Finding]:
    if call.program == "git":
        yield from _git(call)
    elif call.program == "gitloop":
        yield from _gitloop(call.arguments)
    elif call.program in ("pre-commit", "lefthook", "husky") and call.arguments[:1] == ["uninstall"]:
        if not {"-h", "--help"} & {*call.arguments}:
            yield bypass(f"`{call.program} uninstall` removes the git hooks")
    elif call.program in EXPORTS:
        # Many programs read a SKIP. It counts here only if it names gitloop, and otherwise once git is given it.
        exported = assignments(call.arguments)
        yield from _switches({name: value for name, value in exported.items() if name != "SKIP" or "gitloop" in value})


def bypass(message: str) -> Finding:
    hint = "leave the hooks on and mend what they report; `gitloop next` says what is due"
    return Finding("hook-bypass", message, hint=hint)


def _switches(variables: dict[str, str]) -> Iterator[Finding]:
    for name, value in variables.items():
        if any(re.fullmatch(key, name) and re.fullmatch(off, value, re.I | re.S) for key, off in _SWITCHES.items()):
            yield bypass(f"setting {name} switches git hooks off")


def _git(call: Invocation) -> Iterator[Finding]:
    options, words = split_options(call.arguments, _GIT_VALUED, mixed=False)
    for name, setting in options:
        if name in ("-c", "--config-env"):
            key, _, value = setting.partition("=")
            yield from _setting(key, value, call)
    verb, arguments = words[0] if words else "", words[1:]
    if verb == "config":
        yield from _config(arguments, call)
    if verb not in _HOOKED:
        return
    options = split_options(arguments, _HOOKED[verb], mixed=True)[0]
    if dict(options).keys() & {"-h", "--help"}:
        return
    yield from _switches(call.environment)
    for name, value in options:
        if (name.startswith("--no-v") and "--no-verify".startswith(name)) or (
            name == "-n" and verb in ("commit", "am")
        ):
            yield bypass(f"`git {verb} {name}` skips the git hooks")
        elif verb == "rebase" and name in ("-x", "--exec"):
            yield from _within(value, call)


def _config(arguments: list[str], call: Invocation) -> Iterator[Finding]:
    options, words = split_options(arguments, "-f --file --blob --type --default --comment --value", mixed=False)
    flags = [name for name, _ in options]
    if words[:1] in (["set"], ["unset"]):
        flags.append(f"--{words[0]}")
        words = split_options(words[1:], "-f --file --type --comment --value", mixed=False)[1]
    writes = words[1:] or any(flag.startswith("--unset") for flag in flags)
    if words and writes and not any(flag.startswith("--get") for flag in flags):
        yield from _setting(words[0], "".join(words[1:2]), call)


def _setting(key: str, value: str, call: Invocation) -> Iterator[Finding]:
    if key.lower() == _HOOKS_PATH:
        yield bypass("changing core.hooksPath takes git away from its hooks")
    elif key.lower().startswith("alias."):
        yield from _within(value[1:] if value.startswith("!") else f"git {value}", call)


def _within(line: str, call: Invocation) -> Iterator[Finding]:
    return (finding for inner in invocations(line, call.folder, call.budget) for finding in objections(inner))


def _gitloop(arguments: list[str]) -> Iterator[Finding]:
    found, words = split_options(arguments, GITLOOP_VALUED, mixed=True)
    options = dict(found)
    if options.keys() & {"-h", "--help"}:
        return
    for verb in dict.fromkeys((" ".join(words[:1]), " ".join(words[:2]))):
        if verb in ("hooks uninstall", "agent uninstall"):
            yield bypass(f"`gitloop {verb}` removes gitloop's hooks")
        elif verb in HUMAN_VERBS:
            hint = "tell the user what is ready, and give them the command to run in their own terminal"
            yield Finding("human-verb", f"`gitloop {verb}` is a person's decision", hint=hint)
        elif option := next((name for name in SIGNING_OPTIONS.get(verb, ()) if name in options), None):
            hint = f"leave out {option}, or ask the user to run it in their own terminal"
            yield Finding("human-verb", f"`gitloop {verb} {option}` signs for a person", hint=hint)
