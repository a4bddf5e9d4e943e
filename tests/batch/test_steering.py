"""A person beside a run: watching it, stopping it, and mending its tasks."""

import os
import pty
import re
import signal
import subprocess
import termios

from tests.support.batches import PHRASE, BatchRepo, task


def test_a_stack_follows_the_rework_of_its_lowest_task(sandbox):
    tasks = [
        task(name, "x.txt", symbols=[f"part_{name}"], does=f"sed -i '{line}s/.*/{name}/' x.txt")
        for name, line in zip("ab", (1, 20), strict=True)
    ]
    project = BatchRepo.of(sandbox, *tasks, files={"x.txt": "".join(f"{number}\n" for number in range(20))})
    project.start("--stack")
    project.worktree("a").gitloop("reject", "-m", "One more line", "--yes")
    project.script("a", "sed -i '2s/.*/again/' x.txt")
    project.batch("resume")
    assert "again" in project.worktree("b").read("x.txt")
    for name in "ab":
        project.land(name)
        project.batch("resume")
    assert project.reply["finished"] and re.findall("[a-z]+", project.read("x.txt")) == ["a", "again", "b"]
    assert len(project.calls) == 3


def test_the_task_of_a_group_that_failed_is_the_one_to_retry(sandbox):
    project = BatchRepo.of(
        sandbox, task("a", "x.txt", kind="fix"), task("b", "x.txt", kind="fix", does="echo z >> x.txt")
    )
    project.start(code=1)
    said = project.gitloop("batch", "report").out
    assert "gitloop batch retry b " in said and "batch resume" not in said
    assert "batch retry b" in project.gitloop("batch", "retry", "a", "--yes", code=1).err
    project.script("b", "echo b > x.txt")
    project.batch("retry", "b", "--yes")
    project.land("b")
    assert project.read("x.txt") == "b\na\n", "the later task broke the earlier goal, which was met again"


def test_resume_sees_a_cycle_that_a_person_extended_or_accepted(sandbox):
    project = BatchRepo.of(sandbox, task("a", does="echo z >> a.txt"), task("b", blastRadius="high"))
    project.script("b", "echo unreadable", stage="appraise")
    tasks = project.start(code=1)
    assert [tasks[name]["note"].split()[0] for name in "ab"] == ["[cycle-limit]", "[stage-unfinished]"]
    calls = project.calls
    project.batch("resume", code=1)
    assert project.calls == calls
    project.script("a", "echo a > a.txt")
    project.worktree("a").gitloop("cycle", "extend", "--yes")
    project.worktree("b").gitloop("cycle", "accept", "-m", "Read it myself", "--yes")
    project.batch("resume")
    assert project.states == {"a": "pr-open", "b": "pr-open"}
    project.land("b")


def test_the_live_view_fits_a_narrow_terminal_and_ctrl_c_says_how_to_go_on(sandbox):
    title = "Two\nlines \x1b[31mand a great many more words"
    project = BatchRepo.of(sandbox, task("a", title=title, does='echo > "$HOME/started"; sleep 100'))
    os.mkfifo(project.home / "started")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (10, 40))
    command = ["gitloop", "batch", "start", *project.source, "--confirm", PHRASE]
    with subprocess.Popen(
        command, cwd=project.path, env=sandbox.env, stdout=subprocess.DEVNULL, stderr=terminal
    ) as run:
        try:
            project.run("cat", project.home / "started")
        finally:
            run.send_signal(signal.SIGINT)
    os.write(terminal, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    rows = re.findall(r"(?s)\x1b\[\?7l(.*?)\x1b\[\?7h", shown.decode())[-1].splitlines()
    assert max(map(len, rows)) < 40 and "running" in rows[1] and b"\x1b[31m" not in shown
    assert run.returncode == 130 and b"stopped; `gitloop batch resume" in shown.rpartition(b"\x1b[J")[2]
    message = project.git("log", "-1", "--format=%B", "work/a").out.strip()
    assert message.startswith("[a] start: Two lines") and message.isprintable()


def test_a_retry_shows_the_tasks_rejection(sandbox):
    project = BatchRepo.of(sandbox, task("a"))
    project.start()
    project.worktree("a").gitloop("reject", "-m", "One more line", "--yes")
    project.script("a", "echo wrong > a.txt")
    project.batch("resume", code=1)
    assert "One more line" in project.gitloop("batch", "retry", "a", stdin="n\n", code=1).err
