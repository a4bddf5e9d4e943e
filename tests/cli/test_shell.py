"""What a person at a shell meets: completion, colour, and the examples in `--help`."""

import contextlib
import os
import pty
import re
import shlex
import subprocess

import click
import pytest

from gitloop.cli.app import app
from gitloop.report.colour import coloured_lines
from gitloop.report.text import VerdictRow, printable
from gitloop.verdict.result import Status
from tests.support.tools import need


@pytest.fixture
def repo(sandbox):
    repo = sandbox.governed(hooks=False)
    repo.gitloop("start", "login")
    return repo


def offered(repo, line, **options):
    words = f"gitloop {line}".split(" ")
    env = {"_GITLOOP_COMPLETE": "bash_complete", "COMP_WORDS": " ".join(words), "COMP_CWORD": str(len(words) - 1)}
    reply = repo.gitloop(env=env, **options)
    assert reply.err == ""
    return [row.removeprefix("plain,") for row in reply.out.split()]


def test_items_nodes_loops_and_runs_complete(repo):
    repo.gitloop("start", "small", "--loop=adhoc", "--yes")
    repo.write("docs/specs/$(odd) name/design.md", "")
    repo.write(".git/gitloop/runs/run-abc.json", "{}")
    assert offered(repo, "check ") == ["login", "small"]
    assert offered(repo, "-C repo next l", cwd="..") == ["login"]
    assert offered(repo, "approve login --node design-a") == ["design-approval"]
    assert offered(repo, "approve small --node design-a") == []
    assert "review-chain" in offered(repo, "select login --skip rev")
    assert offered(repo, "start new --loop ad") == offered(repo, "graph show ad") == ["adhoc"]
    assert offered(repo, "batch resume ") == offered(repo, "batch retry 1 --run ") == ["abc"]


def test_completion_is_silent_outside_a_repository_and_under_a_broken_policy(repo):
    assert offered(repo, "next ", cwd="../home") == offered(repo, "-C nowhere batch status ", cwd="../home") == []
    assert offered(repo, "doc", cwd="../home") == ["doctor"]
    repo.git("switch", "-q", "main")
    repo.write(".gitloop/config.yaml", "[")
    repo.commit()
    assert offered(repo, "force login --to ") == []


@pytest.mark.parametrize(
    ("shell", "script"),
    [
        (
            "bash",
            'eval "$(gitloop completion bash)"; COMP_WORDS=(gitloop next lo) COMP_CWORD=2; '
            '_gitloop_completion gitloop; echo "${COMPREPLY[@]}"',
        ),
        (
            "zsh",  # compadd works only under the line editor, so this one prints what it is given
            'compdef() { complete=$1 }; compadd() { print ${(P)@[-1]} }; eval "$(gitloop completion zsh)"; '
            "words=(gitloop next lo) CURRENT=3; $complete",
        ),
        ("fish", "gitloop completion fish | source; complete -C 'gitloop next lo'"),
    ],
    ids=["bash", "zsh", "fish"],
)
def test_each_shell_runs_its_script(repo, shell, script):
    reply = repo.run(need(shell), "-c", script)
    assert (reply.out, reply.err) == ("login\n", "")


def on_a_terminal(repo, *command, **env):
    reader, writer = pty.openpty()
    options = {"cwd": repo.path, "env": {**repo.sandbox.env, **env}, "stdout": writer, "stderr": writer}
    chunks = []
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options), contextlib.suppress(OSError):
        os.close(writer)
        while chunk := os.read(reader, 65536):
            chunks.append(chunk)
    os.close(reader)
    return b"".join(chunks).decode().replace("\r\n", "\n")


def test_verdicts_are_coloured_on_a_terminal_only(repo):
    plain, painted = repo.gitloop("status", "login").out, on_a_terminal(repo, "gitloop", "status", "login", NO_COLOR="")
    assert "  \x1b[33mwait\x1b[0m   phase-selection" in painted and re.sub(r"\x1b\[\d+m", "", painted) == plain
    for env in ({"NO_COLOR": "1"}, {"TERM": "dumb"}):
        assert on_a_terminal(repo, "gitloop", "status", "login", **env) == plain

    imports = on_a_terminal(repo, "gitloop", "hook", "pre-commit", PYTHONPROFILEIMPORTTIME="1")
    assert "gitloop.cli.git_hook" in imports and "colour" not in imports
    repo.write("src/\x1b[31mrefused", "")
    repo.git("add", "-A")
    refusal = on_a_terminal(repo, "gitloop", "hook", "pre-commit")
    assert refusal.startswith("gitloop: commit \x1b[31mrefused\x1b[0m\n") and refusal.count("\x1b") == 2


def test_each_kind_of_verdict_has_its_colour(sandbox):
    repo = sandbox.governed(hooks=False, config="enforce: warn")
    repo.gitloop("start", "login")
    repo.git("add", "-A")
    assert "gitloop: the commit rule \x1b[32mpasses\x1b[0m against" in on_a_terminal(
        repo, "gitloop", "check", "--staged"
    )
    repo.write("src/app.py", "early = True\n")
    repo.git("add", "-A")
    warning = on_a_terminal(repo, "gitloop", "hook", "pre-commit")
    assert warning.startswith("gitloop: commit \x1b[33mwould be refused\x1b[0m (enforce: warn)\n")
    doctor = on_a_terminal(repo, "gitloop", "doctor")
    assert doctor.startswith("\x1b[32mok\x1b[0m       git ") and "\n\x1b[33mwarning\x1b[0m  " in doctor


def test_a_users_word_that_reads_like_a_verdict_is_not_coloured(repo):
    repo.gitloop("start", "pass")
    listing = on_a_terminal(repo, "gitloop", "status")
    assert "\n  pass  " in listing and "\x1b" not in listing


@pytest.mark.parametrize("name", ["refused", "\x1b[32mok\t", "a\nb\u202e", "##[x", "\udcff"])
def test_colour_lands_on_the_verdict_however_the_text_around_it_is_escaped(name):
    row = VerdictRow(f"::{name} ", "refused", f" {name}", Status.BLOCK)
    before, after = printable(f"::{name} "), printable(f" {name}").rstrip()
    assert coloured_lines([row]) == f"{before}\x1b[31mrefused\x1b[0m{after}\n"
    assert "\x1b" not in coloured_lines([f"{row} again", "".join(row)])


def leaves(group=app, path=()):
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        yield from leaves(command, (*path, name)) if isinstance(command, click.Group) else [((*path, name), command)]


def test_every_commands_help_has_an_example_that_parses():
    commands = dict(leaves())
    assert ("batch", "retry") in commands
    for path, command in commands.items():
        example = re.search(r"Example:\n +(.+)", command.get_help(click.Context(command)))
        assert example, path
        tokens = shlex.shlex(example[1], posix=True, punctuation_chars=True)
        tokens.whitespace_split = True
        words = [*tokens, ";"]
        words = words[words.index("gitloop") + 1 :]
        words = words[: next(index for index, word in enumerate(words) if word in (";", "&&", "|", ">", "<"))]
        assert tuple(words[: len(path)]) == path
        command.make_context(path[-1], words[len(path) :]).close()
