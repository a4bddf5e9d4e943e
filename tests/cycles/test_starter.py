"""The shipped flow, against real pytest and ruff. The agent is a script."""

import json

from tests.support.flows import AGENT

LAWS = ".gitloop/artefacts/code/laws.md"
PROJECT = {
    "pyproject.toml": '[tool.ruff.lint]\nselect = ["F"]\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n',
    "cents.py": "def cents(price):\n    return 0\n",
}
# It mends only what its prompt reports, so it converges only if both tools' own words reach it.
SCRIPT = r"""
prompt=$(cat)
case $GITLOOP_STAGE in appraise:*) echo '[]'; exit ;; esac
printf 'from cents import cents\n\n\ndef test_it():\n    assert cents(0.29) == 29\n' > test_cents.py
case $prompt in *F401*) ;; *) echo 'import os' ;; esac > cents.py
case $prompt in *'assert 28 == 29'*) how=round ;; *) how=int ;; esac
printf 'def cents(price):\n    return %s(price * 100)\n' $how >> cents.py
"""


def test_a_change_converges_against_pytest_and_ruff_and_lands(sandbox):
    sandbox.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    (sandbox.root / "home/agent.sh").write_text(SCRIPT)
    repo = sandbox.governed(config=f"tests: [pytest -q]\nagent: {json.dumps(AGENT)}", files=PROJECT, hooks=False)
    assert repo.json("flow", "add", code=0)["validators"] == ["pytest -q", "ruff check --no-cache"]
    repo.signoff("Add the flow")
    assert [flow["cycles"] for flow in repo.json("flow", "list")["flows"]] == [["code"]]
    repo.gitloop("start", "cents", "--flow", "code-change", "--goal", "Turn a price into cents", "--yes")

    ran = repo.json("run", code=0)
    assert (ran["result"], ran["pointer"], ran["agentRuns"]) == ("waiting", "human-approval", 3)
    found = {item["tag"]: item["state"] for item in repo.json("feedback", "list")["items"]}
    assert found == {"law:tests-pass:tests": "resolved", "law:lint-clean:lint": "resolved"}
    assert repo.git("status", "--porcelain").out == ""

    repo.gitloop("approve", "--yes")
    repo.commit("Approve")
    repo.git("switch", "-q", "main")
    assert "running ruff check" in repo.gitloop("land", "cents").text
    assert repo.read("cents.py") == "def cents(price):\n    return round(price * 100)\n"


def test_add_writes_the_commands_as_given_and_overwrites_nothing(sandbox):
    repo = sandbox.governed(config="cyclesDir: foundry", hooks=False)
    refusals = {(): "usage", ("--test", "a\nb"): "usage", ("--test", " "): "usage", ("code",): "unknown-loop"}
    assert {options: repo.json("flow", "add", *options, code=2)["error"] for options in refusals} == refusals
    assert repo.git("status", "--porcelain").out == ""

    tests = ["make test # all: of them", "echo {{linters}}"]
    assert repo.json("flow", "add", *(f"--test={test}" for test in tests), code=0)["validators"] == tests
    laws = LAWS.replace(".gitloop", "foundry")
    assert [line.partition("command: ")[2] for line in repo.read(laws).splitlines() if "command: " in line] == tests
    repo.gitloop("graph", "lint")

    repo.remove("foundry/appraisers")
    repo.write(laws, "## mine\n")
    assert repo.json("flow", "add", "--test", "true", code=1)["error"] == "flow-exists"
    assert (repo.read(laws), (repo.path / "foundry/appraisers").exists()) == ("## mine\n", False)
