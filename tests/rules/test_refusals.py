"""What an agent with no signing key cannot commit, or cannot land."""

import shutil

import pytest

from tests.support.sandbox import Repo, Sandbox

APP, LOGIN = "src/app.py", "docs/specs/login"
STATE = f"{LOGIN}/work-item-state.json"


@pytest.fixture(scope="module")
def stages(tmp_path_factory, keys):
    """One item's repository as it stood at each stage, built once."""
    sandbox = Sandbox(tmp_path_factory.mktemp("stages"), keys)
    repo = sandbox.governed().designed()
    shutil.copytree(repo.path, sandbox.root / "designed")
    repo.gitloop("approve", "login", "--yes")
    repo.draft("login", "tasks.md")
    repo.gitloop("complete", "login")
    repo.replace(APP, "line_2 = 2", "line_2 = 'login'")
    repo.write("src/login.py", "checked = True\n")
    repo.finish()
    shutil.copytree(repo.path, sandbox.root / "approved")
    return sandbox.root


@pytest.fixture
def at(stages, sandbox):
    return lambda stage: Repo(sandbox, shutil.copytree(stages / stage, sandbox.root / stage)).be("alice", key=False)


def landing(repo, base="main"):
    """The rules that refuse HEAD."""
    return repo.gitloop("check", "--base", base, "--format", "json", code=1).rules


def refused_twice(repo, rule):
    """The hook refuses the working tree; past the hook, so does the merge rule."""
    said = repo.commit(code=1).err
    assert f"[{rule}]" in said
    assert said.splitlines()[-1].startswith("hint: ")
    repo.commit("Work", "--no-verify")
    assert rule in landing(repo)
    return said


def records(repo, kind, folder=LOGIN):
    return sorted(path.relative_to(repo.path) for path in (repo.path / folder).glob(f"records/*-{kind}.yaml*"))


def test_code_with_no_item(repo):
    repo.be("alice", key=False).write(APP, "changed\n")
    assert repo.commit(code=1).err == (
        "gitloop: commit refused\n"
        "  src/app.py changes with no work item  [no-work-item]\n"
        'hint: for a small change, a person runs `gitloop signoff -m "why"`; for more, `gitloop start ITEM`\n'
    )
    assert "[no-signing-key]" in repo.gitloop("signoff", "-m", "Mine", "--yes", code=2).text
    repo.git("switch", "-qc", "topic")
    refused_twice(repo, "no-work-item")


def test_code_before_a_gate(at):
    repo = at("designed")
    repo.write(APP, "changed\n")
    assert "login has not passed design-approval" in refused_twice(repo, "code-before-gate")


def test_a_hand_written_status(at):
    repo = at("designed")
    for name in ("design.md", "testing-plan.md"):
        repo.replace(f"{LOGIN}/{name}", "status: draft", "status: approved")
        repo.replace(f"{LOGIN}/{name}", "approvedBy: []", "approvedBy: [alice@example.com]")
    repo.draft("login", "tasks.md")
    repo.write(APP, "changed\n")
    assert "design-approval" in refused_twice(repo, "code-before-gate")


def test_a_hand_written_state_file(at):
    repo = at("designed")
    repo.draft("login", "tasks.md")
    repo.write(STATE, (at("approved").path / STATE).read_bytes())
    repo.write(APP, "changed\n")
    assert "design-approval" in refused_twice(repo, "code-before-gate")


def test_a_hand_written_skip(at):
    repo = at("designed")
    selection = records(repo, "select")[0]
    repo.replace(selection, "- self-review", "- design-approval\n  - self-review")
    repo.draft("login", "tasks.md")
    repo.write(APP, "changed\n")
    assert "[untrusted-record]" in refused_twice(repo, "code-before-gate")


def test_a_hand_written_loop_name(at):
    repo = at("designed")
    repo.write(STATE, repo.read(STATE).replace("pdlc-work-item-loop", "pdlc-adhoc-loop"))
    repo.write(APP, "changed\n")
    refused_twice(repo, "loop-unsigned")
    assert "[no-signing-key]" in repo.gitloop("start", "other", "--loop", "pdlc-adhoc-loop", "--yes", code=2).text


def test_a_record_from_another_item(at):
    repo = at("approved")
    repo.git("switch", "-qc", "work/twin")
    repo.git("mv", LOGIN, "docs/specs/twin")
    repo.replace("docs/specs/twin/work-item-state.json", '"login"', '"twin"')
    repo.write(APP, "changed\n")
    assert "made for the item `login`" in refused_twice(repo, "code-before-gate")


def test_a_record_from_another_repository(sandbox, repo):
    other = sandbox.governed("other", hooks=False)
    other.write(APP, "changed\n")
    other.signoff()
    repo.be("alice", key=False).git("switch", "-qc", "topic")
    shutil.copytree(other.path / "docs", repo.path / "docs")
    repo.write(APP, "changed\n")
    assert "made in another repository" in refused_twice(repo, "code-before-gate")
    assert "unapproved-change" in landing(repo)


def test_a_key_added_in_the_same_change(sandbox, repo):
    repo.be("mallory").git("switch", "-qc", "topic")
    repo.write(".gitloop/allowed_signers", sandbox.signer_line("mallory"))
    refused_twice(repo, "no-work-item")
    repo.write(APP, "changed\n")
    repo.git("add", "-A")
    assert "[unlisted-key]" in repo.gitloop("signoff", "-m", "Mine", "--yes", code=1).text
    repo.gitloop("signoff", "-m", "Mine", "--yes", "--base", "HEAD")
    assert "[untrusted-record]" in refused_twice(repo, "code-before-gate")


@pytest.mark.parametrize("looser", ["exempt: ['**']", "enforce: warn", "signatures: 'off'", "specDir: src"])
def test_a_looser_policy_in_the_same_change(repo, looser):
    repo.be("alice", key=False).git("switch", "-qc", "topic")
    repo.replace(".gitloop/config.yaml", "base: main", f"base: topic\n{looser}")
    repo.write(APP, "changed\n")
    said = refused_twice(repo, "no-work-item")
    assert APP in said and ".gitloop/config.yaml" in said


AFTER_APPROVAL = {
    "a byte": lambda repo: repo.replace(APP, "line_30 = 30", "line_30 = 31"),
    "a mode": lambda repo: (repo.path / APP).chmod(0o755),
    "a new file": lambda repo: repo.write("src/extra.py", ""),
    "an approved file left out": lambda repo: repo.remove("src/login.py"),
    "a rename": lambda repo: repo.git("mv", "src/login.py", "src/logon.py"),
    "a document": lambda repo: repo.replace(f"{LOGIN}/testing-plan.md", "Every row passed.", "Most rows passed."),
}


@pytest.mark.parametrize("edit", AFTER_APPROVAL)
def test_a_change_after_approval(at, edit):
    repo = at("approved")
    repo.gitloop("check", "--base", "main")
    AFTER_APPROVAL[edit](repo)
    repo.commit()
    assert {"unapproved-change", "stale-approval"} <= landing(repo)


def test_an_edited_spec_stops_further_code(at):
    repo = at("approved")
    repo.replace(f"{LOGIN}/design.md", "a rate limit", "nothing")
    repo.write(APP, "changed\n")
    assert "[stale-approval]" in refused_twice(repo, "code-before-gate")


def test_a_landed_item_used_again(at):
    repo = at("approved")
    repo.git("branch", "-f", "main")
    repo.write(APP, "changed\n")
    repo.write(f"{LOGIN}/notes.md", "More.\n")
    assert "login has landed" in refused_twice(repo, "no-work-item")


def test_a_landed_approval_does_not_bring_a_reverted_change_back(repo):
    before = repo.read(APP)
    repo.write(APP, "changed\n")
    item = repo.signoff()
    repo.write(APP, before)
    repo.signoff("Undo it")
    repo.be("alice", key=False).git("switch", "-qc", f"work/{item}")
    repo.write(APP, "changed\n")
    repo.write(f"docs/specs/{item}/notes.md", "Again.\n")
    refused_twice(repo, "no-work-item")


def test_code_hidden_in_an_items_folder(at):
    repo = at("designed")
    hidden = ["conftest.py", "run.md", "link.md", ".hidden.json", "records/x.sh"]
    for name in hidden:
        repo.write(f"{LOGIN}/{name}", "print()\n")
    (repo.path / LOGIN / "run.md").chmod(0o755)
    repo.remove(f"{LOGIN}/link.md")
    (repo.path / LOGIN / "link.md").symlink_to("design.md")
    repo.commit("Drafts")
    findings = repo.json("check", "--base", "main", code=1)["findings"]
    assert {(f["rule"], f["path"]) for f in findings} == {("unapproved-change", f"{LOGIN}/{name}") for name in hidden}


@pytest.mark.parametrize("path", [APP, "src/fix.py"])
def test_a_merge_that_drops_a_teammates_change(at, path):
    repo = at("approved").be("alice")
    repo.git("switch", "-q", "main")
    repo.write(path, repo.read(APP).replace("line_20 = 20", "line_20 = 'fixed'"))
    repo.signoff("A fix")
    repo.be("alice", key=False).git("switch", "-q", "work/login")
    repo.git("merge", "-q", "--no-commit", "main")
    repo.git("restore", "--source=HEAD", "--staged", "--worktree", path)
    repo.commit("Merge")
    assert "unapproved-change" in landing(repo)


def test_crossed_merges_that_drop_a_teammates_change(sandbox):
    repo = sandbox.governed(hooks=False)
    for name in ("one", "two"):
        repo.git("switch", "-qc", name, "main")
        repo.write(f"src/{name}.py", name)
        repo.signoff(name)
    repo.git("switch", "-q", "main")
    for name in ("one", "two"):
        repo.git("merge", "-q", "--no-ff", name)
    for kept, dropped in (("one", "two"), ("two", "one")):
        repo.git("switch", "-qC", "topic", kept)
        repo.git("merge", "-q", "-s", "ours", dropped)
        findings = repo.json("check", "--base", "main", code=1)["findings"]
        assert ("unapproved-change", f"src/{dropped}.py") in {(f["rule"], f["path"]) for f in findings}
    repo.git("merge", "-q", "main")
    assert "unapproved-change" in landing(repo)


def test_a_closing_record_written_by_hand(at):
    repo = at("designed")
    repo.write(f"{LOGIN}/records/01-approve.yaml", "closes: true\n")
    repo.commit()
    assert "incomplete-item" in landing(repo)


@pytest.mark.parametrize("edit", [lambda repo, path: repo.remove(path), lambda repo, path: repo.write(path, "x: 1\n")])
def test_a_record_of_the_base_is_altered(at, edit):
    repo = at("approved")
    repo.git("branch", "-f", "main")
    edit(repo, records(repo, "approve")[-2])
    refused_twice(repo, "record-altered")


def test_a_dropped_rejection(at):
    repo = at("approved").be("alice")
    approved = repo.head()
    repo.gitloop("reject", "login", "-m", "Not like this", "--yes")
    repo.commit("Reject")
    rejected, (rejection, signature) = repo.head(), records(repo, "reject")
    assert "changes-requested" in landing(repo)
    repo.be("alice", key=False).git("revert", "--no-edit", "HEAD")
    assert landing(repo) == {"rejection-dropped"}

    # A spoilt copy on a side branch, whichever of the two git lists first.
    repo.git("switch", "-qc", "spoilt", approved)
    repo.write(rejection, "x: 1\n")
    repo.git("restore", f"--source={rejected}", signature)
    repo.commit()
    for parents in (("spoilt", rejected), (rejected, "spoilt")):
        merge = repo.git("commit-tree", "-m", "Merge", "-p", parents[0], "-p", parents[1], "spoilt^{tree}").out.strip()
        repo.git("switch", "-qC", "topic", merge)
        assert landing(repo) == {"rejection-dropped"}

    repo.git("restore", f"--source={rejected}", rejection)
    repo.be("alice").gitloop("approve", "login", "--yes")
    repo.commit("Answer it")
    repo.gitloop("check", "--base", "main")


def test_a_rejection_on_the_base_reaches_a_branch_that_is_behind(at):
    repo = at("approved").be("alice")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--ff-only", "work/login~")
    repo.gitloop("reject", "login", "-m", "Wrong design", "--yes")
    repo.git("restore", "--source=HEAD", "--staged", "--worktree", STATE, f"{LOGIN}/*.md")  # so that they merge
    repo.commit("Reject")
    repo.git("switch", "-q", "work/login")
    assert "changes-requested" in landing(repo)


def test_git_replace_changes_nothing(repo):
    repo.git("switch", "-qc", "topic")
    repo.write(APP, "changed\n")
    repo.commit("Work", "--no-verify")
    repo.git("replace", repo.head("main^{tree}"), repo.head("HEAD^{tree}"))
    assert repo.git("diff", "main", "HEAD").out == ""
    assert "no-work-item" in landing(repo)


def test_a_tag_does_not_stand_in_for_the_base(repo):
    repo.git("tag", "v1")
    repo.git("switch", "-qc", "topic")
    repo.write(APP, "changed\n")
    repo.commit("Work", "--no-verify")
    for name in ("main", "origin/main", "refs/heads/main", "refs/remotes/main"):
        repo.git("tag", name)
    clone = repo.clone("ci", hooks=False)
    for where, base in ((repo, "main"), (clone, "origin/main"), (clone, "origin/main~0"), (clone, "v1")):
        assert "no-work-item" in landing(where, base)
    assert "[no-work-item]" in clone.gitloop("check", "--merge", code=1).text
    assert "did you mean `origin/main`?" in clone.gitloop("check", "--base", "main", code=2).text
