"""`rename`: what goes on counting, what cannot be shed, and what is refused."""

import re
import shutil
import signal

import pytest

from tests.support.batches import BatchRepo, task
from tests.support.doors import NO, YES, Doors
from tests.support.faults import KILL, Rewind, watching
from tests.support.flows import LONG, SHORT, Poem
from tests.support.team import Team, on_disk, waiting

OLD, NEW = "docs/specs/login", "docs/specs/sign-in"


@pytest.fixture
def repo(sandbox):
    return sandbox.governed()


def records(repo, folder, kind="*"):
    return sorted((repo.path / folder / "records").glob(f"*-{kind}.yaml"))


def documents(repo, folder):
    return {path.name: path.read_bytes() for path in (repo.path / folder).glob("*.md")}


def branch(repo):
    return repo.git("branch", "--show-current").out.strip()


def doubts(repo, item):
    notices = repo.json("check", item)["items"][0]["notices"]
    return {one["message"].partition(": ")[2] for one in notices if one["rule"] == "untrusted-record"}


def refused(repo, *names, code=1):
    """The first finding of a rename that changes nothing."""
    before = on_disk(repo), repo.git("for-each-ref").out
    [finding, *_] = repo.json("rename", *names, "--yes", code=code)["findings"]
    assert (on_disk(repo), repo.git("for-each-ref").out) == before
    assert finding["hint"]
    return finding["rule"], finding["message"]


def with_code(repo):
    repo.open_for_code()
    repo.write("src/login.py", "ready = True\n")
    repo.commit()
    return repo


def renamed(repo, old="login", new="sign-in"):
    reply = repo.json("rename", old, new, "--yes", code=0)
    repo.git("commit", "-q", "-m", f"Rename {old}")
    return reply


def test_with_no_record_anyone_renames_and_nothing_is_signed(repo):
    repo.be("alice", key=False).gitloop("start", "login", "--goal", "Let users in")
    repo.draft("login", "requirements.md")
    repo.write(f"{OLD}/.kept", "tracked\n")
    repo.commit()
    repo.write(f"{OLD}/.design.md.swp", "litter\n")
    reply = repo.json("rename", "login", "sign-in", cwd="src", code=0)
    assert (reply["record"], reply["branch"], reply["next"]["item"]) == (None, "work/sign-in", "sign-in")
    repo.git("commit", "-q", "-m", "Rename")
    assert repo.git("ls-files", "docs").out.split() == [
        f"{NEW}/{name}" for name in (".kept", "requirements.md", "work-item-state.json")
    ]
    assert repo.git("status", "--porcelain").out == f"?? {NEW}/.design.md.swp\n"
    assert repo.git("branch", "--format=%(refname:short)").out.split() == ["main", "work/sign-in"]
    assert "goal: Let users in" in repo.gitloop("next").out


@pytest.mark.parametrize("way", ["merge", "squash", "fast-forward"])
def test_other_peoples_decisions_go_on_counting_at_every_door(sandbox, way):
    config = "gates: {design-approval: {signers: [alice@example.com]}}"
    repo = with_code(sandbox.governed(signers=("alice", "bob"), config=config)).be("bob")
    signed, texts = [path.name[:26] for path in records(repo, OLD)], documents(repo, OLD)
    reply = renamed(repo)
    assert (reply["carried"], reply["dropped"]) == (signed, [])
    assert documents(repo, NEW) == texts and not (repo.path / OLD).exists()
    assert repo.node("sign-in", "design-approval")["note"] == "approved by alice@example.com"
    repo.write("src/login.py", "ready = 'yes'\n")
    repo.commit()
    repo.finish("sign-in")
    doors = Doors(repo)
    assert doors.ask(way=way) == YES, doors.said
    repo.gitloop("land", *["--squash"] * (way == "squash"))
    repo.gitloop("audit")
    assert "rename at phase-selection by bob@example.com" in repo.gitloop("log", "sign-in").out


def test_renames_chain_and_may_come_back(repo):
    repo.designed()
    repo.gitloop("reject", "-m", "Say more", "--yes")
    renamed(repo)
    repo.gitloop("approve", "--yes")
    renamed(repo, "sign-in", "entry")
    renamed(repo, "entry", "login")
    assert doubts(repo, "login") == set()
    renamed(repo, "login", "door")
    repo.draft("door", "tasks.md")
    repo.write("src/login.py", "ready = True\n")
    repo.write("docs/specs/door/tasks.md", repo.read("docs/specs/door/tasks.md").replace("[ ]", "[x]"))
    repo.replace("docs/specs/door/testing-plan.md", "Not yet executed.", "Every row passed.")
    repo.git("add", "-A")
    shown = repo.gitloop("approve", "--yes").err
    assert "answered: alice@example.com asked for changes at design-approval of login: Say more" in shown
    repo.commit()
    doors = Doors(repo)
    assert doors.ask() == YES, doors.said


@pytest.mark.parametrize("way", ["merge", "squash"])
def test_a_closing_approval_is_asked_for_again(repo, way):
    with_code(repo).finish()
    closing, before = records(repo, OLD, "approve")[-1], repo.head()
    reply = renamed(repo)
    assert (reply["dropped"], repo.node("sign-in", "human-approval")["status"]) == ([closing.name[:26]], "wait")
    doors = Doors(repo)
    assert doors.ask(way=way) == NO

    for suffix in ("", ".sig"):
        kept = repo.git("show", f"{before}:{OLD}/records/{closing.name}{suffix}").out
        repo.write(f"{NEW}/records/{closing.name}{suffix}", kept)
    assert doubts(repo, "sign-in") == {"it was made for the item `login`, and no rename carries a closing record"}
    repo.git("clean", "-fdq")

    repo.gitloop("approve", "--yes")
    repo.commit()
    assert doors.ask(way=way) == YES, doors.said
    assert doors.ask(way="fast-forward") == YES._replace(pre_push=False, pre_receive=False, audit=False)
    assert "[history-unclear]" in doors.said and reply["notices"][0]["rule"] == "history-unclear"
    assert doors.ask(before, way) == NO
    assert "alice@example.com renamed login to sign-in" in doors.said


def test_an_open_rejection_is_carried_and_cannot_be_dropped(repo):
    with_code(repo).finish()
    repo.gitloop("reject", "-m", "Not so", "--yes")
    repo.commit()
    shown = repo.gitloop("rename", "login", "sign-in", "--yes")
    assert "  carried  alice@example.com's `reject` at human-approval: Not so\n" in shown.err
    assert "Not so" in shown.out
    for path in (repo.path / NEW / "records").glob("*-reject.yaml*"):
        path.unlink()
    repo.commit()
    assert "rejection-dropped" in repo.gitloop("check", "--merge", "--format=json", code=1).rules
    assert "an approval answers alice@example.com's request" in repo.gitloop("approve", "--yes").err
    repo.commit()
    repo.gitloop("land")


def test_a_rejection_in_an_earlier_commit_is_brought_along(repo):
    repo.designed().gitloop("reject", "-m", "Say more", "--yes")
    repo.commit()
    repo.remove(f"{OLD}/records")
    repo.commit("Drop every record", "--no-verify")
    assert repo.json("rename", "login", "sign-in", code=2)["error"] == "needs-confirmation"
    renamed(repo)
    assert len(records(repo, NEW, "reject")) == 1 and doubts(repo, "sign-in") == set()


def test_a_rejection_under_the_old_name_holds_the_new_one_back(sandbox):
    team = Team(sandbox).offer("fix")
    author, bob = team.author, team.reviewer()
    [notice] = renamed(author, "fix", "mend")["notices"]
    assert notice["message"] == "origin still has work/fix"
    author.gitloop("approve", "--yes")
    team.push()
    assert team.can_land("work/mend")

    bob.gitloop("review", "fix", "--reject", "-m", "Too hasty", "--yes", "--push")
    assert not team.can_land("work/mend")
    assert author.gitloop("check", "--merge", "--format=json", code=1).rules == {"rejection-dropped"}
    shown = author.gitloop("approve", "--node=review", "--yes").err
    assert "an approval answers bob@example.com's request for changes: Too hasty" in shown
    assert team.push().can_land("work/mend")


def test_decisions_that_were_not_pulled_are_not_left_behind(sandbox):
    team = Team(sandbox).offer("fix")
    team.reviewer().gitloop("review", "fix", "--reject", "-m", "Too hasty", "--yes", "--push")
    team.author.git("fetch", "-q")
    message = "origin/work/fix has decisions on fix that this branch lacks"
    assert refused(team.author, "fix", "mend") == ("cannot-rename", message)
    team.author.git("pull", "-q")
    assert len(renamed(team.author, "fix", "mend")["carried"]) == 2


def test_a_stricter_decision_under_the_old_name_is_carried_by_a_second_signature(repo):
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", "--skip=review-chain", "--skip=explainer")
    repo.commit()
    repo.git("branch", "elsewhere")
    renamed(repo)
    repo.git("switch", "-q", "elsewhere")
    repo.gitloop("select", "login", "--yes", "--skip=explainer")
    repo.commit()
    repo.git("switch", "-q", "work/sign-in")
    [finding] = repo.json("check", "--merge", code=1)["findings"]
    assert finding["hint"] == "a person runs `gitloop rename login sign-in` again, which carries it"
    renamed(repo)
    repo.gitloop("check", "--merge")
    assert repo.node("sign-in", "self-review")["status"] != "skip"


def test_a_record_that_no_rename_lists_counts_for_nothing(repo):
    repo.designed()
    renamed(repo)
    repo.git("switch", "-q", "main")
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", "--skip=spec-chain")
    [selection] = records(repo, OLD)
    repo.commit()
    repo.gitloop("check", "--merge")  # another item may have the name
    texts = {suffix: repo.read(f"{OLD}/records/{selection.name}{suffix}") for suffix in ("", ".sig")}
    repo.git("switch", "-q", "work/sign-in")
    for suffix, text in texts.items():
        repo.write(f"{NEW}/records/{selection.name}{suffix}", text)
    wanted = "it was made for the item `login`, and `gitloop rename login sign-in` has not carried it"
    assert doubts(repo, "sign-in") == {wanted}
    assert repo.node("sign-in", "design-approval")["status"] == "wait"


def test_an_edited_rename_carries_nothing(repo):
    with_code(repo)
    renamed(repo)
    [rename] = records(repo, NEW, "rename")
    rename.write_text(rename.read_text().replace("Renamed", "Moved"))
    assert "it was made for the item `login`" in doubts(repo, "sign-in")
    repo.write("src/login.py", "more = True\n")
    assert "[code-before-gate]" in repo.commit(code=1).err


def test_a_rename_whose_signer_has_left_is_signed_again(sandbox):
    repo = with_code(sandbox.governed(signers=("alice", "bob")))
    renamed(repo.be("bob"))
    repo.be("alice").git("switch", "-q", "main")
    repo.write(".gitloop/allowed_signers", sandbox.signer_line("alice"))
    repo.signoff("Bob has left")
    repo.git("switch", "-q", "work/sign-in")
    assert "it was made for the item `login`" in doubts(repo, "sign-in")
    assert len(renamed(repo)["carried"]) == 3
    repo.finish("sign-in").gitloop("land")
    repo.gitloop("audit")


def test_a_renamed_item_is_reviewed_and_reported(sandbox):
    team = Team(sandbox).offer("fix")
    renamed(team.author, "fix", "mend")
    team.author.git("push", "-qu", "origin", "work/mend", ":work/fix")
    bob = team.reviewer()
    assert waiting(bob) == [("mend", "origin/work/mend", "review")]
    bob.gitloop("review", "mend", "--approve", "--yes", "--push")
    team.author.git("pull", "-q")
    team.author.gitloop("land", "--squash")
    team.author.git("push", "-q", "origin", "main")
    team.author.git("switch", "-q", "main")
    team.author.gitloop("report", "-o", sandbox.root / "report.html")
    page = (sandbox.root / "report.html").read_text()
    assert "Renamed from fix" in page and "counts for nothing" not in page


def test_one_approval_does_not_serve_the_old_name_and_then_the_new(repo):
    with_code(repo)
    before = repo.head()
    renamed(repo)
    assert repo.node("sign-in", "design-approval")["status"] == "pass"
    # As if the copy had landed from a clone that knew of no rename.
    repo.git("update-ref", "refs/heads/main", before)
    assert doubts(repo, "sign-in") == {"it was made for the item `login`, which has it on main"}
    assert repo.node("sign-in", "design-approval")["status"] != "pass"


@pytest.mark.parametrize("second", ["login", "entry"])
def test_one_approval_does_not_serve_the_new_name_and_then_another(repo, second):
    with_code(repo)
    other = repo.clone("other")
    other.git("branch", "-q", "main", "origin/main")
    renamed(repo)
    repo.finish("sign-in").gitloop("land", "--squash")
    repo.git("switch", "-q", "main")
    repo.git("branch", "-D", "work/sign-in")

    if second != "login":
        renamed(other, "login", second)
    other.write("src/other.py", "other = True\n")
    other.finish(second)
    repo.git("fetch", "-q", other.path, f"work/{second}:work/{second}")
    doors = Doors(repo)
    assert doors.ask(f"work/{second}", "squash") == NO
    assert f"alice@example.com renamed {second} to sign-in, which main holds" in doors.said


def test_a_cycle_goes_on_with_its_feedback_and_a_persons_decision(sandbox):
    poem = Poem.started(sandbox, max_iterations=1, hooks=True)
    poem.write("docs/specs/fog/requirements.md", "# Notes\n")
    poem.forge(LONG)
    poem.complete()
    poem.gitloop("cycle", "extend", "--passes", "2", "--yes")
    poem.commit()
    feedback = poem.feedback
    renamed(poem, "fog", "mist")
    assert (poem.stage, poem.feedback) == ("forge:draft", feedback)
    poem.forge(SHORT)
    assert [poem.complete(), poem.complete()] == ["appraise:draft", None]
    poem.git("add", "-A")
    poem.gitloop("approve", "--yes")
    poem.commit()
    doors = Doors(poem)
    assert doors.ask() == YES, doors.said


def test_a_folder_that_was_moved_by_hand_is_mended(repo):
    repo.gitloop("start", "login", "--loop=adhoc", "--yes")
    repo.commit()
    repo.git("mv", OLD, NEW)
    assert len(renamed(repo)["carried"]) == 1
    assert (branch(repo), repo.json("next")["loop"], doubts(repo, "sign-in")) == (
        "work/sign-in",
        "pdlc-adhoc-loop",
        set(),
    )
    assert repo.json("rename", "login", "sign-in", code=0)["record"] is None


def test_a_kill_at_any_write_is_mended_by_the_same_command(sandbox):
    repo = with_code(sandbox.governed(hooks=False)).finish()
    texts, rewind = documents(repo, OLD), Rewind(sandbox)
    rewind()
    with watching(sandbox) as writes:
        repo.gitloop("rename", "login", "sign-in", "--yes")
    points = [at for at, write in enumerate(writes) if re.match("rename|remove|unlink|git", write.name)]
    points = [at for at in points if "/cache" not in writes[at].name]
    assert len(points) > 5
    for at in points:
        rewind()
        with watching(sandbox, KILL, at):
            repo.gitloop("rename", "login", "sign-in", "--yes", code=-signal.SIGKILL)
        renamed(repo)
        assert (branch(repo), documents(repo, NEW), doubts(repo, "sign-in")) == ("work/sign-in", texts, set()), at
        assert repo.json("check")["items"][0]["currentNode"] == "human-approval"
        assert repo.git("status", "--porcelain").out == ""


def test_only_a_person_signs(sandbox):
    repo = sandbox.governed(signers=("alice", "bob"), config="robots: {bob@example.com: ['*.lock']}").designed()
    before = on_disk(repo)
    assert repo.json("rename", "login", "sign-in", stdin="y\n", code=2)["error"] == "needs-confirmation"
    under_run = {"GITLOOP_UNDER_RUN": str(repo.path)}
    assert repo.json("rename", "login", "sign-in", "--yes", env=under_run, code=1)["error"] == "under-run"
    assert on_disk(repo) == before
    assert (
        refused(repo.be("bob"), "login", "sign-in")[1] == "bob@example.com is a robot, which may only sign off a change"
    )
    assert refused(repo.be("mallory"), "login", "sign-in")[0] == "unlisted-key"
    assert refused(repo.be("alice", key=False), "login", "sign-in", code=2)[0] == "no-signing-key"


def test_a_name_that_is_bad_or_taken_is_refused(repo):
    repo.gitloop("start", "cache")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("branch", "work/Spare")
    repo.designed()
    repo.write("docs/specs/notes", "A file\n")
    assert refused(repo, "login", "a b", code=2)[0] == "bad-item-id"
    assert refused(repo, "login", "login", code=2)[0] == "usage"
    assert refused(repo, "logon", "entry", code=2)[0] == "unknown-item"
    assert refused(repo, "login", "notes") == ("item-exists", "`notes` is taken here")
    assert refused(repo, "login", "Login")[1] == "`Login` differs only by letter case from `login` here"
    assert refused(repo, "login", "CACHE")[1] == "`CACHE` differs only by letter case from `cache` on work/cache"
    assert refused(repo, "login", "spare") == ("branch-exists", "the branch work/Spare is already there")


def test_what_the_base_has_keeps_its_name(repo):
    with_code(repo)
    repo.git("branch", "-f", "main", "HEAD~1")
    assert refused(repo, "login", "sign-in")[1] == "main has records of login, which can never be moved"
    repo.finish().gitloop("land")
    assert refused(repo, "login", "sign-in")[0] == "item-landed"


def test_the_items_branch_must_be_checked_out_here(sandbox, repo):
    repo.designed()
    repo.git("switch", "-qc", "spare")
    assert refused(repo, "login", "sign-in")[1] == "login has a branch of its own"
    repo.git("worktree", "add", "-q", sandbox.root / "second", "work/login")
    assert refused(repo, "login", "sign-in")[1] == f"work/login is checked out in {sandbox.root / 'second'}"
    repo.gitloop("-C", sandbox.root / "second", "rename", "login", "sign-in", "--yes")


def test_a_merge_under_way_is_refused(repo):
    repo.git("switch", "-qc", "side")
    repo.git("commit", "-q", "--allow-empty", "-m", "Side")
    repo.git("switch", "-q", "main")
    repo.designed().git("merge", "--no-commit", "--no-ff", "side")
    assert refused(repo, "login", "sign-in")[1] == "a merge or a rebase is under way"


def test_pull_request_loops_guests_and_sign_offs_are_refused(repo):
    repo.write("src/app.py", "small = True\n")
    repo.git("switch", "-qc", "small")
    assert "is a sign-off" in refused(repo, repo.signoff(), "small")[1]
    repo.git("switch", "-q", "main")
    repo.gitloop("start", "look", "--loop=pdlc-review-loop", "--yes")
    assert refused(repo, "look", "see")[1] == "look is a guest's item, which git does not hold"
    shutil.rmtree(repo.path / "docs/specs/look")
    repo.open_for_code().gitloop("start", "login", "--pr", "7", "--yes")
    assert "has the pull request loop login/pr-loops/pr-7" in refused(repo, "login", "sign-in")[1]


def test_a_batchs_task_is_refused(sandbox):
    project = BatchRepo.of(sandbox, task("a"))
    project.start()
    [row] = project.json("batch", "status")["runs"][0]["tasks"]
    reply = project.json("rename", row["item"], "b", "--yes", "-C", row["worktree"], code=1)
    assert "is a batch's task" in reply["findings"][0]["message"]
