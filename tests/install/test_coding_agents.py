"""`agent install` and `agent uninstall`."""

import json

import pytest
import yaml

from gitloop.install.coding_agents.json_edits import without_comments

SETTINGS, SKILL, SHARED = ".claude/settings.json", ".claude/skills/gitloop/SKILL.md", ".agents/skills/gitloop/SKILL.md"
CODEX, COPILOT, GEMINI = ".codex/hooks.json", ".github/hooks/gitloop.json", ".gemini/settings.json"
THEIRS = {"z": "é", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}, "a": [1]}


@pytest.fixture
def repo(sandbox):
    return sandbox.empty()


def tree(repo):
    paths = (path for path in repo.path.rglob("*") if ".git" not in path.parts)
    return {
        str(path.relative_to(repo.path)): path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()
        for path in paths
    }


def states(repo, verb, name):
    return {one["path"]: one["state"] for one in repo.json("agent", verb, name, code=0)["files"]}


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("claude", [SKILL, "CLAUDE.md", SETTINGS]),
        ("codex", [SHARED, CODEX]),
        ("copilot", [SHARED, COPILOT]),
        ("gemini", [SHARED, "GEMINI.md", GEMINI]),
        ("opencode", [SHARED]),
    ],
)
def test_a_second_install_changes_nothing_and_uninstall_leaves_nothing(repo, name, files):
    assert states(repo, "install", name) == dict.fromkeys(["AGENTS.md", *files], "created")
    assert yaml.safe_load(repo.read(files[0]).split("---\n")[1])["name"] == "gitloop"
    installed = tree(repo)
    assert set(states(repo, "install", name).values()) == {"unchanged"}
    assert tree(repo) == installed
    repo.gitloop("agent", "uninstall", name)
    assert tree(repo) == {}


@pytest.mark.parametrize(
    ("indent", "bom", "newline", "end"),
    [(2, "", "\n", "\n"), (4, "\ufeff", "\r\n", "\n"), ("\t", "", "\n", ""), (None, "", "\n", "")],
)
def test_the_users_text_and_settings_survive_to_the_byte(repo, indent, bom, newline, end):
    def styled(text):
        return bom + (text + end).replace("\n", newline)

    guide = "# Ours\n\n```\n<!-- gitloop:begin -->\n@AGENTS.md\n```"
    repo.write("AGENTS.md", styled(guide))
    repo.write("CLAUDE.md", styled(guide))
    repo.write(SETTINGS, styled(json.dumps(THEIRS, indent=indent, ensure_ascii=False)))
    before = tree(repo)
    assert states(repo, "install", "claude")["CLAUDE.md"] == "updated"

    settings = json.loads(repo.read(SETTINGS).removeprefix(bom))
    assert repo.read(SETTINGS) == styled(json.dumps(settings, indent=indent, ensure_ascii=False))
    assert [*settings] == [*THEIRS] and [*settings["hooks"]] == ["Stop", "SessionStart", "PreToolUse"]
    assert [g["hooks"][0]["command"] for g in settings["hooks"]["Stop"]] == [
        "say done",
        "gitloop agent-hook stop || true",
    ]
    text = repo.read("AGENTS.md")
    assert text.startswith(styled(guide)) and "gitloop next" in text and text.count("\n") == text.count(newline)
    assert set(states(repo, "install", "claude").values()) == {"unchanged"}
    repo.gitloop("agent", "uninstall", "claude")
    assert tree(repo) == before


@pytest.mark.parametrize(
    "text",
    [
        '{\n  "permissions": { "allow": ["Read", "Grep"] },\n  "env": {}\n}\n',
        '{\n   "a": 1.0,\n\n   "b": 1e3,\n   "c": 123456789012345678901234567890,\n   "a": "\\u00e9"\n}',
        '{"hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}, "hooks": {}}',
        '{"hooks": {"Stop": [{"hooks": [{"command": "say done"}]}], "Stop": []}}',
    ],
    ids=["short arrays", "spellings", "hooks twice", "an event twice"],
)
def test_settings_that_json_would_write_otherwise_survive_to_the_byte(repo, text):
    repo.write(SETTINGS, text)
    assert states(repo, "install", "claude")[SETTINGS] == "updated"
    assert repo.read(SETTINGS).startswith(text.rstrip("]}\n"))
    repo.gitloop("agent", "uninstall", "claude")
    assert repo.read(SETTINGS) == text


def test_an_outdated_install_is_mended_in_place(repo):
    ours = '{"command": "uv run gitloop agent-hook stop", "timeout": 1.50}, '
    text = '{"hooks": {"Stop": [{"hooks": [' + ours + '{"command": "\\u00e9"}]}]}}'
    repo.write(SETTINGS, text)
    repo.write("AGENTS.md", "Top\n<!-- gitloop:begin -->\nStale\n<!-- gitloop:end -->\nBottom\n")
    repo.gitloop("agent", "install", "claude")
    assert repo.read(SETTINGS).startswith(text.replace('stop"', 'stop || true"')[:-2])
    assert "Stale" not in repo.read("AGENTS.md")
    repo.gitloop("agent", "uninstall", "claude")
    assert (repo.read(SETTINGS), repo.read("AGENTS.md")) == (text.replace(ours, ""), "Top\nBottom\n")


def test_an_older_matcher_gains_tools_but_never_for_the_users_own_handler(repo):
    ours, theirs = {"command": "uv run gitloop agent-hook pre-tool-use || true"}, {"command": "lint"}

    def groups_after_install(matcher, *handlers):
        repo.write(SETTINGS, json.dumps({"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": handlers}]}}))
        repo.gitloop("agent", "install", "claude")
        groups = json.loads(repo.read(SETTINGS))["hooks"]["PreToolUse"]
        return [(group["matcher"], group["hooks"][0]["command"]) for group in groups]

    old, new, line = "Bash|Edit|MultiEdit|Write", "Monitor|PowerShell|Shell|Delete", ours["command"]
    assert groups_after_install(old, ours) == [(f"{old}|{new}", line)]
    assert groups_after_install(".*", ours) == [(".*", line)]
    assert groups_after_install(old, theirs, ours) == [(old, "lint"), (new, line)]
    assert states(repo, "install", "claude")[SETTINGS] == "unchanged"


@pytest.mark.parametrize(
    "text",
    [
        '// Ours\n{\n  /* "hooks": { */\n  "url": "https://a/*b" // why\n}\n// The end',
        "{\r\n  // nothing yet\r\n}\r\n",
        '{\n  "hooks": {\n    "AfterAgent": [\n      {"hooks": []} // one\n      // two\n    ]\n  }\n}\n',
        '{"a": 1 // why\n}',
    ],
)
def test_the_comments_in_geminis_settings_survive_to_the_byte(repo, text):
    repo.write(GEMINI, text)
    assert states(repo, "install", "gemini")[GEMINI] == "updated"
    (handler,) = json.loads(without_comments(repo.read(GEMINI)))["hooks"]["BeforeTool"][0]["hooks"]
    assert (handler["command"], handler["timeout"]) == ("gitloop agent-hook pre-tool-use gemini || true", 10_000)
    repo.gitloop("agent", "uninstall", "gemini")
    assert repo.read(GEMINI) == text


def test_comments_that_were_put_into_gitloops_hook_outlive_it(repo):
    ours = '{"hooks": [{"command": "gitloop agent-hook stop gemini"} // one\n]/* two */ // three\n}'
    repo.write(GEMINI, '{"a": 1, "hooks": {"AfterAgent": [' + ours + "]}}")
    repo.gitloop("agent", "uninstall", "gemini")
    assert repo.read(GEMINI) == '{"a": 1 // one\n/* two */ // three\n}'


def test_doctor_names_hooks_that_are_missing_broken_or_off(sandbox):
    repo = sandbox.governed()
    repo.write("AGENTS.md", "Ours\n")
    (repo.path / "CLAUDE.md").symlink_to("AGENTS.md")
    for name in ("codex", "copilot", "gemini", "opencode"):
        repo.gitloop("agent", "install", name)
    repo.remove(CODEX)
    repo.replace(COPILOT, '"version": 1', '"version": 1, "disableAllHooks": true')
    repo.write(GEMINI, "{")
    said = repo.gitloop("doctor").out
    for part in ("hooks for codex are missing", "disableAllHooks is on", "not valid JSON", "for opencode are in place"):
        assert part in said
    assert said.count("are in place") == 1 and "claude" not in said


def test_links_stay_links(repo):
    repo.write("CLAUDE.md", "Ours\n")
    repo.write(".claude/team.json", "{}\n")
    (repo.path / "AGENTS.md").symlink_to("CLAUDE.md")
    (repo.path / SETTINGS).symlink_to("team.json")
    before = tree(repo)
    repo.gitloop("agent", "install", "claude")
    assert "gitloop next" in repo.read("CLAUDE.md") and "@AGENTS.md" not in repo.read("CLAUDE.md")
    assert "agent-hook" in repo.read(".claude/team.json")
    repo.gitloop("agent", "uninstall", "claude")
    assert tree(repo) == before

    outside = repo.write("../outside.md", "Theirs\n")
    (repo.path / "GEMINI.md").symlink_to(outside)
    assert repo.json("agent", "install", "gemini", code=2)["error"] == "not-a-file"
    assert (outside.read_text(), repo.read("CLAUDE.md")) == ("Theirs\n", "Ours\n")


@pytest.mark.parametrize(
    ("path", "content", "rule", "line"),
    [
        (SETTINGS, '{\n"a": 1 // why\n}', "bad-json", 2),
        (SETTINGS, '{"a": NaN}', "bad-json", 1),
        (SETTINGS, "[]", "bad-value", None),
        (SETTINGS, '{"hooks": {"Stop": {}}}', "bad-value", None),
        (f"{SETTINGS}/a", "", "not-a-file", None),
        ("CLAUDE.md", "a".encode("utf-16"), "encoding", 1),
        ("AGENTS.md", "a\n<!-- gitloop:begin -->\nOurs\n", "bad-markers", 2),
        ("AGENTS.md", "```\nopen\n", "bad-markers", 2),
    ],
)
def test_a_refusal_writes_nothing(repo, path, content, rule, line):
    repo.write(path, content)
    before = tree(repo)
    (finding,) = repo.json("agent", "install", "claude", code=2)["findings"]
    assert (finding["rule"], finding["line"]) == (rule, line) and path.startswith(finding["path"]) and finding["hint"]
    assert tree(repo) == before


def test_what_agents_share_stays_until_the_last_has_gone(repo):
    repo.gitloop("agent", "install", "codex")
    alone = tree(repo)
    for verb in ("install", "uninstall"):
        for name in ("gemini", "claude"):
            repo.gitloop("agent", verb, name)
    assert states(repo, "uninstall", "opencode") == {}
    assert tree(repo) == alone


def test_what_the_user_has_set_up_is_left_and_what_hides_gitloop_is_named(repo):
    repo.write("CLAUDE.md", "See @AGENTS.md for more.\n")
    repo.write(GEMINI, '{"context": {"fileName": ["AGENTS.md"]}, /* for now */ "hooksConfig": {"enabled": false}}')
    repo.write(SHARED, "Our own skill\n")
    repo.write("AGENTS.override.md", "Ours\n")
    repo.write(SETTINGS, '{"disableAllHooks": true}')
    before = tree(repo)
    wanted = {"claude": [SETTINGS], "codex": [SHARED, CODEX, "AGENTS.override.md"], "opencode": [SHARED, "CLAUDE.md"]}
    for name, paths in {**wanted, "gemini": [SHARED, GEMINI]}.items():
        assert [notice["path"] for notice in repo.json("agent", "install", name, code=0)["notices"]] == paths
    assert {path for path, content in tree(repo).items() if content and content != before.get(path)} == {
        "AGENTS.md", SKILL, SETTINGS, CODEX, GEMINI,
    }  # fmt: skip
