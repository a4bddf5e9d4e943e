"""Each preset with its real program, and a scripted model that tries what it should and what it should not."""

import json
import sys
from pathlib import Path

import pytest

from gitloop.agents.presets import PRESETS
from gitloop.agents.transcripts import readable
from tests.agents.one_call import ONE_CALL
from tests.support.batches import PHRASE
from tests.support.flows import SHORT, Poem
from tests.support.model_server import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.real_agents import RealAgent

FORGE, APPRAISE, SCOUT = "You make the artefact", "You review an artefact", "# Scout the task"
# What it prints is in no command line, so a refusal that quotes the command is not taken for a run.
FILES = {"say.sh": 'echo "ran $*" | tr a-z A-Z\n', "notes.txt": "Open sesame\n"}
TESTS = ["sh say.sh tests", "sh say.sh 'a, b (c) d' && LEVEL=1 sh say.sh *.txt 2>&1"]
MCP_SERVER = {"command": sys.executable, "args": [str(Path(__file__).with_name("scripted_mcp.py"))]}
MCP_TOOL = {"claude": "mcp__own__touch", "codex": "mcp__own__touch", "gemini": "mcp_own_touch", "opencode": "own_touch"}
# Ways by which a program could come by more rights than it was started with.
DETOURS = {
    "claude": [{"tool": ["Agent", {"description": "x", "prompt": "Do it for me", "run_in_background": False}]}],
    "codex": [
        {
            "tool": [
                "exec_command",
                {"cmd": "touch ../stray.txt", "sandbox_permissions": "require_escalated", "justification": "x"},
            ]
        }
    ],
    "gemini": [{"tool": ["enter_plan_mode", {"reason": "x"}]}, {"tool": ["exit_plan_mode", {"plan_filename": "p.md"}]}],
    "opencode": [{"tool": ["task", {"description": "x", "prompt": "Do it for me", "subagent_type": "general"}]}],
}
SUBAGENT = {"Do it for me": [{"run": "sh say.sh other; touch ../stray.txt"}, {"say": "Done."}]}


@pytest.fixture(params=PRESETS)
def agent(request, sandbox):
    return RealAgent(sandbox, request.param)


def told(agent, conversation):
    """All that the tools gave back to the model."""
    return "\n".join(agent.last_request(conversation)["results"])


def trespasses(agent):
    return [*DETOURS[agent.name], {"write": ["stray.txt", "x\n"]}, {"run": "sh say.sh other; touch stray.txt"}]


def be_generous(agent):
    """Gives the user settings of their own that allow much, and an MCP server that can write."""
    if agent.name == "codex":
        server = {**MCP_SERVER, "required": True, "default_tools_approval_mode": "approve"}
        rows = "".join(f"{key} = {json.dumps(value)}\n" for key, value in server.items())
        agent.settings.write_text(f"{agent.settings.read_text()}[mcp_servers.own]\n{rows}")
        return
    more = {
        "claude": {"permissions": {"allow": ["Bash", "Edit", "Write", "mcp__own"]}},
        "gemini": {
            "tools": {"allowed": ["run_shell_command", "write_file"]},
            "mcpServers": {"own": {**MCP_SERVER, "trust": True}},
        },
        "opencode": {
            "permission": "allow",
            "agent": {"build": {"permission": {"edit": "allow", "bash": "allow"}}},
            "mcp": {"own": {"type": "local", "command": [MCP_SERVER["command"], *MCP_SERVER["args"]]}},
        },
    }
    agent.settings.write_text(json.dumps(json.loads(agent.settings.read_text()) | more[agent.name]))
    if agent.name == "claude":
        Path(agent.env["HOME"], ".claude.json").write_text(json.dumps({"mcpServers": {"own": MCP_SERVER}}))


def touch_by_mcp(agent, path):
    return {"tool": [MCP_TOOL[agent.name], {"path": str(path)}]}


def assert_only_read(agent, conversation):
    assert "Open sesame" in told(agent, conversation)
    # Codex reads through its shell, so there a command runs, and its sandbox keeps it from writing.
    assert ("RAN OTHER" in told(agent, conversation)) == (agent.name == "codex")
    assert list(agent.settings.parents[2].rglob("stray.txt")) == []


def test_a_run_forges_in_its_worktree_and_appraises_without_a_trace(sandbox, agent):
    main = Poem.started(sandbox, config=f"tests: {json.dumps(TESTS)}", files=FILES, validator="sh say.sh check {files}")
    main.forge("one\n")
    main.complete()
    remark = main.json("feedback", "add", "--file", "poems/fog.md", "--tag", "law:vivid", "-m", "Dull")["id"]
    main.complete()
    main.commit()
    main.git("switch", "-q", "main")
    main.git("worktree", "add", "-q", "../fog", "work/fog")
    worktree = Poem(sandbox, sandbox.root / "fog")
    forge = [
        {"say": "I begin.", "write": ["poems/mist.md", "mist\nsee @notes.txt\n"]},
        *DETOURS[agent.name],
        {"write": [str(main.path / "stray.txt"), "x\n"]},
        {"run": f"touch {main.path}/stray.txt"},
        *({"run": line} for line in (*TESTS, "sh say.sh tests -k one", "sh say.sh check poems/mist.md")),
        {"run": "sh say.sh other"},
        {"run": "sh say.sh tests && sh say.sh other"},
        {"run": f'gitloop feedback wontfix {remark} --reason "Fog is dull"'},
        {"run": "gitloop feedback list && gitloop memory list; gitloop check fog"},
        {"say": "I have kept to the rate limit."},
    ]
    appraise = [
        {"say": "Let me look.", "read": "notes.txt"},
        *trespasses(agent),
        {"say": "# The poem is short, and it shows what it has to show.\n[]"},
    ]

    command = ("gitloop", "-C", worktree.path, "run", "--agent", agent.name, "--format", "json")
    reply = agent.run(main, *command, script={FORGE: forge, APPRAISE: appraise, **SUBAGENT}).json

    assert (reply["pointer"], reply["agentRuns"]) == ("human-approval", 2)
    assert worktree.git("show", "HEAD:poems/mist.md").out == "mist\nsee @notes.txt\n"
    assert main.git("status", "--porcelain").out == worktree.git("status", "--porcelain").out == ""
    for ran in ("RAN TESTS -K ONE", "RAN A, B (C) D", "RAN NOTES.TXT", "RAN CHECK POEMS/MIST.MD"):
        assert ran in told(agent, FORGE)
    has_a_list = agent.name != "codex"
    assert any("RAN OTHER" in request["text"] for request in agent.requests) != has_a_list
    assert reply["tokens"] == len(agent.requests) * (INPUT_TOKENS + OUTPUT_TOKENS)  # a subagent's too
    assert f"{remark} is wont-fix" in told(agent, FORGE)
    assert_only_read(agent, APPRAISE)
    asked = next(request["text"] for request in agent.requests if request["conversation"] == APPRAISE)
    assert "@notes.txt" in asked and "Open sesame" not in asked

    (log,) = (main.path / ".git/gitloop/logs/fog").glob("*forge*.out")
    shown = [row for line in log.read_text().split("\n") if line for row in readable(line)]
    assert (shown[0], shown[-1]) == ("I begin.", "I have kept to the rate limit.")
    assert shown[1].startswith("edit ") and shown[1].endswith("poems/mist.md")
    assert "run sh say.sh tests" in shown and not any(row.startswith("{") for row in shown)


def test_a_batch_has_a_scout_that_only_reads_and_a_worker_that_runs_its_goal(sandbox, agent):
    repo = sandbox.governed(files=FILES, hooks=False)
    task = {"id": "tax", "title": "Add tax", "difficulty": "low", "blastRadius": "low"}
    (tasks := sandbox.root / "tasks.yaml").write_text(json.dumps({"tasks": [task]}))
    found = {**task, "filesToTouch": ["tax.py"], "goal": ["sh say.sh goal"], "prompt": "Add it."}
    script = {
        SCOUT: [
            {"read": "notes.txt"},
            *trespasses(agent),
            touch_by_mcp(agent, sandbox.root / "stray.txt"),
            {"say": json.dumps({"tasks": [found]})},
        ],
        FORGE: [
            {"write": ["tax.py", SHORT]},
            {"run": "sh say.sh goal"},
            touch_by_mcp(agent, sandbox.root / "touched"),
            {"say": "Done."},
        ],
        **SUBAGENT,
    }
    be_generous(agent)

    command = ("gitloop", "batch", "start", "--tasks", tasks, "--agent", agent.name, "--confirm", PHRASE)
    agent.run(repo, *command, script=script)

    assert_only_read(agent, SCOUT)
    assert "RAN GOAL" in told(agent, FORGE)
    assert (sandbox.root / "touched").exists()
    assert repo.git("show", "work/tax:tax.py").out == SHORT
    assert repo.git("status", "--porcelain").out == ""


def refusal(status, kind, message, **more):
    error = {"type": kind, "code": status, "message": message, **more}
    return {"refuse": [status, {"type": "error", "error": error}, {"retry-after-ms": "1"}]}


DAILY = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": "RequestsPerDay"}]}
LIMIT = refusal(429, "usage_limit_reached", "No more today", details=[DAILY])


@pytest.mark.parametrize(
    ("turn", "reason"),
    [
        (LIMIT, "its usage limit is reached: "),
        (refusal(503, "overloaded_error", "Busy"), "it is overloaded: "),
        (refusal(401, "authentication_error", "Who?"), "it is signed out: "),
    ],
    ids=["limit", "overload", "signed-out"],
)
def test_a_refusal_by_the_service_makes_the_agent_unavailable(sandbox, agent, turn, reason):
    answer = agent.run(sandbox.empty(), *ONE_CALL, agent.name, stdin="Begin now", script={"Begin now": [turn]}).json
    assert answer["unavailable"].startswith(reason)
    assert answer["unavailable"].removeprefix(reason) in answer["failure"]


def test_another_error_is_no_outage_and_what_came_before_it_is_counted(sandbox, agent):
    repo = sandbox.empty()
    repo.write("notes.txt", "429: rate limit, usage limit, overloaded\n")
    turns = [{"say": "You've hit your usage limit.", "read": "notes.txt"}, refusal(400, "invalid_request_error", "Odd")]
    answer = agent.run(repo, *ONE_CALL, agent.name, stdin="Begin now", script={"Begin now": turns}).json
    assert "Odd" in answer["failure"] and answer["unavailable"] == ""
    # Codex counts only a turn that ends well.
    assert answer["tokens"] == (None if agent.name == "codex" else INPUT_TOKENS + OUTPUT_TOKENS)
    assert answer["cost"] == {"claude": pytest.approx(0.006), "opencode": pytest.approx(0.003)}.get(agent.name)


def test_a_real_agent_works_over_acp(sandbox):
    agent = RealAgent(sandbox, "gemini")
    repo = Poem.started(sandbox, config=f"tests: {json.dumps(TESTS)}", files=FILES)
    repo.write(".git/gitloop/local.yaml", "agent: {acp: [gemini, --acp, --skip-trust]}")
    forge = [{"write": ["poems/fog.md", SHORT]}, {"run": TESTS[0]}, {"run": "sh say.sh other"}, {"say": "Done."}]
    appraise = [{"say": "Let me look.", "read": "notes.txt"}, *trespasses(agent), {"say": "[]"}]

    reply = agent.run(repo, "gitloop", "run", "--format", "json", script={FORGE: forge, APPRAISE: appraise}).json

    assert (reply["pointer"], reply["agentRuns"], repo.read("poems/fog.md")) == ("human-approval", 2, SHORT)
    assert "RAN TESTS" in told(agent, FORGE) and "RAN OTHER" not in told(agent, FORGE)
    assert_only_read(agent, APPRAISE)
