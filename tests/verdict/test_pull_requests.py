"""A work item that several pull requests deliver, here and in other repositories."""

import json

from tests.support import specs

ITEM = "docs/specs/login"
EVIDENCE = ("verification", "self-review", "critic-review", "security-review", "reviewer-briefing")
REMOTE = ("login", "--pr=7", "--pr-repo=acme/web")


def write_evidence(repo, loop):
    for name in EVIDENCE:
        repo.write(f"{ITEM}/pr-loops/{loop}/evidence/{name}.md", specs.ARTIFACTS[f"evidence/{name}.md"])


def deliver(repo, number, *names):
    write_evidence(repo, f"pr-{number}")
    repo.git("add", "-A")
    repo.gitloop("approve", *names, "--yes")
    repo.commit(f"Part {number}")


def held_by(repo):
    node = repo.node("login", "implementation")
    return node["status"], [finding["message"] for finding in node["findings"]]


def test_two_pull_requests_land_and_then_the_item_completes(sandbox):
    repo = sandbox.governed(config="tests: ['true']", hooks=False).open_for_code()
    repo.git("switch", "-q", "main")
    assert "git switch work/login" in repo.gitloop("start", "login", "--pr=1", "--yes", code=2).err
    repo.git("merge", "-q", "work/login")
    repo.gitloop("hooks", "install")

    for number, (old, new) in enumerate((("line_1 = 1", "line_1 = 0"), ("line_30 = 30", "line_30 = 0")), start=1):
        repo.git("switch", "-q", "main")
        assert repo.json("start", "login", f"--pr={number}", "--yes", code=0)["branch"] == f"work/login-pr-{number}"
        repo.replace("src/app.py", old, new)
        if number == 1:
            repo.commit("Code")
            assert "`gitloop approve login --pr 1`" in repo.gitloop("check", "--base=main", code=1).text
            claim = repo.json("complete")  # the branch names the loop
            assert (claim["item"], claim["pointer"]) == ("login/pr-loops/pr-1", "verification")
            assert repo.json("signoff", "-m", "A short cut", "--yes", code=1)["error"] == "wrong-loop"
        deliver(repo, number)

    repo.git("switch", "-q", "main")
    repo.gitloop("land", "login", "--pr=1")
    repo.gitloop("land", "login", "--pr=2", "--squash")
    assert repo.read("src/app.py").count(" = 0\n") == 2
    items = {item["id"]: item for item in repo.json("check", "--all")["items"]}
    assert [item["landed"] for item in items.values()] == [False, True, True]
    assert items["login"]["pointer"] == "implementation"

    repo.git("switch", "-q", "work/login")
    repo.git("merge", "-q", "main")
    repo.finish()
    repo.gitloop("land")
    repo.git("switch", "-q", "main")
    assert [item["landed"] for item in repo.json("check", "--all", code=0)["items"]] == [True] * 3
    assert repo.json("start", "login", "--pr=3", "--yes", code=1)["error"] == "item-landed"
    repo.gitloop("audit")


def test_a_pull_request_covers_its_own_change_alone_and_only_after_the_items_gates(repo):
    repo.gitloop("start", "login")
    repo.git("switch", "-q", "-c", "work/login-pr-1")
    assert repo.json("start", "--yes", code=0)["item"] == "login/pr-loops/pr-1"
    repo.write("src/one.py", "one = 1\n")
    deliver(repo, 1)
    assert "code-before-gate" in repo.gitloop("check", "--base=main", "--format=json", code=1).rules

    repo.gitloop("select", "login", "--skip=spec-chain,explainer", "--yes")
    repo.commit("Plan")
    repo.gitloop("check", "--base=main")

    repo.git("switch", "-q", "-c", "stacked")
    repo.gitloop("start", "login", "--pr=2", "--yes")
    repo.write("src/two.py", "two = 2\n")
    repo.commit("More")
    assert repo.node("login", "pr-approval", "--pr=1")["status"] == "pass"
    found = repo.json("check", "--base=main", code=1)["findings"]
    assert [(finding["rule"], finding["path"]) for finding in found] == [("unapproved-change", "src/two.py")]

    deliver(repo, 2, "--pr=2")
    repo.gitloop("check", "--base=main")
    assert repo.json("reject", "--pr=2", "-m", "Name it better", "--yes", code=0)["pointer"] == "implementation"
    assert repo.node("login", "self-review", "--pr=2")["findings"][0]["rule"] == "review-reopened"


def test_the_item_waits_for_each_started_loop_and_each_declared_repository(repo):
    repo.gitloop("start", "login")
    repo.gitloop("select", "--skip=spec-chain,explainer", "--yes")
    assert held_by(repo) == ("pass", [])

    assert repo.json("repos", "acme/web", "ACME/Web", code=0)["repos"] == ["acme/web"]
    assert held_by(repo) == ("wait", ["acme/web is declared and has no pull request yet"])
    started = repo.json("start", *REMOTE, "--yes", code=0)
    assert started["next"]["command"] == "gitloop complete login --pr 7 --pr-repo acme/web --node implementation"
    assert held_by(repo) == ("wait", ["pull request acme/web#7 is at verification"])

    state = f"{ITEM}/pr-loops/acme__web/pr-7/work-item-state.json"
    sound = repo.read(state)
    repo.write(state, json.dumps({**json.loads(sound), "pointer": "complete"}))
    assert held_by(repo) == ("wait", ["pull request acme/web#7 is at verification"])
    repo.write(state, "{")
    assert held_by(repo)[1][0].startswith("pull request acme/web#7 cannot be read")
    repo.write(state, sound)

    repo.write("src/app.py", "local = True\n")
    write_evidence(repo, "acme__web/pr-7")
    repo.gitloop("approve", *REMOTE, "--yes")
    assert held_by(repo) == ("pass", [])
    repo.commit()
    assert repo.gitloop("check", "--base=main", "--format=json", code=1).rules == {"unapproved-change"}

    repo.gitloop("start", "login", "--pr=8", "--yes")
    assert f"delete {ITEM}/pr-loops/pr-8/" in repo.gitloop("complete", code=1).out
    repo.remove(f"{ITEM}/pr-loops/pr-8")
    assert held_by(repo) == ("pass", [])

    repo.replace(f"{ITEM}/work-item-state.json", '"acme/web"', '"../web"')
    assert held_by(repo)[0] == "block"
    assert repo.json("repos", "--clear", code=0)["repos"] == []


def test_what_cannot_name_a_pull_request_loop_is_refused(repo):
    repo.gitloop("start", "login")
    repo.git("remote", "add", "origin", "git@example.com:acme/api.git")
    repo.gitloop("start", *REMOTE, "--yes")
    for error, arguments in (
        ("usage", ("next", "login", "--pr-repo=acme/web")),
        ("usage", ("start", "other", "--loop=pr", "--yes")),
        ("unknown-item", ("next", "login", "--pr=9")),
        ("bad-repository", ("start", "login", "--pr=1", "--pr-repo=../web", "--yes")),
        ("bad-repository", ("start", "login", "--pr=1", "--pr-repo=Acme/API", "--yes")),
        ("bad-repository", ("repos", "acme/web", "acme/api")),
        ("bad-repository", ("repos", "login", "web")),
        ("item-exists", ("start", "login", "--pr=1", "--pr-repo=Acme/Web", "--yes")),
        ("not-skippable", ("skip", *REMOTE, "--node=security-review", "--reason=Small", "--yes")),
    ):
        assert repo.json(*arguments)["error"] == error, arguments
    repo.be("alice", key=False)
    assert repo.json("start", "login", "--pr=1", "--yes", code=2)["error"] == "no-signing-key"
    assert [path.name for path in (repo.path / ITEM / "pr-loops").iterdir()] == ["acme__web"]
    write_evidence(repo, "pr-1")
    assert repo.json("check", "login", "--pr=1", code=1)["items"][0]["findings"][0]["rule"] == "loop-unsigned"
