"""Every byte has a quorum, however items are combined."""

import pytest

from tests.support.proof import APP, branch, edit, every_door_refuses, every_door_takes, refusal, slip


@pytest.fixture
def repo(sandbox):
    return sandbox.governed(config="approval: {quorum: 2}", signers=("alice", "bob", "carol"))


def approve(repo, person, *arguments):
    repo.be(person).git("add", "-A")
    repo.gitloop("approve", *arguments, "--yes")
    slip(repo)


SLIPPED_IN = {
    "a file": ("src/extra.py", lambda repo: repo.write("src/extra.py", "")),
    "a line of a file that both items edit": (APP, lambda repo: edit(repo, 28, "'unseen'")),
    "a mode": (APP, lambda repo: (repo.path / APP).chmod(0o755)),
}


@pytest.mark.parametrize("what", SLIPPED_IN)
def test_what_one_person_signed_in_two_items_has_one_signature(repo, what):
    path, slip_in = SLIPPED_IN[what]
    for name, line, first in (("one", 2, "bob"), ("two", 14, "carol")):
        branch(repo, f"work/{name}")
        edit(repo, line)
        repo.be(first).signoff(name)
        slip_in(repo)
        approve(repo, "alice")
    branch(repo, "both", "work/two")
    repo.git("merge", "-q", "--no-verify", "work/one")
    assert ("unapproved-change", path) in refusal(repo)
    every_door_refuses(repo, "unapproved-change")

    approve(repo, "bob", "one")
    approve(repo, "alice", "one", "--node=review")
    repo.gitloop("check", "--base", "main")


def test_an_item_that_is_short_of_its_quorum_lends_nothing_to_another(repo):
    branch(repo, "topic")
    edit(repo, 2)
    repo.be("alice").signoff("Alone")
    branch(repo, "work/next", "topic")
    edit(repo, 14)
    repo.git("add", "-A")
    assert f"modified  {APP}" in repo.gitloop("signoff", "-m", "Next", "--yes").err
    approve(repo, "bob", "next")
    assert {rule for rule, _ in refusal(repo)} == {"incomplete-item", "awaiting-approval"}


def test_people_who_signed_on_either_side_of_a_rebase_make_a_quorum_and_a_stale_third_spoils_nothing(repo):
    branch(repo, "work/fix")
    edit(repo, 2, "'early'")
    repo.be("carol").signoff()
    repo.replace(APP, "'early'", "'final'")
    approve(repo, "alice")

    branch(repo, "work/other")
    edit(repo, 25)
    repo.git("add", "-A")
    repo.gitloop("start", "--loop=adhoc", "--yes")
    for person in ("alice", "bob"):
        approve(repo, person)
    repo.gitloop("land")
    repo.git("rebase", "-q", "main", "work/fix")
    assert "awaiting-approval" in {rule for rule, _ in refusal(repo)}
    approve(repo, "bob")
    every_door_takes(repo)


OPT_IN_APPROVAL = """\
version: 1
nodes:
  - {id: work, phase: implementation}
  - {id: review, actor: human, optIn: true, exit: [classify-feedback]}
  - {id: complete, actor: code, terminal: true}
edges:
  - {from: work, to: review}
  - {from: review, to: complete, on: approved}
  - {from: review, to: complete, on: skipped}
"""


@pytest.mark.parametrize("required", ["true", "false"])
def test_a_last_gate_that_is_opt_in_lets_nothing_land_without_a_signature(sandbox, required):
    config = f"defaultLoop: light\napproval: {{required: {required}}}"
    repo = sandbox.governed(config=config, files={".gitloop/graphs/light.yaml": OPT_IN_APPROVAL})
    repo.be("alice", key=False).gitloop("start", "fix")
    edit(repo, 1)
    repo.write(f"docs/specs/fix/records/{'0' * 26}-skip.yaml", "closes: true\n")
    slip(repo)
    every_door_refuses(repo, "unapproved-change", "merge")

    repo.be("alice").gitloop("approve", "fix", "--yes")
    repo.commit()
    every_door_takes(repo, "merge")
