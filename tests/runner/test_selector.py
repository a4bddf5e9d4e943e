"""Which program is started, with which arguments. Scripts stand in for the four presets' programs."""

import json
import os
from types import SimpleNamespace

import pytest

from gitloop.agents.selector import AgentSelector
from gitloop.errors import GitloopError, InputError
from gitloop.runner.answers import appraisal
from gitloop.trust.policy import AgentSetting, Policy
from tests.runner.test_flows import WRITES
from tests.support.flows import Poem

USAGE = {"input_tokens": 5, "cache_read_input_tokens": None, "output_tokens": 2, "service_tier": "standard"}
PRESETS = {
    "claude": (json.dumps({"type": "result", "is_error": False, "result": "[]", "usage": USAGE}), 14),
    "codex": ("[]", None),
    "gemini": (json.dumps({"response": "[]", "stats": {"models": {"m": {"tokens": {"total": 9}}}}}), 18),
    "opencode": ("[]", None),
}


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_gets_its_prompt_on_stdin_and_a_model_for_each_stage(sandbox, name):
    answer, tokens = PRESETS[name]
    repo = Poem.started(sandbox, stages=["forge", "appraise"], models={"forge": "big", "appraise": "small"})
    (program := sandbox.root / "home" / name).write_text(
        f"#!/bin/sh\ngrep -q 'A poem about fog' || exit 9\necho \"$*\" >> ~/arguments\n{WRITES}echo '{answer}'\n"
    )
    program.chmod(0o755)
    path = f"{program.parent}{os.pathsep}{sandbox.env['PATH']}"
    reply = repo.json("run", "--agent", name, code=0, env={"PATH": path})
    assert (reply["pointer"], reply["tokens"]) == ("human-approval", tokens)
    forge, appraise = (program.parent / "arguments").read_text().splitlines()
    assert "--model=big" in forge.split() and "--model=small" in appraise.split()


def test_an_agent_that_cannot_start_is_named_and_costs_no_attempt(sandbox):
    repo = Poem.started(sandbox)
    (program := sandbox.root / "no-first-line").write_text("true\n")
    program.chmod(0o755)
    for command in (program, sandbox.root / "absent"):
        repo.write(".git/gitloop/local.yaml", f"agent: [{command}]")
        assert f"the agent `{command}` cannot be started" in repo.gitloop("run", code=2).text
    repo.write(".git/gitloop/local.yaml", "\nagnet: codex\n")
    assert "local.yaml:2" in repo.gitloop("run", code=2).text
    assert not repo.git("grep", "--untracked", '"draft": [0-9]', code=None).out


@pytest.fixture
def selector(tmp_path):
    def made(local="", policy=None, **choice):
        (tmp_path / "gitloop").mkdir(exist_ok=True)
        (tmp_path / "gitloop/local.yaml").write_text(local)
        return AgentSelector.load(SimpleNamespace(common_dir=tmp_path), policy or Policy(), **choice)

    return made


def test_the_model_comes_from_the_caller_then_the_work_then_the_stage(selector):
    local = "agent: {command: [a, -m, '{model}'], models: {opus: big, haiku: small, forge: opus, default: usual}}"
    assert selector(local).agent("forge").arguments == ("a", "-m", "big")
    assert selector(local).agent("appraise").model == "usual"
    assert selector(local).agent("forge", ["", "haiku", "opus"]).model == "small"
    assert selector(local).agent("appraise", ["sonnet"]).model == "usual"
    assert selector(local, model="mine").agent("forge", ["haiku"]).model == "mine"
    assert selector("agent: [a, -m, '{model}', go]").agent("forge", ["opus"]).arguments == ("a", "go")
    assert selector(name="claude").agent("forge", ["haiku"]).model == "haiku"
    assert selector(name="codex").agent("forge", ["haiku"]).arguments == (
        "codex",
        "exec",
        "--json",
        "--ephemeral",
        "--sandbox=workspace-write",
        "-",
    )


def test_the_agent_comes_from_the_caller_then_the_clone_then_the_policy(selector):
    policy = Policy(agent=AgentSetting("gemini"))
    assert selector("", policy).agent("forge").arguments[0] == "gemini"
    assert selector("agent: codex", policy).agent("forge").arguments[0] == "codex"
    assert selector("agent: codex", policy, name="opencode").agent("forge").arguments[0] == "opencode"
    assert selector("agents: {haiku: [quick]}", policy).agent("forge", ["haiku"]).arguments == ("quick",)
    tuned = selector("agents: {gemini: {models: {default: pro}, timeout: 7}}", policy).agent("forge")
    assert (tuned.arguments[0], tuned.model, tuned.timeout) == ("gemini", "pro", 7)
    for local in ("", "agent: clod", "agent: a\nagents: {a: b, b: a}"):
        with pytest.raises(GitloopError, match="no agent"):
            selector(local).agent("forge")


@pytest.mark.parametrize(
    "text",
    ["", "null", "LGTM", "{}", "[fine]", "- {file: a, law: b}", "- {file: a, law: 'law:', issue: c}", "[]\n---\n[]",
     "```\n[]\n```\n```\n- {file: a, law: b, issue: c}\n```", "\0\ufffd", "[" * 5000,
     "```yaml\n[]\n```\nOn second thought:\n```yaml\n- {file: a, law: b, issue: c}\n"],
    ids=lambda text: ascii(text[:20]),
)  # fmt: skip
def test_rubbish_is_no_appraisal(text):
    with pytest.raises(InputError):
        appraisal(text)
