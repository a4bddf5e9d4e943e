"""What every command promises: its options, its JSON, its exit status, and where it writes."""

import pytest

FINDING = {"rule", "message", "path", "line", "hint"}


@pytest.fixture
def repo(sandbox):
    repo = sandbox.governed(hooks=False, config="tests: ['true']")
    repo.gitloop("start", "login")
    return repo


def test_checks_json_has_every_key_of_the_contract(repo):
    repo.write("src/app.py", "early = True\n")
    repo.git("add", "-A")
    for options, rule in (((), "item-unmet"), (("--staged",), "code-before-gate")):
        reply = repo.json("check", *options, code=1)
        assert (reply["schema"], reply["ok"]) == (1, False)
        assert reply["policy"].items() >= {"from": "main", "signatures": "required"}.items()
        assert (reply["findings"][0]["rule"], set(reply["findings"][0])) == (rule, FINDING)
        (item,) = reply["items"]
        wanted = {
            "id": "login", "loop": "pdlc-work-item-loop", "ok": False, "landed": False, "pointer": "phase-selection",
            "currentNode": "phase-selection", "statePath": "docs/specs/login/work-item-state.json", "stateFound": True,
        }  # fmt: skip
        assert {key: item[key] for key in wanted} == wanted
        assert len(item["nodes"]) == 25
        assert {node["status"] for node in item["nodes"]} == {"block", "wait", "skip"}
        assert all(set(f) == FINDING and f["hint"] for node in item["nodes"] for f in node["findings"])


def test_nexts_json_says_of_an_artifact_what_it_always_has(repo):
    repo.gitloop("select", "--skip=brainstorming", "--yes")
    [artifact] = repo.json("next", code=0)["artifacts"]
    assert list(artifact) == ["name", "path", "exists", "sections"]


def test_fail_on_block_minds_only_what_is_behind_the_pointer(repo):
    repo.gitloop("select", "--yes", "--skip=brainstorming")
    repo.gitloop("check", code=1)
    assert repo.gitloop("check", "--fail-on=block").out.endswith("1 checked, 0 unmet, 1 in progress\n")

    repo.draft("login", "requirements.md")
    repo.gitloop("complete")
    repo.draft("unstarted", "requirements.md")
    mixed = repo.gitloop("check", "--all", "--fail-on=block", code=1).out
    assert mixed.endswith(
        "2 checked, 1 unmet, 1 in progress\nhint: write it: `gitloop draft unstarted design.md` gives the template\n"
    )
    repo.remove("docs/specs/login/requirements.md")
    assert "blocked at requirements-definition" in repo.gitloop("check", "login", "--fail-on=block", code=1).out


def test_commands_work_from_a_subdirectory_or_with_dash_c_and_answer_in_json(repo):
    def both_ways(*command):
        inside = repo.gitloop(*command, "--format=json", cwd="src", code=None).json
        assert repo.gitloop("-C", "repo/docs", "--format=json", *command, cwd="..", code=None).json == inside
        assert inside["schema"] == 1 and "error" not in inside

    for command in ("next", "status", "check", "log", "graph show", "graph list", "graph lint", "graph hooks"):
        both_ways(*command.split())
    assert repo.gitloop("graph", "-C", "repo", "--format=json", "show", cwd="..").json["start"] == "phase-selection"

    steps = ["select -y --skip=spec-chain,review-chain,spec-explainer,code-explainer,verification", "draft design"]
    steps += ["attest -y", "complete", "attest -y", "reject -y -m No", "approve -y"]
    for step in steps:
        assert repo.json(*step.split(), "-C", "repo/src", cwd="..", code=0)["ok"], step
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.write("src/app.py", "fixed = True\n")
    repo.git("add", "-A")
    assert repo.json("signoff", "-y", "-m", "Fix", cwd="src", code=0)["pointer"] == "complete"
    assert repo.json("start", "other", cwd="src", code=0)["branch"] == "work/other"
    assert sorted(path.name for path in (repo.path / "src").iterdir()) == ["app.py"]


@pytest.mark.parametrize("writable", [True, False])
def test_an_agents_commands_need_no_writable_git_directory(repo, writable):
    def git_files():
        paths = [path for path in (repo.path / ".git").rglob("*") if path.is_file()]
        return {str(path.relative_to(repo.path)): path.read_bytes() for path in paths}

    repo.gitloop("select", "--yes", "--skip=spec-chain,explainer")
    repo.write("src/app.py", "edited = True\n")
    repo.write("src/new.py", "untracked = True\n")
    if not writable:  # a file in the folder's place stops root too
        repo.remove(".git/gitloop")
        repo.write(".git/gitloop", "")
    before = git_files()

    repo.gitloop("next")
    assert repo.json("complete")["pointer"] == "verification"
    assert repo.json("draft")["written"] == ["docs/specs/login/evidence/verification.md"]
    assert repo.node("login", "implementation")["status"] == "pass"
    assert bool(repo.json("log", "--events", code=0)["events"]) == writable

    written = {path for path, _ in git_files().items() ^ before.items()}
    assert {"/".join(path.split("/")[:3]) for path in written} == (
        {".git/gitloop/cache", ".git/gitloop/events.jsonl", ".git/gitloop/steps"} if writable else set()
    )


def test_a_corrupt_cache_changes_nothing(repo):
    repo.gitloop("select", "--yes")
    wanted = repo.json("check", "--recompute")
    blocked, passed = b"\x05block", b"\x04pass"  # marshal puts its length before a short text
    for spoil in (lambda data: data.replace(blocked, passed), lambda data: data[:90], lambda data: b"\xff\0"):
        assert repo.json("check") == wanted
        entries = list((repo.path / ".git/gitloop/cache").glob("*/*"))
        assert any(blocked in entry.read_bytes() for entry in entries)
        for entry in entries:
            entry.write_bytes(spoil(entry.read_bytes()))
        assert repo.json("check") == wanted
