"""What a stage may write, and the files that are none of its business."""

from tests.support.flows import FOLDER, SHORT, Poem, definitions, page


def strays(poem):
    reply = poem.json("complete")
    assert reply["result"] == "blocked"
    return [finding["path"] for finding in reply["findings"] if finding["rule"] == "out-of-scope"]


def test_a_stage_that_strays_is_unfinished_and_nothing_is_reverted(sandbox):
    poem = Poem.started(sandbox, files={"old.txt": "old\n", ".gitignore": "build/\n"})
    code = poem.read("src/app.py")
    for path in ("poems/fog.md", "src/app.py", "né w.txt", "build/out"):
        poem.write(path, SHORT)
    poem.remove("old.txt")
    assert strays(poem) == ["né w.txt", "old.txt", "src/app.py"]
    assert poem.read("src/app.py") == poem.read("né w.txt") == SHORT
    poem.commit("Committing it hides nothing")
    assert strays(poem) == ["né w.txt", "old.txt", "src/app.py"]

    poem.write("src/app.py", code)
    poem.write("old.txt", "old\n")
    poem.remove("né w.txt")
    assert poem.complete() == "quench:draft"
    poem.write("notes.txt", "A review changes nothing\n")
    assert strays(poem) == ["notes.txt"]


def test_no_pattern_gives_forge_the_policy(sandbox):
    everything = {".gitloop/artefacts/poem/definition.md": page(name="poem", file_patterns=["**"])}
    poem = Poem.started(sandbox, files=everything)
    poem.write("poems/fog.md", SHORT)
    poem.write(".gitloop/lines.sh", "true\n")
    assert strays(poem) == [".gitloop/lines.sh"]


def test_a_validator_that_edits_the_artefact_does_not_pass_it(sandbox):
    poem = Poem.started(sandbox, files={".gitloop/lines.sh": 'echo more >> "$1"\n'})
    poem.forge(SHORT)
    assert strays(poem) == ["poems/fog.md"]
    assert poem.stage == "quench:draft"


def test_untracked_files_from_before_the_work_are_left_alone(sandbox):
    poem = Poem(sandbox, sandbox.governed(files=definitions(), hooks=False).path)
    poem.write("private-notes.txt", "mine\n")
    poem.write("poems/scrap.md", "far\ntoo\nlong\nto\npass\n")
    poem.gitloop("start", "fog", "--flow", "poem", "--goal", "Fog", "--yes")
    assert "private" not in poem.read(f"{FOLDER}/receipts/scope.yaml")
    poem.write("poems/fog.md", SHORT)
    poem.write("private-notes.txt", "overwritten\n")
    assert strays(poem) == ["private-notes.txt"]

    poem.write("private-notes.txt", "mine\n")
    assert poem.json("complete")["next"]["cycle"]["artefacts"] == ["poems/fog.md"]
    assert [poem.complete(), poem.complete()] == ["appraise:draft", None]
    poem.git("add", "poems/fog.md")
    assert "private-notes.txt is untracked" in poem.gitloop("approve", "--yes").text
    poem.git("commit", "-q", "-m", "Fog")
    poem.gitloop("check", "--base", "main", "--run")


def test_the_base_moving_on_is_no_stages_doing(sandbox):
    poem = Poem.started(sandbox)
    poem.forge(SHORT)
    poem.commit("Forge")
    poem.git("switch", "-q", "main")
    poem.write("src/other.py", "x = 1\n")
    poem.write("poems/rain.md", "far\ntoo\nlong\nto\npass\n")
    poem.commit("Other work")
    poem.git("switch", "-q", "work/fog")
    poem.git("rebase", "-q", "main")
    assert [poem.complete(), poem.complete()] == ["appraise:draft", None]
