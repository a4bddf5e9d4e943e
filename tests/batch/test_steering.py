"""A person beside a run: watching it, stopping it, and mending its tasks."""

import os
import pty
import re
import signal
import subprocess
import termios

from tests.support.batches import PHRASE, Yard, task


def test_a_stack_follows_the_rework_of_its_lowest_task(sandbox):
    tasks = [
        task(name, "x.txt", symbols=[f"part_{name}"], does=f"sed -i '{line}s/.*/{name}/' x.txt")
        for name, line in zip("ab", (1, 20), strict=True)
    ]
    yard = Yard.of(sandbox, *tasks, files={"x.txt": "".join(f"{number}\n" for number in range(20))})
    yard.start("--stack")
    yard.worktree("a").gitloop("reject", "-m", "One more line", "--yes")
    yard.script("a", "sed -i '2s/.*/again/' x.txt")
    yard.batch("resume")
    assert "again" in yard.worktree("b").read("x.txt")
    for name in "ab":
        yard.land(name)
        yard.batch("resume")
    assert yard.reply["finished"] and re.findall("[a-z]+", yard.read("x.txt")) == ["a", "again", "b"]
    assert len(yard.calls) == 3


def test_the_task_of_a_group_that_failed_is_the_one_to_retry(sandbox):
    yard = Yard.of(sandbox, task("a", "x.txt", kind="fix"), task("b", "x.txt", kind="fix", does="echo z >> x.txt"))
    yard.start(code=1)
    said = yard.gitloop("batch", "report").out
    assert "gitloop batch retry b " in said and "batch resume" not in said
    assert "batch retry b" in yard.gitloop("batch", "retry", "a", "--yes", code=1).err
    yard.script("b", "echo b > x.txt")
    yard.batch("retry", "b", "--yes")
    yard.land("b")
    assert yard.read("x.txt") == "b\na\n", "the later task broke the earlier goal, which was met again"


def test_resume_sees_a_cycle_that_a_person_extended_or_accepted(sandbox):
    yard = Yard.of(sandbox, task("a", does="echo z >> a.txt"), task("b", blastRadius="high"))
    yard.script("b", "echo unreadable", stage="appraise")
    tasks = yard.start(code=1)
    assert [tasks[name]["note"].split()[0] for name in "ab"] == ["[cycle-limit]", "[stage-unfinished]"]
    calls = yard.calls
    yard.batch("resume", code=1)
    assert yard.calls == calls
    yard.script("a", "echo a > a.txt")
    yard.worktree("a").gitloop("cycle", "extend", "--yes")
    yard.worktree("b").gitloop("cycle", "accept", "-m", "Read it myself", "--yes")
    yard.batch("resume")
    assert yard.states == {"a": "pr-open", "b": "pr-open"}
    yard.land("b")


def test_the_live_view_fits_a_narrow_terminal_and_ctrl_c_says_how_to_go_on(sandbox):
    title = "Two\nlines \x1b[31mand a great many more words"
    yard = Yard.of(sandbox, task("a", title=title, does='echo > "$HOME/started"; sleep 100'))
    os.mkfifo(yard.home / "started")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (10, 40))
    command = ["gitloop", "batch", "start", *yard.source, "--confirm", PHRASE]
    with subprocess.Popen(command, cwd=yard.path, env=sandbox.env, stdout=subprocess.DEVNULL, stderr=terminal) as run:
        try:
            yard.run("cat", yard.home / "started")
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
    message = yard.git("log", "-1", "--format=%B", "work/a").out.strip()
    assert message.startswith("[a] start: Two lines") and message.isprintable()


def test_a_retry_shows_the_tasks_rejection(sandbox):
    yard = Yard.of(sandbox, task("a"))
    yard.start()
    yard.worktree("a").gitloop("reject", "-m", "One more line", "--yes")
    yard.script("a", "echo wrong > a.txt")
    yard.batch("resume", code=1)
    assert "One more line" in yard.gitloop("batch", "retry", "a", stdin="n\n", code=1).err
