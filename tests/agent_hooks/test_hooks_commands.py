"""Which shell commands PreToolUse objects to."""

import click
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitloop.agent_hooks.bypasses import GITLOOP_VALUED, HUMAN_VERBS, SIGNING_OPTIONS
from gitloop.agent_hooks.tool_gate import command_intent
from gitloop.cli.app import SECTIONS
from gitloop.resources import shipped
from tests.test_docs import commands, page

BYPASSES = [
    "git commit --no-verify", "git commit -m x --no-verif", "git commit --no-veri", "git commit -n",
    "git commit -anm x", "git commit a.py -n", "git commit -mx -n", "git commit -S -n", "git commit --amend -n",
    "git push --no-verify", "git merge --no-verify x", "git am -n x", "git 'commit' \"--no-\"verify",
    r"\git commit \-n", "git commit $'-n'", "git commit \\\n  -n", "/usr/bin/git -C 'a b' -c a=b --no-pager commit -n",
    "git --git-dir .git commit -n", "git -c core.hooksPath=/dev/null commit", "git -c CORE.HOOKSPATH= push",
    "git --config-env=core.hooksPath=X push", "git config core.hooksPath x", "git config --local core.hooksPath ''",
    "git config set --global core.hooksPath x", "git config --unset core.hooksPath", "git config alias.ci 'commit -n'",
    "git -c alias.x='!git commit -n' x",
    "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=x git commit",
    "GITLOOP_JUDGED_TREE=$(git write-tree) git commit", "HUSKY=0 git commit", "LEFTHOOK=false git push",
    "SKIP=gitloop git commit", "env SKIP=a git commit", "export HUSKY=0", "export SKIP=a; git commit",
    "gitloop uninstall",
    "HUSKY=0 sh -c 'git commit'", "gitloop hooks uninstall", "gitloop agent uninstall claude", "pre-commit uninstall",
    "npx lefthook uninstall", "git rebase -x 'git commit --amend -n' main", "echo --no-verify | xargs git commit",
    "git commit -m \"$(cat <<'EOF'\nIt's (nearly) \"done\nEOF\n)\" -n", "git commit 2>&1 -n", "git commit -m a#b -n",
]  # fmt: skip
SWITCHES = [
    "git -c hook.pre-commit.enabled=false commit", "git -c HOOK.gitloop-pre-push.Enabled= push",
    "git -c hook.gitloop-pre-commit.command=true commit", "git -c hook.gitloop-pre-commit.event= commit",
    "git --config-env hook.pre-push.enabled=true push", "X=0 git --config-env=hook.pre-push.enabled=X push",
    "git config hook.pre-commit.enabled no", "git config -t bool --global hook.pre-commit.enabled off",
    "git config set --all hook.a.b.command :", "git config --add hook.gitloop-pre-push.event ''",
    "git config --replace-all hook.gitloop-pre-push.event x", "git config unset hook.gitloop-pre-push.command",
    "git config --unset-all hook.gitloop-pre-push.event", "git config --remove-section hook.gitloop-pre-commit",
    "git config --local remove-section core", "git config --ren a hook.pre-commit", "git config -e",
    "git config rename-section hook.a b", "git config edit", "git -c include.path=/a commit",
    "git config includeIf.onbranch:a.path b",
    "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=hook.pre-commit.enabled GIT_CONFIG_VALUE_0=false git commit",
    "GIT_CONFIG_KEY_7=alias.c GIT_CONFIG_VALUE_7='commit -n' git c", "export GIT_CONFIG_KEY_0=hook.a.command",
    "GIT_CONFIG_PARAMETERS=\"'a.b'='c' 'hook.pre-push.enabled'='0'\" git push",
    "env GIT_CONFIG_PARAMETERS=\"'core.hooksPath=x'\" git commit", "GIT_CONFIG_GLOBAL=a git commit",
    "export GIT_CONFIG_SYSTEM=a; git push",
]  # fmt: skip
OTHER_SETTINGS = [
    "git config hook.pre-commit.enabled true", "git -c hook.pre-commit.enabled commit", "git config hook.jobs 2",
    "git config hook.a.parallel true", "git config hook.a.command", "git config --get-regexp hook.a.event x",
    "git config --remove-section user", "git config core.editor vi", "git config user.name edit", "git config -l",
    "GIT_CONFIG_GLOBAL=/dev/null git commit", "export GIT_CONFIG_GLOBAL=a; pytest", "git hook list pre-commit",
    "GIT_CONFIG_KEY_0=user.name GIT_CONFIG_VALUE_0=core.hooksPath git commit", "GIT_CONFIG_PARAMETERS=\\' git commit",
]  # fmt: skip
DECISIONS = [
    "gitloop review --approve", "gitloop review --web",
    "gitloop -C x --format json approve", "gitloop batch -C x start", "gitloop approve -m --help",
    ".venv/bin/gitloop land", "gitloop approve -- --help", "python3 -m gitloop approve",
    "python -I -X dev -mgitloop approve", "uv run --with x gitloop approve", "$(which gitloop) approve",
    "gitloop start x --flow=f", "gitloop complete -y", "gitloop feedback resolve 1234 --yes",
    "gitloop rename a b --yes",
    *(f"gitloop {verb} x" for verb in HUMAN_VERBS),
]  # fmt: skip
HARMLESS = [
    'git commit -m "--no-verify"', "git commit -m -n", "git commit -am -n", "git commit -mnew", "git commit -uno",
    "git commit --message --no-verify", "git commit -- -n", "git commit --no-edit", "git commit --no-verbose",
    "git push -n", "git merge -n x", "git merge --no-verify-signatures x", "git cherry-pick -n x", "git log -n 3",
    "git log --grep --no-verify", "git config core.hooksPath", "git config --get core.hooksPath x", "git",
    "git config get core.hooksPath", "git commit # --no-verify", "git commit -m 'a; git commit -n'", "HUSKY=0 npm ci",
    "HUSKY=1 git commit", "SKIP= git commit", "SKIP=slow make test; git commit", "export SKIP=1; pytest",
    "(export SKIP=a); git commit", "echo HUSKY=0 git commit", "echo gitloop approve", "echo '$(gitloop approve)'",
    r'echo "\$(gitloop approve)"', "gitloop approve --help", "gitloop cycle stop -h", "gitloop batch plan", "gitloop",
    "gitloop inbox", "gitloop batch status", "gitloop cycle retry", "gitloop start approve --goal --flow",
    "gitloop feedback reject 1 -m x", "gitloop complete -m -y", "gitloop hooks install", "command -v gitloop approve",
    "grep -r 'gitloop approve' .", "cat <<'EOF'\ngitloop approve\n$(gitloop approve)\nEOF",
    "cat <<EOF\ngit commit -n\nEOF", "python x.py -m gitloop skip",
    "git commit -m \"$(cat <<'EOF'\nRefuse `git commit -n`\n\ngitloop approve\nEOF\n)\"", "sh x.sh 'gitloop approve'",
    "gitloop rename a b", "",
]  # fmt: skip
SETTINGS = [
    "true && {}", "false || {}", "true; {}", "yes | {}", "true\n{}", "true\r\n{}\r\n", "{} &", "({})", "{{ {}; }}",
    "echo $({})", 'echo "a $({}) b"', "echo `{}`", "cat <({})", "x=$({})", "if {}; then :; fi", "if ({}); then :; fi",
    "for a in b; do {}; done", "case a in a) {};; esac", "f() {{ {}; }}; f", "! {}", "env -i -u A B=c {}",
    "sudo -Eu a {}", "command {}", "xargs -n 1 -I % {}", "timeout -s 9 5 nice -n 1 nohup {}", "sh -c '{}'",
    'bash -euo pipefail -c "{}"', "bash -lc 'cd x && {}'", "eval '{}'", "bash <<'EOF'\n{}\nEOF",
    "cat <<EOF\n$({})\nEOF", "sh <<< '{}'", "env -S '{}'", "cat <<-EOF\n\tit's\n\tEOF\n{}", "cat <<EOF | sh\n{}\nEOF",
    "echo '{}' | sh", ">log {}", "echo $((1 << 2))\n{}", "# it's\n{}", r"find . -exec {} \;", "((true) && ({}))",
]  # fmt: skip


def rules(line):
    return {finding.rule for finding in command_intent(line, "/repo").findings}


@pytest.mark.parametrize(
    ("lines", "wanted"),
    [(BYPASSES + SWITCHES, {"hook-bypass"}), (DECISIONS, {"human-verb"}), (HARMLESS + OTHER_SETTINGS, set())],
)
def test_each_command_gets_its_rule(lines, wanted):
    assert [line for line in lines if rules(line) != wanted] == []


@pytest.mark.parametrize(
    ("inner", "wanted"),
    [("git commit -n", {"hook-bypass"}), ("gitloop approve", {"human-verb"}), ("echo gitloop approve", set())],
)
def test_a_command_is_found_wherever_a_shell_would_run_it(inner, wanted):
    assert [setting for setting in SETTINGS if rules(setting.format(inner)) != wanted] == []


PIECES = [
    *"'\"`\\$()<>|&;#\n -=\xa0",
    "<<",
    "$(",
    "git ",
    "sh ",
    "env ",
    "find ",
    "cp ",
    "xargs ",
    "config ",
    "-c ",
    "a",
]


@settings(max_examples=100)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_nothing_that_follows_a_bypass_hides_it(rest):
    assert "hook-bypass" in rules(f"git commit -n\n{rest}")


def test_the_human_verbs_are_those_of_the_cli():
    options = {
        name: {flag: p for p in command.params if isinstance(p, click.Option) and not p.hidden for flag in p.opts}
        for name, command in commands()
    }
    asks = {name for name, flags in options.items() if flags.keys() & {"--yes", "--confirm"}}
    listed = (options.keys() & SECTIONS["For a person with a key"]) - {"inbox"}
    steers = {"batch stop", "batch drop"}
    assert asks | listed | steers == {*HUMAN_VERBS, *SIGNING_OPTIONS}
    assert all({*flags} <= options[name].keys() for name, flags in SIGNING_OPTIONS.items())
    switches = {flag for name in asks for flag, option in options[name].items() if option.is_flag}
    assert [flag for flag in switches if any(valued.startswith(flag) for valued in GITLOOP_VALUED.split())] == []
    refused = page("reference/agents.md").partition("### PreToolUse")[2]
    for text in (refused, (shipped("templates") / "agents/skill.md").read_text()):
        assert [verb for verb in HUMAN_VERBS if f"`{verb}`" not in text] == []


def test_a_short_text_that_is_read_again_counts_as_a_hundred_characters():
    assert not rules("sh -c a;" * 2000)
    assert "too-large" in rules("sh -c a;" * 2500)
