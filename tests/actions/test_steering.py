"""`force`, `skip` and `cleanup`, and the nodes that a selection never saw."""

import json
from itertools import pairwise

from tests.support import specs

FOLDER = "docs/specs/login"
STATE = f"{FOLDER}/work-item-state.json"


def item(repo, *options):
    return repo.json("check", "login", *options)["items"][0]


def notes(repo, *options):
    return {node["id"]: node["note"] for node in item(repo, *options)["nodes"] if node["status"] == "skip"}


def force(repo, target, code=0):
    return repo.json("force", "login", "--to", target, "--reason", "A spike", "--yes", code=code)


def skip(repo, nodes, code=0):
    return repo.json("skip", "login", "--node", nodes, "--reason", "Generated", "--yes", code=code)


def test_after_a_force_commits_go_through_the_gate_stays_unmet_and_the_merge_rule_refuses(sandbox):
    repo = sandbox.governed().designed()
    repo.write("src/login.py", "one = 1\n")
    assert "code-before-gate" in repo.commit(code=1).text

    forced = force(repo, "implementation")
    assert forced["pointer"] == "implementation"
    assert [notice["message"].split()[0] for notice in forced["notices"]] == ["design-approval", "tasks-breakdown"]
    repo.commit("Spike")
    assert repo.node("login", "design-approval", "--recompute")["status"] == "wait"
    assert "wait   design-approval          forced past" in repo.gitloop("check", code=1).out
    assert "force at implementation by alice@example.com, with a key\n    | A spike" in repo.gitloop("log").out
    assert {"code-before-gate", "gate-blocked"} <= repo.gitloop("check", "--base=main", "--format=json", code=1).rules

    repo.finish("login", "--node=human-approval")
    assert (item(repo)["pointer"], item(repo)["ok"]) == ("complete", False)
    assert "incomplete-item" in repo.gitloop("check", "--base=main", "--format=json", code=1).rules
    assert repo.json("next")["command"] == "gitloop approve login"

    assert repo.json("approve", "--yes", code=0)["node"] == "design-approval"
    repo.commit("Approve")
    repo.gitloop("check", "--base=main")


def test_a_force_is_undone_by_a_force_back_or_a_later_rejection_and_is_no_way_to_a_skip(repo):
    def opens_code():
        return repo.json("check", "--staged")["ok"]

    repo.designed()
    repo.write("src/login.py", "one = 1\n")
    repo.git("add", "-A")
    assert [force(repo, name, 2)["error"] for name in ("cleanup", "desing")] == ["usage", "unknown-node"]
    repo.gitloop("force", "--to=implementation", "--reason= ", "--yes", code=2)
    assert not opens_code()

    force(repo, "implementation")
    assert opens_code()
    assert "forced past it" in skip(repo, "tasks-breakdown", 1)["findings"][1]["message"]
    assert force(repo, "design")["notices"] == []
    assert not opens_code()

    force(repo, "implementation")
    assert repo.json("reject", "--node=design-approval", "-m", "Stop", "--yes", code=0)["pointer"] == "design"
    assert not opens_code()
    force(repo, "implementation")
    assert opens_code()

    for signature in (repo.path / FOLDER / "records").glob("*-force.yaml.sig"):
        signature.unlink()
    repo.git("add", "-A")
    assert not opens_code()


def test_a_skip_is_a_plan_and_is_reported_with_its_signer(repo):
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", "--skip=brainstorming", "--model=large", "--effort=high")
    for refused in ("requirements-definition", "phase-selection", "human-approval", "complete", "design,spec-chain"):
        assert skip(repo, refused, 1)["error"] == "not-skippable"
    assert [skip(repo, name, 2)["error"] for name in ("desing", ",")] == ["unknown-node", "usage"]
    assert "design" not in notes(repo)

    step = skip(repo, "requirements-approval,design")["next"]
    assert step["node"] == "requirements-definition"
    assert step["brief"] == [{"label": "model", "text": "large"}, {"label": "effort", "text": "high"}]
    assert notes(repo, "--recompute")["design"] == "skipped by alice@example.com: Generated"
    repo.draft("login", "requirements.md")
    assert repo.json("complete")["pointer"] == "test-planning"
    events = [(event["event"], event.get("node")) for event in repo.json("log", "--events")["events"]]
    assert [event for event in events if event[1] in ("requirements-approval", "design")] == [
        ("graph.recorded", "requirements-approval"),
        ("graph.node_skipped", "requirements-approval"),
        ("graph.node_skipped", "design"),
    ]
    assert repo.json("select", "--yes", "--skip=brainstorming", code=0)["pointer"] == "requirements-approval"


def test_cleanup_archives_an_item_as_it_stands_and_a_force_takes_it_up_again(repo):
    repo.draft("login", "design.md")
    assert repo.json("cleanup", "login", code=0)["changed"] is False
    assert not (repo.path / STATE).exists()
    repo.designed()
    force(repo, "implementation")
    before = repo.read(STATE)
    assert repo.json("cleanup", "--outcome=completed", "--yes", code=1)["error"] == "incomplete-item"
    assert repo.json("cleanup", code=2)["error"] == "needs-confirmation"
    assert repo.json("cleanup", stdin="n\n", code=1)["error"] == "declined"
    assert repo.read(STATE) == before

    records = sorted((repo.path / FOLDER / "records").iterdir())
    assert repo.gitloop("cleanup", "--yes").out == "archived login as cancelled\n"
    again = repo.json("cleanup", "--outcome=closed-externally", "--yes", code=0)
    assert (again["changed"], again["outcome"]) == (False, "cancelled")
    assert sorted((repo.path / FOLDER / "records").iterdir()) == records
    archived = item(repo)
    assert (archived["archived"], archived["ok"], archived["nodes"]) == ({"outcome": "cancelled"}, False, [])
    assert repo.node("login", "tasks-breakdown", "--recompute")["status"] == "block"
    assert repo.gitloop("status").out.startswith("archived\n  login")
    assert repo.json("complete")["result"] == "refused"
    for verb in ("approve", "select", "reject -m No", "skip --node=verification --reason=No"):
        assert repo.json(*verb.split(), "--yes", code=1)["error"] == "off-the-walk"

    repo.commit("Cancel")
    repo.gitloop("check", "--fail-on=block")
    repo.gitloop("check", "--base=main")
    repo.write("src/login.py", "one = 1\n")
    repo.git("add", "-A")
    assert repo.gitloop("check", "--staged", "--format=json", code=1).rules == {"no-work-item"}
    said = repo.gitloop("check", "--staged", code=1).text
    assert "(login was archived as cancelled, and covers no code)" in said and "gitloop force login --to" in said
    repo.replace(STATE, "cancelled", "completed")
    assert item(repo)["ok"] is False

    force(repo, "design")
    state = json.loads(repo.read(STATE))
    assert (state["pointer"], state["phase"], state["archived"]) == ("design", "design", "")


def test_a_complete_item_is_archived_as_completed_and_still_lands(repo):
    repo.git("switch", "-qc", "work/login")
    repo.write("src/app.py", specs.CODE + "one = 1\n")
    repo.signoff()
    assert repo.json("cleanup", "--yes", code=0)["outcome"] == "completed"
    repo.gitloop("check")
    repo.write("src/app.py", specs.CODE + "two = 2\n")
    repo.git("add", "-A")
    repo.gitloop("approve", "--yes")
    repo.commit()
    repo.gitloop("check", "--base=main")

    repo.git("branch", "-f", "main")
    assert item(repo)["archived"] == {"outcome": "completed"}
    assert repo.json("cleanup", "login", "--yes", code=0)["changed"] is False
    assert force(repo, "work", 1)["error"] == "item-landed"


def loop(*steps):
    """A graph of a selection, some steps and an approval. A step is its id, and whether it is skippable."""
    names = ["choose", *(name for name, _ in steps), "review"]
    edges = [{"from": one, "to": other} for one, other in pairwise(names[1:])]
    edges += [{**edge, "on": "skipped"} for edge, (_, skippable) in zip(edges, steps, strict=True) if skippable]
    edges += [{"from": "choose", "to": names[1], "on": "selected"}, {"from": "review", "to": "end", "on": "approved"}]
    edges += [{"from": "review", "to": names[1], "on": "changes-requested"}]
    nodes = [
        {"id": "choose", "actor": "human", "required": True, "exit": ["classify-phase-selection"]},
        *({"id": name, "skippable": skippable} for name, skippable in steps),
        {"id": "review", "actor": "human", "exit": ["classify-feedback"]},
        {"id": "end", "terminal": True},
    ]
    return json.dumps({"version": 1, "name": "ours", "start": "choose", "nodes": nodes, "edges": edges})


def test_a_node_that_joins_later_is_not_offered_and_a_skip_follows_the_graph(sandbox):
    path = ".gitloop/graphs/ours.yaml"
    repo = sandbox.governed(hooks=False, config="defaultLoop: ours", files={path: loop(("a", False), ("b", True))})
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", "--skip=b")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.write(path, loop(("a", False), ("extra", True), ("must", False), ("b", False)))
    repo.commit()
    repo.git("switch", "-q", "work/login")

    assert notes(repo, "--recompute") == {"extra": "not-offered: it joined the graph after the selection"}
    assert [notice["rule"] for notice in item(repo)["notices"]] == ["skip-ignored"]
    assert [repo.json("complete")["pointer"] for _ in "12"] == ["must", "b"]
    repo.gitloop("select", "--yes")
    assert notes(repo) == {}
