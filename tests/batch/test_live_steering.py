"""Stopping, dropping, adding and retrying tasks, whether or not a process drives the run."""

import json

from tests.support.batches import PHRASE, BatchRepo, task

SLOW = "echo thinking hard; echo half > {0}.txt; while [ ! -e $HOME/go ]; do sleep 0.1; done; echo {0} > {0}.txt"


def slow(name, **fields):
    return task(name, does=SLOW.format(name), **fields)


def test_a_live_run_stops_drops_adds_and_takes_a_task_up_again(sandbox):
    project = BatchRepo.of(sandbox, slow("a"), slow("b"), slow("c"))
    with project.live("start", *project.source, "--confirm", PHRASE, "--ahead") as run:
        project.wait_until(lambda _: all((project.worktree(name).path / f"{name}.txt").exists() for name in "abc"))
        assert project.reply["live"] and project.tasks["a"]["model"] == "haiku" and project.tasks["a"]["seconds"] >= 0
        assert "| thinking hard" in project.gitloop("batch", "logs", "a").out
        assert project.batch("stop", "a")["a"]["held"] == "stopped" and project.states["c"] == "running"
        assert project.batch("drop", "b")["b"]["state"] == "dropped"
        assert project.worktree("b").read("b.txt") == "half\n"

        project.assign(task("d", "c.txt"))
        assert project.batch("add", *project.source, "--confirm", PHRASE)["d"]["note"] == "waits for c"
        project.be("alice", key=False).batch("retry", "a")
        project.home.joinpath("go").touch()
        assert "thinking hard" in project.gitloop("batch", "logs", "-f", "a").out
        assert run.wait(120) == 0
    project.be("alice").review("--land")
    assert project.states == {"a": "done", "b": "dropped", "c": "done", "d": "done"}
    assert project.read("c.txt") == "c\nd\n" and project.json("audit")["ok"]


def test_stop_with_no_task_ends_the_run_and_status_says_so(sandbox):
    project = BatchRepo.of(sandbox, slow("a"))
    with project.live("start", *project.source, "--confirm", PHRASE) as run:
        project.wait_until(lambda _: project.calls)
        project.batch("stop")
        run.wait(120)
    assert "interrupted" in project.gitloop("batch", "status").out
    assert "[not-at-work]" in project.gitloop("batch", "stop", code=1).err
    project.home.joinpath("go").touch()
    assert project.batch("resume")["a"]["state"] == "pr-open"


def test_status_after_a_kill_and_after_a_landing_is_true_and_writes_nothing(sandbox):
    project = BatchRepo.of(sandbox, task("a"), slow("b"))
    with project.live("start", *project.source, "--confirm", PHRASE):
        project.wait_until(lambda tasks: tasks["a"]["head"] and tasks["b"]["state"] == "running")
    project.land("a")
    stored = project.ledger_path.read_bytes()
    project.wait_until(lambda _: not project.reply["live"])
    assert project.states == {"a": "done", "b": "planned"} and project.tasks["b"]["note"].startswith("interrupted")
    assert project.ledger_path.read_bytes() == stored


def test_one_signature_retries_all_that_failed_with_a_persons_advice(sandbox):
    heeds = "grep -q 'Write its name' $HOME/prompt-{0} && echo {0} > {0}.txt || date +%N | tr 0-9 A-J > {0}.txt"
    project = BatchRepo.of(sandbox, *(task(name, does=heeds.format(name)) for name in "ab"), task("c"))
    project.start(code=1)
    assert "to send it back" in project.gitloop("batch", "retry", "c", code=1).err
    project.batch("retry", "--failed", "-m", "Write its name", "--yes")
    assert set(project.states.values()) == {"pr-open"}
    records = [{path.name for path in project.worktree(name).path.glob("docs/specs/*/records/*.sig")} for name in "ab"]
    assert records[0] == records[1] and len(records[0]) == 2
    assert "[not-failed]" in project.gitloop("batch", "retry", "--failed", code=1).err


def test_a_cancelled_task_is_dropped(sandbox):
    project = BatchRepo.of(sandbox, task("a", does="true"))
    project.start(code=1)
    project.worktree("a").gitloop("cleanup", "--outcome", "cancelled", "--yes")
    project.worktree("a").commit()
    assert project.batch("resume")["a"]["state"] == "dropped" and project.reply["finished"]


def test_adding_a_plan_again_adds_only_its_new_task(sandbox):
    project = BatchRepo.of(sandbox, config="tests: ['true']")
    step = "### Task {0}: Write {1}\n\n**Files:**\n- Create: `{1}.txt`\n\n"
    for number, name in enumerate("ab", start=1):
        project.script(f"T{number}", f"echo {name} > {name}.txt")
    project.write("plan.md", "# Plan\n\n" + step.format(1, "a"))
    project.batch("start", "--plan", "plan.md", "--confirm", PHRASE)
    project.write("plan.md", project.read("plan.md") + step.format(2, "b"))
    tasks = project.batch("add", "--plan", "plan.md", "--confirm", PHRASE)
    assert list(tasks) == ["T1", "T2"] and tasks["T2"]["note"] == "waits for T1"
    assert "[empty-source]" in project.gitloop("batch", "add", "--plan", "plan.md", "--confirm", PHRASE, code=2).err


def test_a_second_batch_waits_for_the_files_of_the_first(sandbox):
    project = BatchRepo.of(sandbox, task("a"))
    project.start()
    first = project.reply["runId"]
    project.assign(task("b", "a.txt"), task("c"))
    assert f"blocked on {first}/a, which is under way" in project.gitloop("batch", "plan", *project.source).out
    assert "blocked" not in project.gitloop("batch", "plan", *project.source, "--no-edge", f"{first}/a:b").out
    assert project.start()["b"]["note"] == f"waits for {first}/a to land" and project.states["c"] == "pr-open"
    second = project.reply["runId"]
    project.review(first, "--land")
    project.batch("resume", second)
    assert project.worktree("b").read("a.txt") == "a\nb\n"


def test_reported_tokens_and_cost_are_shown_and_reckoned_ones_are_not(sandbox):
    envelope = json.dumps({"result": "Done.", "usage": {"input_tokens": 1200}, "total_cost_usd": 0.25})
    project = BatchRepo.of(sandbox, task("a", does=f"echo a > a.txt; echo '{envelope}'"), task("b"))
    project.start()
    a, b = project.gitloop("batch", "status").out.splitlines()[1:]
    assert "haiku  1,200 tokens  $0.25" in a and "tokens" not in b and project.reply["cost"] == 0.25


def test_an_agent_steers_and_signs_nothing_from_the_main_checkout_either(sandbox):
    tries = 'cd "$GITLOOP_MAIN_CHECKOUT"; gitloop batch drop a; gitloop signoff -m mine --yes'
    project = BatchRepo.of(sandbox, task("a", does=f"echo a > a.txt; ({tries}) 2> $HOME/said; true"))
    assert project.start()["a"]["state"] == "pr-open"
    assert project.home.joinpath("said").read_text().count("[under-run]") == 2


def test_advice_for_a_task_that_has_not_begun_goes_into_its_charter(sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b", declaredBlockers=["a"]))
    project.start()
    project.batch("stop", "b")
    project.review("--land")
    project.batch("retry", "b", "-m", "Keep it short", "--yes")
    assert "Keep it short" in project.home.joinpath("prompt-b").read_text()


def test_a_plans_task_is_not_planned_again_while_it_is_on_its_way_or_landed_and_unpushed(sandbox):
    project = BatchRepo.of(sandbox, config="tests: ['true']")
    project.publish()
    project.script("T1", "echo a > a.txt")
    project.write("plan.md", "### Task 1: Write a\n\n**Files:**\n- Create: `a.txt`\n")
    project.batch("start", "--plan", "plan.md", "--confirm", PHRASE)
    assert "has been started as" in project.gitloop("batch", "plan", "--plan", "plan.md", code=2).err
    project.review("--land")
    assert "no task is left to do" in project.gitloop("batch", "plan", "--plan", "plan.md", code=2).err


def test_a_dropped_task_can_be_brought_back(sandbox):
    project = BatchRepo.of(sandbox, task("a"))
    project.start()
    project.batch("drop", "a")
    assert project.batch("retry", "a")["a"]["state"] == "pr-open" and project.calls == ["a/forge/haiku"]
