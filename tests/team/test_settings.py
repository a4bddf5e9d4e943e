"""A mistake in a team's settings names its line and the mend; a signer is told what a change of them gives up."""

import pytest

CONFIG, SIGNERS = ".gitloop/config.yaml", ".gitloop/allowed_signers"
A, B, C, BOT = (f"{name}@example.com" for name in ("alice", "bob", "carol", "mallory"))

# The settings start on line 4.
MISTAKES = [
    ("teams: [devs]", 4, "needs a mapping", "key: value"),
    ("teams:\n  devs: []", 5, "`devs` is empty", "list its people"),
    (f"teams:\n  devs: [{A}]\n  Devs: [{B}]", 6, "given twice", "keep one"),
    (f"teams:\n  devs: [{A}]\n  all: [devs]", 6, "`devs` is a team", "list that team's people"),
    (f"teams:\n  devs:\n    - {A}\n    - bob@exmaple.com", 7, "is not in", f"did you mean `{B}`"),
    (f"teams:\n  {B}: [{A}]", 5, "both a team and a signer", "another name"),
    (f"owners:\n  - signers: [{A}]", 5, "has no `paths`", "add `paths:`"),
    (f"owners:\n  - paths: [src/]\n    signer: [{A}]", 6, "unknown key", "did you mean `signers`"),
    ("owners:\n  - paths: [src/]", 5, "no `signers` and no `quorum`", "add `signers"),
    ("owners:\n  - paths: [src/]\n    signers: []", 6, "is empty", "list the people"),
    ("owners:\n  - paths: []\n    quorum: 2", 5, "is empty", "list the paths"),
    ("owners:\n  - paths: ['!src/']\n    quorum: 2", 5, "not a glob", "`!` is not read"),
    ("owners:\n  - paths: [src/]\n    quorum: 0", 6, "1 or more", "digits"),
    (f"owners:\n  src/: [{A}]", 5, "needs a list", "- item"),
    (f"teams: {{devs: [{A}]}}\nowners:\n  - {{paths: [src/], signers: [devs], quorum: 2}}", 6, "quorum of 2", "lower"),
    (f"teams: {{devs: [{A}]}}\nowners:\n  - {{paths: [src/], signers: [dev]}}", 6, "is no team", "mean `devs`"),
    ("owners:\n  - {paths: [src/], quorum: 5}", 5, "can use 4", "lower the quorum"),
    (f"robots: {{{BOT}: [x]}}\nowners:\n  - {{paths: [src/], quorum: 4}}", 6, "can use 3", "lower the quorum"),
    ("codeowners: gitlub", 4, "needs one of", "did you mean"),
    ("codeowners: true", 4, "no CODEOWNERS", "commit one"),
    ("handles:\n  '@al': alice", 5, "is no team", f"`{A}`"),
    ("handles:\n  '@al':", 5, "is empty", "give the person"),
    (f"handles:\n  @al: {A}", 5, "cannot start", "quotes"),
    ("robots: [bot]", 4, "needs a mapping", "key: value"),
    (f"robots:\n  {BOT}: []", 5, "is empty", "list the paths"),
    ("robots:\n  bot@example.org: [x]", 5, "is not in", "signers add"),
    (f"robots: {{{BOT}: [x]}}\napproval:\n  signers: [{A}, {BOT}]", 6, "is a robot", "take it out"),
    (f"robots: {{{BOT}: [x]}}\nteams:\n  devs: [{BOT}]", 6, "is a robot", "take it out"),
    ("signoff: 200", 4, "needs a mapping", "key: value"),
    ("signoff:\n  maxLines: many", 5, "whole number", "digits"),
    ("signoff:\n  max_lines: 5", 5, "unknown key", "did you mean `maxLines`"),
    ("guard: []", 4, "is empty", "take `guard` out"),
    ("codeowners: true\nspecDir: docs/CODEOWNERS", 5, "is part of the policy", "a folder of its own"),
    ("tests:\n  - paths: [src/]", 5, "has no `run`", "add `run:`"),
    ("tests:\n  - run: make\n    path: [src/]", 6, "unknown key", "did you mean `paths`"),
]


def test_a_mistake_names_its_line_and_the_mend(team):
    repo = team("")
    head = repo.read(CONFIG).rstrip("\n")
    for settings, line, message, hint in MISTAKES:
        repo.write(CONFIG, f"{head}\n{settings}\n")
        [finding] = repo.json("graph", "lint")["findings"]
        assert (finding["path"], finding["line"]) == (CONFIG, line), (settings, finding)
        assert message in finding["message"], (settings, finding)
        assert hint in finding["hint"], (settings, finding)


@pytest.mark.parametrize(
    ("files", "path", "line", "said"),
    [
        ({"CODEOWNERS": f"* {A}\n/src/ @al @org/devs\n"}, "CODEOWNERS", 2, "`@org/devs` maps to no one"),
        ({"CODEOWNERS": "* dave@example.com\n"}, "CODEOWNERS", 1, "maps to no one"),
        ({"CODEOWNERS": f"* {BOT}\n"}, "CODEOWNERS", 1, "maps to no one"),
        ({".github/CODEOWNERS": "\n!src/ @al\n"}, ".github/CODEOWNERS", 2, "GitHub skips this line"),
        ({".gitlab/CODEOWNERS": "[Two][2]\n* @al\n"}, ".gitlab/CODEOWNERS", 2, "needs 2 of the listed people"),
        ({"CODEOWNERS": "* @al\n", ".gitlab-ci.yml": ""}, CONFIG, 4, "could be for either"),
        ({"CODEOWNERS": "* @al\n".encode("utf-16")}, "CODEOWNERS", 1, "UTF-16"),
    ],
)
def test_a_codeowners_that_would_not_do_its_job_cannot_be_committed(team, files, path, line, said):
    repo = team(f"codeowners: true\nhandles: {{al: {A}}}\nrobots: {{{BOT}: [x]}}", {"docs/CODEOWNERS": "* @al\n"})
    repo.remove("docs/CODEOWNERS")
    for name, text in files.items():
        repo.write(name, text)
    repo.git("add", "-A")
    [finding] = repo.json("graph", "lint")["findings"]
    assert (finding["path"], finding["line"]) == (path, line)
    assert said in repo.gitloop("signoff", "-m", "x", "--yes").text
    assert said in repo.commit(code=1).text


def test_a_pilot_maps_only_its_own_owners(team):
    repo = team("guard: [src/auth/]\ncodeowners: true", {"CODEOWNERS": f"/src/ @others\n/src/auth/ @auth\n/a {A}\n"})
    assert [finding["message"] for finding in repo.json("graph", "lint")["findings"]] == ["`@auth` maps to no one"]


def test_a_robots_key_is_no_persons_too(team):
    repo = team(f"robots: {{{BOT}: [x]}}")
    for names in (f"{BOT},dave@example.com", "*@example.com"):
        repo.git("restore", SIGNERS)
        repo.replace(SIGNERS, BOT, names)
        assert [(one["rule"], one["line"]) for one in repo.json("graph", "lint")["findings"]] == [("bad-signer", 4)]


def test_a_glob_that_matches_nothing_is_pointed_out(team):
    repo = team(
        f"guard: [src/]\nowners:\n  - {{paths: ['*.py'], signers: [{A}]}}\n  - {{paths: [deps.lock], quorum: 2}}"
    )
    assert [(one["rule"], one["line"]) for one in repo.json("graph", "lint")["notices"]] == [
        ("glob-misses", 6),
        ("glob-misses", 7),
        ("policy-unowned", None),
    ]


def test_so_is_a_line_of_the_codeowners_and_an_owner_who_could_not_be_replaced(team):
    text = f"* {A}\n/src/ {B}\n/src/atuh/ {B}\n./src/ {B}\n/src/@bob\n*.{{py,js}} {B}\n"
    notices = team("codeowners: true", {"CODEOWNERS": text}).json("graph", "lint")["notices"]
    expected = [*(("glob-misses", line) for line in (3, 4, 5, 6)), ("no-spare-owner", 1)]
    assert [(one["rule"], one["line"]) for one in notices] == expected


def test_init_and_doctor_say_when_a_codeowners_is_not_enforced(sandbox):
    repo = sandbox.empty()
    repo.write(".github/CODEOWNERS", "* @al\n")
    repo.commit()
    assert "[codeowners-unread]" in repo.gitloop("init", "--unsigned").text
    assert ".github/CODEOWNERS is not enforced" in repo.gitloop("doctor", code=None).text
    repo.write(CONFIG, repo.read(CONFIG) + "codeowners: false\n")
    assert "CODEOWNERS" not in repo.gitloop("doctor", code=None).text


STRICT = f"""teams: {{devs: [{A}, {B}]}}
owners: [{{paths: [src/], signers: [devs]}}]
codeowners: true
robots: {{{BOT}: [deps.lock]}}
signoff: {{maxLines: 50, exclude: [migrations/]}}
guard: [src/, deps.lock]
tests: ['true']
protected: ['release/*']
approval: {{quorum: 2}}"""
EDITS = [
    (CONFIG, "quorum: 2", "quorum: 1", ["approval"]),
    (CONFIG, "quorum: 2}", "quorum: 2}\nsignatures: off", ["signatures"]),
    (CONFIG, f"{A}, {B}]", f"{A}, {B}, {C}]", ["owners"]),
    (CONFIG, "paths: [src/]", "paths: [src/auth/]", ["owners"]),
    (CONFIG, "codeowners: true", "codeowners: false", ["codeowners"]),
    ("CODEOWNERS", "\n", "\nlogin.py\n", ["codeowners"]),
    (CONFIG, "[deps.lock]}", "[deps.lock, src/]}", ["robots"]),
    (CONFIG, f"robots: {{{BOT}: [deps.lock]}}", "", ["robots"]),
    (CONFIG, "maxLines: 50", "maxLines: 51", ["signoff"]),
    (CONFIG, "[migrations/]", "[]", ["signoff"]),
    (CONFIG, "[src/, deps.lock]", "[src/]", ["guard"]),
    (CONFIG, "['true']", "[]", ["tests"]),
    (CONFIG, "['release/*']", "[]", ["protected"]),
    (CONFIG, "quorum: 2", "quorum: 3", []),
    (CONFIG, f"{A}, {B}]", f"{A}]", []),
    (CONFIG, "guard: [src/, deps.lock]\n", "# all of it\n\n", []),
    ("CODEOWNERS", "/src/auth/", f"/deps.lock {B}\n/src/auth/", []),
]


def shown(repo, rule):
    """What a person reads before they are asked."""
    repo.git("add", "-A")
    text = repo.gitloop("signoff", "-m", "x", "--yes").text
    repo.git("reset", "-q", "--hard")
    return [
        row.partition("  [")[0].removeprefix("warning: ").strip() for row in text.splitlines() if f"[{rule}]" in row
    ]


def test_a_signer_is_told_what_a_change_loosens(team):
    repo = team(STRICT, {"CODEOWNERS": f"/src/auth/ {C}\n"})
    for path, old, new, settings in EDITS:
        repo.replace(path, old, new)
        assert [row.rpartition("(`")[2][:-2] for row in shown(repo, "loosens-policy")] == settings, new


def test_a_signer_is_told_whose_key_a_change_takes_away(sandbox):
    repo = sandbox.governed(signers=("alice", "bob"))
    repo.replace(SIGNERS, sandbox.signer_line("bob"), "")
    [row] = shown(repo, "removes-key")
    assert row.startswith(f"this change takes away {B}'s key SHA256:")
    assert row.endswith("and leaves them none")
    repo.replace(SIGNERS, sandbox.signer_line("bob"), sandbox.signer_line("carol").replace(C, B))
    assert shown(repo, "loosens-policy")[0].endswith(f"may sign as {B}")


def test_a_sole_signer_is_not(sandbox):
    repo = sandbox.governed()
    repo.write(CONFIG, repo.read(CONFIG) + "enforce: warn\n")
    assert shown(repo, "loosens-policy") == []
