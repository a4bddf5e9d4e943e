"""What is judged is the tree that the merge would give. An approval survives a clean merge, and lands whole."""

import pytest

from tests.support import specs
from tests.support.doors import NO, Doors
from tests.support.proof import (
    APP,
    branch,
    edit,
    every_door_refuses,
    every_door_takes,
    follow_hint,
    on_main,
    refusal,
    rules,
    slip,
    squashed_elsewhere,
)

NOTE = "docs/specs/note/design.md"


def land_a_note_by_way_of(repo, detour, way="--merge"):
    """Main gains only a note. Gives the commit on the way that holds the detour."""
    branch(repo, "detour")
    detour()
    passed_through = slip(repo)
    repo.git("read-tree", "-u", "--reset", "main")
    repo.write("docs/specs/idea/brainstorm.md", "An idea.\n")
    slip(repo)
    if way == "--merge":
        repo.gitloop("land")
    else:
        repo.git("branch", "-f", "main")
    return passed_through


def move(repo, old, new):
    (repo.path / new).parent.mkdir(parents=True, exist_ok=True)
    repo.git("mv", old, new)


def test_an_edit_that_git_would_carry_over_the_border_is_refused_and_the_hint_leads_on(repo):
    branch(repo, "topic", land_a_note_by_way_of(repo, lambda: move(repo, APP, NOTE)))
    edit(repo, 5, path=NOTE)
    slip(repo)
    every_door_refuses(repo, "no-work-item")

    # The merge brings code of its own, so its hook asks for the sign-off before it is committed.
    follow_hint(repo, repo.gitloop("check", "--base", "main", code=1).text, code=1)
    repo.signoff()
    every_door_takes(repo)


@pytest.mark.parametrize("way", ["--merge", "fast-forward"])
def test_an_approval_under_a_name_that_main_only_passed_through_is_not_carried_to_the_real_file(repo, way):
    branch(repo, "topic", land_a_note_by_way_of(repo, lambda: move(repo, APP, "examples/demo.py"), way))
    edit(repo, 5, path="examples/demo.py")
    repo.signoff()
    assert ("unapproved-change", APP) in refusal(repo)


def test_a_merge_that_would_drop_part_of_an_approval_is_refused(repo):
    """Main has passed through one of the two edits, so git takes it for merged and then undone."""
    passed_through = land_a_note_by_way_of(repo, lambda: edit(repo, 5, "'check'"))
    branch(repo, "topic", "main~")
    edit(repo, 5, "'check'")
    edit(repo, 25, "'feature'")
    repo.signoff()
    repo.git("merge", "-q", "--no-verify", passed_through)
    assert "'check'" in repo.read(APP)
    every_door_refuses(repo, "unapproved-change")


def test_a_later_approval_that_takes_an_edit_back_cannot_be_left_half_done(repo):
    branch(repo, "topic")
    edit(repo, 5)
    repo.signoff("Add")
    repo.write(APP, specs.CODE)
    repo.write("src/instead.py", "")
    repo.signoff("Take it back")
    on_main(repo, lambda: edit(repo, 25))
    every_door_takes(repo, "squash")
    edit(repo, 5)
    slip(repo)
    every_door_refuses(repo, "unapproved-change")


def test_a_conflict_lands_by_no_door(repo):
    branch(repo, "topic")
    edit(repo, 5, "'ours'")
    repo.signoff()
    on_main(repo, lambda: edit(repo, 5, "'theirs'"))
    assert Doors(repo).ask() == NO
    assert refusal(repo) == {("merge-conflict", APP)}


def edits(repo, *numbers, path=APP):
    for number in numbers:
        edit(repo, number, path=path)


def swap_blocks(repo):
    lines = repo.read(APP).splitlines(keepends=True)
    repo.write(APP, "".join([*lines[:10], *lines[20:], *lines[10:20]]))


CLEAN_MERGES = {
    "the base renames the file": (lambda r: edits(r, 5), lambda r: move(r, APP, "lib/core.py")),
    "the base renames and edits it": (
        lambda r: edits(r, 5),
        lambda r: (move(r, APP, "lib/core.py"), edits(r, 25, path="lib/core.py")),
    ),
    "the approval renames it": (lambda r: move(r, APP, "lib/core.py"), lambda r: edits(r, 25)),
    "the approval renames and edits it": (
        lambda r: (edits(r, 5), move(r, APP, "lib/core.py")),
        lambda r: edits(r, 25),
    ),
    "both rename it": (
        lambda r: (edits(r, 5), move(r, APP, "lib/core.py")),
        lambda r: (edits(r, 25), move(r, APP, "lib/core.py")),
    ),
    "both make some of the same edits": (lambda r: edits(r, 2, 10, 18, 28), lambda r: edits(r, 2, 6, 14, 18, 22)),
    "the base has made the whole edit": (lambda r: (edits(r, 2), r.write("new", "")), lambda r: edits(r, 2, 14)),
    "the base moves a block": (lambda r: edits(r, 5), swap_blocks),
    "the base changes the mode": (lambda r: edits(r, 5), lambda r: (r.path / APP).chmod(0o755)),
    "both delete a file": (lambda r: (r.remove(APP), r.write("new", "")), lambda r: r.remove(APP)),
}


@pytest.mark.parametrize("case", CLEAN_MERGES)
def test_an_approval_survives_a_clean_merge_and_nothing_rides_on_it(repo, case):
    ours, theirs = CLEAN_MERGES[case]
    branch(repo, "topic")
    ours(repo)
    repo.signoff()
    on_main(repo, lambda: theirs(repo))
    every_door_takes(repo, "merge")

    branch(repo, "merged", "topic")
    repo.git("merge", "-q", "main")
    assert all(item["ok"] for item in repo.json("check", "--all", code=0)["items"])
    path = next(path for path in ("lib/core.py", APP, "new") if (repo.path / path).exists())
    repo.write(path, repo.read(path) + "extra = 1\n")
    slip(repo)
    assert ("unapproved-change", path) in refusal(repo)

    repo.git("switch", "-q", "topic")
    squashed_elsewhere(repo)


def test_an_edit_of_a_renamed_file_cannot_be_put_in_a_file_like_it_or_left_out(sandbox):
    repo = sandbox.governed(files={"src/twin.py": specs.CODE + "twin = 1\n"})
    branch(repo, "topic")
    edit(repo, 5)
    repo.write("src/other.py", "")
    repo.signoff()
    on_main(repo, lambda: move(repo, APP, "lib/core.py"))
    repo.git("merge", "-q", "main")
    repo.git("restore", "--source=main", "lib/core.py")
    slip(repo)
    assert ("unapproved-change", APP) in refusal(repo)
    edit(repo, 5, path="src/twin.py")
    slip(repo)
    assert ("unapproved-change", "src/twin.py") in refusal(repo)


def test_a_stack_is_squashed_part_by_part_over_other_work_in_its_file(repo):
    branch(repo, "parent")
    edit(repo, 2)
    repo.signoff("Parent")
    branch(repo, "child", "parent")
    edit(repo, 12)
    repo.signoff("Child")
    approved = repo.head(f"parent:{APP}")
    on_main(repo, lambda: edit(repo, 25))
    repo.gitloop("land", "parent", "--squash")
    repo.git("rebase", "-q", "--onto", "main", "parent")
    squashed_elsewhere(repo).git("cat-file", "-e", approved, code=1)


def test_two_approvals_of_one_file_are_squashed_together(repo):
    for name, line in (("one", 2), ("two", 12)):
        branch(repo, name)
        edit(repo, line)
        repo.signoff(name)
    repo.git("merge", "-q", "one")
    on_main(repo, lambda: edit(repo, 25))
    squashed_elsewhere(repo)


@pytest.mark.parametrize("on_base", [True, False])
def test_a_union_merge_holds_only_if_the_base_asks_for_it(sandbox, on_base):
    files = {"NEWS": "News\n", **({".gitattributes": "NEWS merge=union\n"} if on_base else {})}
    repo = sandbox.governed(files=files)
    repo.write(".git/info/attributes", "NEWS merge=union\n")
    branch(repo, "topic")
    repo.write("NEWS", "News\nours\n")
    repo.signoff()
    on_main(repo, lambda: repo.write("NEWS", "News\ntheirs\n"))
    if on_base:
        assert squashed_elsewhere(repo).read("NEWS") == "News\ntheirs\nours\n"
    else:
        assert "unapproved-change" in rules(repo)


def test_crossed_merges_are_judged_like_any_other(repo):
    for name in ("one", "two"):
        branch(repo, name)
        repo.write(f"src/{name}.py", name)
        repo.signoff(name)
    branch(repo, "topic", "one")
    repo.git("merge", "-q", "two")
    for name in ("one", "two"):
        repo.gitloop("land", name)
    assert len(repo.git("merge-base", "--all", "main", "topic").out.split()) == 2
    repo.write("docs/specs/idea/brainstorm.md", "An idea.\n")
    repo.commit()
    every_door_takes(repo)


def test_the_tests_run_on_what_would_land(sandbox):
    repo = sandbox.governed(config="tests: ['test ! -e one -o ! -e two']")
    branch(repo, "topic")
    repo.write("one", "")
    repo.signoff()
    repo.gitloop("check", "--base", "main", "--run")
    on_main(repo, lambda: repo.write("two", ""))
    assert refusal(repo, "main", "--run") == {("tests-failed", None)}


def test_a_rename_of_what_the_base_has_just_taken_holds(repo):
    branch(repo, "topic")
    edit(repo, 5)
    move(repo, APP, "lib/core.py")
    repo.signoff()
    on_main(repo, lambda: edit(repo, 5))
    every_door_takes(repo)


def test_a_squash_that_would_lose_what_the_proof_needs_is_refused_and_a_merge_is_not(repo):
    """The child was approved on a version of the file that only its parent's first commit holds."""
    branch(repo, "work/parent")
    edit(repo, 2, "'first'")
    repo.signoff()
    branch(repo, "work/child", "work/parent")
    edit(repo, 12)
    repo.signoff()
    repo.git("switch", "-q", "work/parent")
    repo.replace(APP, "'first'", "'second'")
    repo.signoff()
    repo.git("rebase", "-q", "work/parent", "work/child")
    assert "hint: land it as a merge" in repo.gitloop("land", "--squash", code=1).err
    repo.gitloop("land")
    repo.gitloop("audit")
