"""What a release has stored, every later one opens. When a test here fails, mend gitloop and leave the fixture."""

import hashlib
import json
import re
from pathlib import Path

import pytest
import yaml

from gitloop.trust.records import Kind
from tests.support.stored import restore, verdicts

FIXTURES = Path(__file__).parents[1] / "fixtures"
V1 = FIXTURES / "v1"
V1_DIGEST = "e9de8d1447838978bb4e43ad52b8833ff787922ef5572524742cac075a850b87"
RENAMED = FIXTURES / "v1-rename"
RENAMED_DIGEST = "54b8eaea0e16e5e195a44ed792caf15d4ff7014a5b1d8315f1b003525a668f73"


@pytest.fixture
def stored(sandbox):
    return restore(sandbox, V1)


@pytest.fixture
def taken_over(stored):
    """The fixture has no private key, so a new one is put on the base, as a host's administrator could."""
    stored.git("worktree", "add", "-q", "../base", "main")
    with (stored.sandbox.root / "base/.gitloop/allowed_signers").open("a") as signers:
        signers.write(stored.sandbox.signer_line("alice"))
    stored.git("commit", "-qam", "Add a signer", "--no-verify", cwd="../base")
    stored.git("worktree", "remove", "../base")
    stored.git("tag", "handover", "main")
    return stored


@pytest.mark.parametrize(("fixture", "digest"), [(V1, V1_DIGEST), (RENAMED, RENAMED_DIGEST)])
def test_the_fixture_is_as_its_release_wrote_it(fixture, digest):
    assert hashlib.sha256(b"".join(path.read_bytes() for path in sorted(fixture.glob("[!.]*")))).hexdigest() == digest


def test_some_fixture_holds_each_kind_of_record():
    text = "".join(path.read_text("utf-8") for path in FIXTURES.glob("v*/[!.]*"))
    assert set(re.findall(r"records/\w{26}-(\w+)\.yaml", text)) == set(Kind)


def assert_same_verdicts(stored, fixture):
    expected, found = yaml.safe_load((fixture / "verdicts.yaml").read_bytes()), verdicts(stored)
    # A shipped loop may gain a node that an item in flight goes round.
    for place, ruling in expected.items():
        for name, item in ruling["items"].items():
            nodes = found[place]["items"][name]["nodes"]
            found[place]["items"][name]["nodes"] = {k: v for k, v in nodes.items() if k in item["nodes"] or v != "skip"}
    assert found == expected


def test_stored_renames_still_carry(sandbox):
    stored = restore(sandbox, RENAMED)
    assert_same_verdicts(stored, RENAMED)
    assert stored.node("entry", "design-approval")["note"] == "approved by alice@example.com"
    assert stored.json("audit", code=0)["landed"] == 1


def test_the_verdicts_are_the_same_and_the_audit_passes(stored):
    assert_same_verdicts(stored, V1)
    audit = stored.json("audit", code=0)
    assert (audit["landed"], audit["unsignedStretches"], audit["notices"]) == (3, 0, [])
    assert audit["delegated"] == 1
    stored.gitloop("graph", "lint")


def test_the_logs_and_ledgers_are_read(stored):
    entries = stored.json("log", "login", code=0)["entries"]
    signed = [entry["kind"] for entry in entries if entry["type"] == "record" and entry["trusted"]]
    assert signed == ["select", "skip", "reject", "approve", "approve", "approve", "attest", "approve"]
    state = json.loads(stored.read("docs/specs/login/work-item-state.json"))
    assert state["completions"] and len(entries) == len(signed + state["transitions"] + state["completions"])
    events = [json.loads(line) for line in stored.read(".git/gitloop/events.jsonl").splitlines()]
    assert stored.json("log", "login", "--events")["events"] == [one for one in events if one["item"] == "login"]
    assert stored.gitloop("memory", "neighbours", "word", "fog").out == "word fog -rhymes-> word bog\n"
    [feedback] = stored.json("feedback", "list", code=0)["items"]
    assert [move["state"] for move in feedback["history"]] == ["resolved", "actioned", "open"]
    tasks = stored.json("batch", "status", code=0)["runs"][0]["tasks"]
    assert {task["id"]: task["state"] for task in tasks} == {"a": "merged", "b": "pr-open", "c": "failed"}


def test_work_in_flight_goes_on(taken_over):
    repo = taken_over
    assert "pass 3 of 3" in repo.gitloop("run", code=None).text
    # The killed run had written the poem already. Only its note says that this edit is the step's to commit.
    assert repo.git("show", "HEAD:poems/fog.md").out == "one\ntwo\n"
    repo.gitloop("approve", "--yes")
    repo.git("commit", "-qm", "Approve")
    repo.gitloop("land")

    repo.git("switch", "-q", "work/search")
    repo.write("src/search.py", "search = True\n")
    repo.finish("search")
    repo.git("switch", "-q", "main")
    for branch in ("work/search", "work/outage", "typos"):
        repo.gitloop("land", branch)

    for task in repo.json("batch", "retry", "c", "--yes", code=0)["tasks"]:
        if task["id"] != "a":
            repo.gitloop("approve", "--yes", cwd=task["worktree"])
            repo.git("commit", "-qm", "Approve", cwd=task["worktree"])
            repo.gitloop("land", task["branch"])
    assert {task["state"] for task in repo.json("batch", "resume", code=0)["tasks"]} == {"done"}
    assert [repo.read(f"{name}.txt") for name in "abc"] == ["a\n", "b\n", "c\n"]
    assert all(word in repo.read("src/app.py") for word in ("login", "tidy", "mended", "two typos"))
    repo.gitloop("audit", "--since=handover")
