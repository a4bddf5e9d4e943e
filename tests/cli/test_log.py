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


def decisions(repo, item):
    return [(one["signer"], one["trusted"], one["keys"]) for one in repo.json("log", item)["entries"] if "how" in one]


def test_a_landed_approval_is_judged_by_the_keys_of_its_day(sandbox):
    repo = sandbox.governed(hooks=False)
    signers = ".gitloop/allowed_signers"
    # Bob signs while only his own branch lists him.
    repo.git("switch", "-qc", "own")
    repo.write(signers, sandbox.signer_line("bob"))
    repo.commit()
    edit(repo, 1)
    early = repo.be("bob").signoff("Early", "--base", "own")
    repo.git("switch", "-q", "main")
    repo.git("cherry-pick", "own")
    repo.write(signers, sandbox.signer_line("bob"))
    handover = repo.be("alice").signoff("Hand over")

    assert decisions(repo, handover) == [("alice@example.com", True, "its day")]
    assert "by alice@example.com, with a key\n" in repo.gitloop("log", handover).out
    assert decisions(repo, early) == [("bob@example.com", False, "its day")]
    assert "by bob@example.com  [untrusted-record]\n" in repo.gitloop("log", early).out

    shallow = repo.clone("shallow", "bob", "--depth=1", hooks=False)
    assert "with a key (not verified by today's keys)\n" in shallow.gitloop("log", handover).out
    (record,) = repo.path.glob(f"docs/specs/{handover}/records/*.yaml")
    record.write_text(record.read_text().replace("Hand over", "Edited here"))
    assert decisions(repo, handover) == [("alice@example.com", False, "today")]


def test_a_spec_that_landed_ahead_keeps_the_approvals_of_someone_who_left_before_its_code(sandbox):
    repo = sandbox.governed(signers=("alice", "bob"), hooks=False).designed()
    repo.be("bob").gitloop("approve", "--yes")
    repo.commit()
    repo.gitloop("land")
    repo.git("switch", "-q", "main")
    repo.write(".gitloop/allowed_signers", sandbox.signer_line("alice"))
    repo.be("alice").signoff("Bob leaves")
    assert decisions(repo, "login")[-1] == ("bob@example.com", False, "today")

    repo.git("switch", "-qC", "work/login")
    repo.gitloop("approve", "--node", "design-approval", "--yes")
    repo.draft("login", "tasks.md")
    edit(repo, 1)
    repo.finish().gitloop("land")
    assert ("bob@example.com", True, "its day") in decisions(repo, "login")
