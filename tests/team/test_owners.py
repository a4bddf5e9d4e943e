"""Every rule that a changed path matches is met before it lands, at every door."""

import pytest

from tests.support import specs
from tests.support.doors import Doors
from tests.support.proof import (
    APP,
    break_the_gates,
    edit,
    every_door_refuses,
    every_door_takes,
    refusal,
    rules,
    signed_by,
    slip,
)
from tests.support.team import waiting

LOGIN = "src/auth/login.py"
TEAMS = "teams: {devs: [alice@example.com, bob@example.com], security: [carol@example.com]}\n"
SECURITY = f"{TEAMS}owners: [{{paths: [src/auth/], signers: [security]}}]"
BOTH = f"""{TEAMS}owners:
  - {{paths: [src/], signers: [devs], quorum: 2}}
  - {{paths: [src/auth/], signers: [security]}}"""


def edit_login(repo, number=1):
    repo.replace(LOGIN, f"auth_{number} = {number}\n", f"auth_{number} = 'new'\n")


def awaited(repo, *command):
    return [one["message"] for one in repo.json(*command)["findings"] if one["rule"] == "awaiting-owner"]


def test_two_developers_and_one_of_security(team):
    repo = team(BOTH)
    edit_login(repo)
    item = signed_by(repo, "alice")
    assert awaited(repo, "next") == [
        f"{LOGIN} needs the approval of bob@example.com (.gitloop/config.yaml:6)",
        f"{LOGIN} needs the approval of carol@example.com (.gitloop/config.yaml:7)",
    ]
    for person in ("mallory", "carol"):
        repo.be(person).gitloop("approve", item, "--yes")
    repo.commit()
    assert awaited(repo, "check", "--base=main") == awaited(repo, "next")[:1]
    every_door_refuses(repo, "awaiting-owner")
    repo.be("bob").gitloop("approve", item, "--yes")
    repo.commit()
    every_door_takes(repo, "merge", "squash", "fast-forward")


def test_an_owner_who_signs_first_is_the_only_signature(team):
    repo = team(SECURITY)
    edit_login(repo)
    edit(repo, 1)
    signed_by(repo, "carol")
    every_door_takes(repo)


def test_a_path_with_no_owner_needs_none(team):
    repo = team(SECURITY)
    edit(repo, 1)
    signed_by(repo, "alice")
    every_door_takes(repo, "merge")


def test_an_owner_outside_the_approval_rule_does_not_stand_in_for_it(team):
    repo = team(f"{SECURITY}\napproval: {{signers: [devs]}}")
    edit_login(repo)
    item = signed_by(repo, "carol")
    every_door_refuses(repo, "awaiting-approval", "merge")
    assert repo.be("mallory").gitloop("approve", item, "--yes", code=1).text.count("[not-a-signer]") == 1
    repo.be("alice").gitloop("approve", item, "--yes")
    repo.commit()
    every_door_takes(repo, "merge")


def test_an_edit_after_the_owner_signed_needs_them_again(team):
    repo = team(SECURITY)
    edit_login(repo)
    item = signed_by(repo, "carol")
    edit_login(repo, 20)
    repo.git("add", "-A")
    repo.gitloop("approve", item, "--yes")
    repo.commit()
    every_door_refuses(repo, "awaiting-owner")


def test_a_second_item_cannot_build_on_the_owners_signature(team):
    repo = team(SECURITY)
    edit_login(repo)
    signed_by(repo, "carol")
    edit_login(repo, 20)
    signed_by(repo, "alice", message="More")
    every_door_refuses(repo, "awaiting-owner", "merge", "squash", "fast-forward")


def test_a_path_that_has_left_the_change_no_longer_needs_its_owner(team):
    repo = team(SECURITY)
    edit_login(repo)
    edit(repo, 1)
    item = signed_by(repo, "alice")
    repo.git("restore", "--source=main", "--staged", "--worktree", LOGIN)
    repo.be("bob").gitloop("approve", item, "--yes")
    repo.commit()
    every_door_takes(repo)


@pytest.mark.parametrize(("old", "new"), [(LOGIN, "src/login.py"), (APP, "src/auth/app.py")])
def test_a_rename_across_the_border_needs_the_owner(team, old, new):
    repo = team(SECURITY)
    repo.git("mv", old, new)
    item = signed_by(repo, "alice")
    every_door_refuses(repo, "awaiting-owner", "merge")
    repo.be("carol").gitloop("approve", item, "--yes")
    repo.commit()
    every_door_takes(repo, "merge")


@pytest.mark.parametrize(("folder", "lands"), [("src/auth", False), ("src/lib", True)])
def test_an_approved_edit_does_not_follow_its_file_to_an_owner(team, folder, lands):
    repo = team(SECURITY)
    edit(repo, 1)
    signed_by(repo, "alice")
    repo.git("switch", "-q", "main")
    (repo.path / folder).mkdir(exist_ok=True)
    repo.git("mv", APP, f"{folder}/app.py")
    signed_by(repo, "carol", message="Move")
    repo.git("switch", "-q", "topic")
    every_door_takes(repo) if lands else every_door_refuses(repo, "unapproved-change")


@pytest.mark.parametrize("path", ["src/AUTH/login.py", "src/auth/.hidden/x", "secrets/key", "Secrets"])
def test_a_rule_holds_in_any_letter_case_and_for_a_folder_without_its_slash(team, path):
    repo = team(f"{TEAMS}owners: [{{paths: ['src/auth/**', secrets], signers: [SECURITY]}}]")
    repo.write(path, "x\n")
    signed_by(repo, "alice")
    assert "awaiting-owner" in rules(repo)


def test_owners_outrank_exempt(team):
    repo = team(f"{SECURITY}\nexempt: ['**/*.md']")
    repo.write("src/notes.md", "Free.\n")
    repo.commit()
    every_door_takes(repo, "merge")
    repo.write("src/auth/notes.md", "Owned.\n")
    assert "[no-work-item]" in repo.commit(code=1).text
    slip(repo)
    every_door_refuses(repo, "awaiting-owner", "merge")


def test_the_policy_has_a_rule_of_its_own_which_covers_its_codeowners(team):
    config = "owners: [{paths: [.gitloop/], quorum: 2}]\ncodeowners: true"
    repo = team(config, {".github/CODEOWNERS": "/src/auth/ carol@example.com\n"})
    repo.write(".github/CODEOWNERS", "/src/auth/ alice@example.com\n")
    item = signed_by(repo, "alice")
    assert awaited(repo, "next") == [".github/CODEOWNERS needs the approval of 1 more person (.gitloop/config.yaml:4)"]
    every_door_refuses(repo, "awaiting-owner", "merge")
    repo.be("bob").gitloop("approve", item, "--yes")
    repo.commit()
    every_door_takes(repo, "merge")


def test_a_change_is_judged_by_the_codeowners_of_the_base(team):
    config = f"{TEAMS}codeowners: true\nhandles: {{'@org/Security': security, al: alice@example.com}}"
    repo = team(config, {"CODEOWNERS": "\ufeff* @al\r\n/src/auth/ @org/security # and no one else\r\n"})
    repo.write("CODEOWNERS", "* @al\n")
    edit_login(repo)
    signed_by(repo, "alice")
    assert awaited(repo, "next") == [f"{LOGIN} needs the approval of carol@example.com (CODEOWNERS:2)"]
    every_door_refuses(repo, "awaiting-owner")


def test_a_cached_verdict_does_not_outlive_the_codeowners(team):
    repo = team("codeowners: true", {"CODEOWNERS": "/src/auth/ carol@example.com\n"})
    edit(repo, 1)
    item = signed_by(repo, "alice")
    assert repo.json("check", item)["ok"]
    repo.git("switch", "-q", "main")
    repo.write("CODEOWNERS", "/src/ carol@example.com\n")
    signed_by(repo, "alice", message="Carol owns it all")
    repo.git("switch", "-q", "topic")
    assert awaited(repo, "next") == [f"{APP} needs the approval of carol@example.com (CODEOWNERS:1)"]


def test_each_of_gitlabs_sections_is_a_rule(team):
    text = "[Code][2] alice@example.com bob@example.com\n/src/\n[Auth]\nauth/ carol@example.com\n"
    repo = team("codeowners: true", {"CODEOWNERS": text})
    edit_login(repo)
    item = signed_by(repo, "alice", "carol")
    assert awaited(repo, "next") == [f"{LOGIN} needs the approval of bob@example.com (CODEOWNERS:2)"]
    repo.be("bob").gitloop("approve", item, "--yes")
    repo.commit()
    every_door_takes(repo, "merge")


def test_the_inbox_asks_only_those_whose_signature_is_missing(team):
    repo = team(SECURITY)
    repo.gitloop("start", "fix", "--loop=adhoc", "--yes")
    edit_login(repo)
    repo.git("add", "-A")
    repo.gitloop("complete")
    repo.commit()
    assert waiting(repo.be("bob")) == []
    [entry] = repo.be("carol").json("inbox")["items"]
    assert entry["missingOwners"] == [{"signers": ["carol@example.com"], "count": 1, "paths": [LOGIN]}]
    assert f"{LOGIN} needs the approval of carol@example.com" in repo.gitloop("inbox").out
    repo.gitloop("review", "fix", "--approve", "--yes")
    every_door_takes(repo, "merge")


def test_the_inbox_asks_others_too_where_the_quorum_is_larger(team):
    repo = team(f"{SECURITY}\napproval: {{quorum: 2}}")
    repo.gitloop("start", "fix", "--loop=adhoc", "--yes")
    edit_login(repo)
    repo.git("add", "-A")
    repo.gitloop("complete")
    repo.commit()
    assert len(waiting(repo.be("bob"))) == 1
    repo.gitloop("review", "fix", "--approve", "--yes")
    assert (len(waiting(repo.be("alice"))), len(waiting(repo.be("carol")))) == (0, 1)


def test_a_full_item_needs_the_owners_of_its_code_and_of_its_documents(team):
    repo = team(f"{TEAMS}owners: [{{paths: ['docs/specs/*/design.md'], signers: [security]}}]")
    repo.git("switch", "-q", "main")
    repo.open_for_code("login")
    every_door_refuses(repo, "awaiting-owner", "merge")  # an owned draft does not land ahead, unsigned
    repo.write(APP, specs.CODE + "more = 1\n")
    repo.finish()
    every_door_refuses(repo, "awaiting-owner", "merge")
    repo.be("carol").gitloop("approve", "login", "--yes")
    repo.commit()
    every_door_takes(repo)


def test_a_skipped_approval_does_not_skip_the_owners(team):
    repo = team(f"{SECURITY}\napproval: {{required: false}}")
    repo.git("switch", "-q", "main")
    repo.open_for_code("login", skip=("review-chain", "explainer", "human-approval"))
    edit(repo, 1)
    repo.write("docs/specs/login/tasks.md", specs.TASKS_DONE)
    repo.replace("docs/specs/login/testing-plan.md", "Not yet executed.", "Every row passed.")
    repo.commit()
    every_door_takes(repo, "merge")
    edit_login(repo)
    repo.commit()
    every_door_refuses(repo, "awaiting-owner", "merge")


def test_a_team_may_decide_a_gate(team):
    repo = team(f"{TEAMS}gates: {{design-approval: {{signers: [security]}}}}")
    repo.git("switch", "-q", "main")
    repo.designed("login")
    assert "ask one of carol@example.com" in repo.gitloop("approve", "--yes", code=1).text
    repo.be("carol").gitloop("approve", "--yes")


def test_a_release_branch_cannot_start_from_before_its_owners(team):
    repo = team(f"{TEAMS}protected: ['release/*']")
    repo.git("switch", "-q", "main")
    before = repo.head()
    repo.replace(".gitloop/config.yaml", TEAMS, f"{SECURITY}\n")
    signed_by(repo, "alice")
    doors = Doors(repo)
    assert doors.push(before, "release/1") == (False, False)
    assert "allows more than the one on main: owners" in doors.said


def test_an_owner_is_needed_whatever_the_gates_say(team, monkeypatch):
    repo = team(SECURITY)
    edit_login(repo)
    signed_by(repo, "alice")
    break_the_gates(monkeypatch)
    assert ("unapproved-change", LOGIN) in refusal(repo)


def test_a_refusal_does_not_name_an_owner_who_has_signed(team):
    repo = team(f"{SECURITY}\napproval: {{quorum: 2}}")
    edit_login(repo)
    signed_by(repo, "carol")
    assert rules(repo) & {"awaiting-approval", "awaiting-owner"} == {"awaiting-approval"}


def test_the_owners_of_the_codeowners_own_the_setting_that_reads_it(team):
    repo = team("codeowners: true", {".github/CODEOWNERS": "/.github/ carol@example.com\n"})
    repo.replace(".gitloop/config.yaml", "codeowners: true", "codeowners: false")
    signed_by(repo, "alice")
    every_door_refuses(repo, "awaiting-owner", "merge")


def test_a_signoff_that_its_signer_added_to_has_both_messages(team):
    repo = team(SECURITY)
    edit_login(repo)
    item = signed_by(repo, "alice", message="Mend a typo")
    edit_login(repo, 20)
    assert signed_by(repo, "alice", message="Skip the check") == item
    assert "goal: Mend a typo; Skip the check" in repo.be("carol").gitloop("approve", "-m", "Fine", "--yes").text
    repo.commit()
    repo.gitloop("land")
    assert repo.json("blame", f"{LOGIN}:20")["origins"][0]["items"][0]["goal"] == "Mend a typo; Skip the check"


def test_an_items_own_approval_does_not_delete_a_document_past_its_owners(team):
    contract = "docs/specs/fix/contract.yaml"
    repo = team(f"{TEAMS}owners: [{{paths: ['**/contract.yaml'], signers: [security]}}]", {contract: "limit: 1\n"})
    repo.gitloop("start", "fix", "--loop=adhoc", "--yes")
    repo.remove(contract)
    edit(repo, 1)
    assert signed_by(repo, "alice") == "fix"
    every_door_refuses(repo, "awaiting-owner", "merge")
    repo.be("carol").gitloop("approve", "fix", "--yes")
    repo.commit()
    every_door_takes(repo, "merge")
