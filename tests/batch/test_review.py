"""`batch review`, from the main checkout."""

from tests.support.batches import PHRASE, BatchRepo, task

LINES = "".join(f"line {number}\n" for number in range(20))


def test_a_task_that_the_base_has_moved_against_is_rebased_before_it_is_signed(sandbox):
    tasks = task("a"), task("b"), task("c")
    project = BatchRepo.of(sandbox, *tasks, files={"a.txt": LINES, "b.txt": LINES})
    untouched = project.start()["c"]["head"]
    project.write("a.txt", LINES + "mine\n")
    project.write("b.txt", "mine\n" + LINES)
    project.signoff()
    project.script("rebase", "sed -i '/^[<=>]/d' a.txt", stage="conflict")
    project.review("--land")
    assert set(project.states.values()) == {"done"} and project.head("work/c~1") == untouched
    assert (project.read("a.txt"), project.read("b.txt")) == (f"{LINES}mine\na\n", f"mine\n{LINES}b\n")


def test_a_landing_that_fails_stops_only_the_tasks_above_it(sandbox):
    a = task("a", goal=["test ! -e $HOME/red"])
    project = BatchRepo.of(sandbox, a, task("b", declaredBlockers=["a"]), task("c"))
    project.start("--ahead")
    project.home.joinpath("red").touch()
    project.review("--land", code=1)
    landings = {one["task"]: one for one in project.reply["landings"]}
    assert landings["a"]["findings"][0]["rule"] == "tests-failed" and landings["b"]["waitsFor"] == "a"
    assert landings["c"]["commit"] == project.head()
    project.home.joinpath("red").unlink()
    project.be("alice", key=False).batch("review", "--land")
    assert set(project.states.values()) == {"done"} and not project.reply["items"]


def test_a_persons_own_edit_gets_its_goal_again_before_the_review(sandbox):
    project = BatchRepo.of(sandbox, task("a"))
    project.start()
    project.worktree("a").write("a.txt", "a, as I would put it\n")
    project.worktree("a").commit()
    project.review("--land")
    assert project.read("a.txt") == "a, as I would put it\n" and project.calls == ["a/forge/haiku"]


def test_one_of_two_approvals_lands_nothing(sandbox):
    project = BatchRepo.of(sandbox, task("a"), config="approval: {quorum: 2}", signers=("alice", "bob"))
    project.start()
    assert project.review("--land")["a"]["state"] == "pr-open" and not project.reply["landings"]
    assert "you have signed" in project.gitloop("batch", "review", "--approve", "--yes").out
    assert project.be("bob").review("--land")["a"]["state"] == "done"


def test_it_works_beside_a_live_run_which_then_ends(sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b", declaredBlockers=["a"]))
    with project.live("start", *project.source, "--confirm", PHRASE, "--watch", "--ahead") as run:
        project.wait_until(lambda tasks: tasks["b"]["head"])
        project.review("--land")
        assert run.wait(120) == 0
    assert project.read("b.txt") == "b\n"


def test_yes_alone_decides_nothing(sandbox):
    project = BatchRepo.of(sandbox, task("a"))
    assert "add --approve" in project.gitloop("batch", "review", "--yes", "--land", code=2).err


def test_a_hint_leads_to_a_tasks_worktree_and_not_to_its_branch(sandbox):
    project = BatchRepo.of(sandbox, task("a"))
    project.start()
    for command in (("approve", "a", "--yes"), ("next",), ("start", "a")):
        said = project.gitloop(*command, code=None).err
        assert f"`cd ../repo-batch-{project.reply['runId']}/wt-a`" in said and "git switch" not in said


def test_a_task_that_breaks_the_policys_tests_is_sent_back_before_anyone_is_asked(sandbox):
    does = "if grep -q 'a test broke' $HOME/prompt-a; then echo a; else echo a broken; fi > a.txt"
    tests = """tests: ['! grep -qs broken a.txt || { echo a test "broke"; false; }']"""
    project = BatchRepo.of(sandbox, task("a", does=does), config=tests)
    project.start()
    assert project.review("--land")["a"]["state"] == "done" and project.read("a.txt") == "a\n"


def test_a_task_that_found_nothing_to_do_lands_and_releases_the_next(sandbox):
    idle = task("a", does="echo It is there already.")
    project = BatchRepo.of(sandbox, idle, task("b", declaredBlockers=["a"]), files={"a.txt": "a\n"})
    assert project.start()["b"]["note"] == "waits for a"
    project.review("--land")
    assert project.batch("resume")["b"]["state"] == "pr-open"


def test_a_task_may_be_the_one_to_write_the_tests_script(sandbox):
    writes = task("a", "test.sh", does="echo true > test.sh; chmod +x test.sh", goal=[])
    project = BatchRepo.of(sandbox, writes, config="tests: [./test.sh]")
    project.start()
    assert project.review("--land")["a"]["state"] == "done"


def test_approved_tasks_that_edit_one_file_in_different_places_all_land(sandbox):
    edits = {"a": "sed -i '1s/$/ a/' both.txt", "b": "sed -i '$s/$/ b/' both.txt"}
    tasks = [task(name, does=f"echo {name} > {name}.txt; {edit}") for name, edit in edits.items()]
    project = BatchRepo.of(sandbox, *tasks, files={"both.txt": LINES})
    project.start()
    project.review("--land")
    assert set(project.states.values()) == {"done"} and project.json("audit")["ok"]
    assert project.read("both.txt") == LINES.replace("line 0", "line 0 a").replace("line 19", "line 19 b")


def test_a_task_that_fails_beside_one_that_has_landed_goes_back_to_its_agent(sandbox):
    tests = "tests: ['! (grep -qs old a.txt && grep -qs old b.txt)']"
    b = task("b", does="if [ -e a.txt ]; then echo b new; else echo b old; fi > b.txt")
    project = BatchRepo.of(sandbox, task("a", does="echo a old > a.txt"), b, config=tests)
    project.start()
    assert project.review("--land", code=1)["b"]["state"] == "planned"
    project.review("--land")
    assert project.read("b.txt") == "b new\n"


def test_a_rejected_group_may_rework_its_first_tasks_file(sandbox):
    project = BatchRepo.of(sandbox, task("a", expectRed=True), task("b", declaredBlockers=["a"]))
    project.start()
    project.gitloop("batch", "review", stdin="reject\nMend a.txt\n")
    project.script("b", "echo a, mended > a.txt")
    project.batch("resume")
    assert project.review("--land")["b"]["state"] == "done" and project.read("a.txt") == "a, mended\n"


def test_a_run_outlives_a_base_that_has_diverged(sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b", declaredBlockers=["a"]))
    other = project.publish().clone("other")
    project.start()
    project.review("--land")
    other.write("theirs.txt", "x\n")
    other.signoff()
    other.git("push", "-q")
    assert project.batch("resume")["b"]["state"] == "pr-open"
    assert "have diverged" in project.reply["decisions"][-1]["note"]


def test_what_was_approved_earlier_lands_though_the_rest_is_skipped(sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b"))
    project.start()
    project.approve("a")
    assert "landed a on main" in project.gitloop("batch", "review", "--land", stdin="skip\n").out
