"""Another tool's specs, gated in its own folders."""

import json

import pytest

from tests.support.flows import AGENT
from tests.support.proof import every_door_refuses, every_door_takes, slip

TASKS = "- [x] 1. `src/door.py` を作成\n- [ ]* 2. 任意\n"
DELTA = "## ADDED Requirements\n### Requirement: 扉\n扉は開く。\n"
LAYOUTS = {
    "spec-kit": ("specs/004-door", {"spec.md": "# 扉\n- **FR-001**: 扉は開く。\n"}, {"plan.md": "蝶番を使う。\n"}),
    "openspec": ("openspec/changes/004-door", {"proposal.md": "寒い。\n", "specs/a/b/spec.md": DELTA}, {}),
    "kiro": (".kiro/specs/004-door", {"requirements.md": "### 要件 1\n1. 扉は開く。\n"}, {"design.md": "蝶番。\n"}),
}
CHANGE, SPEC_FILES, _ = LAYOUTS["openspec"]


def governed(sandbox, layout, config="", **options):
    return sandbox.governed(config=f"layout: {layout}\nspecDir: docs/gitloop\ntests: ['true']\n{config}", **options)


def write(repo, folder, files):
    for name, text in files.items():
        repo.write(f"{folder}/{name}", text)


def specified(sandbox, layout="openspec", config="", **options):
    repo, (folder, spec, _) = governed(sandbox, layout, config, **options), LAYOUTS[layout]
    repo.git("switch", "-qc", "some-branch")
    write(repo, folder, spec)
    repo.commit()
    return repo


def implemented(sandbox, layout="openspec"):
    repo, (folder, _, plan) = specified(sandbox, layout), LAYOUTS[layout]
    repo.gitloop("approve", "--yes")
    write(repo, folder, {**plan, "tasks.md": TASKS})
    repo.write("src/door.py", "OPEN = True\n")
    repo.commit()
    return repo


def approve(repo):
    repo.git("add", "-A")
    shown = repo.gitloop("approve", "--yes").err
    repo.commit()
    return shown


def listed(repo):
    return [item["id"] for item in repo.json("status")["items"]]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_spec_in_any_language_goes_through_its_gates_and_its_folder_gets_nothing(sandbox, layout):
    repo, (folder, spec, plan) = specified(sandbox, layout), LAYOUTS[layout]
    repo.write("src/door.py", "OPEN = True\n")
    assert "has not passed spec-approval" in repo.commit(code=1).text
    repo.gitloop("approve", "--yes")
    assert "has not passed plan" in repo.commit(code=1).text
    write(repo, folder, {**plan, "tasks.md": TASKS})
    repo.commit()
    every_door_refuses(repo, "unapproved-change", "merge")
    assert "spec-approval: approved by alice@example.com, and unchanged since" in approve(repo)
    every_door_takes(repo)
    found = {name.removeprefix(f"{folder}/"): repo.read(name) for name in repo.git("ls-files", folder).out.split()}
    assert found == {**spec, **plan, "tasks.md": TASKS}


@pytest.mark.parametrize("name", ["proposal.md", "specs/a/b/spec.md", "specs/new/spec.md"])
def test_an_edit_of_the_spec_closes_the_code_though_the_verdict_was_cached(sandbox, name):
    repo = implemented(sandbox)
    repo.write(f"{CHANGE}/{name}", f"{DELTA}It SHALL be red.\n")
    repo.write("src/door.py", "RED = True\n")
    refused = repo.commit(code=1).text
    assert "[code-before-gate]" in refused and f"{CHANGE}/{name} was" in refused


def test_no_document_of_the_tool_lands_unsigned(sandbox):
    repo = specified(sandbox)
    every_door_refuses(repo, "unapproved-change", "merge")
    repo.signoff("Propose a door")
    every_door_takes(repo, "merge")


def test_an_edit_of_the_plan_after_the_last_approval_is_refused(sandbox):
    repo = implemented(sandbox)
    approve(repo)
    repo.replace(f"{CHANGE}/tasks.md", "任意", "Delete the logs")
    slip(repo)
    every_door_refuses(repo, "stale-approval", "merge")


def test_a_copy_in_gitloops_folder_does_not_stand_in_for_the_spec(sandbox):
    repo = specified(sandbox)
    repo.write("docs/gitloop/004-door/proposal.md", "Something milder.\n")
    assert "[artifact-ambiguous]" in repo.gitloop("approve", "--yes", code=1).text


def archive(repo):
    (repo.path / "openspec/changes/archive").mkdir(exist_ok=True)
    repo.git("mv", CHANGE, "openspec/changes/archive/2026-01-02-004-door")
    repo.write("openspec/specs/a/b/spec.md", DELTA)


def test_archiving_before_the_last_approval_costs_no_signature(sandbox):
    repo = implemented(sandbox)
    archive(repo)
    repo.commit()
    approve(repo)
    every_door_takes(repo)
    assert listed(repo) == ["004-door"]


def test_archiving_after_the_landing_keeps_the_proof(sandbox):
    repo = implemented(sandbox)
    approve(repo)
    repo.gitloop("land")
    repo.git("switch", "-q", "main")
    archive(repo)
    assert "[no-work-item]" in repo.commit(code=1).text
    signoff = repo.signoff("Archive it")
    assert sorted(listed(repo)) == ["004-door", signoff]
    assert repo.json("audit", code=0)["breaches"] == []
    assert "004-door" in repo.gitloop("blame", "src/door.py:1").out
    assert "approve at spec-approval" in repo.gitloop("log", "004-door").out
    assert [path.name for path in (repo.path / "openspec/changes").iterdir()] == ["archive"]


def test_an_older_archive_of_the_same_name_is_not_its_spec(sandbox):
    files = {f"openspec/changes/archive/2020-01-01-004-door/{name}": text for name, text in SPEC_FILES.items()}
    repo = governed(sandbox, "openspec", "defaultLoop: openspec", files=files)
    repo.gitloop("start", "004-door")
    assert f"write {CHANGE}/proposal.md" in repo.gitloop("next").out
    assert "write it with openspec" in repo.gitloop("draft", code=1).text


def test_a_folder_from_before_adoption_is_mere_files_until_it_is_started(sandbox):
    repo = governed(sandbox, "spec-kit", files={"specs/001-old/spec.md": "FR-001: [NEEDS CLARIFICATION: what?]\n"})
    repo.git("switch", "-qc", "typo")
    repo.write("specs/001-old/spec.md", "FR-001: It opens.\n")
    assert listed(repo) == [] and repo.json("inbox")["items"] == []
    assert "[no-work-item]" in repo.commit(code=1).text
    repo.gitloop("start", "001-old")
    repo.commit()
    assert repo.json("next")["node"] == "spec"


def test_spec_kits_branch_names_its_item(sandbox):
    repo = governed(sandbox, "spec-kit", "defaultLoop: spec-kit")
    assert repo.json("start", "004-door", code=0)["branch"] == "004-door"
    repo.git("branch", "-m", "alice/004-door")
    write(repo, "specs/004-door", LAYOUTS["spec-kit"][1])
    write(repo, "specs/003-wall", LAYOUTS["spec-kit"][1])
    assert repo.json("next")["item"] == "004-door"
    repo.write("src/door.py", "OPEN = True\n")
    repo.git("add", "-A")
    assert "[wrong-loop]" in repo.gitloop("signoff", "-m", "Skip the spec", "--yes", code=1).text


def test_a_teammate_reviews_both_gates_from_their_own_clone(sandbox):
    repo = specified(sandbox, "kiro", signers=("alice", "bob"))
    folder, _, plan = LAYOUTS["kiro"]
    bob = repo.publish().clone("bob", "bob")
    bob.git("switch", "-q", "main")
    for claims, files in ((1, {}), (2, {**plan, "tasks.md": "- [x] 1. Hang it\n"})):
        write(repo, folder, files)
        for _ in range(claims):
            repo.gitloop("complete")
        repo.commit()
        repo.git("push", "-qu", "origin", "HEAD")
        assert f"{folder}/requirements.md" in bob.gitloop("review", "--fetch", "--approve", "--yes", "--push").text
        repo.git("pull", "-q")
    repo.gitloop("land")
    repo.gitloop("report", "--output", sandbox.root / "report.html")


def test_run_has_an_agent_write_in_the_tools_folder(sandbox):
    script = """cat >/dev/null
case $GITLOOP_NODE in
plan) echo '- [ ] Write `src/door.py`' > $GITLOOP_FOLDER/tasks.md ;;
*) echo '- [x] Write `src/door.py`' > $GITLOOP_FOLDER/tasks.md; echo 1 > src/door.py ;;
esac"""
    (sandbox.root / "home/agent.sh").write_text(script)
    repo = specified(sandbox, config=f"agent: {json.dumps(AGENT)}")
    assert repo.json("run", code=0)["pointer"] == "spec-approval"
    repo.gitloop("approve", "--yes")
    assert repo.json("run", code=0)["pointer"] == "human-approval"
    assert "[x]" in repo.read(f"{CHANGE}/tasks.md")


def test_a_bare_archive_folder_is_no_item_with_no_layout_either(sandbox):
    files = {"openspec/changes/archive/2025-01-02-door/proposal.md": "It is cold.\n"}
    repo = sandbox.governed(config="specDir: openspec/changes", files=files)
    assert listed(repo) == []
    repo.gitloop("start", "archive")
    assert listed(repo) == ["archive"]


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("layout: openspec\nspecDir: openspec/changes", "config.yaml:4: `specDir` overlaps"),
        ("layout: kiro\nlayoutDir: docs", "config.yaml:4: `specDir` overlaps"),
        ("layoutDir: specs", "config.yaml:4: `layoutDir` needs a `layout`"),
        ("layout: speckit", "spec-kit"),
        ("defaultLoop: kiro", "set `layout: kiro`"),
        ("freeLoops: [pr]", "`freeLoops` cannot name `pdlc-pr-loop`"),
    ],
)
def test_a_mistake_in_the_settings_is_named(sandbox, config, words):
    assert words in sandbox.governed(config=config, hooks=False).gitloop("graph", "lint", code=1).text


@pytest.mark.parametrize(
    ("path", "settings"),
    [
        ("specs/001-a/spec.md", "`layout: spec-kit` to"),
        (".specify/specs/001-a/spec.md", "`layout: spec-kit` and `layoutDir: .specify/specs`"),
        ("openspec/changes/archive/.gitkeep", "`layout: openspec`"),
        (".kiro/specs/a/requirements.md", "`layout: kiro`"),
        ("specs/user_spec.rb", None),
    ],
)
def test_init_proposes_the_layout_that_it_finds(sandbox, path, settings):
    repo = sandbox.empty()
    repo.write(path, "text\n")
    said = repo.gitloop("init", "--unsigned").text
    assert settings in said if settings else "layout" not in said
    assert "layout:" not in repo.read(".gitloop/config.yaml")


def test_a_batch_is_no_way_round_the_specs_approval(sandbox):
    repo = specified(sandbox)
    repo.write(f"{CHANGE}/tasks.md", "- [ ] 1.1 Write `src/door.py`\n")
    assert "has not passed spec-approval" in repo.gitloop("batch", "plan", "--plan", f"{CHANGE}/tasks.md", code=1).text
    repo.gitloop("approve", "--yes")
    assert "files: src/door.py" in repo.gitloop("batch", "plan", "--plan", f"{CHANGE}/tasks.md").out


def test_a_renamed_change_is_told_how_to_close_its_old_item(sandbox):
    repo = specified(sandbox)
    repo.gitloop("approve", "--yes")
    repo.commit()
    repo.git("mv", CHANGE, "openspec/changes/gate")
    assert "`gitloop cleanup 004-door`" in repo.commit(code=1).text
    repo.gitloop("cleanup", "004-door", "--yes")
    assert repo.commit().text == ""


def test_a_folder_that_cannot_be_an_item_is_told_why(sandbox):
    repo = implemented(sandbox)
    archive(repo)
    approve(repo)
    repo.gitloop("land")
    repo.git("switch", "-qc", "again", "main")
    write(repo, CHANGE, SPEC_FILES)
    assert "an item's id is used once" in repo.commit(code=1).text
    repo.git("mv", CHANGE, "openspec/changes/A door")
    assert "rename the folder `A door`" in repo.commit(code=1).text


def test_a_task_that_was_ticked_before_adoption_is_only_shown(sandbox):
    files = {f"{CHANGE}/{name}": text for name, text in SPEC_FILES.items()}
    files[f"{CHANGE}/tasks.md"] = "- [x] Write `src/old.py`\n- [ ] Write `src/new.py`\n"
    repo = governed(sandbox, "openspec", files=files)
    repo.gitloop("start", "004-door")
    repo.gitloop("approve", "--yes")
    repo.replace(f"{CHANGE}/tasks.md", "[ ]", "[x]")
    refused = repo.gitloop("approve", "--yes", code=1).text
    assert "there is no src/new.py" in refused and "src/old.py" not in refused
    repo.write("src/new.py", "1\n")
    assert "not here: src/old.py" in approve(repo)
