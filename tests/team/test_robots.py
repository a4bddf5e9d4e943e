"""A robot's key lands its own paths by itself, and has no other say. Mallory's key is the robot here."""

import pytest

from tests.support.proof import APP, edit, every_door_refuses, every_door_takes, forged, rules, signed_by
from tests.support.team import waiting

ROBOT = "robots: {mallory@example.com: [deps.lock, '**/*.yaml', '**/CODEOWNERS']}\n"


def test_it_lands_its_paths_alone_whatever_the_quorum(team):
    repo = team(f"{ROBOT}approval: {{quorum: 2, signers: [alice@example.com, bob@example.com]}}")
    repo.write("deps.lock", "click 9\n")
    signed_by(repo, "mallory")
    every_door_takes(repo, "merge", "squash", "fast-forward")


@pytest.mark.parametrize("path", [APP, "DEPS.lock", ".gitloop/config.yaml", "CODEOWNERS", "docs/specs/old/a.yaml"])
def test_it_signs_no_other_path_and_never_the_policy(team, path):
    repo = team(f"{ROBOT}codeowners: true", {"CODEOWNERS": "/none alice@example.com\n"})
    repo.write("deps.lock", "click 9\n")
    repo.write(path, (repo.read(path) if (repo.path / path).exists() else "") + "# more\n")
    repo.git("add", "-A")
    assert "mallory@example.com is a robot" in repo.be("mallory").gitloop("signoff", "-m", "x", "--yes", code=1).text
    if path != ".gitloop/config.yaml":
        forged(repo, "mallory", without=ROBOT)
        every_door_refuses(repo, "untrusted-record", "merge")


def test_it_is_no_person_in_a_quorum(team):
    repo = team(f"{ROBOT}approval: {{quorum: 2}}")
    repo.write("deps.lock", "click 9\n")
    item = signed_by(repo, "mallory")
    edit(repo, 1)
    repo.git("add", "-A")
    repo.gitloop("approve", item, "--yes")
    repo.commit()
    every_door_refuses(repo, "awaiting-approval", "merge")
    repo.be("bob").gitloop("approve", item, "--yes")
    repo.commit()
    every_door_takes(repo)


def test_it_does_not_stand_in_for_an_owner(team):
    repo = team(f"{ROBOT}approval: {{quorum: 2}}\nowners: [{{paths: [deps.lock], quorum: 1}}]")
    assert [one["line"] for one in repo.json("graph", "lint")["notices"] if one["rule"] == "robot-waits"] == [6]
    repo.write("deps.lock", "click 9\n")
    item = signed_by(repo, "mallory")
    every_door_refuses(repo, "awaiting-owner", "merge")
    assert (waiting(repo.be("mallory")), len(waiting(repo.be("carol")))) == ([], 1)
    repo.gitloop("approve", item, "--yes")
    repo.commit()
    every_door_takes(repo, "merge")


def test_it_does_not_answer_a_persons_rejection(team):
    repo = team(ROBOT)
    repo.write("deps.lock", "click 9\n")
    item = signed_by(repo, "mallory")
    repo.gitloop("reject", item, "-m", "Not this version", "--yes")
    repo.be("mallory").gitloop("approve", item, "--yes", code=None)
    repo.commit()
    assert "changes-requested" in rules(repo)


def test_it_decides_nothing_else(team):
    repo = team(ROBOT)
    repo.git("switch", "-q", "main")
    repo.designed("login").be("mallory")
    for command in ("approve", "reject -m No", "select", "force --to implementation --reason Hurry"):
        assert "[not-a-signer]" in repo.gitloop(*command.split(), "--yes", code=1).text
    assert "[not-a-signer]" in repo.gitloop("start", "other", "--loop=adhoc", "--yes", code=1).text


def test_its_edit_does_not_follow_a_file_out_of_its_paths(team):
    repo = team(ROBOT, {"deps.lock": "".join(f"package {number}\n" for number in range(30))})
    repo.replace("deps.lock", "package 3\n", "import os\n")
    signed_by(repo, "mallory")
    repo.git("switch", "-q", "main")
    repo.git("mv", "deps.lock", "src/deps.py")
    repo.signoff("Move")
    repo.git("switch", "-q", "topic")
    every_door_refuses(repo, "unapproved-change")
