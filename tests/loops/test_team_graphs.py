"""A team's own graphs and templates, and the two pages that describe them."""

import inspect
import re

from gitloop.hooks import HookContext
from gitloop.loops.compiler import _GRAPH_KEYS, _NODE_KEYS
from gitloop.loops.hook_specs import SHIPPED_HOOKS
from gitloop.loops.model import PHASES
from tests.support.transcripts import DOCS, follow

GUIDE = (DOCS / "guides/customising.md").read_text()
GRAPHS_GUIDE, HOOKS_GUIDE = GUIDE.partition("## Write a loop of your own")[2].split("## Write a check in Python")
GRAPHS_PAGE, HOOKS_PAGE = (DOCS / "reference/graphs-and-hooks.md").read_text().split("## Team hooks")
GRAPH = ".gitloop/graphs/hotfix.yaml"


def files_of(page):
    """The blocks whose fence names a file."""
    return dict(re.findall(r"(?ms)^```\w+ (\S+)\n(.*?)^```", page))


def test_the_graph_in_the_docs_runs_as_written(sandbox):
    repo = sandbox.governed()
    assert "incident.md" in follow(GRAPHS_GUIDE, repo)
    incident = "docs/specs/outage/incident.md"
    assert "Say who was hit by outage" in repo.read(incident)
    assert [f["rule"] for f in repo.node("outage", "diagnose")["findings"]] == ["section-empty"] * 2
    repo.write("src/app.py", "fixed = True\n")
    assert "[code-before-gate]" in repo.commit(code=1).text
    repo.write(incident, "# Outage\n\n## Impact\n\nNo logins.\n\n## Cause\n\nAn expired key.\n")
    repo.gitloop("complete", "outage")
    repo.gitloop("complete", "outage")
    repo.gitloop("reject", "outage", "-m", "Add an alarm", "--yes")
    assert repo.json("check", "outage")["items"][0]["pointer"] == "fix"
    repo.git("add", "-A")
    repo.gitloop("approve", "outage", "--yes")
    repo.commit()
    assert repo.json("check", "--base", "main", code=0)["items"][0]["pointer"] == "complete"


def test_the_hook_in_the_docs_runs_as_written(sandbox):
    repo = sandbox.governed()
    assert "exit of work in pdlc-adhoc-loop" in follow(HOOKS_GUIDE, repo)
    repo.write("src/app.py", "x = 1\nbreakpoint()\n")
    repo.git("add", "-A")
    refused = repo.gitloop("signoff", "-m", "Debug", "--yes", code=1).text
    assert "src/app.py:2" in refused and "[x-forbidden-text]" in refused
    assert repo.git("status", "--porcelain").out == "M  src/app.py\n"
    repo.write("src/app.py", "x = 1\n")
    repo.signoff()


def test_the_pages_have_every_key_hook_parameter_and_member():
    quoted = set(re.findall(r"`([^`\n]+)`", GRAPHS_PAGE))
    assert {*_GRAPH_KEYS, *_NODE_KEYS, *PHASES, *SHIPPED_HOOKS} - quoted == set()
    for name, hook in SHIPPED_HOOKS.items():
        row = next(row for row in GRAPHS_PAGE.splitlines() if re.match(rf"\| [^|]*`{name}`", row))
        for parameter in hook.params:
            wanted = f"**`{parameter}`**" if parameter in hook.needs else f"`{parameter}`"
            assert wanted in (GRAPHS_PAGE if "See below" in row else row), (name, parameter)
        assert all(outcome in row for outcome in hook.outcomes), name
    source = inspect.getsource(HookContext)
    members = re.findall(r"self\.([a-z]\w*):|def ([a-z]\w*)\(", source)
    section = HOOKS_PAGE.partition("### `HookContext`")[2].partition("###")[0]
    assert re.findall(r"(?m)^\| `(\w+)", section) == ["".join(member) for member in members]


def test_lint_names_what_does_not_load_and_what_is_not_read(repo):
    good = files_of(GRAPHS_GUIDE)[GRAPH]
    faults = {
        "pdlc-adhoc-loop.yaml": (good, "is kept for the shipped loops"),
        "pdlc-mine.yaml": (good, "is kept for the shipped loops"),
        "Mine.yaml": (good, "lower-case"),
        "hotfix.yml": (good, "same name"),
        "named.yaml": (f"{good}name: other\n", "must be `named`"),
        "phased.yaml": (good.replace("phase: implementation", "phase: coding"), "is not a phase"),
        "hooked.yaml": (good.replace("verify-tests", "x-absent"), "which no module"),
    }
    repo.write(GRAPH, good)
    for name, (text, _) in faults.items():
        repo.write(f".gitloop/graphs/{name}", text)
    found = {
        f["path"].rpartition("/")[2]: f"{f['message']} {f['hint']}"
        for f in repo.json("graph", "lint", code=1)["findings"]
    }
    assert {name: words in found[name] for name, (_, words) in faults.items()} == dict.fromkeys(found, True)
    repo.git("add", "-A")
    assert "bad-graph" in {finding["rule"] for finding in repo.json("check", "--staged", code=1)["findings"]}
    repo.commit()
    for command in ("list", "hooks"):
        assert len(repo.json("graph", command, code=1)["findings"]) == len(faults)
    assert "bad-graph" in repo.gitloop("start", "one", "--loop", "phased", "--yes", code=2).text

    repo.remove(".gitloop/graphs")
    stray = ["graph.yaml", "graphs/mine.YAML", "hooks/lib/shared.py", "rules.py", "templates/desing.md"]
    for name in stray:
        repo.write(f".gitloop/{name}", good)
    repo.write(".gitloop/templates/tasks.md", "# Tasks\n")
    notices = [(notice["rule"], notice["path"]) for notice in repo.json("graph", "lint", code=0)["notices"]]
    assert notices == [
        *(("ignored-file", f".gitloop/{name}") for name in stray),
        ("section-missing", ".gitloop/templates/tasks.md"),
    ]


def test_graphs_and_templates_come_from_the_base(sandbox):
    graph = files_of(GRAPHS_GUIDE)[GRAPH].replace("    produces:", "    command: ops:diagnose\n    produces:")
    files = {GRAPH: graph, ".gitloop/templates/design.md": "# Ours, for {{item}}\n"}
    repo = sandbox.governed(config="defaultLoop: hotfix", files=files, hooks=False)
    listed = {loop["name"]: loop for loop in repo.json("graph", "list", code=0)["loops"]}
    assert (len(listed), listed["hotfix"]["default"], listed["hotfix"]["source"]) == (9, True, GRAPH)
    repo.be("alice", key=False).gitloop("start", "outage")
    repo.replace(GRAPH, "[Impact, Cause]", "[]")
    repo.write(".gitloop/templates/incident.md", "# From the change\n")
    repo.write(".gitloop/graphs/easy.yaml", graph)
    repo.commit()
    repo.gitloop("draft", "outage")
    assert repo.read("docs/specs/outage/incident.md") == "# outage\n\n## Impact\n\n## Cause\n"
    assert repo.node("outage", "diagnose")["status"] == "block"
    assert "/ops:diagnose" in repo.gitloop("next", "outage", code=None).text
    assert "unknown-loop" in repo.gitloop("start", "other", "--loop", "easy", "--yes", code=2).text
    repo.replace("docs/specs/outage/work-item-state.json", '"hotfix"', '"pdlc-adhoc-loop"')
    assert "loop-unsigned" in repo.gitloop("check", "outage", code=1).text
    repo.be("alice").gitloop("start", "big", "--loop", "work-item", "--yes")
    repo.gitloop("draft", "big", "design")
    assert repo.read("docs/specs/big/design.md") == "# Ours, for big\n"


def test_a_guest_graph_stays_out_of_git_and_a_graph_that_breaks_has_no_fallback(sandbox):
    good = files_of(GRAPHS_GUIDE)[GRAPH]
    repo = sandbox.governed(files={GRAPH: f"{good}guest: true\n"}, hooks=False)
    repo.gitloop("start", "visit", "--loop", "hotfix", "--yes")
    repo.gitloop("draft", "visit")
    assert repo.git("status", "--porcelain").out == ""
    for text, rule in ((f"{good}start: nowhere\n", "bad-graph"), (None, "unknown-loop")):
        repo.write(GRAPH, text) if text else repo.remove(GRAPH)
        repo.commit()
        assert rule in repo.gitloop("check", "visit", code=1).text
