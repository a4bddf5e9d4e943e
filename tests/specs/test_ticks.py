"""What a tick, a requirement's number and an earlier approval are held to."""

import pytest

from tests.support.proof import every_door_takes

SPEC = "docs/specs/door/spec.md"


def with_spec(sandbox, text, files=None):
    repo = sandbox.governed(config="defaultLoop: spec", files={".gitignore": "dist/\n", "old/gone.py": "1\n"})
    repo.gitloop("start", "door")
    repo.write(SPEC, text)
    repo.gitloop("approve", "--yes")
    repo.remove("old")
    for path, content in (files or {"lib/parts/door.py": "1\n"}).items():
        repo.write(path, content)
    repo.git("add", "-A")
    return repo


def test_only_a_ticked_file_that_neither_side_has_blocks(sandbox):
    lines = {
        "- [x] Create `src/latch.py`": "src/latch.py",
        "- [x] src/鍵/key.py を作成する": "src/鍵/key.py",
        "- [x] Hinges": "src/hinge.py",
        "  - Write hinge.py in src/": None,
        "- [x] Write `bolt.py`": "bolt.py",
        "- [x] Write parts/door.py, which began as src/door.py": None,
        "- [x] Delete old/gone.py, and edit `src/app.py`": None,
        "- [x] Build dist/door.js": None,
        "- [x] Read `door.json` and `.env`, e.g. src/sample.py, with Node.js": None,
        "- [x] ~~Create `src/struck.py`~~ It writes `out/report.csv`": None,
        "- [x] Add `src/defaults.json`": "src/defaults.json",
        "- [ ]* Create `src/knob.py`": None,
    }
    repo = with_spec(sandbox, "\n".join(lines) + "\n")
    found = {one["line"]: one["message"].split()[-1] for one in repo.node("door", "implementation")["findings"]}
    assert found == {number: path for number, path in enumerate(lines.values(), 1) if path}
    assert "[ticked-file-absent]" in repo.gitloop("approve", "--yes", code=1).text


def test_a_person_has_the_last_word_and_is_shown_what_is_absent(sandbox):
    repo = with_spec(sandbox, "- [x] Import `lodash/fp.js`, and read `door.json`\n")
    repo.gitloop("force", "--to", "human-approval", "--reason", "It is a package's", "--yes")
    assert "not here: lodash/fp.js, door.json" in repo.gitloop("approve", "--yes").err
    repo.commit()
    every_door_takes(repo, "merge")
    repo.write("src/app.py", "more = 1\n")
    assert repo.node("door", "implementation")["status"] == "block"


@pytest.mark.parametrize(
    ("spec", "test", "said"),
    [
        ("R1. a\nR2. b\nR3. c\nR10. d\n\n- [x] Do R1\n", "def test_r3(): ...", "names R2, R10 (2 of the 4 in"),
        (
            "## 1 Door\n1. a\n2. b\n3. c\n## Tasks\n- [x] 1.1 Do\n  - _需求: 1.2_\n",
            "x = 1.1\n# Req 1.3",
            "names 1.1 (1 of",
        ),
        ("- FR-001 a\n- FR-002 b\n- FR-003 c\n\nThen:\n\n- [x] FR-001-FR-003\n", "", "names each one"),
    ],
)
def test_the_approver_is_shown_the_requirements_that_nothing_names(sandbox, spec, test, said):
    repo = with_spec(sandbox, spec, {"tests/test_door.py": f"{test}\n", "src/door.py": "# R2, requirement 1.1\n"})
    assert said in repo.gitloop("approve", "--yes").err


def test_a_changed_requirement_asks_for_the_designs_approval_again(sandbox):
    repo, requirements = sandbox.governed().open_for_code("login"), "docs/specs/login/requirements.md"
    before = repo.read(requirements)
    repo.replace(requirements, "## Security", "R9. It also sends mail.\n\n## Security")
    assert repo.json("approve", "--yes", code=0)["node"] == "requirements-approval"
    repo.write("src/app.py", "mail = True\n")
    assert "requirements.md was edited after design-approval, which rested on it" in repo.commit(code=1).text

    edited = repo.read(requirements)
    repo.write(requirements, before)
    assert repo.node("login", "design-approval")["status"] == "pass"
    repo.write(requirements, edited)
    since = repo.gitloop("approve", "--yes").err.partition("since you approved")[2].partition("all of it")[0]
    assert "+R9. It also sends mail." in since
    repo.commit()
