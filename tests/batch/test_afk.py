"""What a batch record can stand for, and what `--afk` never lands."""

import os
import shutil
import time
from dataclasses import replace

import pytest

from gitloop.actions.workspace import Workspace
from gitloop.batch.running.afk_checks import new_delegation
from gitloop.git.repository import Repository
from gitloop.trust.layout import Address
from gitloop.trust.records import dump_record
from tests.support.batches import BatchRepo, task
from tests.support.proof import break_the_gates

AFK = ("--afk", "--quiet-time", "0")


def pair(sandbox, first=None, config=""):
    return BatchRepo.of(sandbox, first or task("a"), task("b", declaredBlockers=["a"]), config=f"afk: true\n{config}")


def test_red_tests_park_the_task_notify_and_are_not_retried_until_the_next_poll(sandbox):
    config = """tests: ['echo >> $HOME/tested; test -e $HOME/green']\nnotify: ['cat >> $HOME/told']"""
    project = pair(sandbox, config=config)
    assert project.start(*AFK)["a"]["note"].startswith("check 2")
    assert project.states == {"a": "parked", "b": "parked"} and project.head("main~0") == project.head("work/a~4")
    assert project.home.joinpath("tested").read_text() == "\n" * 3  # the trial ran them twice
    assert "batch.task_held" in project.home.joinpath("told").read_text()
    project.home.joinpath("green").touch()
    assert project.batch("resume")["a"]["state"] == "merged"


def test_each_other_check_holds_the_task_back(sandbox):
    project = pair(sandbox, task("a", goal=["test ! -e $HOME/red"]), config="tests: ['test -e $HOME/green']")
    project.start(*AFK)
    project.home.joinpath("green").touch()
    work, main = project.worktree("a"), project.head()
    ready = work.head()

    def held():
        note = project.batch("resume")["a"]["note"]
        assert "work/a" not in project.git("branch", "--merged", "main").out
        work.git("reset", "-q", "--hard", ready)
        project.git("reset", "-q", "--hard", main)
        return note

    work.write("a.txt", "someone is at work here\n")
    assert held().startswith("check 1")
    work.write("a.txt", "edited after its review\n")
    work.commit()
    assert held().startswith("check 3")
    work.write("extra.txt", "x\n")
    work.commit()
    assert held().startswith("check 5")
    project.home.joinpath("red").touch()
    assert held().startswith("check 6")
    project.home.joinpath("red").unlink()
    project.write("a.txt", "untracked, and in the way\n")
    assert held().startswith("check 7") and project.read("a.txt").startswith("untracked")
    work.gitloop("reject", "-m", "Not yet", "--yes")
    assert held().startswith("check 4")


def test_a_persons_command_restarts_the_quiet_time(sandbox):
    project = pair(sandbox)
    project.start("--afk", "--quiet-time", "1")
    landed = os.stat(project.path / "a.txt").st_mtime
    assert landed >= project.tasks["a"]["readyAt"] + 1
    seen = project.path / ".git/gitloop/runs/seen"
    before = time.time() - 1
    project.gitloop("batch", "status")
    assert seen.stat().st_mtime >= before


def forge_delegation(work, item, monkeypatch, **changes):
    """What an agent with no key can do: write the record itself, for whatever the branch holds."""
    work.git("add", "-A")
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", work.sandbox.env)
        with Repository.discover(str(work.path)) as repo:
            judge = Workspace(repo).judge()
            record = new_delegation(judge.item(Address(item)), judge.closings.bind(Address(item)))
    record = replace(record, **changes)
    work.write(f"docs/specs/{item}/{record.file_name}", dump_record(record))
    work.commit()
    return work.json("check", "--base", "main")


def test_a_delegation_covers_only_the_listed_files_of_a_blocking_task(sandbox, monkeypatch):
    first = task("a", "a.txt", "lib/", ".gitloop/notes.md", does="echo a > a.txt")
    project = BatchRepo.of(
        sandbox, first, task("b", declaredBlockers=["a"]), task("c"), config="afk: true\ntests: ['false']"
    )
    project.start(*AFK)
    work = project.worktree("a")
    ready = work.head()

    def why(work, item="a", **changes):
        ruling = forge_delegation(work, item, monkeypatch, **changes)
        work.git("reset", "-q", "--hard", "HEAD~")
        gate = next(node for node in ruling["items"][0]["nodes"] if node["id"] == "human-approval")
        assert ruling["ok"] == (not gate["findings"])
        return " ".join(finding["message"] for finding in gate["findings"])

    assert why(work) == ""
    assert "did not delegate" in why(project.worktree("c"), "c")
    assert "not made under" in why(work, signer="bob@example.com")
    for path, said in [("x.txt", "not named"), ("lib/x.py", "not named"), (".gitloop/notes.md", "the policy")]:
        work.write(path, "x\n")
        assert said in why(work)
    work.remove("a.txt")
    os.symlink("src/app.py", work.path / "a.txt")
    assert "a link" in why(work)
    assert work.head() == ready
    for setting, said in [("afk: false", "afk: true"), ("afk: true\napproval: {quorum: 2}", "2 people")]:
        project.replace(".gitloop/config.yaml", "afk: true", setting)
        project.commit()
        assert said in why(work)
        project.git("reset", "-q", "--hard", "HEAD~")


@pytest.mark.parametrize("how", ["widened", "copied", "started"])
def test_a_task_is_only_what_the_batch_record_lists(sandbox, how):
    project = BatchRepo.of(sandbox, task("a"))
    project.start()
    work = project.worktree("a")
    if how == "widened":
        work.replace("docs/specs/a/WORK.task.yaml", "delegated: false", "delegated: true")
        assert "charter-edited" in work.gitloop("check", "a", code=1).text
    elif how == "copied":
        shutil.copytree(work.path / "docs/specs/a", work.path / "docs/specs/z")
        assert "does not list this item" in work.gitloop("check", "z", code=1).text
    else:
        assert "batch start" in project.gitloop("start", "z", "--loop", "task", "--yes", code=2).err


def test_a_delegation_is_not_carried_to_a_file_that_the_plan_did_not_list(sandbox, monkeypatch):
    files = {"a.txt": "".join(f"{number}\n" for number in range(20))}
    config = "afk: true\ntests: ['false']"
    project = BatchRepo.of(sandbox, task("a"), task("b", declaredBlockers=["a"]), config=config, files=files)
    project.start(*AFK)
    work = project.worktree("a")
    assert forge_delegation(work, "a", monkeypatch)["ok"]
    project.git("mv", "a.txt", "unlisted.txt")
    project.signoff()
    findings = work.json("check", "--base", "main", code=1)["findings"]
    assert ("unapproved-change", "unlisted.txt") in {(finding["rule"], finding["path"]) for finding in findings}


def test_a_delegation_is_bounded_whatever_the_gates_say(sandbox, monkeypatch):
    project = BatchRepo.of(sandbox, task("a"), task("b", declaredBlockers=["a"]), config="afk: true\ntests: ['false']")
    project.start(*AFK)
    work = project.worktree("a")
    break_the_gates(monkeypatch)
    assert forge_delegation(work, "a", monkeypatch)["ok"]
    work.git("reset", "-q", "--hard", "HEAD~")
    work.write("x.txt", "x\n")
    findings = forge_delegation(work, "a", monkeypatch)["findings"]
    assert {one["path"] for one in findings if one["rule"] == "unapproved-change"} == {"a.txt", "x.txt"}


@pytest.mark.parametrize(("rule", "state"), [("signers: [alice@example.com]", "merged"), ("quorum: 2", "parked")])
def test_a_delegation_stands_for_no_owner_but_its_signer(sandbox, rule, state):
    first = pair(sandbox, config=f"owners: [{{paths: [a.txt], {rule}}}]").start(*AFK)["a"]
    assert first["state"] == state
    assert state == "merged" or "a.txt has owners" in first["note"]
