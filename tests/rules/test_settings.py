"""What each setting of the policy lets through, and what it does not."""

APP = "src/app.py"


def landing(repo):
    return repo.gitloop("check", "--base", "main", "--format", "json", code=None).rules


def approved_by(repo, *people):
    repo.git("switch", "-qc", "work/fix")
    repo.write(APP, "changed\n")
    for person in people:
        repo.be(person).signoff()
    return repo


def test_one_key_under_two_names_is_not_a_quorum(sandbox):
    twice = sandbox.signer_line("alice") + sandbox.signer_line("alice").replace("alice@", "bob@")
    files = {".gitloop/allowed_signers": twice}
    repo = approved_by(sandbox.governed(config="approval: {quorum: 2}", files=files, hooks=False), "alice")
    repo.git("config", "user.email", "bob@example.com")
    repo.signoff()
    assert "has 1 (alice@example.com, bob@example.com)" in repo.gitloop("check", "--base", "main", code=1).text


def test_only_the_named_signers_approve(sandbox):
    repo = sandbox.governed(config="approval: {signers: [bob@example.com]}", signers=("alice", "bob"), hooks=False)
    repo.git("switch", "-qc", "lax")
    repo.replace(".gitloop/config.yaml", "bob@", "alice@")
    repo.commit()
    repo.git("switch", "-qc", "work/fix", "main")
    repo.write(APP, "changed\n")
    repo.git("add", "-A")
    assert "[not-a-signer]" in repo.gitloop("signoff", "-m", "Mine", "--yes", code=1).text
    repo.signoff("Under another policy", "--base", "lax")
    assert "unapproved-change" in landing(repo)
    repo.be("bob").signoff()
    assert landing(repo) == set()


def test_a_skipped_approval_covers_its_change_once_and_never_the_policy(sandbox):
    repo = sandbox.governed(config="approval: {required: false}", hooks=False)
    repo.open_for_code(skip=("review-chain", "explainer", "human-approval"))
    repo.write(APP, "changed\n")
    repo.replace("docs/specs/login/tasks.md", "[ ]", "[x]")
    repo.replace("docs/specs/login/testing-plan.md", "Not yet executed.", "Every row passed.")
    repo.commit()
    assert "[approval-skipped]" in repo.gitloop("check", "--base", "main").text
    repo.write(".gitloop/allowed_signers", sandbox.signer_line("mallory"))
    repo.commit()
    assert landing(repo) == {"unapproved-change"}
    repo.git("branch", "-f", "main")
    repo.write(APP, "again\n")
    repo.write("docs/specs/login/notes.md", "Again.\n")
    repo.commit()
    assert "no-work-item" in landing(repo)


def test_with_signatures_off_a_record_is_attributed_and_still_binds(sandbox):
    repo = approved_by(sandbox.governed(config="signatures: off", signers=()).be("alice", key=False))
    repo.signoff()
    assert not list(repo.path.glob("docs/**/*.sig"))
    assert repo.json("check", "--base", "main", code=0)["policy"]["signatures"] == "off"
    repo.write(APP, "more\n")
    repo.commit()
    assert "unapproved-change" in landing(repo)


def test_exempt_paths_need_no_item_but_the_policy_is_never_exempt(sandbox):
    repo = sandbox.governed(config="exempt: ['notes/**', '**/*.yaml']")
    repo.git("switch", "-qc", "topic")
    repo.write("notes/deep/todo.txt", "x")
    repo.commit()
    assert landing(repo) == set()
    repo.git("mv", APP, "notes/app.py")
    repo.replace(".gitloop/config.yaml", "notes/", "src/")
    said = repo.commit(code=1).err
    assert f"{APP} changes" in said and ".gitloop/config.yaml changes" in said


def test_warning_and_free_branches_say_so_and_pass(sandbox):
    trial = sandbox.governed("trial", config="enforce: warn")
    trial.write(APP, "changed\n")
    assert "would be refused" in trial.commit().err
    repo = sandbox.governed(config="freeBranches: ['bot/**']")
    repo.git("switch", "-qc", "bot/bump")
    repo.write(APP, "changed\n")
    assert "[no-work-item]" in repo.commit().err
    assert "no-work-item" in landing(repo)
