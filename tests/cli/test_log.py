from tests.support.proof import edit


def test_a_decision_has_its_line_comments_and_how_it_was_signed(sandbox):
    repo = sandbox.governed(hooks=False)
    repo.git("switch", "-qc", "fix")
    edit(repo, 1)
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.gitloop("review", "fix", "--reject", "-m", "Not yet", "--comment", "src/app.py:1=Why?\nSay so.", "--yes")
    repo.git("switch", "-q", "fix")
    assert ", with a key\n    | Not yet\n    | src/app.py:1: Why?\n    | Say so.\n" in repo.gitloop("log").out
    [entry] = (one for one in repo.json("log")["entries"] if "how" in one)
    comment = {"path": "src/app.py", "line": 1, "text": "Why?\nSay so.", "removed": False, "quote": "line_1 = 'new'"}
    assert (entry["how"], entry["comments"]) == ("key", [comment])
