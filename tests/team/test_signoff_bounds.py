"""`signoff` in the policy bounds the ad-hoc loop, and a full item takes what is beyond it."""

import re
import shlex

import pytest

from tests.support import specs
from tests.support.proof import APP, edit, every_door_refuses, every_door_takes, forged, signed_by
from tests.support.team import waiting

BOUNDS = "signoff: {maxLines: 10, exclude: [src/auth]}\n"


def lines(count):
    return "".join(f"new_{number} = 1\n" for number in range(count))


def refusal(repo):
    repo.git("add", "-A")
    return repo.json("signoff", "-m", "x", "--yes", code=1)["findings"][1:]


def test_the_limit_counts_lines_added_and_removed(team):
    repo = team(BOUNDS)
    edit(repo, 1)
    repo.write("src/new.py", lines(9))
    [finding] = refusal(repo)
    assert finding["message"].startswith("this change has 11 changed lines, and a sign-off may have 10")
    repo.write("src/new.py", lines(8))
    signed_by(repo, "alice")
    every_door_takes(repo)


@pytest.mark.parametrize(
    ("files", "rule"),
    [
        ({"src/new.py": lines(11)}, "signoff-too-large"),
        ({"src/new.py": lines(11), ".gitattributes": "* -diff\n"}, "signoff-too-large"),
        ({"src/new.js": f"// \0\n{lines(11)}"}, "signoff-too-large"),
        ({"src/auth/new.py": lines(1)}, "signoff-excluded"),
    ],
)
def test_every_door_holds_a_signoff_to_the_bounds(team, files, rule):
    repo = team(BOUNDS)
    for path, text in files.items():
        repo.write(path, text)
    assert [finding["rule"] for finding in refusal(repo)] == [rule]
    forged(repo, "alice", without=BOUNDS)
    every_door_refuses(repo, rule)


def test_a_rename_and_a_picture_count_for_little(team):
    repo = team(BOUNDS)
    edit(repo, 1)
    repo.git("mv", APP, "src/moved.py")
    repo.write("logo.png", b"\x89PNG\0" + b"\xff\n" * 500)
    signed_by(repo, "alice")
    every_door_takes(repo)


def test_each_of_several_signoffs_has_the_whole_limit(team):
    repo = team(BOUNDS)
    for count in (8, 16):
        repo.write("src/new.py", lines(count))
        signed_by(repo, "alice", message=f"Up to {count}")
    every_door_takes(repo, "merge", "squash", "fast-forward")
    repo.write("src/new.py", lines(27))
    assert refusal(repo)[0]["message"].startswith("this change has 11 changed lines")


def test_a_robot_is_bounded_by_its_paths_and_not_by_lines(team):
    repo = team(f"{BOUNDS}robots: {{mallory@example.com: [deps.lock, src/auth/pins]}}")
    repo.write("deps.lock", lines(500))
    signed_by(repo, "mallory")
    every_door_takes(repo, "merge")
    repo.write("src/auth/pins", lines(1))
    assert [finding["rule"] for finding in refusal(repo.be("mallory"))] == ["signoff-excluded"]


@pytest.mark.parametrize("so_far", ["nothing", "started", "rejected"])
def test_the_refusal_leads_to_a_full_item(team, so_far):
    repo = team(BOUNDS)
    repo.git("switch", "-q", "main")
    if so_far == "started":
        repo.gitloop("start", "login", "--loop=adhoc", "--yes")
        repo.commit()
    if so_far == "rejected":
        repo.git("switch", "-qc", "work/login")
        repo.write("src/new.py", lines(5))
        signed_by(repo, "alice")
        repo.be("bob").gitloop("reject", "-m", "Too few", "--yes")
        repo.be("alice").commit()
    repo.write("src/new.py", lines(50))
    if so_far != "nothing":
        repo.git("add", "-A")
        repo.gitloop("complete", code=None)
        assert waiting(repo) == []  # no one is asked to read what they could not sign
    for command in re.findall("`([^`]+)`", refusal(repo)[0]["hint"])[:-1]:
        repo.run(*shlex.split(command.replace("ITEM", "login")), stdin="y\n")
    repo.gitloop("select", "login", "--yes", "--skip=review-chain", "--skip=explainer")
    repo.draft("login", "requirements.md", "design.md", "testing-plan.md", "tasks.md")
    repo.gitloop("approve", "login", "--yes")
    repo.gitloop("approve", "login", "--yes")
    repo.finish()
    assert repo.read("src/new.py") == lines(50)
    every_door_takes(repo)
    repo.write(APP, specs.CODE + lines(1))
    repo.git("switch", "-qc", "after")
    signed_by(repo, "alice")
    every_door_takes(repo)


def test_a_revert_is_counted_without_the_records_that_go_back(team):
    repo = team(BOUNDS)
    repo.git("switch", "-q", "main")
    edit(repo, 1)
    repo.signoff()
    repo.git("revert", "--no-commit", "HEAD")
    repo.signoff("Undo it")
    assert repo.read(APP) == specs.CODE
