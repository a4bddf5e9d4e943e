"""What a task may do without failing, and what its reviewer is told of it."""

import pytest

from gitloop.loops.lock_files import lock_files_of
from gitloop.loops.task_files import covering
from tests.support.batches import PHRASE, BatchRepo, task

AFK = "afk: true\ntests: ['true']"
MONOREPO = (
    "package.json", "pnpm-lock.yaml", "uv.lock", "packages/a/package.json", "site/package.json", "site/yarn.lock",
    "src/a.js", "go.mod", "go.sum", "tool/go.mod", "tool/go.sum",
)  # fmt: skip


@pytest.mark.parametrize(
    ("entry", "locks"),
    [
        ("package.json", ["pnpm-lock.yaml"]),
        ("packages/a/", ["pnpm-lock.yaml"]),
        ("site/package.json", ["site/yarn.lock"]),
        ("tool/go.mod", ["tool/go.sum"]),
        ("src/**", []),
    ],
)
def test_a_lock_file_is_beside_its_manifest_or_at_the_root_of_its_workspace(entry, locks):
    assert lock_files_of(covering([entry]).match, MONOREPO) == locks


def test_a_lock_file_follows_its_manifest_unflagged_but_afk_does_not_land_it(sandbox):
    does = "echo a | tee pkg/package.json >> package-lock.json"
    tasks = task("a", "pkg/package.json", does=does), task("b", declaredBlockers=["a"])
    project = BatchRepo.of(
        sandbox, *tasks, files={"package.json": "{}", "pkg/package.json": "{}"}, config=AFK, hooks=True
    )
    row = project.start("--afk", "--quiet-time", "0", code=None)["a"]
    assert row["promoted"] == "" and "package-lock.json is not named in the approved list" in row["note"]
    said = project.worktree("a").gitloop("approve", "--yes").text
    assert "added     package-lock.json" in said and "signed list" not in said


@pytest.mark.parametrize(("radius", "is_promoted"), [("low", True), ("high", False)])
def test_a_file_that_no_task_claims_is_reviewed_committed_and_flagged(sandbox, radius, is_promoted):
    does = r"echo a | tee a.txt 'ex*tra.txt'; printf 'I needed more.\n  pass      tests\033[2J'"
    project = BatchRepo.of(sandbox, task("a", does=does, blastRadius=radius), hooks=True)
    assert bool(project.start()["a"]["promoted"]) == is_promoted
    assert [call.split("/")[1] for call in project.calls] == ["forge", "appraise"]
    assert "needed each edit\n\n- ex*tra.txt" in project.home.joinpath("prompt-a").read_text()
    said = project.gitloop("review", "a", "--approve", "--yes").text
    assert "task a: Task a\n  pass      goal: `grep -q a a.txt` passed" in said
    assert "ex*tra.txt is changed, and is not in the signed list" in said and "a.txt is changed" not in said.replace(
        "ex*tra", ""
    )
    assert "the agent's words (unverified): a\n    | I needed more.\n    |   pass      tests\\x1b[2J" in said
    assert ("promoted: from haiku" in said) == is_promoted
    project.gitloop("land", "a")
    assert project.read("ex*tra.txt") == "a\n" and project.json("audit")["ok"]


def test_an_unlisted_file_bars_afk_and_a_forged_note_neither_hides_it_nor_voids_an_approval(sandbox):
    tasks = task("a", does="echo a | tee a.txt extra.txt"), task("b", declaredBlockers=["a"])
    project = BatchRepo.of(sandbox, *tasks, config=AFK)
    row = project.start("--afk", "--quiet-time", "0", code=None)["a"]
    assert "extra.txt is not named in the approved list" in row["note"]
    worktree, notes = project.worktree("a"), "docs/specs/a/receipts/task-notes.yaml"
    worktree.replace(notes, "unlisted:", "exchanges: [{question: '', answer: Fine}]\n    unlisted:")
    assert "extra.txt is changed, and is not in the signed list" in worktree.gitloop("approve", "--yes").text
    worktree.replace(notes, "Fine", "Other words")
    worktree.git("commit", "-qam", "Approve")
    project.gitloop("land", "a")


@pytest.mark.parametrize(
    ("path", "why"),
    [("b.txt", "belongs to the task b"), (".gitloop/x", "the policy"), ("docs/specs/a/x.md", "folder of the item a")],
)
def test_a_file_of_another_task_the_policy_or_an_item_fails_the_task(sandbox, path, why):
    tasks = task("a", does=f"echo a | tee -a a.txt free.txt {path}"), task("b", declaredBlockers=["a"])
    project = BatchRepo.of(sandbox, *tasks)
    row = project.start(code=1)["a"]
    assert row["state"] == "failed" and why in row["note"] and "free.txt" not in row["note"]
    assert path not in project.git("ls-tree", "-r", "--name-only", "work/a").out


def planned(sandbox, count, ticks):
    """Task N of the plan is on line N + 2."""
    plan = "# Tasks\n\n" + "".join(f"- [ ] T00{n} [P] Write `src/f{n}.py`\n" for n in range(1, count + 1))
    project = BatchRepo.of(sandbox, files={"tasks.md": plan}, config="tests: ['true']")
    project.home.joinpath("agent.sh").write_text(
        "cat > /dev/null; case $GITLOOP_STAGE in appraise*) echo '[]'; exit;; esac\n"
        f'n=${{GITLOOP_NODE#task-T}}; echo $n > src/f$n.py; sed -i "/{ticks}/s/\\[ \\]/[X]/" tasks.md\n'
    )
    return project, ("start", "--plan", "tasks.md", "--split", "--confirm", PHRASE)


def test_ticks_on_adjacent_lines_are_left_out_and_so_all_land(sandbox):
    project, start = planned(sandbox, 3, "T00$n")
    tasks = project.batch(*start)
    assert [(row["state"], row["promoted"]) for row in tasks.values()] == [("pr-open", "")] * 3
    for name in tasks:
        project.land(name)
    assert "[X]" not in project.read("tasks.md") and project.read("src/f3.py") == "3\n"
    assert project.gitloop("batch", "plan", "--plan", "tasks.md", code=None).text.count("has landed") == 3


def test_a_task_may_tick_no_other_box(sandbox):
    project, start = planned(sandbox, 2, "T001")
    first, second = project.batch(*start, code=1).values()
    assert (first["state"], second["state"]) == ("pr-open", "failed") and "tick its own box" in second["note"]


def test_a_task_may_find_nothing_to_do_if_it_says_so_and_its_goal_passes(sandbox):
    says = "echo It is there already."
    project = BatchRepo.of(
        sandbox,
        task("a", does=says, goal=["true"], blastRadius="medium"),
        task("silent", does="true", goal=["true"]),
        task("red", does=says),
        hooks=True,
    )
    tasks = project.start(code=1)
    assert project.states == {"a": "pr-open", "silent": "failed", "red": "failed"}
    assert "said nothing" in tasks["silent"]["note"] and "the goal fails" in tasks["red"]["note"]
    assert "Nothing was changed" in project.home.joinpath("prompt-a").read_text()
    said = project.gitloop("review", "a", "--approve", "--yes").text
    assert "nothing was changed\n  the agent's words (unverified): It is there already." in said
    project.gitloop("land", "a")
    assert project.json("audit")["ok"]
