"""`agent-hook`, fed the JSON that Claude Code documents."""

import json
import shutil

import pytest

from tests.support.flows import Poem

NAMES = {"session-start": "SessionStart", "pre-tool-use": "PreToolUse", "stop": "Stop"}
BYPASS = {"tool_name": "Bash", "tool_use_id": "t", "tool_input": {"command": "git commit -n"}}
FOLDER = "docs/specs/login"


@pytest.fixture
def repo(sandbox):
    """With an item whose requirements are due, and unwritten."""
    repo = sandbox.governed(hooks=False)
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", "--skip=brainstorming")
    return repo


def payload(folder, event, **more):
    common = {"session_id": "s", "transcript_path": "t.jsonl", "cwd": str(folder), "hook_event_name": NAMES[event]}
    extra = {"session-start": {"source": "startup"}, "pre-tool-use": BYPASS, "stop": {"stop_hook_active": False}}
    return json.dumps({**common, **extra[event], "unknown": 1, **more})


def hook(repo, event, env=None, **more):
    """Started outside the repository, so that only `cwd` can lead to it."""
    result = repo.gitloop("agent-hook", event, stdin=payload(repo.path, event, **more), cwd="..", env=env)
    assert result.err == ""
    return result.json if result.out else None


def refusal(repo, tool, **tool_input):
    answer = hook(repo, "pre-tool-use", tool_name=tool, tool_input=tool_input)
    if answer is None:
        return ""
    answer = answer["hookSpecificOutput"]
    assert (answer["hookEventName"], answer["permissionDecision"]) == ("PreToolUse", "deny")
    return answer["permissionDecisionReason"]


def test_a_session_starts_with_what_is_due_and_no_hook_touches_the_working_tree(repo):
    def files():
        return {path: path.stat().st_mtime_ns for path in repo.path.rglob("*") if ".git" not in path.parts}

    before = files()
    answer = hook(repo, "session-start", cwd=str(repo.path / "src"))["hookSpecificOutput"]
    assert answer["hookEventName"] == "SessionStart"
    assert hook(repo, "stop") and hook(repo, "pre-tool-use")
    assert files() == before
    assert repo.gitloop("next").out.strip() in answer["additionalContext"]


def test_the_stop_gate_minds_the_first_unmet_node_up_to_the_pointer(repo):
    answer = hook(repo, "stop")
    assert answer["decision"] == "block" and f"write {FOLDER}/requirements.md" in answer["reason"]
    assert hook(repo, "stop", env={"GITLOOP_UNDER_RUN": "1"}) is None
    assert hook(repo, "stop", permission_mode="plan") is None

    repo.draft("login", "requirements.md")
    assert hook(repo, "stop") is None  # the design is unwritten, but lies ahead
    repo.gitloop("complete")
    assert hook(repo, "stop") is None  # a person approves
    repo.remove(f"{FOLDER}/requirements.md")
    assert "login is at requirements-definition" in hook(repo, "stop")["reason"]

    repo.draft("login", "requirements.md")
    repo.replace(f"{FOLDER}/work-item-state.json", '"pointer": "requirements-approval"', '"pointer": "design"')
    assert hook(repo, "stop") is None  # the design is blocked, but the wait comes first
    repo.gitloop("force", "--to=test-planning", "--reason=A spike", "--yes")
    assert "login is at test-planning" in hook(repo, "stop")["reason"]

    repo.write(f"{FOLDER}/work-item-state.json", "{")
    assert hook(repo, "stop") is None
    repo.remove(f"{FOLDER}/work-item-state.json")
    assert hook(repo, "stop") is None


def test_an_item_that_is_only_in_flight_holds_no_one(repo):
    repo.commit()
    repo.git("switch", "-qC", "main")
    assert hook(repo, "stop") is None
    assert "No work item is in hand" in hook(repo, "session-start")["hookSpecificOutput"]["additionalContext"]
    repo.git("worktree", "add", "-q", "../linked", "work/login")
    assert hook(repo, "stop", cwd=str(repo.path / "../linked"))["decision"] == "block"


def test_a_cycles_stage_holds_the_agent_until_a_person_stops_the_cycle(sandbox):
    repo = Poem.started(sandbox)
    assert "`gitloop complete fog --stage forge`" in hook(repo, "stop")["reason"]
    repo.gitloop("cycle", "stop", "--yes")
    assert hook(repo, "stop") is None


def test_the_stop_gate_gives_up(repo):
    def turn(stops):
        return [bool(hook(repo, "stop", stop_hook_active=count > 0)) for count in range(stops)]

    assert turn(5) == [True, True, True, False, False]
    assert turn(2) == [True, True]
    repo.remove(".git/gitloop")
    repo.write(".git/gitloop", "")  # a file in the folder's place stops root too
    assert turn(2) == [True, False]


def test_a_refusal_says_why_and_a_pass_says_nothing(repo):
    assert refusal(repo, "Bash", command="git commit -anm x && gitloop approve -y") == (
        "gitloop: refused\n"
        "  `git commit -n` skips the git hooks       [hook-bypass]\n"
        "  `gitloop approve` is a person's decision  [human-verb]\n"
        "hint: leave the hooks on and mend what they report; `gitloop next` says what is due\n"
        "hint: tell the user what is ready, and give them the command to run in their own terminal"
    )
    assert refusal(repo, "Bash", command="git commit -m x > log") == ""
    assert refusal(repo, "Read", file_path=f"{repo.path}/{FOLDER}/WORK.md") == ""


def test_files_that_only_gitloop_writes(repo):
    (repo.path / "link").symlink_to(f"{FOLDER}/work-item-state.json")
    repo.git("worktree", "add", "-q", "../linked", "main")
    edits = {
        "[managed-file]": [
            f"{FOLDER}/records/a.yaml",
            f"src/../{FOLDER}/WORK.md",
            "link",
            f"../linked/{FOLDER}/WORK.md",
        ],
        "[hook-bypass]": [".git/hooks/pre-commit", ".git/config", ".git/gitloop/hooks/pre-push", "../home/.gitconfig"],
        "": [f"{FOLDER}/design.md", "src/records/a.yaml", f"tests/{FOLDER}/WORK.md", ".github/hooks/a"],
    }
    lines = {
        "[managed-file]": [f"sed -i s/a/b/ {FOLDER}/WORK.md", f"rm -r {FOLDER}/records", f"cp WORK.md {FOLDER}"],
        "[hook-bypass]": [
            "cd .git && rm hooks/*", "chmod -x .git/hooks/a", "echo >.git/hooks/a", "mv .git/hooks x",
            'rm "$(git rev-parse --git-path hooks)/a"', "find .git/hooks -type f -delete", "cp a .git/hooks/",
        ],
        "": ["cp .git/hooks/a b; sed p .git/config", "(cd .git); rm -r hooks", f"rm {FOLDER}/work-item-state.json"],
    }  # fmt: skip
    for rule in edits:
        reasons = {path: refusal(repo, "Write", file_path=f"{repo.path}/{path}") for path in edits[rule]}
        reasons |= {line: refusal(repo, "Bash", command=line) for line in lines[rule]}
        assert [key for key, reason in reasons.items() if not (rule in reason if rule else reason == "")] == []


def test_nothing_that_is_broken_traps_the_agent(repo, sandbox):
    plain, broken = sandbox.empty("plain"), sandbox.governed("broken", config="base: [", hooks=False)
    for event in NAMES:
        folders = (plain.path, broken.path, sandbox.root, sandbox.root / "gone")
        for folder in folders:
            assert repo.gitloop("agent-hook", event, stdin=payload(folder, event)).out == ""
    for text in ("", "{", "[]", '{"cwd": 1}', "\udcff"):
        assert repo.gitloop("agent-hook", "stop", stdin=text).out == ""
    for arguments in ([], ["later"], ["stop", "--later"]):
        result = repo.gitloop("agent-hook", *arguments, stdin=payload(repo.path, "stop"))
        assert result.out == "" and "it takes one of" in result.err
    for odd in (None, {}, {"command": 1}):
        text = payload(repo.path, "pre-tool-use", tool_input=odd)
        assert repo.gitloop("agent-hook", "pre-tool-use", stdin=text).out == ""


def test_the_installed_lines_work_without_click_and_outlive_a_missing_or_older_gitloop(repo, sandbox):
    repo.gitloop("agent", "install", "claude")
    hooks = json.loads(repo.read(".claude/settings.json"))["hooks"]
    older = repo.write("../older/gitloop", "#!/bin/sh\necho 'Error: no such command' >&2\nexit 2\n")
    older.chmod(0o755)
    for event, name in NAMES.items():
        line, text = (shutil.which("sh"), "-c", hooks[name][0]["hooks"][0]["command"]), payload(repo.path, event)
        result = repo.run(*line, stdin=text, env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert result.json and " gitloop.cli.agent_hook\n" in result.err and " click\n" not in result.err
        for folder in (older.parent, sandbox.root / "home"):
            assert repo.run(*line, stdin=text, env={"PATH": str(folder)}).out == ""


def test_an_agent_may_start_a_free_loop_and_sign_for_none(sandbox):
    repo = sandbox.governed(config="defaultLoop: spec\nfreeLoops: [bugfix]", hooks=False)
    for loop in ("bugfix", "pdlc-bugfix-loop"):
        assert refusal(repo, "Bash", command=f"gitloop start typo --loop {loop}") == ""
    for more in ("--loop adhoc", "--loop bugfix --yes", "--loop bugfix --loop adhoc", "--loop $NAME"):
        assert "[human-verb]" in refusal(repo, "Bash", command=f"gitloop start typo {more}")
    both = "gitloop start a --loop bugfix && gitloop start b --loop adhoc"
    assert "--loop adhoc" in refusal(repo, "Bash", command=both)

    repo.gitloop("start", "door")
    repo.write("docs/specs/door/spec.md", "It opens.\n")
    repo.gitloop("approve", "--yes")
    repo.remove("docs/specs/door/work-item-state.json")
    assert "[needs-confirmation]" in repo.gitloop("start", "door", "--loop", "bugfix", stdin="y\n", code=2).text
