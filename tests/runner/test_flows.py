"""`run` on cycles, with scripted agents that behave and that do not."""

import pytest
import yaml

from tests.support.flows import FOLDER, HONEST, LONG, SHORT, Poem, page

WRITES = "mkdir -p poems; printf 'one\\ntwo\\nthree\\n' > poems/fog.md\n"


def scripted(forge=WRITES, appraise="echo '[]'"):
    head = 'prompt=$(cat); echo "$GITLOOP_STAGE" >> "$HOME/calls"\n'
    return f"{head}case $GITLOOP_STAGE in\nforge:*)\n{forge}\n;;\n*)\n{appraise}\n;;\nesac\n"


def finished(repo):
    entries = yaml.safe_load(repo.read(f"{FOLDER}/WORK.history.yaml")) if exists(repo, "WORK.history.yaml") else []
    return [entry["stage"] for entry in entries if entry["stage"] != "sort"]


def exists(repo, name):
    return (repo.path / FOLDER / name).exists()


def logs(repo, pattern):
    return [path.read_text() for path in sorted((repo.path / ".git/gitloop/logs/fog").glob(pattern))]


def test_two_cycles_run_to_the_human_gate_with_a_commit_for_each_stage(sandbox):
    agent = f'echo "socket=${{SSH_AUTH_SOCK-none}}" >&2\n{HONEST}'
    repo = Poem.started(sandbox, titled=True, hooks=True, agent=agent)
    repo.write("notes.txt", "mine")
    repo.gitloop("run", "--agent", "nobody", code=2)
    repo.remove("notes.txt")
    reply = repo.json("run", code=0, env={"SSH_AUTH_SOCK": str(sandbox.root / "no-socket")})
    assert (reply["result"], reply["pointer"], reply["agentRuns"]) == ("waiting", "human-approval", 6)
    stages = [*["forge:draft", "quench:draft"] * 2, "appraise:draft", "forge:title", "appraise:title"]
    assert finished(repo) == stages
    subjects = repo.git("log", "--reverse", "--format=%s", "main..").out.splitlines()
    assert [subject.split()[1].rstrip(":") for subject in subjects] == stages
    assert len(reply["commits"]) == len(stages) and not repo.git("status", "--porcelain").out
    assert [item["state"] for item in repo.feedback] == ["resolved"]
    assert logs(repo, "*.err") == ["socket=none\n"] * 6
    first, rework = logs(repo, "*forge-draft.prompt.md")
    assert "A poem about fog" in first and "too long" not in first and "too long" in rework
    assert "You care for images." in logs(repo, "*appraise-draft*.prompt.md")[0]
    assert repo.json("run", code=0)["agentRuns"] == 0
    repo.gitloop("approve", "--yes")
    assert repo.json("run", code=0)["result"] == "complete"


def test_an_artefact_edited_after_its_review_is_checked_again(sandbox):
    repo = Poem.started(sandbox, agent=scripted())
    repo.gitloop("run")
    repo.write("poems/fog.md", LONG)
    assert repo.json("run", code=0)["pointer"] == "human-approval"
    again = ["quench:draft", "forge:draft", "quench:draft", "appraise:draft"]
    assert finished(repo)[3:] == again
    assert repo.git("show", "HEAD:poems/fog.md").out == SHORT


@pytest.mark.parametrize(
    ("forge", "rule"),
    [
        ("echo 'All done, and every test passes.'", "no-artefacts"),
        (f"{WRITES}echo more >> src/app.py; git commit -qam Mine", "out-of-scope"),
        (f"{WRITES}echo 'exit 0' > .gitloop/lines.sh", "out-of-scope"),
        (f"{WRITES}echo '- {{' > {FOLDER}/WORK.history.yaml; rm {FOLDER}/WORK.md", "work-file-edited"),
        (f"{WRITES}date +%N > poems/draft.md; exit 3", "agent-failed"),
        (f"""{WRITES}echo '{{"is_error": true, "subtype": "error_max_turns"}}'""", "agent-failed"),
    ],
    ids=["idle", "stray", "validator", "work-files", "exit", "envelope"],
)
def test_a_forge_that_misbehaves_hears_why_and_is_escalated_at_the_cap(sandbox, forge, rule):
    repo = Poem.started(sandbox, agent=scripted(forge))
    work = repo.read(f"{FOLDER}/WORK.md")
    reply = repo.gitloop("run", "--format", "json", code=1)
    assert {"escalated", rule} <= reply.rules
    assert (reply.json["pointer"], reply.json["commits"], finished(repo)) == ("escalated", [], [])
    assert ["What is wrong" in prompt for prompt in logs(repo, "*.prompt.md")] == [False, True, True]
    assert repo.read(f"{FOLDER}/WORK.md") == work
    assert repo.json("run", code=1)["commits"] == [] and len(repo.calls) == 3


def test_a_forge_that_ignores_feedback_spends_no_pass_and_a_person_can_send_it_back(sandbox):
    repo = Poem.started(sandbox, agent=scripted("mkdir -p poems; seq 4 > poems/fog.md"))
    assert "forge-idle" in repo.gitloop("run", "--format", "json", code=1).rules
    assert finished(repo) == ["forge:draft", "quench:draft"]
    assert [item["state"] for item in repo.feedback] == ["open"]
    repo.script(scripted())
    repo.gitloop("force", "--to", "draft", "--reason", "A better agent", "--yes")
    assert repo.json("run", code=0)["pointer"] == "human-approval"


def test_work_that_never_converges_stops_at_the_last_pass(sandbox):
    repo = Poem.started(sandbox, max_iterations=2, agent=scripted("mkdir -p poems; seq 4 >> poems/fog.md"))
    stopped = repo.gitloop("run", code=1)
    assert repo.calls == ["forge:draft"] * 2
    assert "cycle extend" in stopped.text


def test_an_appraiser_without_a_verdict_never_passes(sandbox, children):
    repo = Poem.started(sandbox)
    for appraise, rule, calls in [
        ("echo 'Looks good to me!'", "bad-answer", 2),
        ("true", "bad-answer", 2),
        ("echo '[]'; exit 1", "agent-unavailable", 1),
        (f"echo '[]'; echo 'items: []' >> {FOLDER}/WORK.feedback.yaml", "work-file-edited", 1),
        (f"echo '[]'; {children.HANG}", "agent-failed", 1),
        ("echo '[]'; echo mine > poems/fog.md", "out-of-scope", 1),
    ]:
        hangs = children.HANG in appraise
        timeout = 2 if hangs else 100
        repo.write(".git/gitloop/local.yaml", f"agent: {{command: [sh, -c, '. ~/agent.sh'], timeout: {timeout}}}")
        repo.script(scripted(appraise=appraise))
        before = repo.calls.count("appraise:draft")
        assert rule in repo.gitloop("run", "--format", "json", code=1).rules, appraise
        assert repo.calls.count("appraise:draft") - before == calls
        assert finished(repo) == ["forge:draft", "quench:draft"]
        if hangs:
            children.await_end()
    assert repo.git("show", "HEAD:poems/fog.md").out == SHORT
    assert repo.stage == "quench:draft"


def test_a_declined_finding_goes_back_to_the_appraiser_with_its_reason(sandbox):
    forge = f"""{WRITES}id=$(echo "$prompt" | sed -n 's/^### \\([0-9A-Z]*\\): .*/\\1/p')
[ -z "$id" ] || gitloop feedback wontfix "$id" --reason 'Fog is plain'"""
    appraise = """case $prompt in *'Fog is plain'*) echo '[]' ;; *'could not be read'*)
printf 'One thing:\\n```yaml\\n- {file: poems/fog.md, law: vivid, issue: Too plain}\\n```\\n' ;; *) echo Hm ;; esac"""
    repo = Poem.started(sandbox, agent=scripted(forge, appraise))
    assert repo.json("run", code=0)["pointer"] == "human-approval"
    (item,) = yaml.safe_load(repo.read(f"{FOLDER}/WORK.feedback.yaml"))["items"]
    assert [move["state"] for move in item["history"]] == ["resolved", "wont-fix", "open"]


def test_a_validator_that_crashes_stops_the_run_and_costs_no_pass(sandbox):
    repo = Poem.started(sandbox, agent=scripted(), validator="exec sh ~/check.sh")
    (check := sandbox.root / "home/check.sh").write_text("kill -s KILL $$")
    assert "validator-broken" in repo.gitloop("run", "--format", "json", code=1).rules
    assert (finished(repo), repo.feedback) == (["forge:draft"], [])
    check.write_text("true")
    repo.gitloop("run")
    assert repo.calls == ["forge:draft", "appraise:draft"]


def test_an_agent_that_leaves_the_branch_gets_nothing_committed_elsewhere(sandbox):
    repo = Poem.started(sandbox, agent=scripted(f"{WRITES}git switch -q main"))
    main = repo.head("main")
    stopped = repo.gitloop("run", code=1)
    assert "[branch-changed]" in stopped.text and "git switch work/fog" in stopped.text
    assert repo.head("main") == main
    repo.git("switch", "-q", "work/fog")
    repo.script(scripted())
    assert repo.json("run", code=0)["pointer"] == "human-approval"


def test_an_idle_forge_does_not_pass_on_the_work_of_an_earlier_cycle(sandbox):
    same_type = {".gitloop/cycles/title.md": page(id="title", output_type="poem")}
    agent = scripted(f'[ "$GITLOOP_NODE" = title ] || {{ {WRITES}}}')
    repo = Poem.started(sandbox, titled=True, stages=["forge"], files=same_type, agent=agent)
    assert {"escalated", "agent-idle"} <= repo.gitloop("run", "--format", "json", code=1).rules
    assert finished(repo) == ["forge:draft"]


def test_a_stray_of_the_users_costs_no_agent_run(sandbox):
    repo = Poem.started(sandbox, stages=["forge"], agent=scripted())
    repo.write("notes.txt", "mine")
    assert "out-of-scope" in repo.gitloop("run", "--format", "json", code=1).rules
    assert repo.calls == []
    repo.remove("notes.txt")
    assert repo.json("run", code=0)["agentRuns"] == 1


def test_a_tree_that_the_users_hook_changes_is_judged_again(sandbox):
    repo = Poem.started(sandbox, stages=["forge"], agent=scripted())
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\necho more >> src/app.py; git add src/app.py\n").chmod(0o755)
    repo.gitloop("hooks", "install")
    assert "[code-before-gate]" in repo.gitloop("run", code=1).text
    assert repo.head() == repo.head("main")


def test_a_forge_that_hangs_after_writing_is_ended_with_its_children(sandbox, children):
    repo = Poem.started(
        sandbox,
        stages=["forge"],
        agent=scripted(f"{WRITES}case $prompt in *'timed out'*) exit 1;; esac\n{children.HANG}"),
    )
    repo.write(".git/gitloop/local.yaml", "agent: {command: [sh, -c, '. ~/agent.sh'], timeout: 1}")
    assert "timed out after 1 s" in repo.gitloop("run", code=1).text
    assert finished(repo) == []
    children.await_end()
