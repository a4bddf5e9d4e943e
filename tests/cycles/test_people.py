"""Where a cycle needs a person: the cap, their own stage, and the closing gate."""

import pytest

from tests.support.flows import FOLDER, LONG, SHORT, Poem, page

STAGES = ["forge", "quench", "human-appraise"]


def rules(poem):
    return {finding["rule"] for finding in poem.node("fog", "draft")["findings"]}


def at_the_cap(sandbox, text=LONG, **options):
    poem = Poem.started(sandbox, max_iterations=1, **options)
    poem.forge(text)
    if poem.complete() == "appraise:draft":
        poem.gitloop("feedback", "add", "--file", "poems/fog.md", "--tag", "law:vivid", "--text", "It tells")
        poem.complete()
    return poem


@pytest.mark.parametrize("asks", [True, False])
def test_the_cap_holds_until_a_person_extends_it(sandbox, asks):
    poem = at_the_cap(sandbox, deadlock_human_appraise=asks)
    then = poem.gitloop("next").out
    assert then.count("which is the limit") == 1
    assert "  live feedback:\n" in then
    assert poem.json("complete", "--yes")["result"] == "waiting"
    for verb in (["approve"], ["reject", "-m", "No"]):
        assert "gitloop cycle extend fog" in poem.gitloop(*verb, "--yes", code=1).text
    assert "cannot be waived" in poem.gitloop("cycle", "accept", "-m", "Fine", "--yes", code=1).text
    assert rules(poem) == {"cycle-limit"}

    then = poem.json("cycle", "extend", "--passes", "2", "--yes", code=0)["next"]
    assert (then["stage"], then["cycle"]["maxIterations"]) == ("forge:draft", 3)
    poem.forge(SHORT)
    assert [poem.complete(), poem.complete()] == ["appraise:draft", None]


def test_an_exit_counts_only_as_a_signer_signed_it(sandbox):
    poem = at_the_cap(sandbox, SHORT)
    for person, key in (("mallory", True), ("alice", False)):
        poem.be(person, key=key)
        for verb in ("extend", "accept", "stop"):
            assert poem.gitloop("cycle", verb, "-m", "Why not", "--yes", code=None).code
    poem.replace(f"{FOLDER}/WORK.md", "max-iterations: 1", "max-iterations: 9")
    assert rules(poem) == {"cycle-limit"}

    poem.be("alice")
    for verb in ("extend", "accept", "stop"):
        record = poem.json("cycle", verb, "-m", "As signed", "--yes", code=0)["record"]
        poem.replace(record, "As signed", "As edited")
        assert "cycle-limit" in rules(poem)
        assert "untrusted-record" in poem.gitloop("next").text


def test_an_acceptance_waives_opinions_of_those_very_artefacts(sandbox):
    poem = at_the_cap(sandbox, SHORT)
    shown = poem.gitloop("cycle", "accept", "-m", "Good enough", "--yes").text
    assert "It tells" in shown
    assert f"    1 +{SHORT.splitlines()[0]}" in shown  # though git does not track the poem
    assert [item["waived"] for item in poem.feedback] == [True]
    assert "accepted by alice@example.com, waiving 1 feedback item" in poem.gitloop("check", "fog", code=1).out
    poem.write("poems/fog.md", LONG)
    assert poem.stage == "quench:draft"
    poem.write("poems/fog.md", SHORT)
    poem.git("add", "-A")
    poem.gitloop("approve", "--yes")
    poem.commit("Fog")
    poem.gitloop("check", "--base", "main", "--run")


def test_a_stopped_cycle_never_passes_and_can_be_taken_up(sandbox):
    poem = at_the_cap(sandbox)
    assert "stopped it: Wrong goal" in poem.gitloop("cycle", "stop", "-m", "Wrong goal", "--yes").out
    assert rules(poem) == {"cycle-stopped"}
    assert not poem.json("complete")["ok"]
    poem.git("add", "-A")
    poem.gitloop("approve", "--yes", code=1)
    poem.gitloop("feedback", "action", poem.feedback[0]["id"], code=1)
    assert poem.json("cycle", "extend", "--yes", code=0)["next"]["stage"] == "forge:draft"


def test_a_failed_assay_locks_the_cycle_until_it_is_retried(sandbox):
    files = {
        ".gitloop/memory/entities/word.md": page("A word.", type="word"),
        ".gitloop/memory/extractors/words.md": page(
            "Lists them.", command='cat "$HOME/rows"', memory={"write": ["word"]}
        ),
    }
    poem = Poem.started(sandbox, files=files, assay={"extractors": ["words"]}, memory={"write": ["word"]})
    assert "has not failed" in poem.gitloop("cycle", "retry", code=1).text
    assert "gitloop cycle retry fog" in poem.gitloop("complete", code=1).text
    (sandbox.root / "home/rows").write_text('{"kind": "entity", "type": "word", "name": "fog", "value": "Mist"}\n')
    assert not poem.json("complete")["ok"]
    assert poem.json("cycle", "extend", "--yes", code=1)["error"] == "cycle-failed"

    assert "the extractor words" in poem.json("cycle", "retry", code=0)["cleared"]
    assert poem.complete() == "forge:draft"


def test_a_persons_stage_moves_only_by_their_signature(sandbox):
    poem = Poem.started(sandbox, stages=STAGES)
    poem.forge(SHORT)
    assert poem.complete() == "human-appraise:draft"
    assert "gitloop feedback add --file" in poem.gitloop("next").out
    assert poem.json("complete")["result"] == "waiting"
    assert "gitloop feedback add" in poem.gitloop("reject", "-m", "No", "--yes", code=1).text
    finding = ("feedback", "add", "--file", "poems/fog.md", "--text", "More mist", "--yes")
    poem.be("alice", key=False)
    assert poem.gitloop(*finding, code=None).code
    assert poem.gitloop("complete", "--yes", code=None).code
    assert (poem.stage, poem.feedback) == ("human-appraise:draft", [])

    poem.be("alice")
    mist = poem.json(*finding, code=0)["id"]
    assert poem.complete("--yes", "--stage", "human-appraise") == "forge:draft"
    poem.write(f"{FOLDER}/WORK.feedback.yaml", "items: []\n")
    assert [item["id"] for item in poem.feedback] == [mist]
    poem.forge("mist\n")
    assert poem.complete() == "human-appraise:draft"
    assert "is not settled" in poem.gitloop("approve", "--yes", code=1).text

    settled = poem.json("feedback", "resolve", mist, "--yes", code=0)
    assert settled["items"][0]["state"] == "resolved"
    last = poem.json("approve", "--yes", code=0)
    assert last["pointer"] == "human-approval"

    *_, resolution, _ = sorted((poem.path / FOLDER / "records").glob("*-cycle.yaml.sig"))
    signature = resolution.read_bytes()
    resolution.unlink()
    assert rules(poem) == {"feedback-unsigned", "untrusted-record"}
    resolution.write_bytes(signature)
    poem.remove(last["record"] + ".sig")
    assert poem.stage == "human-appraise:draft"


def test_a_closing_rejection_gives_the_last_forge_one_more_pass(sandbox):
    poem = Poem.started(sandbox, max_iterations=1)
    poem.forge(SHORT)
    assert [poem.complete(), poem.complete()] == ["appraise:draft", None]
    poem.commit("Fog")
    poem.gitloop("reject", "-m", "More mist", "--yes")
    then = poem.gitloop("next").out
    assert "forge:draft (pass 2 of 2" in then
    assert "More mist" in then
    assert poem.json("complete")["findings"][0]["rule"] == "forge-idle"
    poem.gitloop("approve", "--yes", code=1)
    poem.forge("mist\n")
    assert [poem.complete(), poem.complete()] == ["appraise:draft", None]
    assert poem.gitloop("next").out.endswith("next: a person runs `gitloop approve fog`\n")
    poem.git("add", "-A")
    poem.gitloop("approve", "--yes")
    poem.commit("Mist")
    poem.gitloop("check", "--base", "main")
