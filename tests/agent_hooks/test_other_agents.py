"""The hooks that `agent install` writes, run as Codex, Gemini, Copilot and Cursor run them, with each one's JSON."""

import json
import re
import shutil

import pytest

from gitloop.agent_hooks.events import read_event
from gitloop.agent_hooks.tool_gate import intent_of
from gitloop.agents.own_hooks import Moment

CLAUDE, CODEX = ".claude/settings.json", ".codex/hooks.json"
COPILOT, GEMINI = ".github/hooks/gitloop.json", ".gemini/settings.json"
WORK = "docs/specs/login/WORK.md"
BYPASS = {"command": "git commit -n"}
PATCH = """*** Begin Patch
*** Add File: new.py
+*** Delete File: quoted
  *** Delete File: old.py\r
*** Update File: a b.py
*** Move to: ../c.py
@@
-a
+b
*** End Patch
"""


@pytest.fixture
def repo(sandbox):
    """With an item whose requirements are due, and unwritten."""
    repo = sandbox.governed(hooks=False)
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", "--skip=brainstorming")
    return repo


def fire(repo, files, event, env=None, **fields):
    """The answers of every hook in these files that the event matches."""
    message = {"hook_event_name": event, "cwd": str(repo.path), "session_id": "s", **fields}
    entries = [entry for path in files for entry in json.loads(repo.read(path))["hooks"][event]]
    matching = [entry for entry in entries if re.fullmatch(entry.get("matcher", ".*"), fields.get("tool_name", ""))]
    lines = [one.get("command") or one["bash"] for entry in matching for one in entry.get("hooks", [entry])]
    assert lines
    results = [repo.run(shutil.which("sh"), "-c", line, stdin=json.dumps(message), env=env) for line in lines]
    return [result.json for result in results if result.out]


def test_codex_gets_only_the_keys_of_its_schema(repo):
    repo.gitloop("agent", "install", "codex")
    (start,) = fire(repo, [CODEX], "SessionStart", source="startup")
    assert [*start] == ["hookSpecificOutput"] and "login is at" in start["hookSpecificOutput"]["additionalContext"]
    patch = {"command": PATCH.replace("../c.py", WORK)}
    (denial,) = fire(repo, [CODEX], "PreToolUse", tool_name="apply_patch", tool_input=patch)
    assert [*denial] == ["hookSpecificOutput"]
    assert "[managed-file]" in denial["hookSpecificOutput"]["permissionDecisionReason"]
    assert fire(repo, [CODEX], "PreToolUse", tool_name="apply_patch", tool_input={"command": PATCH}) == []
    (stop,) = fire(repo, [CODEX], "Stop", stop_hook_active=False)
    assert [*stop] == ["decision", "reason"] and stop["decision"] == "block"


def test_gemini_is_denied_at_the_top_level(repo):
    repo.gitloop("agent", "install", "gemini")
    (start,) = fire(repo, [GEMINI], "SessionStart", timestamp="t")
    assert "login is at" in start["hookSpecificOutput"]["additionalContext"]
    removal = {"command": "rm -r hooks", "dir_path": ".git"}
    for tool, given in (("run_shell_command", removal), ("write_file", {"file_path": WORK})):
        (denial,) = fire(repo, [GEMINI], "BeforeTool", timestamp="t", tool_name=tool, tool_input=given)
        assert denial["decision"] == "deny" and denial["reason"].startswith("gitloop: refused")
    assert fire(repo, [GEMINI], "AfterAgent", timestamp="t", stop_hook_active=False)[0]["decision"] == "block"


def test_copilot_is_answered_through_either_file_and_only_once_through_both(repo, sandbox):
    def stops(files, count):
        return [len(fire(repo, files, "Stop", timestamp="t", stop_hook_active=n > 0)) for n in range(count)]

    repo.gitloop("agent", "install", "claude")
    assert stops([CLAUDE], 1) == [1]
    repo.gitloop("agent", "install", "copilot")
    both = [COPILOT, CLAUDE]
    (start,) = fire(repo, both, "SessionStart", timestamp="t")
    assert "login is at" in start["additionalContext"]
    denials = fire(repo, both, "PreToolUse", timestamp="t", tool_name="Bash", tool_input=BYPASS)
    assert [denial["permissionDecision"] for denial in denials] == ["deny", "deny"]
    assert stops(both, 4) == [1, 1, 1, 0]
    assert fire(repo, [CLAUDE], "Stop", permission_mode="default", stop_hook_active=False)  # Claude Code itself

    without_gitloop = {"PATH": str(sandbox.root / "home")}
    assert fire(repo, both, "PreToolUse", without_gitloop, tool_name="Bash", tool_input=BYPASS) == []
    repo.replace(COPILOT, '"version": 1', '"version": 1, "disableAllHooks": true')
    assert stops([CLAUDE], 1) == [1]


def test_cursor_is_answered_through_claudes_file(repo):
    def cursor(event, **fields):
        common = {"cwd": "", "session_id": None, "conversation_id": "c", "workspace_roots": [str(repo.path)]}
        return fire(repo, [CLAUDE], event, cursor_version="3", **common, **fields)

    repo.gitloop("agent", "install", "claude")
    assert "login is at" in cursor("SessionStart")[0]["additional_context"]
    assert cursor("PreToolUse", tool_name="Shell", tool_input=BYPASS)[0]["permission"] == "deny"
    assert cursor("Stop", status="completed", loop_count=0)[0]["decision"] == "block"
    assert cursor("Stop", status="aborted", loop_count=0) == []


def test_an_agents_settings_are_guarded_while_they_hold_the_hooks(repo):
    def refused(line):
        answers = fire(repo, [CLAUDE], "PreToolUse", tool_name="Monitor", tool_input={"command": line})
        reasons = "".join(answer["hookSpecificOutput"]["permissionDecisionReason"] for answer in answers)
        return set(re.findall(r"(\S+) holds gitloop's hooks", reasons))

    every = f"echo > {CLAUDE}; rm -r .codex; sed -i /a/d {GEMINI}; mv .github/hooks/* /tmp"
    repo.write(GEMINI, "{}")
    repo.gitloop("agent", "install", "claude")
    assert refused(every) == {CLAUDE}
    for name in ("codex", "copilot", "gemini"):
        repo.gitloop("agent", "install", name)
    assert refused(every) == {CLAUDE, CODEX, COPILOT, GEMINI}
    assert not refused(f"cp {CODEX} a; rm -r .github/workflows .claude/skills; find . -name '*.pyc' -delete")


PATCHED = [("/r/s/new.py", False), ("/r/s/old.py", True), ("/r/s/a b.py", False), ("/r/c.py", False)]


@pytest.mark.parametrize(
    ("tool", "given", "writes"),
    [
        ("apply_patch", {"command": PATCH}, PATCHED),
        ("Edit", PATCH, PATCHED),
        ("Edit", {"input": PATCH}, PATCHED),
        ("Bash", {"command": f"cd /r && cd s && apply_patch <<'EOF'\n{PATCH}EOF"}, PATCHED),
        ("Bash", {"command": f"applypatch '{PATCH}'"}, PATCHED),
        ("Bash", {"command": f"cat <<'EOF' | apply_patch\n{PATCH}EOF"}, PATCHED),
        ("Bash", {"command": f"cat <<'EOF'\n{PATCH}EOF"}, []),
        (
            "Bash",
            {"command": "git -C .. rm -r a; git mv b c; git add d"},
            [("/r/a", True), ("/r/s/c", False), ("/r/s/b", True)],
        ),
        ("Write", {"path": "/a", "file_text": PATCH}, [("/a", False)]),
        ("Edit", {"command": "view", "path": "/a"}, []),
        ("replace", {"file_path": "a"}, [("/r/s/a", False)]),
        ("Delete", {"file_path": "/a"}, [("/a", True)]),
        ("Monitor", {"ws": {"url": "a"}}, []),
    ],
)
def test_the_files_that_a_call_changes(tool, given, writes):
    message = json.dumps({"cwd": "/r/s", "tool_name": tool, "tool_input": given})
    call = read_event(Moment.TOOL, None, message.encode()).call
    assert (intent_of(call).writes if call else []) == writes
