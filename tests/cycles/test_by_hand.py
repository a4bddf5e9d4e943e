"""Flows driven with `next`, `feedback` and `complete`."""

import multiprocessing

from tests.support.flows import LONG, SHORT, Poem, page

FINDING = ("feedback", "add", "--file", "poems/fog.md", "--tag", "law:vivid", "--text")


def test_two_cycles_reach_the_human_gate_and_land(sandbox):
    poem = Poem.started(sandbox, titled=True)
    assert poem.gitloop("next").out == (
        "fog is at draft\n"
        "  goal: A poem about fog\n"
        "  stage: forge:draft (pass 1 of 3)\n"
        "  write only: poems/**\n"
        "  law short: At most three lines.\n"
        "  law vivid: It shows.\n"
        "next: `gitloop complete fog --stage forge`\n"
    )
    assert poem.json("complete").get("findings")[0]["rule"] == "no-artefacts"
    assert poem.forge(LONG) == "quench:draft"
    assert poem.json("complete", "--stage", "forge")["result"] == "replayed"
    assert poem.complete() == "forge:draft"

    (long,) = poem.feedback
    assert (long["state"], long["tag"].startswith("law:short"), long["source"]) == ("open", True, "quench:draft")
    assert "can be declined" in poem.gitloop("feedback", "wontfix", long["id"], "-m", "No", code=1).text
    poem.write("poems/fog.md", SHORT)
    assert "has no answer" in poem.gitloop("complete", code=1).text
    assert poem.forge(SHORT) == "quench:draft"
    assert poem.complete() == "appraise:draft"

    dull = poem.json(*FINDING, "It tells")["id"]
    assert poem.json(*FINDING, "It tells")["deduped"]
    assert poem.complete() == "forge:draft"
    poem.gitloop("feedback", "wontfix", dull[-6:].lower(), "--reason", "The goal asks for it")
    assert [poem.complete(), poem.complete()] == ["quench:draft", "appraise:draft"]
    assert "is not settled" in poem.gitloop("complete", code=1).text
    poem.gitloop("feedback", "resolve", dull)
    assert poem.complete() == "forge:title"
    poem.git("add", "-A")
    poem.gitloop("check", "--staged")
    poem.commit("Draft")

    poem.forge("Fog\n", "titles/fog.txt")
    assert poem.complete() is None
    assert [item["state"] for item in poem.feedback] == ["resolved", "resolved"]
    assert poem.gitloop("next").out.endswith("next: a person runs `gitloop approve fog`\n")
    poem.commit("Title")
    assert "unapproved-change" in poem.gitloop("check", "--base", "main", "--format", "json", code=1).rules

    poem.gitloop("approve", "--yes")
    poem.commit("Approve")
    poem.git("switch", "-q", "main")
    poem.gitloop("land", "fog")
    assert poem.json("check", "fog", code=0)["items"][0]["landed"]


def test_twenty_findings_at_once_are_twenty_items(sandbox):
    poem = Poem.started(sandbox)
    poem.forge(SHORT)
    poem.complete()
    texts = [f"Finding {number:02}" for number in range(20)]
    forks = multiprocessing.get_context("fork")
    together = forks.Barrier(len(texts))

    def add(text):
        together.wait(60)
        poem.gitloop(*FINDING, text)

    reviewers = [forks.Process(target=add, args=(text,)) for text in texts]
    for reviewer in reviewers:
        reviewer.start()
    for reviewer in reviewers:
        reviewer.join()
    assert [reviewer.exitcode for reviewer in reviewers] == [0] * 20
    items = poem.feedback
    assert sorted(item["text"] for item in items) == texts
    assert len({item["id"] for item in items}) == 20


def test_an_edit_after_review_resumes_at_quench_and_costs_no_pass(sandbox):
    poem = Poem.started(sandbox)
    poem.forge(SHORT)
    poem.complete()
    poem.write("poems/fog.md", "mist\n")
    assert poem.json("complete", "--stage", "appraise")["result"] == "refused"
    assert [poem.complete(), poem.complete()] == ["appraise:draft", None]
    poem.git("add", "-A")
    poem.gitloop("approve", "--yes")
    poem.commit("Fog")
    poem.gitloop("check", "--base", "main")

    poem.write("poems/fog.md", "haze\n")
    then = poem.json("next")
    assert (then["stage"], then["cycle"]["passes"]) == ("quench:draft", 1)
    poem.commit("Edit")
    assert "the artefacts changed after review" in poem.gitloop("approve", "--yes", code=1).text
    assert {"unapproved-change", "cycle-open"} <= poem.gitloop("check", "--base=main", "--format=json", code=1).rules

    assert [poem.complete(), poem.complete()] == ["appraise:draft", None]
    poem.commit("Review")
    assert "unapproved-change" in poem.gitloop("check", "--base=main", "--format=json", code=1).rules
    poem.gitloop("approve", "--yes")
    poem.commit("Approve")
    poem.gitloop("check", "--base", "main")


def test_a_file_added_after_review_is_reviewed(sandbox):
    poem = Poem.started(sandbox)
    poem.forge(SHORT)
    assert [poem.complete(), poem.complete()] == ["appraise:draft", None]
    poem.write("poems/rain.md", LONG)
    assert poem.complete() == "forge:draft"
    assert [item["file"] for item in poem.feedback] == ["poems/rain.md"]


def test_an_edit_of_an_earlier_cycles_artefact_reopens_that_cycle(sandbox):
    poem = Poem.started(sandbox, titled=True)
    poem.forge(SHORT)
    assert [poem.complete(), poem.complete()] == ["appraise:draft", "forge:title"]
    poem.write("titles/fog.txt", "Fog\n")
    poem.write("poems/fog.md", "mist\n")
    assert poem.stage == "quench:draft"
    assert [poem.complete(), poem.complete()] == ["appraise:draft", "forge:title"]
    assert poem.complete() == "appraise:title"


def test_a_target_is_chosen_and_needs_its_inputs(sandbox):
    files = {
        ".gitloop/cycles/song.md": page(
            id="song", output_type="title", inputs={"type": "all-of", "artefacts": ["tune"]}
        ),
        ".gitloop/artefacts/tune/definition.md": page(name="tune", file_patterns=["tunes/*"]),
    }
    poem = Poem.started(sandbox, files=files, targets=["song", "title"])
    poem.forge(SHORT)
    assert "only with its last stage" in poem.gitloop("complete", "--to", "title").text
    assert "may be followed by song or title" in poem.gitloop("complete").out
    assert poem.gitloop("next").out.endswith("next: a person runs `gitloop complete fog --to CYCLE`\n")
    assert "did you mean `title`" in poem.gitloop("complete", "--to", "titel", code=2).text
    assert "song needs tune as input" in poem.gitloop("complete", "--to", "song", code=1).text
    assert poem.complete("--to", "title") == "forge:title"
    assert poem.node("fog", "song")["status"] == "skip"
    assert poem.json("complete", "--to", "title")["result"] == "replayed"
    assert poem.stage == "forge:title"
