"""Short steps for the tests of the merge rule."""

import re

from gitloop.verdict import evaluation
from gitloop.verdict.closings import Closings
from gitloop.verdict.gates.result import HookResult
from tests.support.doors import NO, YES, Doors

APP = "src/app.py"


def edit(repo, number, value="'new'", path=APP):
    repo.replace(path, f"line_{number} = {number}\n", f"line_{number} = {value}\n")


def branch(repo, name, start="main"):
    repo.git("switch", "-qc", name, start)


def slip(repo, message="Unsigned"):
    """A commit past the hooks. Gives its id."""
    repo.commit(message, "--no-verify", "--allow-empty")
    return repo.head()


def on_main(repo, change):
    """Lands a signed change, and comes back to the branch."""
    here = repo.git("branch", "--show-current").out.strip()
    repo.git("switch", "-q", "main")
    change()
    repo.signoff("On main")
    repo.git("switch", "-q", here)


def refusal(repo, base="main", *options):
    """Each finding's rule and path."""
    return {(one["rule"], one["path"]) for one in repo.json("check", "--base", base, *options, code=1)["findings"]}


def rules(repo, base="main"):
    return {rule for rule, _ in refusal(repo, base)}


def breaches(repo, *options):
    """The last commit of each breach that an audit finds."""
    return [breach["to"] for breach in repo.json("audit", *options, code=1)["breaches"]]


def every_door_takes(repo, *ways, tip="HEAD"):
    for way in ways or ("merge", "squash"):
        doors = Doors(repo)
        assert doors.ask(tip, way) == YES, f"{way}: {doors.said}"


def every_door_refuses(repo, rule, *ways, tip="HEAD"):
    for way in ways or ("merge", "squash"):
        doors = Doors(repo)
        assert doors.ask(tip, way) == NO, f"{way}: {doors.said}"
        assert doors.said.count(f"[{rule}]") >= 5, doors.said


def squashed_elsewhere(repo):
    """Squashes the branch onto main, and audits a clone that has nothing but main."""
    repo.gitloop("land", "--squash")
    clone = repo.clone(f"fresh-{repo.head('main')}", "alice", "--single-branch", "--branch=main", hooks=False)
    clone.gitloop("audit")
    return clone


def follow_hint(repo, text, **options):
    """Runs the first git command that a refusal's hints name."""
    repo.run("sh", "-c", re.search(r"hint: .*?`(git [^`]+)`", text)[1], **options)


def break_the_gates(monkeypatch):
    """Every gate passes, and the loops find nothing uncovered. Commands run in a fork, so that holds for them."""
    monkeypatch.setattr(evaluation, "gate_for", lambda call: lambda context: HookResult.ok())
    monkeypatch.setattr(Closings, "uncovered", lambda self: [])


def signed_by(repo, *people, message="A change"):
    """Each signs off what is in the working tree, and it is committed. Gives the item."""
    repo.git("add", "-A")
    first, *others = people
    item = repo.be(first).json("signoff", "-m", message, "--yes", code=0)["item"]
    for person in others:
        repo.be(person).gitloop("approve", item, "--yes", "--node=review")
    repo.be("alice").git("commit", "-qm", message)
    return item


def forged(repo, person, without):
    """A sign-off made with the settings `without` left out of the base's policy, as another program could make it."""
    config, here = ".gitloop/config.yaml", repo.git("branch", "--show-current").out.strip()
    slip(repo)
    change = repo.head()
    repo.git("switch", "-q", "--detach", "main")
    repo.replace(config, without, "")
    lax = slip(repo)
    repo.git("cherry-pick", f"main..{change}")
    record = repo.be(person).json("signoff", "-m", "Forged", "--yes", f"--base={lax}", code=0)["record"]
    repo.git("switch", "-q", here)
    repo.be("alice")
    assert (repo.path / record).exists()
    slip(repo)
