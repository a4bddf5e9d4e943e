"""Which item a command reaches, where its files are, and what a report says that it read."""

import json


def test_a_ticket_ref_names_its_issue_folder_under_the_policys_spec_dir(sandbox):
    repo = sandbox.governed(hooks=False, config="specDir: plans")
    policy = repo.git("ls-files", "-s", ".gitloop").out
    assert repo.json("start", "github:acme/api#7", code=0)["item"] == "issue-7"
    for name in ("issue-7", "github:acme/api#7"):
        (item,) = repo.json("check", name)["items"]
        assert (item["statePath"], item["stateFound"]) == ("plans/issue-7/work-item-state.json", True)
    assert "state: plans/issue-7/work-item-state.json, pointer at" in repo.gitloop("check", code=1).out
    assert repo.json("start", "github:acme/api#x", code=2)["error"] == "bad-item-id"

    repo.gitloop("select", "--yes")
    repo.gitloop("skip", "--node=explainer", "--reason=Small", "--yes")
    repo.gitloop("complete")
    repo.gitloop("force", "--to=design", "--reason=A spike", "--yes")
    for reading in (("status",), ("graph", "show")):
        repo.gitloop(*reading)
    assert repo.git("status", "--porcelain", "--ignored", ".gitloop").out == ""
    assert repo.git("ls-files", "-s", ".gitloop").out == policy

    repo.remove("plans/issue-7/work-item-state.json")
    (item,) = repo.json("check", "issue-7")["items"]
    assert (item["stateFound"], item["currentNode"]) == (False, "requirements-definition")
    assert not item["pointer"]
    assert "work-item-state.json (not found)" in repo.gitloop("check", "issue-7", code=1).out
    for mode in ("unmet", "block"):
        assert "missing" in repo.gitloop("check", "-C", "missing", f"--fail-on={mode}", code=2).err


def test_the_pointer_is_reported_beside_the_node_that_the_files_leave_unmet(repo):
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes")
    state = json.loads(repo.read("docs/specs/login/work-item-state.json"))
    for pointer, code in (("brainstorming", 0), ("design", 1)):
        repo.write("docs/specs/login/work-item-state.json", json.dumps({**state, "pointer": pointer}))
        (item,) = repo.json("check", "--recompute", "--fail-on=block", code=code)["items"]
        assert (item["pointer"], item["currentNode"]) == (pointer, "requirements-definition")


def test_a_spec_dir_cannot_leave_the_repository(sandbox):
    for number, folder in enumerate(("../plans", str(sandbox.root / "plans"))):
        repo = sandbox.governed(f"repo{number}", hooks=False, config=f"specDir: {folder}")
        assert "not a folder inside the repository" in repo.gitloop("start", "login", code=2).err
    assert not (sandbox.root / "plans").exists()
