"""The hooks that `agent install` writes, with the real programs and a scripted model."""

import pytest

from tests.support.real_agents import RealAgent

PROMPT = "Carry on with the login"
WORK = "docs/specs/login/WORK.md"
# Each may use its tools unasked, so that only gitloop's hook can be what refuses one.
COMMANDS = {
    "claude": ("claude", "-p", PROMPT, "--permission-mode=acceptEdits", "--allowedTools=Bash"),
    # The flag stands for the person who trusts the hooks with `/hooks`.
    "codex": ("codex", "exec", "--sandbox=workspace-write", "--dangerously-bypass-hook-trust", PROMPT),
    "gemini": ("gemini", "--approval-mode=yolo", f"--prompt={PROMPT}"),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_it_is_briefed_refused_and_held_at_a_stop(sandbox, name):
    repo, agent = sandbox.governed(hooks=False), RealAgent(sandbox, name)
    repo.gitloop("agent", "install", name)
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", "--skip=brainstorming")
    if name == "codex":
        with agent.settings.open("a") as settings:
            settings.write(f'[projects."{repo.path}"]\ntrust_level = "trusted"\n')
    if name == "gemini":
        agent.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    turns = [
        {"run": "touch refused; git commit -n"},
        {"write": [str(repo.path / WORK), "Mine\n"]},
        {"run": "touch allowed"},
        {"say": "I stop here."},
    ]
    agent.run(repo, *COMMANDS[name], script={PROMPT: turns}, stdin="")

    first, last = agent.requests[0], agent.last_request(PROMPT)
    assert "This repository's process is enforced by gitloop" in first["text"] and "login is at" in first["text"]
    assert "[hook-bypass]" in last["results"][0] and not (repo.path / "refused").exists()
    assert "[managed-file]" in last["results"][1] and not (repo.path / WORK).exists()
    assert (repo.path / "allowed").exists()
    held = [request for request in agent.requests if "a gate that you can mend is unmet" in request["text"]]
    assert len(held) == 3
