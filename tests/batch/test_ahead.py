"""`--ahead`: a task starts on its blockers' branches, and lands only after them."""

from tests.support.batches import BatchRepo, task


def chain(sandbox, **options):
    """`b` needs what `a` wrote, and `c` what `b` wrote."""
    b = task("b", declaredBlockers=["a"], does="(cat a.txt; echo b) > b.txt")
    c = task("c", declaredBlockers=["b"], does="(cat b.txt; echo c) > c.txt")
    return BatchRepo.of(sandbox, task("a"), b, c, **options)


def signed_paths(project, name):
    [record] = project.worktree(name).path.glob(f"docs/specs/{name}/records/*-approve.yaml")
    return [path for path in ("a.txt", "b.txt", "c.txt") if path in record.read_text()]


def test_a_chain_runs_to_its_end_and_lands_in_order_for_one_signature(sandbox):
    project = chain(sandbox, hooks=True)
    before = project.head()
    assert all(row["head"] for row in project.start("--ahead").values()) and project.head() == before
    project.review("--land")
    assert set(project.states.values()) == {"done"} and project.read("c.txt") == "a\nb\nc\n"
    assert project.git("log", "--first-parent", "--format=%s", f"{before}..").out.splitlines() == [
        f"Merge branch 'work/{name}'" for name in "cba"
    ]
    assert [signed_paths(project, name) for name in "abc"] == [["a.txt"], ["b.txt"], ["c.txt"]]
    signatures = [path.read_text() for path in project.path.glob("docs/specs/*/records/*-approve.yaml.sig")]
    assert len(signatures) == 3 and len({text.partition("-----BEGIN")[2] for text in signatures}) == 1
    assert project.json("audit")["ok"]


def test_the_policy_turns_it_on_and_an_option_off(sandbox):
    project = chain(sandbox, config="ahead: true")
    assert "needed once, at the end; without --ahead, 3 times" in project.gitloop("batch", "plan", *project.source).out
    assert project.start("--no-ahead")["b"]["note"] == "waits for a"


def test_an_approved_task_does_not_take_an_unapproved_one_along(sandbox):
    project = chain(sandbox)
    project.start("--ahead")
    before = project.head()
    project.approve("b")
    project.gitloop("review", "c", "--approve", "--yes")
    assert (signed_paths(project, "b"), signed_paths(project, "c")) == (["b.txt"], ["c.txt"])
    for name in "bc":
        said = project.gitloop("land", name, code=1).err
        assert "a.txt has a change that no approval covers" in said and "rests on a, which is not approved" in said
    said = project.gitloop("batch", "review", "--land", stdin="skip\n", code=1).err
    assert "nothing was signed or landed" in said and project.head() == before
    assert [one["id"] for one in (project.review("--land") and project.reply["items"])] == ["a"]
    assert set(project.states.values()) == {"done"}


def test_a_task_that_has_merged_the_base_cannot_be_approved_over_an_unapproved_one(sandbox):
    project = chain(sandbox)
    project.start("--ahead")
    project.write("other.txt", "mine\n")
    project.signoff()
    project.worktree("b").git("merge", "-q", "--no-edit", "main")
    assert "[task-beneath]" in project.worktree("b").gitloop("approve", "--yes", code=1).err


def test_rework_is_carried_up_and_the_goals_run_again(sandbox):
    b = task("b", declaredBlockers=["a"], does="cat a.txt > b.txt", goal=["cmp a.txt b.txt"])
    c = task("c", declaredBlockers=["b"], goal=["echo >> $HOME/goal-c"])
    project = BatchRepo.of(sandbox, task("a"), b, c, hooks=True)
    project.start("--ahead")
    project.gitloop("batch", "review", "--land", stdin="reject\nSay it twice\napprove\napprove\n")
    project.batch("report")
    assert project.states == {"a": "planned", "b": "parked", "c": "parked"} and not (project.path / "b.txt").exists()
    project.home.joinpath("goal-c").unlink()
    project.batch("resume")
    assert project.home.joinpath("goal-c").exists() and project.calls.count("c/forge/haiku") == 1
    assert [row.get("approved", False) for row in project.tasks.values()] == [False, False, True]
    project.review("--land")
    assert set(project.states.values()) == {"done"} and project.read("b.txt") == "a\na\n"


def test_a_task_with_two_blockers_starts_on_both_and_a_shared_file_is_reviewed_line_by_line(sandbox):
    last = task("c", "a.txt", "b.txt", declaredBlockers=["a", "b"], goal=["grep -q b b.txt", "grep -q c a.txt"])
    project = BatchRepo.of(sandbox, task("a"), task("b"), last, hooks=True)
    project.start("--ahead", "--split")
    shown = project.gitloop("batch", "review", "--land", stdin="approve\n" * 3).text
    assert "=== a.txt  (+1 -0)" in shown.partition("[3 of 3]")[2].replace("modified, ", "")
    assert (project.read("a.txt"), project.read("b.txt")) == ("a\nc\n", "b\nc\n") and project.json("audit")["ok"]


def test_a_blocker_that_lands_as_a_squash_is_left_behind(sandbox):
    project = chain(sandbox)
    project.start("--ahead")
    project.land("a", "--squash")
    project.review("--land")
    assert set(project.states.values()) == {"done"} and "[a] start" not in project.git("log", "--format=%s").out


def test_the_tasks_above_a_dropped_one_lose_its_work(sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b", declaredBlockers=["a"]), task("c", declaredBlockers=["b"]))
    project.start("--ahead")
    assert "c will go on without that work" in project.gitloop("batch", "drop", "b").out
    project.review("--land")
    assert project.states == {"a": "done", "b": "dropped", "c": "done"} and project.reply["finished"]
    assert sorted(path.name for path in project.path.glob("*.txt")) == ["a.txt", "c.txt"]
    assert project.worktree("b").read("b.txt") == "b\n"


def test_a_task_that_is_to_end_red_lands_with_the_one_that_makes_it_green(sandbox):
    red = task("check", "check.sh", does="echo 'grep -q code code.txt' > check.sh", goal=[], expectRed=True)
    tests = "tests: ['test ! -e check.sh || sh check.sh']"
    project = BatchRepo.of(sandbox, red, task("code", declaredBlockers=["check"]), config=tests)
    project.start("--split")
    assert project.calls == ["check/forge/haiku", "code/forge/haiku"]
    project.review("--land")
    assert len(project.reply["landings"]) == 1 and project.read("code.txt") == "code\n"


def test_afk_lands_a_chains_lower_tasks_in_order_and_leaves_the_last_to_a_person(sandbox):
    project = chain(sandbox, config="afk: true")
    project.start("--ahead", "--afk", "--quiet-time", "0")
    assert project.states == {"a": "done", "b": "merged", "c": "pr-open"} and project.json("audit")["ok"]


def test_a_rebase_does_not_replay_what_a_task_merged_in_from_the_base(sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b", declaredBlockers=["a"]))
    project.start("--ahead")
    for text in ("one\n", "two\n"):
        project.write("mine.txt", text)
        project.signoff()
    project.worktree("b").git("merge", "-q", "--no-edit", "main")
    project.land("a", "--squash")
    assert project.review("--land")["b"]["state"] == "done" and project.read("mine.txt") == "two\n"
