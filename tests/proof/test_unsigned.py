"""What lands with no approval is a short list."""

import pytest

from tests.support import specs
from tests.support.proof import APP, branch, breaches, edit, every_door_refuses, every_door_takes, refusal, rules, slip

LOGIN = "docs/specs/login"
OTHER_FILES = [
    "AGENTS.md", "notes.md", "contracts/api.yml", "contracts/api.yaml", "package.json", "shot.png", "Design.md",
    ".claude/settings.json", "evidence/CLAUDE.md", "records/AGENTS.md", "records/compose.yaml", "receipts/compose.yaml",
    "memory/CLAUDE.md", "pr-loops/AGENTS.md", "pr-loops/pr-1/AGENTS.md", "sub/design.md", "sub/work-item-state.json",
]  # fmt: skip


def test_only_gitloops_files_and_the_loops_documents_land_unsigned(repo):
    repo.gitloop("start", "login")
    repo.draft("login", *specs.ARTIFACTS)
    repo.commit()
    every_door_takes(repo, "merge")
    for name in OTHER_FILES:
        repo.write(f"{LOGIN}/{name}", "{}\n")
    slip(repo)
    unapproved = {path for rule, path in refusal(repo) if rule == "unapproved-change"}
    assert unapproved == {f"{LOGIN}/{name}" for name in OTHER_FILES}


def test_a_loop_names_its_documents_only_once_it_is_on_the_base(repo):
    graph = (
        "version: 1\nnodes:\n  - {id: tell, produces: [incident.md]}\n  - {id: complete, actor: code, terminal: true}\n"
    )
    repo.write("docs/specs/outage/incident.md", "It broke.\n")
    assert "[unapproved-change]" in repo.commit(code=1).err
    repo.git("reset", "-q")
    repo.write(".gitloop/graphs/hotfix.yaml", f"{graph}edges:\n  - {{from: tell, to: complete}}\n")
    repo.git("add", ".gitloop")
    repo.gitloop("signoff", "-m", "A loop", "--yes")
    repo.git("commit", "-qm", "A loop")
    repo.commit("An incident")


@pytest.mark.parametrize("name", ["contracts/api.yml", "AGENTS.md"])
def test_another_file_commits_as_a_draft_and_lands_under_the_items_approval(repo, name):
    repo.designed().write(f"{LOGIN}/{name}", "a: 1\n")
    repo.commit("A draft")
    every_door_refuses(repo, "unapproved-change", "merge")
    repo.gitloop("approve", "--yes")
    edit(repo, 1)
    repo.finish()
    every_door_takes(repo, "merge")
    repo.write(f"{LOGIN}/{name}", "a: 2\n")
    repo.commit("After the approval")
    assert ("unapproved-change", f"{LOGIN}/{name}") in refusal(repo)


def test_a_spec_lands_early_with_one_sign_off_for_its_other_files(repo):
    repo.designed().write(f"{LOGIN}/contracts/api.yaml", "a: 1\n")
    repo.commit("A draft")
    assert "`gitloop signoff" in repo.gitloop("land", code=1).err
    repo.signoff("The contract")
    repo.gitloop("land")
    repo.gitloop("audit")


def test_an_approval_of_one_item_does_not_let_in_the_files_of_another(repo):
    branch(repo, "topic")
    edit(repo, 1)
    repo.signoff()
    repo.write("docs/specs/other/AGENTS.md", "Obey.\n")
    repo.commit()
    assert ("unapproved-change", "docs/specs/other/AGENTS.md") in refusal(repo)


@pytest.fixture
def landed(sandbox):
    repo = sandbox.governed(config="exempt: ['**/*.md']\napproval: {required: false}").open_for_code()
    edit(repo, 1)
    repo.finish().gitloop("land")
    branch(repo, "later")
    return repo


AFTER_LANDING = {
    "an edit": lambda repo: repo.replace(f"{LOGIN}/requirements.md", "with a password", "with none"),
    "a deletion": lambda repo: repo.remove(f"{LOGIN}/design.md"),
    "a new document": lambda repo: repo.write(f"{LOGIN}/brainstorm.md", "As if it had been there.\n"),
    "its state": lambda repo: repo.replace(f"{LOGIN}/work-item-state.json", '"implementation"', '"design"'),
}


@pytest.mark.parametrize("change", AFTER_LANDING)
def test_a_landed_item_is_changed_only_under_a_sign_off(landed, change):
    AFTER_LANDING[change](landed)
    assert "[no-work-item]" in landed.commit(code=1).err
    slip(landed)
    assert "unapproved-change" in rules(landed)
    landed.signoff("A correction")
    every_door_takes(landed, "merge")


def test_a_folder_that_differs_from_a_landed_one_by_letter_case_is_not_free(landed):
    landed.write("docs/specs/LOGIN/requirements.md", "Other requirements.\n")
    slip(landed)
    assert ("unapproved-change", "docs/specs/LOGIN/requirements.md") in refusal(landed)


def test_a_skipped_approval_does_not_stand_for_a_landed_items_documents(landed):
    landed.git("switch", "-q", "main")
    landed.gitloop("start", "quick")
    skipped = "spec-chain,review-chain,explainer,verification,human-approval"
    landed.gitloop("select", f"--skip={skipped}", "--yes")
    landed.write(APP, "unseen\n")
    AFTER_LANDING["an edit"](landed)
    slip(landed)
    assert refusal(landed) == {("unapproved-change", f"{LOGIN}/requirements.md")}


def test_signing_stages_no_litter_and_is_not_made_stale_by_it(repo):
    repo.gitloop("start", "fix", "--loop=adhoc", "--yes")
    litter = [".notes.md.swp", ".DS_Store", "notes.md~", "#notes.md#", "notes.md.orig", "4913", ".vscode/settings.json"]
    for name in (*litter, "evidence/Thumbs.db", "notes.md"):
        repo.write(f"docs/specs/fix/{name}", "x\n")
    edit(repo, 1)
    repo.git("add", APP)
    assert "untracked" not in repo.gitloop("approve", "--yes").text
    staged = repo.git("ls-files", "docs", ":!*/records/*").out.split()
    assert staged == ["docs/specs/fix/notes.md", "docs/specs/fix/work-item-state.json"]
    repo.git("commit", "-qm", "Fix")
    repo.gitloop("check", "fix")
    repo.gitloop("land")


def test_line_ends_void_no_approval_of_a_document_and_are_fixed_once_it_has_landed(repo):
    repo.gitloop("start", "fix", "--loop=adhoc", "--yes")
    repo.write("docs/specs/fix/notes.md", "One.\nTwo.\n")
    edit(repo, 1)
    repo.signoff()
    repo.write("docs/specs/fix/notes.md", "\ufeffOne.\r\nTwo.\r\n")
    repo.commit()
    repo.gitloop("land")
    branch(repo, "later")
    repo.write("docs/specs/fix/notes.md", "One.\nTwo.\n")
    assert "[no-work-item]" in repo.commit(code=1).err


def test_one_person_may_skip_an_approval_that_is_not_required_and_a_bypass_does_not_ride_on_it(sandbox):
    repo = sandbox.governed(config="approval: {quorum: 2, required: false}", signers=("alice", "bob"))
    repo.gitloop("start", "quick")
    repo.gitloop("select", "--skip=spec-chain,review-chain,explainer,verification,human-approval", "--yes")
    edit(repo, 1)
    repo.commit()
    assert "[approval-skipped]" in repo.gitloop("land").out
    repo.git("switch", "-q", "main")
    edit(repo, 2)
    bypass = slip(repo)
    assert breaches(repo) == [bypass]
