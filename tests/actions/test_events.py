"""The event log, and what the `notify` commands are told."""

import json

from gitloop.limits import DATA_BYTES

LOG = ".git/gitloop/events.jsonl"


def test_phases_and_overrides_are_published_and_every_move_is_logged(sandbox):
    repo = sandbox.governed(hooks=False, config="notify: ['cat >> ../heard']")

    def heard(*command):
        repo.write("../heard", "")
        assert repo.json(*command, code=0)["warnings"] == []
        events = map(json.loads, repo.read("../heard").splitlines())
        return [f"{event['event']} {event.get('phase', '')}".strip() for event in events]

    assert heard("start", "login") == ["phase.started phase-selection", "graph.selection_requested"]
    assert heard("select", "--yes", "--skip=brainstorming", "--with=design-critic-review") == [
        "graph.skips_declared",
        "phase.completed phase-selection",
        "phase.started requirements-definition",
    ]
    assert heard("complete") == []
    repo.draft("login", "requirements.md")
    assert heard("complete") == ["graph.review_requested"]
    assert heard("complete", "--node=requirements-definition") == []
    assert heard("force", "--to=design-approval", "--reason=Two\nlines \x1b[2J $(touch ../ran)", "--yes") == [
        "graph.forced"
    ]
    assert heard("cleanup", "--yes") == ["phase.started cleanup"]
    assert not (sandbox.root / "ran").exists()

    events = repo.json("log", "--events")["events"]
    assert {(event["schema"], event["item"], event["loop"]) for event in events} == {
        (1, "login", "pdlc-work-item-loop")
    }
    by_name = {event["event"]: event for event in events}
    assert {"graph.started", "graph.recorded", "graph.opt_ins_selected", "graph.cleaned"} <= set(by_name)
    assert by_name["graph.blocked"]["rules"] == ["artifact-missing"]
    entries = repo.json("log")["entries"]
    moves = [(entry["from"], entry["to"]) for entry in entries if entry["type"] == "transition"]
    assert [(event["node"], event["to"]) for event in events if "to" in event] == moves[1:]
    assert [entry["result"] for entry in entries if entry["type"] == "completion"] == ["advanced", "replayed"]
    text = repo.gitloop("log", "--events").out
    assert "\x1b" not in text and len(text.splitlines()) == len(events)
    assert "bypassed=requirements-approval,design,design-critic-review,test-planning " in text


def test_a_notifier_that_fails_or_hangs_is_a_warning_and_the_verb_takes_effect(sandbox):
    repo = sandbox.governed(
        hooks=False, config="timeout: 1\nnotify: ['test -f ../hang || exit 3; echo >> ../hang; sleep 60']"
    )
    repo.gitloop("start", "login")
    for command, pointer in [
        ("skip --node=design --reason=No", "phase-selection"),
        ("force --to=design-approval --reason=No", "design-approval"),
        ("cleanup", "cleanup"),
    ]:
        reply = repo.json(*command.split(), "--yes", code=0)
        assert (reply["pointer"], [warning["rule"] for warning in reply["warnings"]]) == (pointer, ["hook-degraded"])

    repo.write("../hang", "")
    assert "timed out after 1 s" in repo.gitloop("start", "other").out
    assert repo.read("../hang") == "\n"


def test_a_damaged_or_full_log_loses_no_later_event(repo):
    def names(*item):
        return [event["event"] for event in repo.json("log", *item, "--events", code=0)["events"]]

    assert repo.gitloop("log", "--events").out == "no events in this clone\n"
    repo.write(LOG, b"\xff\n[]\n" + b"[" * 100_000 + b'\n{"event": "cut sho')
    repo.gitloop("start", "login")
    first = names()
    assert first == ["graph.started", "phase.started", "graph.selection_requested"]

    repo.write(LOG, (repo.path / LOG).read_bytes() + b"x" * DATA_BYTES + b"\n")
    repo.gitloop("start", "other")
    assert (names(), names("other")) == (first * 2, first)
    assert (repo.path / LOG).stat().st_size < 1000
