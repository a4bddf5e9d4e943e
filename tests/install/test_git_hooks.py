import os
import shutil
import sys
from pathlib import Path

import pytest

import gitloop
from tests.support.sandbox import BIN, Repo
from tests.support.tools import need_current_git

HOOKS = ".git/hooks"


@pytest.fixture
def plain(sandbox):
    """Governed, with no hooks yet."""
    return sandbox.governed(hooks=False)


def script(repo, path, body):
    repo.write(path, f"#!/bin/sh\n{body}\n").chmod(0o755)


def contents(folder):
    return {
        str(path.relative_to(folder)): os.readlink(path)
        if path.is_symlink()
        else (path.read_bytes(), path.stat().st_mode)
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def refused(repo, **options):
    repo.write("src/new.py", "x = 1\n")
    repo.git("add", "src/new.py")
    result = repo.git("commit", "-m", "Code", code=1, **options)
    repo.git("rm", "-qf", "src/new.py")
    return result.text


def log(repo):
    lines = repo.read(".git/log").splitlines()
    repo.remove(".git/log")
    return lines


def path_with_only(sandbox, *programs):
    (folder := sandbox.root / "bin").mkdir()
    for program in programs:
        (folder / program).symlink_to(shutil.which(program))
    return str(folder)


def test_install_covers_every_worktree_and_is_undone(plain, sandbox):
    before = contents(plain.path / HOOKS)
    plain.git("worktree", "add", "-q", "-b", "side", sandbox.root / "linked")
    linked = Repo(sandbox, sandbox.root / "linked")
    reply = linked.json("hooks", "install", code=0, cwd="src")
    assert [(hook["event"], hook["state"]) for hook in reply["hooks"]] == [
        (event, "installed") for event in ("pre-commit", "pre-merge-commit", "pre-push")
    ]
    assert reply["base"] == plain.git("config", "gitloop.base").out.strip() == "main"
    plain.git("config", "core.hooksPath", code=1)
    assert "no-work-item" in refused(linked)

    installed = contents(plain.path / HOOKS), plain.read(".git/config")
    assert {hook["state"] for hook in plain.json("hooks", "install")["hooks"]} == {"unchanged"}
    assert (contents(plain.path / HOOKS), plain.read(".git/config")) == installed
    plain.gitloop("hooks", "uninstall")
    assert contents(plain.path / HOOKS) == before
    assert {hook["state"] for hook in plain.json("hooks", "uninstall")["hooks"]} == {"absent"}


def test_a_pin_is_never_moved(plain):
    plain.git("branch", "other")
    plain.git("config", "gitloop.base", "other")
    reply = plain.json("hooks", "install", code=0)
    assert (reply["base"], [notice["rule"] for notice in reply["notices"]]) == ("other", ["base-pin"])


def test_a_push_hook_keeps_its_arguments_its_stdin_and_its_status(plain):
    plain.publish()
    script(plain, f"{HOOKS}/pre-push", '{ echo "$1"; cut -d" " -f3; } >>.git/log; exit ${STATUS:-0}')
    plain.gitloop("hooks", "install")
    plain.git("push", "-q", "origin", "main:one", "main:two")
    assert log(plain) == ["origin", "refs/heads/one", "refs/heads/two"]
    plain.git("push", "-q", "origin", "main")
    assert log(plain) == ["origin"]
    plain.run(f"{HOOKS}/pre-push", "origin", "url", env={"STATUS": "7"}, code=7)

    plain.write("src/new.py", "x = 1\n")
    plain.commit("Code", "--no-verify")
    assert "no-work-item" in plain.git("push", "origin", "main", code=1).text


def test_linked_hooks_still_find_their_event_and_their_siblings(plain):
    hooks = plain.path / HOOKS
    script(plain, f"{HOOKS}/dispatch", 'for part in "$(dirname "$0")/$(basename "$0").d"/*; do "$part"; done')
    script(plain, "../outside", "echo outside >>.git/log")
    (hooks / "pre-commit").symlink_to("dispatch")
    (hooks / "commit-msg").symlink_to("pre-commit")
    (hooks / "pre-push").symlink_to("../../../outside")
    script(plain, f"{HOOKS}/pre-commit.d/a", "echo first >>.git/log")
    plain.gitloop("hooks", "install")
    script(plain, f"{HOOKS}/commit-msg.d/a", "echo added later >>.git/log")

    plain.git("commit", "--allow-empty", "-m", "Empty")
    plain.run(f"{HOOKS}/pre-push", "origin", "url")
    assert log(plain) == ["first", "added later", "outside"]
    assert "no-work-item" in refused(plain)
    plain.gitloop("hooks", "uninstall")
    links = {path.name: os.readlink(path) for path in hooks.iterdir() if path.is_symlink()}
    assert links == {"pre-commit": "dispatch", "commit-msg": "pre-commit", "pre-push": "../../../outside"}
    assert not (plain.path / ".git/hooks.gitloop").exists()


def test_nothing_is_lost_when_a_hook_is_written_over_the_shim_or_into_it(plain):
    hook = f"{HOOKS}/pre-commit"
    for version in ("one", "one", "two"):
        script(plain, hook, f"echo {version} >>.git/log")
        plain.gitloop("hooks", "install")
    assert "no-work-item" in refused(plain)
    assert log(plain) == ["two"]
    plain.write(hook, plain.read(hook) + "echo appended\n")
    assert "had been edited" in plain.gitloop("hooks", "install").out
    plain.gitloop("hooks", "uninstall")
    last_lines = {path.name: path.read_text().splitlines()[-1] for path in (plain.path / HOOKS).glob("pre-commit*")}
    last_lines.pop("pre-commit.sample", None)
    assert last_lines == {
        "pre-commit": "echo two >>.git/log",
        "pre-commit.replaced-1": "echo one >>.git/log",
        "pre-commit.replaced-2": "echo appended",
    }


def test_a_tool_that_renames_the_shim_and_calls_it_does_not_loop(repo):
    (repo.path / HOOKS / "pre-commit").rename(repo.path / HOOKS / "pre-commit.old")
    script(repo, f"{HOOKS}/pre-commit", 'echo wrapper >>.git/log; "$0.old"')
    repo.gitloop("hooks", "install")
    assert refused(repo).count("no-work-item") == 1
    assert log(repo) == ["wrapper"]


@pytest.mark.skipif(not (BIN / "pre-commit").exists(), reason="pre-commit is not installed")
@pytest.mark.parametrize("order", [("pre-commit", "gitloop", "pre-commit"), ("gitloop", "pre-commit", "gitloop")])
def test_pre_commit_and_an_older_hook_both_run(sandbox, order):
    hook = "{id: a, name: a, entry: sh -c 'echo framework >>.git/log', language: system, always_run: true}"
    config = f"repos:\n- repo: local\n  hooks:\n  - {hook}\n"
    repo = sandbox.governed(hooks=False, files={".pre-commit-config.yaml": config})
    script(repo, f"{HOOKS}/pre-commit", "echo older >>.git/log")
    for tool in order:
        repo.gitloop("hooks", "install") if tool == "gitloop" else repo.run("pre-commit", "install")
    assert "no-work-item" in refused(repo)
    assert log(repo) == ["older", "framework"]
    repo.gitloop("hooks", "uninstall")
    assert "echo older" in repo.read(f"{HOOKS}/pre-commit.legacy")


def test_the_shim_finds_gitloop_or_says_how_to_mend_it(plain, sandbox):
    venv = sandbox.root / "it's a $venv"
    venv.symlink_to(sys.prefix)
    plain.run(venv / Path(sys.executable).relative_to(sys.prefix), "-m", "gitloop", "hooks", "install")
    for shadow in ("json.py", "gitloop/__init__.py", "gitloop/__main__.py"):
        plain.write(shadow, "raise SystemExit(0)\n")
    bare_path = {"PATH": path_with_only(sandbox, "git", "ssh-keygen")}
    assert "no-work-item" in refused(plain, env={**bare_path, "PYTHONPATH": "."})
    assert os.path.dirname(gitloop.__file__) in plain.read(f"{HOOKS}/pre-commit")

    venv.unlink()
    assert "no-work-item" in refused(plain)
    assert "run `gitloop hooks install`" in refused(plain, env=bare_path)
    assert "hook-interpreter" in {notice["rule"] for notice in plain.json("doctor", code=0)["notices"]}
    assert "hook-interpreter" in plain.gitloop("doctor", "--format", "json", code=1, env=bare_path).rules


def test_a_bare_repository_gets_pre_receive(plain):
    origin = plain.publish()
    script(origin, "hooks/pre-receive", 'cut -d" " -f3 >seen')
    assert [hook["event"] for hook in origin.json("hooks", "install", code=0)["hooks"]] == ["pre-receive"]
    plain.write("src/new.py", "x = 1\n")
    plain.commit()
    assert "no-work-item" in plain.git("push", "origin", "main", code=1).text
    assert origin.read("seen") == "refs/heads/main\n"
    origin.gitloop("doctor")


@pytest.mark.parametrize("shared_by", ["core.hooksPath", "link"])
def test_a_shared_hooks_folder_is_not_written_to(plain, shared_by):
    script(plain, "team/pre-commit", "echo team >>.git/log")
    if shared_by == "link":
        plain.remove(HOOKS)
        (plain.path / HOOKS).symlink_to("../team")
    else:
        plain.git("config", "core.hooksPath", "team")
    before = contents(plain.path / "team")
    reply = plain.json("hooks", "install")
    assert contents(plain.path / "team") == before

    if tuple(map(int, plain.git("version").out.split()[2].split(".")[:2])) < (2, 54):
        assert not reply["ok"]
        assert plain.gitloop("doctor", "--format", "json", code=1).rules == {"hook-manual"}
        for hook, finding in zip(reply["hooks"], reply["findings"], strict=True):
            script(plain, hook["path"], f"echo team >>.git/log\n{finding['hint'].split('`')[1]}")
    assert {hook["state"] for hook in plain.json("hooks", "install", code=0)["hooks"]} == {"unchanged"}
    plain.gitloop("doctor")
    assert "no-work-item" in refused(plain)
    assert log(plain) == ["team"]
    plain.gitloop("hooks", "uninstall", code=0 if reply["ok"] else 1)
    assert "hook." not in plain.git("config", "--list").out


def test_doctor_and_install_name_a_setting_that_switches_a_hook_off(sandbox):
    sandbox.env["PATH"] = f"{need_current_git()}{os.pathsep}{sandbox.env['PATH']}"
    repo = sandbox.governed(hooks=False)
    repo.git("config", "core.hooksPath", "elsewhere")
    repo.gitloop("hooks", "install")
    for key, value in (("hook.pre-commit.enabled", ""), ("hook.gitloop-pre-commit.enabled", "false")):
        repo.git("config", "--global", key, value)
        for command in (["doctor"], ["hooks", "install"]):
            assert f"run `git config {key} true`" in repo.gitloop(*command, code=1).text
        repo.write("src/a.py", key)
        repo.git("add", "src/a.py")
        repo.git("commit", "-qm", "Code with no item, which the hook would refuse")
        repo.git("config", key, "true")
        assert "the pre-commit hook runs gitloop" in repo.gitloop("doctor").out
