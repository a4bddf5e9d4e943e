"""Which landing `blame` names for a line, and on what ground."""

import pytest

from tests.support.batches import BatchRepo, task
from tests.support.proof import APP, branch, edit, slip

ALICE, BOB = "alice@example.com", "bob@example.com"


def origins(repo, place=APP, *options, code=None, **more):
    """By line number."""
    reply = repo.json("blame", place, *options, code=code, **more)
    return {line["line"]: reply["origins"][line["origin"]] for line in reply["lines"]}


def told(repo, place=APP, *options, **more):
    """The verdict, the items and the approvers of each line that did not come with the first commit."""
    return {
        number: (
            origin["verdict"],
            *(item["item"] for item in origin["items"]),
            *(one["signer"] for item in origin["items"] for one in item["approvers"]),
        )
        for number, origin in origins(repo, place, *options, **more).items()
        if origin["verdict"] != "set-up"
    }


def fix(repo, name, line, person="alice", start="main"):
    """A branch with the code in one commit, and its sign-off in the next. Gives the first."""
    branch(repo, f"work/{name}", start)
    edit(repo, line)
    code = slip(repo, f"Edit {line}")
    repo.be(person).signoff(f"Mend {name}")
    return code


@pytest.fixture
def repo(sandbox):
    return sandbox.governed(signers=("alice", "bob"), hooks=False)


def test_each_way_to_land_and_a_bypass_that_later_work_left_alone(repo):
    for name, line, person in [("merged", 2, "alice"), ("squashed", 8, "bob"), ("rebased", 14, "bob")]:
        fix(repo, name, line, person)
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge", "work/merged")
    repo.git("merge", "-q", "--squash", "work/squashed")
    repo.commit("Squash")
    repo.git("rebase", "-q", "main", "work/rebased")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--ff-only", "work/rebased")
    merge, squash, code, record = (repo.head(f"main~{back}") for back in (3, 2, 1, 0))
    edit(repo, 20)
    repo.commit("Quick fix", "--author", f"Bob <{BOB}>")
    bypass = repo.head()
    edit(repo, 21)
    later = repo.be("alice").signoff("Later")

    assert told(repo, code=1) == {
        2: ("approved", "merged", ALICE),
        8: ("approved", "squashed", BOB),
        14: ("approved", "rebased", BOB),
        20: ("breach",),
        21: ("approved", later, ALICE),
    }
    found = origins(repo)
    assert [found[line]["commit"] for line in (2, 8, 14, 20, 21)] == [merge, squash, code, bypass, repo.head()]
    assert (found[14]["landing"], found[14]["items"][0]["goal"]) == (record, "Mend rebased")
    assert repo.gitloop("blame", f"{APP}:20-21", code=1).out.splitlines() == [
        f"{bypass[:12]}  {found[20]['time']}  NO APPROVAL: it broke the merge rule",
        "  commit: Quick fix",
        "  20 | line_20 = 'new'",
        "",
        f"{repo.head()[:12]}  {found[21]['time']}  approved",
        f"  item: {later}",
        "  goal: Later",
        f"  by: {ALICE}, with a key",
        "  21 | line_21 = 'new'",
    ]
    assert told(repo, f"{APP}:8", code=0) == {8: ("approved", "squashed", BOB)}


def test_a_line_that_a_landing_takes_out_and_puts_back_is_not_approved_by_it(repo):
    edit(repo, 3)
    bypass = slip(repo)
    repo.write("other.py", "")
    repo.signoff()
    repo.replace(APP, "line_3 = 'new'\n", "")
    slip(repo, "Take it out")
    repo.git("revert", "--no-edit", "HEAD")
    edit(repo, 9)
    item = repo.signoff()
    assert told(repo) == {3: ("breach",), 9: ("approved", item, ALICE)}
    assert origins(repo)[3]["commit"] == bypass


def test_of_two_items_in_one_landing_a_line_has_the_one_that_wrote_it(repo):
    fix(repo, "lower", 2)
    fix(repo, "upper", 20, "bob", "work/lower")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "work/upper")
    repo.commit("Both")
    assert told(repo) == {2: ("approved", "lower", ALICE), 20: ("approved", "upper", BOB)}
    # This clone never had the file as it was between the two.
    fresh = repo.clone("fresh", "alice", "--single-branch", hooks=False)
    assert told(fresh)[2] == ("approved", "lower", "upper", ALICE, BOB)
    assert "the edit of one or more of these items" in fresh.gitloop("blame", f"{APP}:2").out


def test_a_merge_that_broke_the_rule_for_one_path_is_approved_for_another(repo):
    fix(repo, "fix", 2)
    repo.write("src/door.py", "open = True\n")
    slip(repo)
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge", "work/fix")
    assert told(repo, code=0) == {2: ("approved", "fix", ALICE)}
    assert told(repo, "src/door.py", code=1) == {1: ("breach",)}
    assert origins(repo, "src/door.py")[1]["commit"] == repo.head()


def test_an_approval_counts_for_nothing_if_its_item_left_a_rejection_behind(repo):
    fix(repo, "fix", 2)
    branch(repo, "rejected", "work/fix")
    repo.be("bob").gitloop("reject", "fix", "-m", "No", "--yes")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "work/fix")
    repo.git("commit", "-qm", "Squash", env={"GIT_COMMITTER_DATE": "2099-01-01T00:00:00Z"})
    assert told(repo, code=1) == {2: ("breach", "fix", ALICE)}


def test_a_record_that_does_not_verify_names_no_one(repo):
    fix(repo, "fix", 2)
    (record,) = repo.path.glob("docs/specs/fix/records/*.yaml")
    record.write_text(record.read_text().replace(ALICE, BOB))
    repo.git("commit", "-qa", "--amend", "--no-edit")
    repo.git("branch", "-f", "main")
    assert told(repo, code=1) == {2: ("breach",)}


def test_renames_are_followed_unless_they_broke_the_rule(repo):
    fix(repo, "early", 2)
    repo.git("branch", "-f", "main")
    fix(repo, "late", 25, "bob")
    repo.git("switch", "-q", "main")
    repo.git("mv", APP, "src/main.py")
    edit(repo, 12, path="src/main.py")
    moved = repo.be("alice").signoff("Move")
    repo.git("merge", "-q", "-m", "Merge", "work/late")
    assert told(repo, "src/main.py", code=0) == {
        2: ("approved", "early", ALICE),
        12: ("approved", moved, ALICE),
        25: ("approved", "late", BOB),
    }
    assert f"approved, as {APP}\n" in repo.gitloop("blame", "src/main.py:2").out

    repo.git("mv", "src/main.py", "src/elsewhere.py")
    bypass = slip(repo)
    assert {(one["verdict"], one["commit"]) for one in origins(repo, "src/elsewhere.py").values()} == {
        ("breach", bypass)
    }


def test_a_pull_is_judged_by_the_keys_of_each_landing_that_it_brings(sandbox):
    repo = sandbox.governed(hooks=False)
    fix(repo, "late", 28)
    repo.git("switch", "-q", "main")
    repo.write(".gitloop/allowed_signers", sandbox.signer_line("bob"))
    repo.signoff("Hand over to Bob")
    edit(repo, 2)
    first = repo.be("bob").signoff("Bob's first")
    repo.git("switch", "-q", "work/late")
    repo.git("merge", "-q", "main")
    assert told(repo, APP, "--base", "HEAD", code=0) == {2: ("approved", first, BOB), 28: ("approved", "late", ALICE)}
    assert told(repo) == {2: ("approved", first, BOB), 28: ("not-landed",)}


def test_lines_from_before_the_policy_and_lines_that_have_not_landed(sandbox):
    repo = sandbox.empty()
    repo.write("a.py", "old = 1\n")
    repo.commit()
    assert repo.json("blame", "a.py", code=2)["error"] == "nothing-judged"
    repo.gitloop("init", "--unattended-key", "--key", sandbox.key("alice"))
    repo.commit("Adopt gitloop")
    branch(repo, "work/more")
    repo.write("a.py", "old = 1\nsigned = 1\n")
    repo.signoff()
    repo.write("a.py", "typed = 1\nold = 1\nsigned = 1\n")
    repo.write("new.py", "untracked = 1\n")
    assert told(repo, "a.py", code=0) == {1: ("uncommitted",), 2: ("before-policy",), 3: ("not-landed",)}
    assert told(repo, "new.py") == {1: ("uncommitted",)}
    assert "not on main\n  3 | signed = 1\n" in repo.gitloop("blame", "a.py").out


def test_an_exempt_path_is_not_approved_by_the_item_beside_it_nor_by_a_later_policy(sandbox):
    repo = sandbox.governed(config="exempt: ['*.md']", hooks=False)
    repo.write("notes.md", "one\n")
    edit(repo, 1)
    repo.signoff()
    repo.replace(".gitloop/config.yaml", "exempt: ['*.md']", "")
    repo.signoff("Guard the notes")
    repo.write("notes.md", "one\ntwo\n")
    slip(repo)
    assert told(repo, "notes.md") == {1: ("exempt",), 2: ("breach",)}


def test_a_robot_signatures_off_and_a_policy_that_only_warns(sandbox):
    repo = sandbox.governed(config=f"enforce: warn\nrobots: {{{BOB}: [src/**]}}", signers=("alice", "bob"), hooks=False)
    edit(repo, 1)
    bump = repo.be("bob").signoff()
    edit(repo, 5)
    slip(repo)
    repo.replace(".gitloop/config.yaml", "enforce: warn", "signatures: off")
    repo.be("alice").signoff()
    edit(repo, 9)
    unsigned = repo.signoff()
    assert told(repo, code=0) == {1: ("robot", bump, BOB), 5: ("breach",), 9: ("unsigned", unsigned, ALICE)}
    text = repo.gitloop("blame", APP).out
    assert f"by: {BOB}, a robot\n" in text and "broke the merge rule (enforce: warn)\n" in text


def test_a_skipped_approval_says_who_skipped_it(sandbox):
    repo = sandbox.governed(config="approval: {required: false}")
    repo.gitloop("start", "quick", "--goal", "Be quick")
    repo.gitloop("select", "--skip=spec-chain,review-chain,explainer,verification,human-approval", "--yes")
    edit(repo, 1)
    repo.commit()
    repo.gitloop("land")
    assert told(repo, code=0) == {1: ("skipped", "quick")}
    said = f"it was skipped\n  item: quick\n  goal, unsigned: Be quick\n  approval: skipped by {ALICE}\n"
    assert said in repo.gitloop("blame", f"{APP}:1").out


def test_a_delegated_line_has_no_approver(sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b", declaredBlockers=["a"]), config="afk: true\ntests: ['true']")
    assert project.start("--afk", "--quiet-time", "0")["a"]["state"] == "merged"
    assert told(project, "a.txt", code=0) == {1: ("delegated", "a")}
    assert f"  goal: Task a\n  delegated by: {ALICE}, with a key\n" in project.gitloop("blame", "a.txt").out


def test_no_setting_of_git_hides_a_bypass(repo):
    first = repo.head()
    edit(repo, 3)
    bypass = slip(repo)
    edit(repo, 9)
    item = repo.signoff()
    repo.write(".git/ignored", f"{bypass}\n")
    repo.write(".git/info/attributes", "* diff=same\n")
    repo.write(".git/info/grafts", f"{repo.head()}\n")
    settings = {"blame.ignoreRevsFile": ".git/ignored", "diff.same.textconv": "true", "diff.external": "true"}
    for name, value in settings.items():
        repo.git("config", name, value)
    repo.git("replace", bypass, first)
    assert told(repo) == {3: ("breach",), 9: ("approved", item, ALICE)}
    assert origins(repo)[3]["commit"] == bypass


def test_a_file_is_named_as_a_shell_would_name_it(repo):
    repo.write("src/a:2", "colon\n")
    repo.write("src/a", "one\ntwo\n")
    repo.write("src/[x]*.py", "\x1b[2Jred\r\n\u202eend")
    repo.write("src/empty", "")
    repo.write("logo.png", b"\x89PNG\0")
    (repo.path / "link").symlink_to("src")
    item = repo.signoff()
    approved = ("approved", item, ALICE)

    def texts(place, **options):
        return [line["text"] for line in repo.json("blame", place, code=0, **options)["lines"]]

    assert texts("a:2", cwd="src") == texts("src/a:2:1") == texts(repo.path / "link/a:2") == ["colon"]
    assert texts("../src/a:2-2", cwd="docs") == ["two"]
    assert repo.gitloop("blame", "src/[x]*.py").out.endswith("  1 | \\x1b[2Jred\n  2 | \\u202eend\n")
    assert repo.gitloop("blame", "src/empty").out == "src/empty is empty\n"
    assert told(repo, "logo.png") == told(repo, "link") == {None: approved}
    assert told(repo.publish(), "src/a:1") == {1: approved}

    mistakes = {
        "src/a:3": "src/a has no line 3  [usage]\nhint: its last line is 2",
        "src/a:0": "names no line",
        "logo.png:1": "is not text",
        "src": "is a folder",
        "": "is a folder",
        "src/ap.py:1": "did you mean `src/app.py`?",
        "../elsewhere": "outside this repository",
    }
    for place, said in mistakes.items():
        assert said in repo.gitloop("blame", place, code=2).err


def test_a_checkout_with_other_line_ends_has_the_same_lines(repo):
    edit(repo, 2)
    item = repo.signoff()
    clone = repo.clone("windows", "alice", "--config=core.autocrlf=true", hooks=False)
    assert "\r\n" in clone.read(APP)
    assert told(clone) == {2: ("approved", item, ALICE)}
