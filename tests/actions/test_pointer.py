"""Items walk the two loops that a team starts with."""

import json

import pytest

from gitloop.markdown.document import parse_markdown
from tests.support import specs

FOLDER = "docs/specs/login"
WALK = [
    "phase-selection", "brainstorming", "requirements-definition", "requirements-approval", "design",
    "design-critic-review", "test-planning", "design-approval", "spec-explainer", "spec-quiz", "tasks-breakdown",
    "implementation", "verification", "self-review", "critic-review", "security-review", "code-explainer", "evidence",
    "capability-docs", "reviewer-briefing", "code-quiz", "human-approval", "complete",
]  # fmt: skip


def rules(node):
    return [finding["rule"] for finding in node["findings"]]


def nodes(repo):
    return {node["id"]: node for node in repo.json("check", "login")["items"][0]["nodes"]}


def unmet(repo):
    return {name: rules(node) for name, node in nodes(repo).items() if node["findings"]}


def start(repo, *choices):
    repo.gitloop("start", "login")
    return repo.json("select", "--yes", *choices, code=0)["next"]


def only(*kept):
    return [f"--skip={node}" for node in WALK[1:-2] if node not in (*kept, "design-critic-review")]


def follow(repo, step):
    """Does what `next` asks, and returns the step after it."""
    if step["node"] == "implementation":
        repo.write("src/login.py", "def login(): ...\n")
        repo.write(f"{FOLDER}/tasks.md", specs.TASKS_DONE)
        repo.git("add", "-A")
    elif step["node"] == "verification":
        repo.replace(f"{FOLDER}/testing-plan.md", "Not yet executed.", "Every row passed.")
    elif step["artifacts"]:
        (path,) = repo.json("draft", code=0)["written"]
        assert path == step["artifacts"][0]["path"]
        repo.draft("login", path.removeprefix(f"{FOLDER}/"))
    reply = repo.json(*step["command"].split()[1:], *(["--yes"] if step["actor"] == "human" else []), code=0)
    assert reply["ok"], reply
    return reply["next"]


def test_following_next_walks_every_node(sandbox):
    repo = sandbox.governed(hooks=False, config="tests: ['test -f src/login.py']")
    step, seen, people = start(repo, "--with=design-critic-review"), ["phase-selection"], []
    while step["command"]:
        assert step["node"] not in seen
        seen.append(step["node"])
        people += [step["command"].split()[1]] if step["actor"] == "human" else []
        step = follow(repo, step)

    assert [*seen, step["node"]] == WALK
    assert people == ["approve", "approve", "attest", "attest", "approve"]
    statuses = {name: node["status"] for name, node in nodes(repo).items()}
    assert statuses == {**dict.fromkeys(WALK, "pass"), "cleanup": "skip", "escalated": "skip"}
    repo.commit()
    repo.gitloop("check", "--base", "main")

    repo.replace(f"{FOLDER}/design.md", "a hash", "a salted hash")
    repo.write("src/login.py", "def login(): return True\n")
    assert unmet(repo) == {
        "design-approval": ["stale-approval"],
        "spec-explainer": ["stale-explainer"],
        "spec-quiz": ["stale-attestation"],
        "implementation": ["stale-tests"],
        "verification": ["stale-tests"],
        "code-quiz": ["stale-attestation"],
        "human-approval": ["stale-approval"],
    }


def test_an_edit_to_the_spec_needs_a_new_explainer_and_a_new_attestation(repo):
    start(repo, *only("design", "spec-explainer", "spec-quiz", "tasks-breakdown"))
    repo.draft("login", "design.md", "evidence/spec-explainer.md")
    assert repo.json("attest", "--yes", code=0)["pointer"] == "tasks-breakdown"

    repo.replace(f"{FOLDER}/design.md", "a hash", "a salted hash")
    assert repo.json("next")["node"] == "spec-explainer"
    assert repo.json("attest", "--yes", code=1).get("error") == "gate-not-reached"
    repo.replace(f"{FOLDER}/evidence/spec-explainer.md", "A short read.", "A short read, with the salt.")
    step = repo.json("next")
    assert (step["node"], rules(step), step["command"]) == ("spec-quiz", ["stale-attestation"], "gitloop attest login")
    assert repo.json("attest", "--yes", code=0)["next"]["node"] == "tasks-breakdown"


def test_a_stale_quiz_at_the_pointer_routes_back_to_its_explainer(repo):
    start(repo, *only("code-explainer", "code-quiz"))
    repo.draft("login", "evidence/code-explainer.md")
    repo.write("src/app.py", "one = 1\n")
    repo.git("add", "-A")
    repo.gitloop("attest", "--yes")
    repo.write("src/app.py", "two = 2\n")

    claim = repo.json("complete")
    assert (claim["result"], claim["pointer"], rules(claim)) == ("returned", "code-explainer", ["stale-attestation"])
    assert repo.json("complete")["next"]["command"] == "gitloop attest login"


def test_skipped_authors_leave_planned_absences_and_verification_keeps_a_subject(repo):
    step = start(repo, "--skip=spec-chain,review-chain", "--skip=explainer")
    assert (step["node"], step["artifacts"]) == ("implementation", [])
    kept = ["phase-selection", "implementation", "verification", "human-approval", "complete"]
    assert [name for name, node in nodes(repo).items() if node["status"] != "skip"] == kept

    repo.draft("login", "tasks.md")
    assert rules(repo.json("complete")) == ["task-open"]
    repo.remove(f"{FOLDER}/tasks.md")
    step = repo.json("complete")["next"]
    assert [artifact["name"] for artifact in step["artifacts"]] == ["evidence/verification.md"]
    assert rules(step) == ["artifact-missing"]

    repo.draft("login", "evidence/verification.md", "testing-plan.md")
    assert [f["path"] for f in repo.json("complete")["findings"]] == [f"{FOLDER}/testing-plan.md"]
    repo.remove(f"{FOLDER}/testing-plan.md")
    assert repo.json("complete")["pointer"] == "human-approval"


def test_a_selection_takes_only_what_the_graph_offers(repo):
    repo.gitloop("start", "login")
    for choice in ("--skip=desing", "--skip=phase-selection", "--skip=human-approval", "--with=design"):
        assert repo.json("select", "--yes", choice)["ok"] is False
    assert not (repo.path / FOLDER / "records").exists()
    repo.gitloop("select", "--yes")
    assert nodes(repo)["design-critic-review"]["note"] == "not selected"


def test_a_bugfix_stands_for_the_requirements_but_not_beside_them(repo):
    start(repo, "--skip=brainstorming")
    repo.gitloop("draft", "bugfix")
    repo.write(f"{FOLDER}/bugfix.md", specs.ARTIFACTS["requirements.md"])
    assert repo.json("draft")["written"] == []
    repo.draft("login", "requirements.md")
    assert rules(repo.json("complete")) == ["artifact-ambiguous"]
    assert repo.json("approve", "--yes", code=1)["error"] == "gate-not-reached"

    repo.remove(f"{FOLDER}/requirements.md")
    assert repo.json("approve", "--yes", code=0)["pointer"] == "design"
    repo.write(f"{FOLDER}/design.md", specs.ARTIFACTS["design.md"].replace("The abuse case", "Guessing"))
    (finding,) = repo.json("complete")["findings"]
    assert (finding["rule"], finding["message"].split()[0]) == ("boundary-unanswered", "bugfix.md:14")
    assert "status: approved" in repo.read(f"{FOLDER}/bugfix.md")


def test_decisions_are_written_into_the_artifact_and_only_an_approval_locks_it(repo):
    start(repo, "--skip=brainstorming")
    path = f"{FOLDER}/requirements.md"
    draft = specs.ARTIFACTS["requirements.md"].replace("status:", "# mine\nowner: Zoë\nstatus:")
    repo.write(path, "\ufeff" + draft.replace("\n", "\r\n"))
    assert repo.json("reject", "-m", "Say more", "--yes", code=0)["pointer"] == "requirements-definition"
    repo.gitloop("complete")
    assert "status: draft" in repo.read(path) and "Say more" in repo.read(path)

    repo.gitloop("approve", "-m", "Fine\n## Requirements\n- [ ] not a task", "--yes")
    assert repo.git("diff", "--name-only").out == "" and "Fine" not in repo.read(path)
    repo.gitloop("complete", code=1)
    text = repo.read(path)
    assert text.startswith("\ufeff---\r\n# mine\r\nowner: Zoë\r\nstatus: approved\r\napprovedBy: [alice@example.com]")
    assert text.count("\n") == text.count("\r\n")
    assert text.index("## Review comments") < text.index("Say more") < text.index("Fine")
    document = parse_markdown(text.encode(), path)
    assert (text.count("Say more"), len(document.sections_named("Requirements")), document.boxes) == (1, 1, [])
    assert nodes(repo)["requirements-approval"]["status"] == "pass"

    repo.replace(path, "with a password", "with a long password")
    repo.gitloop("approve", "-m", "Longer is better", "--yes")
    repo.gitloop("complete", code=1)
    assert "Longer is better" in repo.read(path)


def test_a_rejection_reopens_each_review_that_has_not_changed_since(repo):
    start(repo, *only("implementation", "self-review", "critic-review"))
    repo.draft("login", "evidence/self-review.md", "evidence/critic-review.md")
    assert repo.json("reject", "-m", "Handle a locked account", "--yes", code=0)["pointer"] == "implementation"
    reopened = ["review-reopened"]
    assert unmet(repo) == {"self-review": reopened, "critic-review": reopened, "human-approval": ["changes-requested"]}

    repo.replace(f"{FOLDER}/evidence/self-review.md", "One round", "A second round")
    assert "critic-review is unmet" in repo.gitloop("approve", "--yes", code=1).err
    repo.replace(f"{FOLDER}/evidence/critic-review.md", "One round", "A second round")
    assert repo.json("approve", "--yes", code=0)["next"]["complete"]


def test_the_adhoc_loop_goes_round_until_a_person_approves(repo):
    assert repo.json("start", "login", "--loop", "adhoc", "--yes", code=0)["pointer"] == "work"
    repo.write("src/app.py", "one = 1\n")
    repo.git("add", "-A")
    assert repo.json("complete")["pointer"] == "review"
    assert repo.json("complete")["result"] == "waiting"
    step = repo.json("reject", "-m", "Name it", "--yes", code=0)["next"]
    assert step["node"] == "work"
    assert step["brief"] == [{"label": "feedback", "text": "alice@example.com at review: Name it"}]
    assert repo.json("complete")["pointer"] == "review"
    repo.gitloop("check", code=1)
    assert repo.json("approve", "--yes", code=0)["pointer"] == "complete"
    assert repo.json("complete")["result"] == "complete"
    repo.gitloop("check")


def test_notify_commands_get_each_event_on_stdin_and_a_failure_is_a_warning(sandbox):
    repo = sandbox.governed(hooks=False, config="notify: ['echo no route; exit 3', 'cat >> ../events']")
    started = repo.json("start", "login", code=0)

    assert started["pointer"] == "phase-selection"
    assert {warning["rule"] for warning in started["warnings"]} == {"hook-degraded"}
    assert "exited with status 3 no route" in started["warnings"][0]["message"]
    events = [json.loads(line) for line in repo.read("../events").splitlines()]
    assert [(event["event"], event["item"], event.get("command")) for event in events] == [
        ("phase.started", "login", None),
        ("graph.selection_requested", "login", "gitloop select login"),
    ]
    assert "graph.hook_degraded" in {event["event"] for event in repo.json("log", "--events")["events"]}
    assert "warning: notify: " in repo.gitloop("select", "--yes").out


@pytest.mark.parametrize("explainer", ["code-explainer", "evidence"])
def test_after_a_rejection_no_node_is_completed_twice(repo, explainer):
    def walk():
        claimed = []
        while (step := repo.json("next"))["actor"] == "agent":
            claimed.append(step["node"])
            repo.gitloop("complete")
        return claimed

    start(repo, *only("implementation", explainer, "code-quiz"))
    repo.draft("login", "evidence/code-explainer.md", "evidence/final-validation.md")
    for code in ("one = 1\n", "two = 2\n", "three = 3\n"):
        repo.write("src/app.py", code)
        repo.git("add", "-A")
        assert walk() == ["implementation", explainer]
        repo.gitloop("attest", "--yes")
        repo.gitloop("reject", "-m", "Again", "--yes")


def test_a_decision_writes_only_its_record_and_is_told_of_once(sandbox):
    repo = sandbox.governed(hooks=False, config="notify: ['cat >> ../heard']")
    repo.gitloop("start", "login")
    repo.draft("login", "requirements.md")
    repo.commit()
    repo.gitloop("select", "--yes")
    assert repo.json("approve", "-m", "Fine", "--yes", code=0)["pointer"] == "design"
    assert all(row.startswith(f"A  {FOLDER}/records/") for row in repo.git("status", "--short").out.splitlines())
    heard, moves = repo.read("../heard"), repo.json("log")["entries"]
    assert heard.count('"phase": "design"') == 1

    repo.gitloop("complete", code=1)
    assert '"pointer": "design"' in repo.read(f"{FOLDER}/work-item-state.json")
    assert (repo.read("../heard"), repo.json("log")["entries"]) == (heard, moves)


def test_a_force_back_is_not_undone_by_the_approvals_before_it(repo):
    repo.designed()
    repo.gitloop("force", "--to=requirements-definition", "--reason=Think again", "--yes")
    assert repo.json("next")["pointer"] == "requirements-definition"


def test_a_late_note_in_a_document_does_not_void_the_last_approval(repo):
    start(repo, *only("requirements-definition", "requirements-approval"))
    repo.draft("login", "requirements.md")
    repo.gitloop("approve", "-m", "Fine", "--yes")
    repo.gitloop("approve", "--yes")
    repo.gitloop("cleanup", "--yes")
    repo.commit()
    repo.gitloop("check", "--merge")


def test_noting_a_late_approval_does_not_make_the_closing_one_stale(sandbox):
    repo = sandbox.governed(signers=("alice", "bob")).open_for_code()
    repo.write("src/login.py", "one = 1\n")
    repo.finish("login")
    repo.write("docs/specs/login/design.md", repo.read("docs/specs/login/design.md") + "\n## Later\n\nMore.\n")
    for gate in ("design-approval", "human-approval"):
        assert repo.be("bob").json("approve", "-m", "Still fine", "--yes", code=0)["node"] == gate
    repo.gitloop("complete", "--node=implementation")
    repo.commit("Note the approvals", "--allow-empty")
    repo.gitloop("check", "--base=main")


def test_a_spec_lands_marked_approved_though_its_author_never_moved_on_and_two_who_close_it_agree(sandbox):
    repo = sandbox.governed(signers=("alice", "bob"))
    repo.gitloop("start", "login")
    skipped = "design,test-planning,design-approval,tasks-breakdown,verification,review-chain,explainer"
    repo.gitloop("select", "--skip", skipped, "--yes")
    repo.draft("login", "requirements.md")
    repo.gitloop("approve", "-m", "Clear", "--yes")
    repo.write("src/login.py", "one = 1\n")
    repo.commit()
    for person in ("alice", "bob"):
        repo.git("switch", "-qc", person, "work/login")
        repo.be(person).gitloop("approve", "login", "--yes")
        repo.commit(person)
    repo.git("merge", "--no-edit", "alice")
    assert "status: approved" in repo.read("docs/specs/login/requirements.md")
    repo.gitloop("check", "--base=main")
