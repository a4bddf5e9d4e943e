"""OpenSpec's and spec-kit's own programs, with Prettier in the commit hook, from their scaffolds to main."""

import json
import re
from pathlib import Path

from tests.support.tools import need

OFFLINE = {"OPENSPEC_TELEMETRY": "0", "OPENSPEC_NO_UPDATE_CHECK": "1", "DO_NOT_TRACK": "1", "CI": "1"}
PROPOSAL = (
    "## Why\nIt is cold in here, and a door would keep the warm air inside the room.\n## What Changes\n* A *door*\n"
)
DELTA = """## ADDED Requirements
### Requirement: Door
The room SHALL have a door.
#### Scenario: Entering
* **WHEN** it is pushed
* **THEN** it opens
"""


def adopt(repo, layout):
    formats = f"git diff --cached --name-only --diff-filter=AM | xargs -r {need('prettier')} --write --ignore-unknown"
    repo.commit("Scaffold")
    repo.write(".git/hooks/pre-commit", f"#!/bin/sh\n{formats} >/dev/null && git add -u\n").chmod(0o755)
    key = repo.sandbox.key("alice")
    repo.gitloop("init", "--layout", layout, "--key", key, "--unattended-key", "--test", "test -f door.js")
    repo.commit("Adopt gitloop")


def blocking(repo, item, node):
    return {finding["rule"] for finding in repo.node(item, node)["findings"]}


def approve(repo):
    repo.git("add", "-A")
    repo.gitloop("approve", "--yes")
    repo.git("commit", "-qm", "Approve")


def land_and_sign_off(repo):
    repo.gitloop("land")
    repo.git("switch", "-q", "main")
    repo.write("door.js", "export const open = 'wide'\n")
    repo.signoff("404 pages need no door")
    assert repo.json("audit", code=0)["breaches"] == []


def test_an_openspec_change(sandbox):
    repo, folder = sandbox.empty(), "openspec/changes/add-door"

    def openspec(*args):
        return repo.run(need("openspec"), *args, env=OFFLINE).out

    openspec("init", "--tools", "none", ".")
    adopt(repo, "openspec")
    repo.git("switch", "-qc", "add-door")
    openspec("new", "change", "add-door")
    templates = json.loads(openspec("templates", "--json"))
    names = {"proposal": "proposal.md", "specs": "specs/door/spec.md", "design": "design.md", "tasks": "tasks.md"}
    for kind, name in names.items():
        repo.write(f"{folder}/{name}", Path(templates[kind]["path"]).read_bytes())
    assert blocking(repo, "add-door", "spec") == blocking(repo, "add-door", "plan") == {"template-untouched"}
    repo.write(f"{folder}/proposal.md", PROPOSAL)
    assert blocking(repo, "add-door", "spec") == {"template-untouched"}
    repo.write(f"{folder}/specs/door/spec.md", DELTA)
    approve(repo)
    assert "- A _door_" in repo.read(f"{folder}/proposal.md")

    repo.remove(f"{folder}/design.md")
    repo.write(f"{folder}/tasks.md", "## 1. Work\n* [x] 1.1 Write `door.js`\n")
    repo.write("door.js", "export const open = 'yes'\n")
    repo.commit()
    openspec("validate", "--all", "--strict")
    assert [one["name"] for one in json.loads(openspec("list", "--json"))["changes"]] == ["add-door"]
    openspec("archive", "add-door", "--yes")
    approve(repo)
    land_and_sign_off(repo)
    assert json.loads(openspec("list", "--json"))["changes"] == []
    assert "spec/door" in openspec("validate", "--all")


def test_a_spec_kit_feature(sandbox):
    repo, folder = sandbox.empty(), "specs/001-door"

    def script(path, *args):
        return json.loads(repo.run("bash", f".specify/{path}.sh", "--json", *args, env=OFFLINE).out.splitlines()[-1])

    def new_feature(name):
        branch = script("extensions/git/scripts/bash/create-new-feature-branch", "--short-name", name, name)
        feature = script("scripts/bash/create-new-feature", "--short-name", name, name)
        return branch["BRANCH_NAME"], feature["BRANCH_NAME"]

    options = "--here --force --non-interactive --ignore-agent-tools --script sh --extension git --integration generic"
    repo.run(need("specify"), "init", *options.split(), "--integration-options=--commands-dir .commands", env=OFFLINE)
    adopt(repo, "spec-kit")
    assert new_feature("door") == ("001-door", "001-door")
    assert blocking(repo, "001-door", "spec") == {"template-untouched"}
    filled = re.sub(r"\[(?!NEEDS)[^\]\n]+\]", "a door", repo.read(f"{folder}/spec.md"))
    repo.write(f"{folder}/spec.md", filled)
    assert blocking(repo, "001-door", "spec") == {"needs-clarification"}
    repo.write(f"{folder}/spec.md", re.sub(r"\[NEEDS[^\]]+\]", "a key", filled))
    approve(repo)

    script("scripts/bash/setup-plan")
    repo.write(f"{folder}/tasks.md", repo.read(".specify/templates/tasks-template.md"))
    assert [one["rule"] for one in repo.node("001-door", "plan")["findings"]] == ["template-untouched"]
    repo.write(f"{folder}/plan.md", "# Plan\nUse a *hinge*.\n")
    assert [one["path"] for one in repo.node("001-door", "plan")["findings"]] == [f"{folder}/tasks.md"]
    repo.write(f"{folder}/tasks.md", "* [X] T001 [US1] Write door.js\n")
    repo.write("door.js", "export const open = 'yes'\n")
    script("scripts/bash/check-prerequisites", "--require-tasks")
    approve(repo)
    land_and_sign_off(repo)
    assert new_feature("wall") == ("002-wall", "002-wall")
