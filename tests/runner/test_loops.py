"""`run` on the shipped loops, which have nodes and no cycles. The agents are scripts."""

import json

import pytest

from tests.support import specs
from tests.support.flows import AGENT

FOLDER = "docs/specs/login"
CODES = "echo 'fixed = True' >> src/app.py"


def governed(sandbox, script, config="", **options):
    rescript(sandbox, script)
    return sandbox.governed(config=f"agent: {json.dumps(AGENT)}\n{config}", **options)


def rescript(sandbox, script):
    (sandbox.root / "home/agent.sh").write_text(f'prompt=$(cat); cd "$PWD"\n{script}\n')


def subjects(repo):
    return repo.git("log", "--reverse", "--format=%s", "main..").out.splitlines()


def test_the_work_item_loop_runs_from_gate_to_gate(sandbox):
    script = f"""case $GITLOOP_NODE in
requirements-definition) cp ~/requirements.md $GITLOOP_FOLDER ;;
design) cp ~/design.md $GITLOOP_FOLDER ;;
test-planning) cp ~/testing-plan.md $GITLOOP_FOLDER ;;
tasks-breakdown) cp ~/tasks.md $GITLOOP_FOLDER ;;
implementation) cp ~/done.md $GITLOOP_FOLDER/tasks.md
  case $prompt in *'is not fixed'*) {CODES} ;; *) echo 'tried = True' >> src/app.py ;; esac ;;
verification) sed 's/Not yet executed/Every row passed/' ~/testing-plan.md > $GITLOOP_FOLDER/testing-plan.md ;;
esac"""
    test = "grep -q fixed src/app.py || { echo it is not $(echo fixed); exit 1; }"
    repo = governed(sandbox, script, f"tests: [{json.dumps(test)}]", hooks=False)
    for name, text in {**specs.ARTIFACTS, "done.md": specs.TASKS_DONE}.items():
        (sandbox.root / "home" / name.replace("/", "-")).write_text(text)
    repo.gitloop("start", "login")
    assert repo.json("run", code=0)["pointer"] == "phase-selection"
    repo.gitloop("select", "--yes", "--skip=review-chain", "--skip=explainer")
    repo.write("notes.txt", "mine")
    for gate, agent_runs in [("requirements-approval", 1), ("design-approval", 2), ("human-approval", 4)]:
        reply = repo.json("run", code=0)
        assert (reply["result"], reply["pointer"], reply["agentRuns"]) == ("waiting", gate, agent_runs)
        assert repo.git("status", "--porcelain").out == "?? notes.txt\n"
        repo.gitloop("approve", "--yes")
    assert repo.json("run", code=0)["result"] == "complete"
    assert [subject.split()[1] for subject in subjects(repo)][-3:] == [
        "tasks-breakdown",
        "implementation",
        "verification",
    ]


def test_the_adhoc_loop_needs_a_change_each_time_round(sandbox):
    repo = governed(sandbox, f'echo "$prompt" > ~/prompt; {CODES}')
    repo.gitloop("start", "login", "--loop", "adhoc", "--goal", "Mend the sign-in", "--yes")
    assert repo.json("run", code=0)["pointer"] == "review"
    assert "Mend the sign-in" in (sandbox.root / "home/prompt").read_text()
    repo.gitloop("reject", "-m", "Log it too", "--yes")
    rescript(sandbox, 'echo "$prompt" > ~/prompt; echo Done.')
    assert {"escalated", "agent-idle"} <= repo.gitloop("run", "--format", "json", code=1).rules
    assert "Log it too" in (sandbox.root / "home/prompt").read_text()
    repo.gitloop("force", "--to", "work", "--reason", "Try again", "--yes")
    rescript(sandbox, CODES)
    reply = repo.json("run", "--no-commit", code=0)
    assert (reply["pointer"], reply["commits"], subjects(repo)) == ("review", [], ["[login] work"])


def test_the_selection_names_the_agent_and_the_model_unless_the_caller_does(sandbox):
    agents = {name: ["sh", "-c", f'echo {name} "$GITLOOP_MODEL" > ~/called; exit 1'] for name in ("picked", "given")}
    repo = governed(sandbox, "exit 1", f"agents: {json.dumps(agents)}", hooks=False)
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", "--skip=brainstorming", "--agent=picked", "--model=large")
    repo.gitloop("run", code=1)
    assert (sandbox.root / "home/called").read_text() == "picked large\n"
    repo.gitloop("run", "--agent=given", "--model=small", code=1)
    assert (sandbox.root / "home/called").read_text() == "given small\n"


@pytest.mark.parametrize("name", ["prompts/node.md", "requirements.md"])
@pytest.mark.parametrize(("encoding", "line"), [("latin-1", 2), ("utf-16", 1)])
def test_a_template_that_is_not_utf8_is_named_and_reaches_no_agent(sandbox, name, encoding, line):
    path = f".gitloop/templates/{name}"
    repo = governed(sandbox, "touch ~/called", hooks=False, files={path: "# {{item}}\nCafé\n".encode(encoding)})
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes")
    (finding,) = repo.json("run", code=2)["findings"]
    assert (finding["rule"], finding["path"], finding["line"]) == ("encoding", path, line)
    assert not (sandbox.root / "home/called").exists()


def test_a_prompt_template_may_have_a_bom_and_crlf(sandbox):
    files = {".gitloop/templates/prompts/node.md": "\ufeffCafé\r\n{{step}} of {{item}}\r\n".encode()}
    repo = governed(sandbox, f'echo "$prompt" > ~/prompt; {CODES}', hooks=False, files=files)
    repo.gitloop("start", "login", "--loop", "adhoc", "--yes")
    repo.gitloop("run", code=0)
    assert (sandbox.root / "home/prompt").read_bytes() == "Café\nwork of login\n".encode()


def test_progress_names_the_file_of_a_finding_once(sandbox):
    script = f"""case $prompt in *'src/app.py changed'*) git restore src/app.py ;; *) {CODES} ;; esac"""
    repo = governed(sandbox, script, hooks=False)
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", "--skip=brainstorming")
    _, out_of_scope, _, missing, *_ = repo.gitloop("run", code=1).err.splitlines()
    assert out_of_scope.startswith("gitloop: src/app.py changed") and out_of_scope.count("src/app.py") == 1
    assert missing.startswith(f"gitloop: {FOLDER}/requirements.md: this file is missing")


def test_a_step_that_failed_is_never_committed_by_a_later_run(sandbox):
    repo = governed(sandbox, f"{CODES}; echo More. >> {FOLDER}/requirements.md", hooks=False).designed()
    repo.gitloop("approve", "--yes")
    head = repo.head()
    assert "needs-person" in repo.gitloop("run", "--format", "json", code=1).rules
    assert repo.json("run")["agentRuns"] == 0
    assert repo.head() == head and "fixed" in repo.read("src/app.py")
    repo.draft("login", "tasks.md")
    repo.replace(f"{FOLDER}/requirements.md", "More.\n", "")
    assert repo.json("complete", code=0)["next"]["node"] == "implementation"
    rescript(sandbox, "exit 1")
    assert repo.json("run", code=1)["commits"] == []


def test_a_commit_that_a_hook_refuses_is_made_by_the_next_run(sandbox):
    repo = governed(sandbox, CODES, hooks=False)
    repo.gitloop("start", "login", "--loop", "adhoc", "--yes")
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\necho Not today; exit 1\n").chmod(0o755)
    assert "Not today" in repo.gitloop("run", code=1).text
    repo.remove(".git/hooks/pre-commit")
    assert repo.json("run", code=0)["agentRuns"] == 0
    assert subjects(repo) == ["[login] work"] and not repo.git("status", "--porcelain").out


def test_mcp_call_asks_the_agent_and_its_failure_is_only_a_warning(sandbox):
    graph = """version: 1
name: told
start: work
nodes:
  - id: work
    phase: implementation
    entry: [{hook: mcp-call, with: {server: board, tool: move, arguments: {card: "{{item}}"}}}]
  - {id: review, actor: human, exit: [classify-feedback]}
  - {id: complete, phase: complete, actor: code, terminal: true}
edges:
  - {from: work, to: review, on: pass}
  - {from: review, to: complete, on: approved}
  - {from: review, to: work, on: changes-requested}
"""
    script = 'echo "$prompt" > ~/prompt; echo The board is down; exit 1'
    repo = governed(sandbox, script, hooks=False, files={".gitloop/graphs/told.yaml": graph})
    assert "The board is down" in repo.gitloop("start", "login", "--loop", "told", "--yes").text
    call = '{"server": "board", "tool": "move", "arguments": {"card": "login"}}'
    assert call in (sandbox.root / "home/prompt").read_text()


def guest(sandbox, script, files):
    """A repository with no policy. `files` are put in HOME, for the script to copy."""
    repo = sandbox.empty()
    repo.write("src/app.py", specs.CODE)
    repo.commit("Their work")
    repo.write(".git/gitloop/local.yaml", f"agent: {json.dumps(AGENT)}")
    rescript(sandbox, script)
    for name, text in files.items():
        (sandbox.root / "home" / name).write_text(text)
    return repo


def test_a_review_that_changes_code_is_asked_again(sandbox):
    script = f"""cp ~/review.md $GITLOOP_FOLDER
case $prompt in *'src/app.py changed'*) git restore src/app.py ;; *) {CODES} ;; esac"""
    repo = guest(sandbox, script, {"review.md": specs.document("Review", ("Question 1", "Yes."))})
    repo.gitloop("start", "look", "--loop=review", "--yes")
    repo.gitloop("brief", "--question=Is it safe?", "--yes")
    reply = repo.json("run", code=0)
    assert (reply["pointer"], reply["agentRuns"], reply["commits"]) == ("follow-up", 2, [])
    assert not repo.git("status", "--porcelain").out


def test_a_contribution_is_left_for_its_author_to_commit(sandbox):
    script = f"""case $GITLOOP_NODE in implementation) {CODES} ;;
*) mkdir $GITLOOP_FOLDER/evidence; cp ~/verification.md $GITLOOP_FOLDER/evidence ;; esac"""
    repo = guest(sandbox, script, {"verification.md": specs.ARTIFACTS["evidence/verification.md"]})
    repo.gitloop("start", "fix", "--loop=contribution", "--yes")
    repo.gitloop("goal", "-m", "Mend it", "--criterion=It opens", "--yes")
    repo.gitloop("select", "--skip=plan,review-chain", "--yes")
    reply = repo.json("run", code=0)
    assert (reply["pointer"], reply["agentRuns"], reply["commits"]) == ("human-approval", 2, [])
    assert repo.git("status", "--porcelain").out == " M src/app.py\n"
