from tests.benchmarks.importing import landed_items


def branch_with_edit(repo, name, line):
    repo.git("switch", "-q", "-c", f"work/{name}", "main")
    repo.replace("src/app.py", f"line_{line} = {line}\n", f"line_{line} = 0\n")
    repo.signoff(name)


def test_an_honest_history_passes_and_a_bypass_is_named(sandbox):
    repo = sandbox.empty()
    repo.write("legacy.py", "from before the policy")
    repo.commit("Old work")
    repo.write("src/app.py", "".join(f"line_{n} = {n}\n" for n in range(1, 61)))
    repo.commit("More old work")
    repo.gitloop("init", "--unattended-key", "--key", sandbox.key("alice"))
    repo.commit("Adopt gitloop")
    for name, line in [("merged", 2), ("squashed", 12), ("rebased", 22)]:
        branch_with_edit(repo, name, line)
    # Approved, reworked and approved again: a rebase lands the two closing records in different commits.
    repo.replace("src/app.py", "line_22 = 0", "line_22 = -1")
    repo.signoff("Rework")
    repo.gitloop("land", "merged")
    repo.gitloop("land", "squashed", "--squash")
    repo.git("rebase", "-q", "main")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--ff-only", "work/rebased")
    repo.write(".gitloop/allowed_signers", sandbox.signer_line("bob"))
    repo.signoff("Hand over to Bob")
    repo.be("bob").write("src/bob.py", "")
    repo.signoff("Bob's first")

    honest = repo.clone("auditor", hooks=False).gitloop("audit")
    assert honest.out.splitlines() == [
        "notice: 2 of 9 commits had no policy, and are not judged  [set-up]",
        "main: 7 commits, 5 landed items, 0 breaches",
    ]
    assert honest.err == ""

    repo.write("src/back door.py", "")
    repo.commit("Quick fix", "--no-verify")
    bypass = repo.head()
    repo.write("src/later.py", "")
    repo.signoff("Honest again")
    repo.write("src/last.py", "")
    repo.signoff("And again")
    (breach,) = repo.json("audit", code=1)["breaches"]
    assert breach["commits"] == [{"id": bypass, "subject": "Quick fix", "paths": ["src/back door.py"]}]
    assert f"commit {bypass[:12]} Quick fix\n    src/back door.py\n" in repo.gitloop("audit", code=1).out
    repo.gitloop("audit", "--since", bypass)


def test_a_removed_key_cannot_come_back_through_the_item_that_removed_it(sandbox):
    repo = sandbox.governed(signers=("alice", "mallory"), hooks=False)
    before = repo.head()
    repo.git("switch", "-q", "-c", "work/rotate")
    repo.write(".gitloop/allowed_signers", sandbox.signer_line("alice"))
    repo.signoff("Remove Mallory")
    repo.be("mallory").write("src/evil.py", "")
    repo.signoff("Once more", "--base", before)
    repo.git("branch", "-f", "main")

    (breach,) = repo.json("audit", code=1)["breaches"]
    assert [one["subject"] for one in breach["commits"]] == ["Once more"]
    assert "src/evil.py" in breach["commits"][0]["paths"]


def test_a_quorum_that_a_rebase_spread_over_two_commits_is_one_stretch(sandbox):
    repo = sandbox.governed(signers=("alice", "bob"), config="approval: {quorum: 2}", hooks=False)
    branch_with_edit(repo, "fix", 5)
    repo.be("bob").gitloop("approve", "--yes")
    repo.commit("Second approval")
    repo.git("branch", "-f", "main")

    assert repo.json("audit", code=0)["stretches"] == 2


def test_a_key_that_has_since_expired_still_vouches_for_its_time(sandbox):
    repo = sandbox.governed(hooks=False)
    repo.write("src/new.py", "")
    repo.signoff()
    # The same history, as if it had been made in 2020 by a key that ran out in 2021.
    then = {"GIT_COMMITTER_DATE": "2020-06-01T00:00:00Z"}
    repo.git("switch", "-q", "--orphan", "past")
    repo.git("restore", "--source=main~", "--staged", "--worktree", ".")
    repo.replace(".gitloop/allowed_signers", 'namespaces="gitloop"', 'namespaces="gitloop",valid-before="20210101"')
    repo.git("commit", "-qam", "Set up", env=then)
    repo.git("cherry-pick", "main", env=then)

    repo.gitloop("audit", "--base", "past")
    repo.gitloop("check", "--base", "past~", code=1)


def test_an_audit_that_can_judge_nothing_is_no_pass(sandbox, repo):
    bare = sandbox.empty("ungoverned")
    bare.write("a", "")
    bare.commit()
    assert bare.gitloop("audit", "--format", "json", code=2).rules == {"nothing-judged"}
    repo.write("src/new.py", "")
    repo.signoff()
    shallow = repo.clone("shallow", "alice", "--depth=1", hooks=False)
    assert shallow.gitloop("audit", "--format", "json", code=2).rules == {"shallow-clone"}


def test_a_pull_that_brings_a_key_rotation_is_honest_unless_it_revives_a_key(sandbox):
    repo = sandbox.governed(hooks=False)
    branch_with_edit(repo, "late", 28)
    repo.git("switch", "-q", "main")
    repo.write(".gitloop/allowed_signers", sandbox.signer_line("alice") + sandbox.signer_line("bob"))
    repo.signoff("Add Bob")
    repo.be("bob").replace("src/app.py", "line_2 = 2", "line_2 = 0")
    repo.signoff("Bob's first")
    repo.git("switch", "-q", "work/late")
    repo.git("merge", "-q", "main")
    assert repo.json("audit", "--base", "HEAD", code=0)["landed"] == 3

    repo.git("branch", "stale")
    repo.be("alice").write(".gitloop/allowed_signers", sandbox.signer_line("alice"))
    repo.signoff("Remove Bob", "--base", "stale")
    repo.git("switch", "-q", "stale")
    repo.be("bob").write("src/afterwards.py", "")
    repo.signoff("After the removal", "--base", "HEAD")
    repo.git("switch", "-q", "work/late")
    repo.git("merge", "-q", "stale")
    (breach,) = repo.json("audit", "--base", "HEAD", code=1)["breaches"]
    assert [(one["id"], one["paths"]) for one in breach["commits"]] == [(repo.head(), ["src/afterwards.py"])]


def test_every_bypass_is_named_and_the_honest_work_beside_it_is_not(sandbox):
    repo = landed_items(sandbox.governed(hooks=False), 4)
    honest = repo.head()
    for number in range(201):
        repo.write(f"generated/{number}.py", "")
    repo.commit("Many")
    repo.write("src/app.py", "hasty\n")
    repo.commit("Hasty")
    repo.write("src/app.py", "careful\n")
    repo.signoff("Careful")
    # A tag cannot stand in for the branch of the same name.
    repo.git("tag", "main", honest)

    reply = repo.json("audit", "--base", "main", code=1)
    (breach,) = reply["breaches"]
    assert [(one["subject"], len(one["paths"])) for one in breach["commits"]] == [("Many", 201), ("Hasty", 1)]
    assert (breach["from"], breach["to"], reply["landed"]) == (honest, repo.head("HEAD~"), 5)
    assert {finding["rule"] for finding in breach["findings"]} == {"no-work-item", "unapproved-change"}
    assert repo.json("audit", "--base", "refs/tags/main", code=0)["landed"] == 4
    assert repo.gitloop("audit", "--since", "nowhere", "--format", "json", code=2).rules == {"missing-base"}
