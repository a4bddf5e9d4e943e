"""The programs that a command line would start, seen through `env`, `sudo`, `sh -c` and the like."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gitloop.agent_hooks.shell import Command, ParseBudget, Script, parse

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.S)
_KEYWORDS = ("!", "{", "if", "then", "elif", "else", "while", "until", "do")
_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "ash")
EXPORTS = ("export", "declare", "typeset")
# Of the options that come before git's verb, those that take a value.
GIT_VALUED = "-C -c --git-dir --work-tree --namespace --config-env --attr-source"

# Programs that start another, each with those of its options that take a value.
_WRAPPERS = {
    "env": "-u -C --unset --chdir",
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir",
    "doas": "-u -C",
    "xargs": "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs",
    "timeout": "-k -s --kill-after --signal",
    "nice": "-n --adjustment",
    "stdbuf": "-i -o -e",
    "time": "-f -o",
    "exec": "-a",
    "npx": "-p --package",
    **dict.fromkeys(
        ("uvx", "uv run", "uv tool run"), "-p --python --from --with --project --directory --extra --group"
    ),
    "pipx run": "--spec --python",
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "poetry run", "pdm run", "pipenv run"), ""),
}


class Invocation(NamedTuple):
    program: str
    """Its bare name, in lower case. Empty for a redirection alone."""
    arguments: list[str]
    environment: dict[str, str]
    """The variables that the line sets for it."""
    folder: str
    budget: ParseBudget
    outputs: Sequence[str] = ()
    stdin: str = ""
    """What the line itself shows of it."""


@dataclass
class _Shell:
    folder: str
    variables: dict[str, str]
    budget: ParseBudget

    def child(self) -> "_Shell":
        self.budget.spend(len(self.variables) + len(self.folder) // 100)
        return _Shell(self.folder, dict(self.variables), self.budget)


def invocations(line: str, folder: str, budget: ParseBudget) -> Iterator[Invocation]:
    return _read(line, _Shell(folder, {}, budget))


def split_options(words: Sequence[str], valued: str, *, mixed: bool) -> tuple[list[tuple[str, str]], list[str]]:
    """The options with their values, and the operands. With `mixed`, options may follow an operand.

    `valued` lists the options that take a value; one that ends in `?` takes it only in the same word. Short options
    may be clustered, and long ones cut short.
    """
    known, rest = valued.split(), iter(words)
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    for word in rest:
        if word == "--":
            operands += rest
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            takes_next = not equals and any(one.startswith(name) for one in known)
            options.append((name, next(rest, "") if takes_next else value))
        elif word.startswith("-") and word != "-":
            for end, name in enumerate((f"-{letter}" for letter in word[1:]), 2):
                if name in known:
                    options.append((name, word[end:] or next(rest, "")))
                    break
                if f"{name}?" in known:
                    options.append((name, word[end:]))
                    break
                options.append((name, ""))
        elif mixed:
            operands.append(word)
        else:
            operands += [word, *rest]
    return options, operands


def assignments(words: Sequence[str]) -> dict[str, str]:
    return {found[1]: found[2] for found in map(_ASSIGNMENT.fullmatch, words) if found}


def resolve(folder: str, word: str) -> str:
    """The path that a word names, the usual ways to spell the git directory included."""
    word = re.sub(r"^(\$\(|`)git rev-parse --(absolute-git|git-common|git)-dir[)`]", ".git", word)
    word = re.sub(r"^(?:\$\(|`)git rev-parse --git-path ([^)`]+)[)`]", r".git/\1", word)
    word = re.sub(r"^(\$PWD\b|\$\{PWD\}|\$\(pwd\)|\$\(git rev-parse --show-toplevel\))", ".", word)
    return os.path.normpath(os.path.join(folder, os.path.expanduser(re.sub(r"^(\$HOME\b|\$\{HOME\})", "~", word))))


def _read(line: str, shell: _Shell) -> Iterator[Invocation]:
    # A shell drops a NUL that it reads, and no path can hold one.
    return _run(parse(line.replace("\0", ""), shell.budget), shell)


def _run(script: Script, shell: _Shell) -> Iterator[Invocation]:
    for step in script:
        if isinstance(step, list):
            yield from _run(step, shell.child())
            continue
        if step.outputs:
            yield Invocation("", [], {}, shell.folder, shell.budget, step.outputs)
        yield from _start(step.words, _input(step), shell)


def _input(command: Command) -> str:
    """What the line itself shows of a command's standard input."""
    source = command.piped_from
    if command.stdin or not source or not source.words:
        return command.stdin
    if source.words[0] in ("echo", "printf"):
        return " ".join(word for word in source.words[1:] if word not in ("-n", "-e"))
    return source.stdin if source.words[0] == "cat" else ""


def _start(words: list[str], stdin: str, shell: _Shell) -> Iterator[Invocation]:
    if words[:1] == ["function"]:
        words = words[2:]
    lead = next((n for n, word in enumerate(words) if word not in _KEYWORDS and not _ASSIGNMENT.match(word)), None)
    if lead is None:
        shell.variables.update(assignments(words))
        return
    own = shell.child()
    own.variables.update(assignments(words[:lead]))
    program, arguments = _name(words[lead]), words[lead + 1 :]
    with shell.budget.deeper():
        yield Invocation(program, arguments, own.variables, own.folder, own.budget, stdin=stdin)
        yield from _follow(program, arguments, stdin, shell, own)


def _follow(program: str, arguments: list[str], stdin: str, shell: _Shell, own: _Shell) -> Iterator[Invocation]:
    """What a program does to the shell that it runs in, and what it starts in its `own`."""
    spellings = (" ".join([program, *arguments[:count]]) for count in range(3))
    if wrapper := next((name for name in spellings if name in _WRAPPERS), None):
        yield from _unwrap(wrapper, arguments[wrapper.count(" ") :], stdin, own)
    elif program in ("cd", "pushd"):
        _, operands = split_options(arguments, "", mixed=False)
        shell.folder = resolve(shell.folder, operands[0] if operands else "~")
    elif program in EXPORTS:
        shell.variables.update(assignments(arguments))
    elif program == "unset":
        for name in arguments:
            shell.variables.pop(name, None)
    elif program == "eval":
        yield from _read(" ".join(arguments), own)
    elif program in _SHELLS:
        yield from _follow_shell(arguments, stdin, own)
    elif re.fullmatch(r"python[0-9.]*", program):
        yield from _follow_python(arguments, stdin, own)
    elif program == "find":
        yield from _follow_find(arguments, own)


def _follow_shell(arguments: list[str], stdin: str, shell: _Shell) -> Iterator[Invocation]:
    found, operands = split_options(arguments, "-o -O --rcfile --init-file", mixed=False)
    options = dict(found)
    if "-n" in options:
        return
    if not operands:
        script = stdin
    elif "-c" in options:
        script = operands[0]
    else:
        script = ""  # it is in a file
    yield from _read(script, shell)


def _follow_python(arguments: list[str], stdin: str, shell: _Shell) -> Iterator[Invocation]:
    for count, word in enumerate(arguments, 1):
        if re.fullmatch(r"(-[A-Za-z]*m)?(gitloop(\.__main__)?|pre_commit)", word):
            options, operands = split_options(arguments[:count], "-m -c -W -X", mixed=False)
            module = dict(options).get("-m")
            if module and not operands:
                program = module.partition(".")[0].replace("_", "-")
                yield from _start([program, *arguments[count:]], stdin, shell)
            return


def _follow_find(arguments: list[str], shell: _Shell) -> Iterator[Invocation]:
    starts = [n + 1 for n, word in enumerate(arguments) if word in ("-exec", "-execdir")]
    for start in starts:
        end = next((n for n in range(start, len(arguments)) if arguments[n] in (";", "+")), None)
        words = [arguments[0] if word == "{}" else word for word in arguments[start:end]]
        shell.budget.spend(sum(map(len, words)))
        yield from _start(words, "", shell)


def _unwrap(wrapper: str, arguments: list[str], stdin: str, shell: _Shell) -> Iterator[Invocation]:
    found, words = split_options(arguments, _WRAPPERS[wrapper], mixed=False)
    options = dict(found)
    if wrapper == "command" and options.keys() & {"-v", "-V"}:
        return
    if wrapper == "timeout":
        words = words[1:]
    elif wrapper == "xargs":
        if words:
            words += stdin.split()
        stdin = ""
    elif wrapper == "env":
        shell.folder = resolve(shell.folder, options.get("-C") or options.get("--chdir") or ".")
        if "-S" in options and words:
            words = [*words[0].split(), *words[1:]]
    yield from _start(words, stdin, shell)


def _name(word: str) -> str:
    looked_up = re.fullmatch(r"(?:\$\(|`)(?:which|command -v) (\S+)[)`]", word)
    return os.path.basename(looked_up[1] if looked_up else word).lower().removesuffix(".exe")
