"""A run that is cut short."""

import json
import os
import shutil
import signal
import subprocess
from collections import Counter

from gitloop.git.repository import Repository
from tests.support.batches import PHRASE, BatchRepo, task


def test_kill_9_at_every_write_repeats_no_stage_doubles_no_worktree_and_loses_no_work(sandbox, monkeypatch):
    tasks = [task("a", does="echo a > a.txt"), task("b", declaredBlockers=["a"], does="cat a.txt > b.txt")]
    project = BatchRepo.of(sandbox, tasks[0], {**tasks[1], "goal": ["grep a b.txt"]}, config="afk: true")
    (deaths := sandbox.root / "deaths").mkdir()
    tester, replace, run = os.getpid(), os.replace, Repository.run

    def die_once(point):
        if os.getpid() != tester and not (deaths / point).exists():
            (deaths / point).touch()
            os.kill(os.getpid(), signal.SIGKILL)

    def dying_replace(source, target):
        name = os.path.basename(target)
        if name.startswith("run-"):
            with open(source) as file:
                die_once("-".join(row["state"] for row in json.load(file)["tasks"]))
        elif "/wt-a/docs/" in str(target) and "/records/" not in str(target):
            die_once(name)
        replace(source, target)

    def dying_after_git(repo, *args, **options):
        result = run(repo, *args, **options)
        if not options.get("detached"):  # only a command that writes is run detached
            return result
        if "commit" in args:
            die_once(f"git-commit-{repo.commit('HEAD')}")
        else:
            die_once(next((f"git-{verb}" for verb in ("worktree", "merge") if verb in args), "git-other"))
        return result

    monkeypatch.setattr(os, "replace", dying_replace)
    monkeypatch.setattr(Repository, "run", dying_after_git)
    start = ("batch", "start", *project.source, "--confirm", PHRASE, "--afk", "--quiet-time", "0")
    project.gitloop(*start, code=-signal.SIGKILL)
    assert "[unknown-run]" in project.gitloop("batch", "resume", code=2).err, "with no ledger, nothing had begun"
    ending = project.gitloop(*start, code=None)
    while ending.code == -signal.SIGKILL:
        ending = project.gitloop("batch", "resume", code=None)
    assert ending.code == 0, ending.text
    assert len([*deaths.iterdir()]) >= 20
    project.batch("report")
    assert project.states == {"a": "merged", "b": "pr-open"}
    assert project.git("worktree", "list").out.count("\n") == 3
    subjects = project.git("log", "--format=%s", "work/b").out.splitlines()
    assert max(Counter(subjects).values()) == 1 and sum("forge" in subject for subject in subjects) == 2
    assert project.git("show", "work/b:b.txt").out == "a\n" and project.json("check", "--merge")["ok"]


def test_a_second_process_is_refused_and_a_killed_one_is_resumed_without_touching_finished_tasks(sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b", does='echo b > b.txt; echo > "$HOME/started"; sleep 100'))
    os.mkfifo(project.home / "started")
    command = ["gitloop", "batch", "start", *project.source, "--confirm", PHRASE, "--max", "1"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=project.path, env=sandbox.env, process_group=0, **quiet) as first:
        try:
            project.run("cat", project.home / "started")
            for verb in ("resume", "clean"):
                assert "[busy]" in project.gitloop("batch", verb, code=2).err
            assert [row["state"] for row in project.json("batch", "status")["runs"][0]["tasks"]] == [
                "pr-open",
                "running",
            ]
        finally:
            os.killpg(first.pid, signal.SIGKILL)
    ready = project.head("work/a")
    project.script("b", "true")
    project.batch("resume")
    assert project.states == {"a": "pr-open", "b": "pr-open"} and project.head("work/a") == ready
    assert project.git("show", "work/b:b.txt").out == "b\n", "what the killed agent had written is kept"

    shutil.rmtree(project.worktree("a").path)
    project.worktree("b").git("switch", "-qc", "mine")
    project.batch("resume")
    assert project.worktree("a").read("a.txt") == "a\n" and project.head("work/a") == ready
    assert project.calls.count("a/forge/haiku") == 1 and project.git("worktree", "list").out.count("\n") == 3


def test_kill_9_inside_a_rebase_and_inside_an_unattended_landing(sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b", declaredBlockers=["a"]), config="afk: true")
    project.script("a", f"echo a > a.txt; git -C {project.path} commit -q --allow-empty -m Other")
    for hook in ("post-rewrite", "post-merge"):
        project.write(f".git/hooks/{hook}", '#!/bin/sh\nrm "$0"; kill -9 -$(cat "$HOME/pid")\n').chmod(0o755)
    for words in (("start", *project.source, "--confirm", PHRASE, "--afk", "--quiet-time", "0"), ("resume",)):
        command = ["sh", "-c", 'echo $$ > "$HOME/pid"; exec gitloop batch "$@"', "sh", *words]
        ending = subprocess.run(command, cwd=project.path, env=sandbox.env, process_group=0, capture_output=True)
        assert ending.returncode == -signal.SIGKILL
    project.batch("resume")
    assert project.states == {"a": "merged", "b": "pr-open"} and project.read("a.txt") == "a\n"
    assert project.calls == ["a/forge/haiku", "a/appraise/sonnet", "b/forge/haiku"]
    assert not project.git("status", "--porcelain").out


def test_resume_stops_with_the_reason(sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b"))
    runs = []
    for dropped in "ab":
        project.start("--drop", dropped, "--budget", "1")
        runs.append(project.reply["runId"])
    said = project.gitloop("batch", "resume", code=2).err
    assert "[ambiguous-run]" in said and all(run in said for run in runs) and "--drop a" in said
    said = project.gitloop("batch", "resume", "../nope", code=2).err
    assert "[unknown-run]" in said and all(run in said for run in runs)
    path = f".git/gitloop/runs/run-{runs[0]}.json"
    whole = project.read(path)
    for spoilt, why in [
        (whole[:200], "not JSON"),
        ("[]", "cannot be trusted"),
        (whole.replace('"planned"', '"lost"'), "state"),
        (whole.replace('"wave": 1', '"wave": "1"'), "wave"),
        (whole.replace('"blockers": []', '"blockers": ["z"]'), "`z`"),
        (whole.replace('"version": 1', '"version": 2'), "upgrade"),
    ]:
        project.write(path, spoilt)
        said = project.gitloop("batch", "resume", runs[0], code=2).err
        assert why in said and path in said and project.read(path) == spoilt
    project.write(path, "\ufeff" + whole.replace("\n", "\r\n"))
    project.batch("resume", runs[0])
    assert not project.calls
