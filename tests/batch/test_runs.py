"""A batch from its gate to its close-out."""

from itertools import accumulate

from tests.support.batches import PHRASE, BatchRepo, task

LINES = "".join(f"line {number}\n" for number in range(20))


def test_a_hard_edge_a_soft_edge_and_a_failing_task_run_to_the_close_out(sandbox):
    project = BatchRepo.of(
        sandbox,
        task("a", "shared.txt", "a.txt", symbols=["top"], does="sed -i '1s/.*/a/' shared.txt; echo a > a.txt"),
        task("b", declaredBlockers=["a"], does="cp a.txt b.txt; echo b >> b.txt"),
        task("c", "shared.txt", symbols=["end"], blastRadius="low"),
        task("d", does="echo wrong >> d.txt", goal=["grep -qx d d.txt"]),
        files={"shared.txt": LINES},
        hooks=True,
    )
    tasks = project.start(code=1)
    assert project.states == {"a": "parked", "b": "parked", "c": "parked", "d": "failed"}
    assert {(edge["to"], edge["grade"]) for edge in project.reply["plan"]["edges"]} == {("b", "hard"), ("c", "soft")}
    assert sorted(project.calls) == ["a/forge/haiku", "d/forge/haiku", "d/forge/sonnet"]
    assert (tasks["d"]["depth"], tasks["d"]["failedFrom"]) == ("lite", "running")
    for name in "ad":
        assert "unapproved-change" in project.gitloop("land", name, "--format", "json", code=1).rules
    assert project.worktree("d").gitloop("approve", "--yes", "--format", "json", code=1).rules >= {"cycle-limit"}

    project.approve("a")
    project.batch("resume", code=1)
    assert len(project.calls) == 3, "an approval alone releases nothing"
    project.gitloop("land", "a", "--squash")
    project.batch("resume", code=1)
    assert project.states == {"a": "merged", "b": "pr-open", "c": "pr-open", "d": "failed"}
    assert project.worktree("b").read("b.txt") == "a\nb\n"

    project.land("b")
    project.land("c")
    project.script("d", "echo d > d.txt")
    project.batch("retry", "d", "--yes")
    assert project.states == {"a": "done", "b": "done", "c": "done", "d": "pr-open"}
    project.land("d")
    project.batch("resume")
    assert project.reply["finished"]
    assert project.json("audit")["ok"]
    project.worktree("b").write("notes.txt", "mine")
    cleaned = project.json("batch", "clean")
    assert len(cleaned["removed"]) == 3
    assert cleaned["kept"] == [{"worktree": tasks["b"]["worktree"], "reason": "notes.txt is not committed"}]


def test_afk_lands_a_blocker_and_leaves_a_terminal_task_to_a_person(sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b", declaredBlockers=["a"]), config="afk: true\ntests: ['true']")
    project.start("--afk", "--quiet-time", "0")
    assert project.states == {"a": "merged", "b": "pr-open"}
    assert project.calls == ["a/forge/haiku", "a/appraise/sonnet", "b/forge/haiku"]
    assert project.read("a.txt") == "a\n"
    ruling = project.json("check", "--merge")
    assert ruling["ok"] and "approval-delegated" in {notice["rule"] for notice in ruling["notices"]}
    project.gitloop("land", "b", code=1)


def test_a_stacked_task_starts_beside_its_blocker_and_follows_its_squash(sandbox):
    project = BatchRepo.of(
        sandbox,
        task("a", "shared.txt", symbols=["top"], does="sed -i '1s/.*/a/' shared.txt"),
        task("b", "shared.txt", symbols=["end"]),
        files={"shared.txt": LINES},
        hooks=True,
    )
    project.start("--stack")
    assert project.states == {"a": "parked", "b": "pr-open"}
    project.git("merge-base", "--is-ancestor", "work/a", "work/b")
    project.land("a", "--squash")
    project.batch("resume")
    project.git("merge-base", "--is-ancestor", "main", "work/b")
    project.land("b")
    assert project.read("shared.txt") == LINES.replace("line 0", "a") + "b\n"
    assert sorted(project.calls) == ["a/forge/haiku", "b/forge/haiku"]


def test_a_unified_group_is_one_item_with_one_gate(sandbox):
    project = BatchRepo.of(sandbox, task("a", "x.txt", kind="fix"), task("b", "x.txt", kind="fix"))
    tasks = project.start()
    assert {row["item"] for row in tasks.values()} == {"a-group"}
    project.land("a")
    assert project.read("x.txt") == "a\nb\n"


def test_nothing_but_the_phrase_starts_a_run_and_an_amendment_asks_again(sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b"))
    start = ("batch", "start", *project.source)
    project.gitloop("batch", "plan", *project.source, "--automode", "--afk", "--budget", "1")
    assert "[declined]" in project.gitloop(*start, "--confirm", "yes", code=1).err
    assert "[declined]" in project.gitloop(*start, stdin="y\n", code=1).err
    assert "[needs-confirmation]" in project.gitloop(*start, stdin="drop b\n", code=2).err
    assert "opposite" in project.gitloop(*start, "--unified", "--split", code=2).err
    assert "[afk-off]" in project.gitloop(*start, "--afk", "--confirm", PHRASE, code=1).err
    assert "[no-signing-key]" in project.be("alice", key=False).gitloop(*start, "--automode", code=2).err
    assert (
        not (project.path / ".git/gitloop/runs").exists()
        and not [*sandbox.root.glob("*-batch-*")]
        and not project.calls
    )
    said = project.be("alice").gitloop(*start, stdin=f"drop z\ndrop b\namend a.tier=opus\n{PHRASE}\n").out
    assert said.count("BATTLE PLAN") == 4 and "next: `gitloop batch review" in said
    assert project.calls == ["a/forge/opus"]
    said = project.gitloop(*start, "--confirm", PHRASE, code=1).err
    assert "[branch-exists]" in said and "made it: `gitloop batch resume 2" in said


def test_an_item_on_its_own_branch_is_told_a_way_into_a_batch_that_works(sandbox):
    project = BatchRepo.of(sandbox, task("a"))
    start = ("batch", "start", "a", *project.source, "--confirm", PHRASE)
    way_out = "gitloop land a && git switch main && git branch -d work/a"
    project.gitloop("start", "a")
    assert way_out in project.gitloop("batch", "plan", "a").out
    assert way_out in project.gitloop(*start, code=1).err
    project.commit("Start a")
    project.git("switch", "-q", "main")
    assert way_out in project.gitloop("batch", "plan", "a", code=1).err
    project.run("sh", "-c", way_out)
    project.gitloop(*start)
    assert project.calls == ["a/forge/haiku"]


def test_a_task_that_strays_is_promoted_once_and_then_parks_until_a_person_widens_it(sandbox):
    owner = task("b", "extra.txt", declaredBlockers=["a"])
    project = BatchRepo.of(sandbox, task("a", does="echo a >> a.txt; echo extra > extra.txt"), owner)
    tasks = project.start(code=1)
    assert project.calls == ["a/forge/haiku"] * 2, "a slip is no reason for a stronger model"
    assert "extra.txt" in tasks["a"]["note"] and "extra.txt" in project.home.joinpath("prompt-a").read_text()
    assert "extra.txt" not in project.git("ls-tree", "--name-only", "work/a").out
    project.batch("resume", code=1)
    assert len(project.calls) == 2
    project.batch("retry", "a", "--add-file", "extra.txt", "--yes")
    assert project.calls[2:] == ["a/forge/haiku", "a/appraise/sonnet"]
    project.land("a")
    assert project.read("extra.txt") == "extra\n"


def test_a_full_task_is_not_promoted_and_ends_at_its_own_limit(sandbox):
    project = BatchRepo.of(sandbox, task("a", blastRadius="high", goal=["false"]))
    assert project.start(code=1)["a"]["promoted"] == ""
    assert project.calls == ["a/forge/haiku"] * 3


def moves_main(project, path, text):
    """A shell line with which an agent lets a teammate's change land while it works."""
    return f"(cd {project.path} && echo {text} > {path} && git add {path} && git commit -qm Other) >/dev/null"


def test_the_goal_is_run_again_on_the_new_base_though_no_file_is_shared(sandbox):
    project = BatchRepo.of(sandbox, task("a", goal=["cmp a.txt api.txt"]), files={"api.txt": "old\n"})
    project.script("a", f"cp api.txt a.txt; ! grep -q old a.txt || {moves_main(project, 'api.txt', 'new')}")
    project.start()
    assert project.worktree("a").read("a.txt") == "new\n"
    assert project.calls == ["a/forge/haiku", "a/forge/sonnet", "a/appraise/sonnet"]


def test_a_conflict_goes_to_the_agent_and_the_rebase_is_never_aborted(sandbox):
    project = BatchRepo.of(sandbox, task("a"), files={"a.txt": "old\n"})
    project.script("a", f"echo a > a.txt; {moves_main(project, 'a.txt', 'theirs')}")
    assert "[merge-conflict]" in project.start(code=1)["a"]["note"]
    assert "<<<<<<<" in project.worktree("a").read("a.txt")
    project.script("rebase", "echo a theirs > a.txt", stage="conflict")
    project.batch("retry", "a", "--yes")
    project.land("a")
    assert project.read("a.txt") == "a theirs\n"


def test_a_rejection_sends_the_task_back_and_a_revert_holds_its_dependent(sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b", declaredBlockers=["a"]))
    project.start()
    project.worktree("a").gitloop("reject", "-m", "Say it twice", "--yes")
    project.batch("resume")
    assert "Say it twice" in project.home.joinpath("prompt-a").read_text()
    project.land("a")
    assert project.read("a.txt") == "a\na\n"
    project.git("revert", "-m1", "HEAD")
    project.git("commit", "--allow-empty", "-m", "Merge work/a (#1)")
    assert project.batch("resume")["b"]["state"] == "parked"
    assert "b/forge/haiku" not in project.calls
    assert "reverted" in project.json("batch", "clean")["kept"][0]["reason"]


def test_a_blocker_that_lands_on_the_remote_releases_its_dependent(sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b", declaredBlockers=["a"]))
    origin = project.publish()
    project.start()
    project.approve("a")
    project.git("push", "-q", "origin", "work/a")
    origin.git("update-ref", "refs/heads/main", "work/a")
    assert project.batch("resume")["b"]["state"] == "pr-open"
    assert project.worktree("b").read("a.txt") == "a\n"


def test_automode_alone_commits_nothing_and_says_whom_that_parks(sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b", declaredBlockers=["a"]))
    tasks = project.batch("start", *project.source, "--automode")
    assert project.states == {"a": "done", "b": "parked"}
    assert project.head("work/a") == project.head("main") and project.worktree("a").read("a.txt") == "a\n"
    assert "--automode" in tasks["b"]["note"] and "not committed" in project.gitloop("batch", "report").out


def test_a_budget_that_runs_out_defers_by_name_and_aborts_nothing(sandbox):
    costly = """echo a > a.txt; echo '{"result": "", "usage": {"input_tokens": 950}}'"""
    project = BatchRepo.of(sandbox, task("a", does=costly), task("b"), config="tokensPerRun: 100")
    tasks = project.start("--budget", "1000", "--max", "1")
    assert project.states == {"a": "pr-open", "b": "planned"} and tasks["a"]["tokens"] == 950
    assert "deferred by the budget\n  b  rung 2" in project.gitloop("batch", "report").out
    assert project.batch("resume", "--budget", "2000")["b"]["state"] == "pr-open"


def test_no_more_than_max_agents_work_at_once_in_worktrees_that_were_set_up(sandbox):
    script = 'test -e ready && echo + >> "$HOME/at-work"; sleep 0.3; echo {0} > {0}.txt; echo - >> "$HOME/at-work"'
    project = BatchRepo.of(
        sandbox, *(task(name, does=script.format(name)) for name in "abc"), config="setup: [touch ready]"
    )
    project.start("--max", "2")
    marks = project.home.joinpath("at-work").read_text().split()
    assert marks.count("+") == 3 and max(accumulate(1 if mark == "+" else -1 for mark in marks)) <= 2
    assert "ready" not in project.git("ls-tree", "--name-only", "work/a").out
