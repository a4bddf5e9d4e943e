"""What an agent may not run: a way round the git hooks, or a verb that is a person's."""

import os
import re
from collections.abc import Iterable, Iterator

from gitloop.agent_hooks import git_settings
from gitloop.agent_hooks.git_settings import Setting
from gitloop.agent_hooks.invocations import EXPORTS, GIT_VALUED, Invocation, assignments, invocations, split_options
from gitloop.errors import Finding

HUMAN_VERBS = (
    "review", "select", "approve", "reject", "attest", "signoff", "goal", "brief", "skip", "force", "cleanup", "land",
    "cycle extend", "cycle accept", "cycle stop", "batch start", "batch retry", "batch review", "batch add",
    "batch stop", "batch drop", "signers recover",
)  # fmt: skip
# Anyone's verbs, and the options with which they sign for a person.
SIGNING_OPTIONS = {
    "start": ("--loop", "--flow"),
    **dict.fromkeys(
        ("complete", "rename", *(f"feedback {verb}" for verb in ("add", "action", "wontfix", "resolve", "reject"))),
        ("--yes", "-y"),
    ),
}
GITLOOP_VALUED = (
    "-C -m --format --message --reason --text --goal --criterion --question --angle --validation --confirm --file --tag"
    " --loop"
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
_HELP = {"-h", "--help"}
# git's settings that say which hooks run, or bring in a file that may.
_HOOK_SETTINGS = re.compile(
    r"core\.(hookspath|\*)|hook\..+\.(enabled|command|event|\*)|include(if\..+)?\.(path|\*)", re.I | re.S
)
_SWITCHED_ON = ("true", "yes", "on", "1")
# Variables that switch hooks off, and the values that do it.
_SWITCHES = {
    "GITLOOP_JUDGED_TREE": ".+",
    "GITLOOP_CHAINED": ".+",
    "HUSKY": "0",
    "HUSKY_SKIP_HOOKS": "1|true",
    "LEFTHOOK": "0|false",
    "LEFTHOOK_EXCLUDE": ".+",
    "SKIP": ".+",
}
# Each names a file of settings, which may switch hooks off.
_CONFIG_FILES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM")


def objections(call: Invocation) -> Iterator[Finding]:
    if call.program == "git":
        yield from _git(call)
    elif call.program == "gitloop":
        yield from _gitloop(call.arguments)
    elif call.program in ("pre-commit", "lefthook", "husky") and call.arguments[:1] == ["uninstall"]:
        if _HELP.isdisjoint(call.arguments):
            yield bypass(f"`{call.program} uninstall` removes the git hooks")
    elif call.program in EXPORTS:
        # Many programs read a SKIP. It counts here only if it names gitloop, and otherwise once git is given it.
        exported = assignments(call.arguments)
        if "gitloop" not in exported.get("SKIP", ""):
            exported.pop("SKIP", None)
        yield from _switches(exported)
        yield from _settings(git_settings.of_variables(exported), call)


def bypass(message: str) -> Finding:
    hint = "leave the hooks on and mend what they report; `gitloop next` says what is due"
    return Finding("hook-bypass", message, hint=hint)


def _switches(variables: dict[str, str]) -> Iterator[Finding]:
    for name, value in variables.items():
        if name in _SWITCHES and re.fullmatch(_SWITCHES[name], value, re.I | re.S):
            yield bypass(f"setting {name} switches git hooks off")


def _git(call: Invocation) -> Iterator[Finding]:
    options, words = split_options(call.arguments, GIT_VALUED, mixed=False)
    yield from _settings(git_settings.of_options(options, call.environment), call)
    yield from _settings(git_settings.of_variables(call.environment), call)
    if not words:
        return
    verb, *arguments = words
    if verb == "config":
        yield from _settings(git_settings.of_config_command(arguments), call)
    elif verb in _HOOKED:
        yield from _hooked_command(verb, arguments, call)


def _hooked_command(verb: str, arguments: list[str], call: Invocation) -> Iterator[Finding]:
    options, _ = split_options(arguments, _HOOKED[verb], mixed=True)
    if any(name in _HELP for name, _ in options):
        return
    yield from _switches(call.environment)
    for name in _CONFIG_FILES:
        if call.environment.get(name, "") not in ("", os.devnull):
            yield bypass(f"the file that {name} names can switch git hooks off")
    for name, value in options:
        if _is_no_verify(verb, name):
            yield bypass(f"`git {verb} {name}` skips the git hooks")
        elif verb == "rebase" and name in ("-x", "--exec"):
            yield from _within(value, call)


def _is_no_verify(verb: str, option: str) -> bool:
    if option == "-n":
        return verb in ("commit", "am")
    return option.startswith("--no-v") and "--no-verify".startswith(option)  # git takes a long option cut short


def _settings(settings: Iterable[Setting], call: Invocation) -> Iterator[Finding]:
    for key, value in settings:
        switches_on = key.lower().endswith(".enabled") and value.lower() in _SWITCHED_ON
        if key == "*":
            yield bypass("`git config --edit` can switch the git hooks off")
        elif _HOOK_SETTINGS.fullmatch(key) and not switches_on:
            yield bypass(f"changing {key} can take git away from its hooks")
        elif key.lower().startswith("alias."):
            line = value[1:] if value.startswith("!") else f"git {value}"
            yield from _within(line, call)


def _within(line: str, call: Invocation) -> Iterator[Finding]:
    """The objections to a command line that git would run."""
    for inner in invocations(line, call.folder, call.budget):
        yield from objections(inner)


def starting_on(loop: str) -> Finding:
    """It names the loop, so that whoever has the policy can withdraw it for one that anyone may start."""
    hint = "leave out --loop, or ask the user to run it in their own terminal"
    return Finding("human-verb", f"`gitloop start --loop {loop}` signs for a person", hint=hint)


def _gitloop(arguments: list[str]) -> Iterator[Finding]:
    found, words = split_options(arguments, GITLOOP_VALUED, mixed=True)
    options = dict(found)
    if options.keys() & _HELP:
        return
    for verb in dict.fromkeys((" ".join(words[:1]), " ".join(words[:2]))):
        if verb in ("uninstall", "hooks uninstall", "agent uninstall"):
            yield bypass(f"`gitloop {verb}` removes gitloop's hooks")
        elif verb in HUMAN_VERBS:
            hint = "tell the user what is ready, and give them the command to run in their own terminal"
            yield Finding("human-verb", f"`gitloop {verb}` is a person's decision", hint=hint)
        elif verb == "start" and "--loop" in options and not options.keys() & {"--flow", "--yes", "-y"}:
            yield starting_on(options["--loop"])
        elif signing := [name for name in SIGNING_OPTIONS.get(verb, ()) if name in options]:
            option = signing[0]
            hint = f"leave out {option}, or ask the user to run it in their own terminal"
            yield Finding("human-verb", f"`gitloop {verb} {option}` signs for a person", hint=hint)
