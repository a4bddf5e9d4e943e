"""Labelled item folders and real specs, which are kept beside the checkout."""

import json
import os
import re
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[3] / "shared"
DATA = SHARED / "data"

SAVED = {
    "clean": lambda text: text,
    "bom-crlf": lambda text: "\ufeff" + text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\n", "\r\n"),
    "accents-case": lambda text: re.sub(
        r"(?m)^#{2,} .*", lambda heading: heading[0].upper(), text.replace(" the ", " thé ").replace("tool", "tôöl")
    ).replace("- [x]", "- [X]"),
}


@pytest.fixture(autouse=True)
def labelled_data():
    """A clone that has no ../shared skips these tests. In CI, data that has moved within it must not hide them."""
    if DATA.is_dir():
        return
    if SHARED.is_dir() and os.environ.get("GITLOOP_REQUIRE_TOOLS"):
        pytest.fail(f"{SHARED} is there, but has no data/")
    pytest.skip("the labelled data in ../shared/data is absent")


def statuses(repo):
    items = repo.json("check", "--all", code=1)["items"]
    return {item["id"]: {node["id"]: node["status"] for node in item["nodes"]} for item in items}


def test_every_gate_case_gets_its_status_however_it_was_saved(sandbox):
    repo, wanted = sandbox.governed(hooks=False), {}
    for case in json.loads((DATA / "gate-cases.json").read_text()):
        for form in ["clean"] if "encoding" in case else SAVED:
            item = f"{case['id']}-{form}"
            wanted[item, case["node"]] = case["status"]
            for name, text in (case["files"] or {"notes.md": "Nothing yet.\n"}).items():
                repo.write(f"docs/specs/{item}/{name}", SAVED[form](text).encode(case.get("encoding", "utf-8")))

    found = statuses(repo)
    assert wanted and {(item, node): found[item][node] for item, node in wanted} == wanted


@pytest.mark.parametrize("form", SAVED)
def test_real_specs_get_their_verdicts_however_they_were_saved(sandbox, form):
    repo, wanted = sandbox.governed(hooks=False), json.loads((DATA / "spec-verdicts.json").read_text())
    for path in (DATA / "specs").rglob("*.md"):
        repo.write(f"docs/{path.relative_to(DATA)}", SAVED[form](path.read_text()))

    found = statuses(repo)
    assert wanted and {item: {node: found[item][node] for node in nodes} for item, nodes in wanted.items()} == wanted
