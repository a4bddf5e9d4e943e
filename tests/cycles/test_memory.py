"""Assay, extractors, the `memory` commands and `cycle retry`."""

import json

import pytest

from gitloop.actions.cycles.memory import Memory
from gitloop.loops.cycles.model import Extractor
from gitloop.loops.cycles.vocabulary import EdgeType, Vocabulary
from tests.support.flows import FOLDER, HONEST, Poem, page

FILES = {
    ".gitloop/memory/entities/class.md": page("A class.", type="class"),
    ".gitloop/memory/entities/method.md": page("A method.", type="method"),
    ".gitloop/memory/edges/has.md": page("Holds.", type="has", sources=["class"], targets="any"),
    ".gitloop/memory/extractors/classes.md": page(command='sh "$HOME/classes"', memory={"write": ["class"]}),
    ".gitloop/memory/extractors/methods.md": page(command='sh "$HOME/methods"', memory={"write": ["method"]}),
}
CYCLE = {"assay": {"extractors": ["classes", "methods"]}, "memory": {"read": ["class"], "write": ["class", "method"]}}


def entity(name="Cart", value="Holds lines", kind="class", **more):
    return json.dumps({"kind": "entity", "type": kind, "name": name, "value": value, **more})


def edge(start="class", kind="has", end="method"):
    ends = {"from": {"type": start, "name": "Cart"}, "to": {"type": end, "name": "add"}}
    return json.dumps({"kind": "edge", "edge": kind, **ends})


def prints(*lines):
    return "cat <<'END'\n" + "".join(f"{line}\n" for line in lines) + "END\n"


def started(sandbox, classes, methods, **options):
    poem = Poem.started(sandbox, files={**FILES, "src/scan.py": ""}, **CYCLE, **options)
    poem.write("../home/classes", classes)
    poem.write("../home/methods", methods)
    return poem


def test_rows_are_stored_sorted_and_read_back(sandbox):
    rows = (entity("\uff21", ""), "", " # a comment", entity("🌫", "é"), entity(value="Old"), entity(), edge())
    imports = "python -S -c 'import src.scan'\n"
    poem = started(sandbox, imports + prints(*rows), prints(entity("add", "Adds", "method")))
    assert poem.stage == "assay:draft"
    assert poem.complete() == "forge:draft"
    assert poem.read(f"{FOLDER}/memory/class.ndjson") == (
        '{"name":"Cart","value":"Holds lines"}\n{"name":"🌫","value":"é"}\n{"name":"\uff21","value":""}\n'
    )
    assert poem.read(f"{FOLDER}/memory/has.ndjson") == (
        '{"from_name":"Cart","from_type":"class","to_name":"add","to_type":"method"}\n'
    )
    assert poem.gitloop("memory", "list").out == "class  3\nmethod  1\nhas  1\n"
    assert poem.gitloop("memory", "get", "fog", "class", "Cart").out == "Holds lines\n"
    assert poem.gitloop("memory", "neighbours", "method", "add").out == "class Cart -has-> method add\n"
    assert "did you mean `Cart`" in poem.gitloop("memory", "get", "class", "Carts", code=1).text
    assert "did you mean `class`" in poem.gitloop("memory", "list", "clas", code=2).text

    poem.write(f"{FOLDER}/memory/method.ndjson", '\ufeff{"name":"add","value":"Adds","from_name":"x"}\r\n\r\n')
    assert poem.gitloop("memory", "list", "method").out == "add  Adds\n"
    poem.write(f"{FOLDER}/memory/method.ndjson", "\n[]\n")
    assert f"{FOLDER}/memory/method.ndjson:2" in poem.gitloop("memory", "list", code=2).text


def test_assay_runs_once_and_forge_is_shown_only_what_it_may_read(sandbox):
    classes = 'echo assay >> "$HOME/calls"\n' + prints(entity())
    agent = HONEST + 'printf %s "$prompt" > "$HOME/prompt-${GITLOOP_STAGE%:*}"\n'
    poem = started(sandbox, classes, prints(entity("add", "Adds a line", "method")), agent=agent)
    poem.gitloop("run", code=None)
    assert poem.calls == ["assay", "forge:draft", "forge:draft", "appraise:draft"]
    assert "Holds lines" in poem.read("../home/prompt-forge")
    assert "Adds a line" not in poem.read("../home/prompt-forge")


def test_a_failure_keeps_earlier_rows_and_locks_the_cycle_until_a_retry(sandbox):
    poem = started(sandbox, prints(entity()), prints(entity(kind="method")) + "echo no parser >&2; exit 3")
    assert "the extractor methods: it exited with status 3" in poem.gitloop("complete", code=1).text
    assert "status: failed" in poem.read(f"{FOLDER}/WORK.md")
    assert poem.json("memory", "list")["types"] == {"class": 1, "method": 0, "has": 0}

    poem.write("../home/methods", "")
    add = ("feedback", "add", "--file", "a", "--tag", "law:short", "--text", "Long")
    for locked in (("complete",), add, ("cycle", "extend", "--passes", "1", "--yes")):
        assert "cycle retry" in poem.gitloop(*locked, code=1).text
    poem.gitloop("cycle", "retry")
    assert "has not failed" in poem.gitloop("cycle", "retry", code=1).text
    assert poem.complete() == "forge:draft"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("rubbish", "Expecting value"),
        ("[]", "exactly the keys"),
        (entity(colour="red"), "exactly the keys kind, type, name, value"),
        (entity(kind="method"), "not in the extractor's `memory.write`"),
        (entity(kind=["class"]), "not in the extractor's `memory.write`"),
        (entity(""), "a name is text"),
        (entity("a\tb"), "a name is text"),
        (entity(7), "a name is text"),
        (entity(value="é" * 2049), "at most 4096 bytes"),
        (entity(value=None), "a value is text"),
        (edge(kind="owns"), "not an edge type"),
        (edge(end="class"), "does not lead from `class` to `class`"),
        (edge(start="method"), "neither end"),
    ],
    ids=range(13),
)
def test_a_bad_row_is_named_by_its_line(tmp_path, line, said):
    vocabulary = Vocabulary({"class": "", "method": ""}, {"has": EdgeType(("class", "method"), ("method",), "")})
    extractor = Extractor("scan", prints(entity(value="é" * 2048), line), ("class",), 60, "")
    with pytest.raises(ValueError, match=f"line 2 of its output: .*{said}"):
        Memory(None, vocabulary).extract(extractor, str(tmp_path))


def test_an_extractor_that_hangs_is_ended(tmp_path):
    with pytest.raises(ValueError, match="timed out"):
        Memory(None, Vocabulary({}, {})).extract(Extractor("scan", "sleep 60", (), 0.05, ""), str(tmp_path))
