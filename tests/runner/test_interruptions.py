"""Ctrl-C, `kill -9` and cancelling: nothing is lost, repeated or left running."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from gitloop.actions.workspace import Workspace
from gitloop.git.repository import Repository
from gitloop.runner import run
from gitloop.trust.layout import Address
from tests.runner.test_flows import WRITES, exists, finished, scripted
from tests.support.flows import FOLDER, Poem


def test_kill_9_before_every_write_loses_nothing_and_repeats_no_finished_stage(sandbox, monkeypatch):
    forge = "mkdir -p poems; case $prompt in *'too long'*) seq 3 ;; *) seq 4 ;; esac > poems/fog.md"
    repo = Poem.started(sandbox, agent=scripted(forge))
    (deaths := sandbox.root / "deaths").mkdir()

    def dying_once(function):
        def call(*paths, **options):
            name = os.path.basename(paths[-1])
            if os.getpid() != tester and (FOLDER in str(paths[-1]) or name == "fog.step.json"):
                point = deaths / f"{len(finished(repo))}-{function.__name__}-{name}"
                if not point.exists() and not name.endswith(".tmp"):
                    point.touch()
                    os.kill(os.getpid(), signal.SIGKILL)
            return function(*paths, **options)

        return call

    tester = os.getpid()
    monkeypatch.setattr(os, "replace", dying_once(os.replace))
    monkeypatch.setattr(os, "unlink", dying_once(os.unlink))
    stages = ["forge:draft", "quench:draft", "forge:draft", "quench:draft", "appraise:draft"]
    while True:
        done, called = len(finished(repo)), len(repo.calls)
        ending = repo.gitloop("run", code=None)
        assert {*repo.calls[called:]} <= {*stages[done : len(finished(repo)) + 1]}
        if ending.code != -signal.SIGKILL:
            break
    assert ending.code == 0, ending.text
    assert len([*deaths.iterdir()]) >= 20
    assert finished(repo) == stages
    (item,) = repo.feedback
    assert item["state"] == "resolved"
    subjects = repo.git("log", "--reverse", "--format=%s", "main..").out.splitlines()
    assert [subject.split()[1].rstrip(":") for subject in subjects[:5]] == stages
    assert not repo.git("status", "--porcelain").out and ".tmp" not in repo.git("log", "--stat=200").out


def test_a_signal_ends_every_child_and_undoes_what_the_agent_forged(sandbox, children):
    repo = Poem.started(sandbox)
    spoils = f"echo spoilt | tee {FOLDER}/WORK.history.yaml > {FOLDER}/work-item-state.json\n{children.HANG}"
    for script, ending, code in [
        (scripted(spoils), signal.SIGKILL, -signal.SIGKILL),
        (scripted(spoils), signal.SIGINT, 130),
        (scripted(appraise=spoils), signal.SIGINT, 130),
    ]:
        repo.script(script)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(["gitloop", "run"], cwd=repo.path, env=sandbox.env, process_group=0, **quiet) as run:
            try:
                children.await_start()
                assert "[busy]" in repo.gitloop("run", code=2).text
            finally:
                os.killpg(run.pid, ending)
        assert run.returncode == code
        children.await_end()
    repo.script(scripted())
    assert repo.json("run", code=0)["agentRuns"] == 1
    assert finished(repo) == ["forge:draft", "quench:draft", "appraise:draft"]


def test_threads_run_in_worktrees_of_their_own_and_one_event_cancels_them(sandbox, children, monkeypatch):
    agent = scripted(f"case $PWD in */repo) {children.HANG};; esac\n{WRITES}", children.HANG)
    validator = f"case $PWD in */checked) {children.HANG};; esac"
    first = Poem.started(sandbox, agent=agent, files={".gitloop/lines.sh": validator})
    first.commit("Start")
    for name in ("checked", "judged"):
        first.git("worktree", "add", "-q", "-b", name, sandbox.root / name)
    repos = [Poem(sandbox, sandbox.root / name) for name in ("repo", "checked", "judged")]
    monkeypatch.setattr(os, "environ", sandbox.env)
    cancel = Event()

    def drive(repo):
        with Repository.discover(str(repo.path)) as opened:
            return run.run(Workspace(opened), Address("fog"), cancel=cancel)

    with ThreadPoolExecutor(3) as pool:
        runs = pool.map(drive, repos)
        try:
            children.await_start(3)
        finally:
            cancel.set()
    assert [(run.result, run.findings[0].rule, len(run.commits)) for run in runs] == [
        ("stopped", "cancelled", commits) for commits in range(3)
    ]
    children.await_end()
    assert not exists(first, "WORK.history.yaml") and not first.git("status", "--porcelain").out
