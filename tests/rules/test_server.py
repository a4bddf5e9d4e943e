"""pre-receive in a bare repository. No clone here has hooks, so every refusal is the server's."""

APP = "src/app.py"


def served(sandbox, config):
    repo = sandbox.governed(config=config, hooks=False)
    origin = repo.publish()
    origin.gitloop("hooks", "install")
    return repo, origin


def push(repo, *refs, code=0):
    return repo.git("push", "-q", "--no-verify", "origin", *refs, code=code).err


def test_protected_branches_take_only_approved_code_and_never_go_back(sandbox):
    repo, origin = served(sandbox, "protected: ['release/*']")
    origin.git("symbolic-ref", "refs/heads/master", "refs/heads/main")
    repo.write(APP, "approved afterwards\n")
    repo.commit()
    repo.signoff("Approved", "--base", "origin/main")
    assert push(repo, "main", "main:release/1") == ""
    before = origin.git("for-each-ref").out

    assert push(repo, "+main~:main", "+main~:release/1", code=1).count("[branch-rewound]") == 2
    assert "push to main refused" in push(repo, "+main~:master", code=1)
    assert push(repo, ":main", ":release/1", code=1).count("[branch-deleted]") == 2
    assert "is not a commit" in push(repo, f"main:{APP}:refs/heads/file", code=1)

    repo.write(APP, "unapproved\n")
    repo.replace(".gitloop/config.yaml", "protected: ['release/*']", "enforce: warn")
    repo.commit()
    repo.git("tag", "v1")
    said = push(repo, "main", "main:release/1", "main:release/2", "v1", code=1)
    assert all(f"push to {branch} refused" in said for branch in ("main", "release/1", "release/2"))
    assert f"{APP} changes with no work item" in said
    assert origin.git("for-each-ref").out == before
    assert origin.json("audit", code=0)["landed"] == 1


def test_a_free_branch_takes_code_with_no_item_and_cannot_pass_it_on(sandbox):
    repo, origin = served(sandbox, "freeBranches: ['bot/**']")
    repo.git("switch", "-qc", "bot/bump")
    repo.write(APP, "bumped\n")
    repo.commit()
    assert "[no-work-item]" in push(repo, "bot/bump")
    said = push(repo, "bot/bump:main", "bot/bump:topic", code=1)
    assert "push to main refused" in said and "push to topic refused" in said
    assert "unapproved-change" in origin.gitloop("land", "bot/bump", "--format", "json", code=1).rules

    repo.signoff()
    push(repo, "bot/bump")
    origin.be("alice").gitloop("land", "bot/bump")
    assert origin.git("show", f"main:{APP}").out == "bumped\n"


def test_warn_mode_says_what_it_would_refuse_everywhere(sandbox):
    repo, origin = served(sandbox, "enforce: warn")
    repo.git("switch", "-qc", "topic")
    repo.write(APP, "unapproved\n")
    repo.commit()
    assert "no-work-item" in repo.gitloop("check", "--base", "main", "--format", "json").rules
    assert f"warning: {APP} has a change that no approval covers" in repo.gitloop("land").out
    assert "push to main would be refused (enforce: warn)" in push(repo, "main")
    assert origin.head("main") == repo.head("main")
    (breach,) = origin.json("audit", code=0)["breaches"]
    assert not breach["enforced"] and breach["commits"][0]["paths"] == [APP]
    assert "[branch-rewound]" in push(repo, "+main~:main")


def test_an_empty_server_judges_the_first_push_and_is_pinned_by_a_second_install(sandbox):
    repo, origin = sandbox.governed(hooks=False), sandbox.empty("origin.git", "--bare")
    assert "run `gitloop hooks install` again" in origin.gitloop("hooks", "install").text
    repo.git("remote", "add", "origin", origin.path)
    repo.write(APP, "unapproved\n")
    repo.commit()
    assert "[no-work-item]" in push(repo, "main", code=1)
    push(repo, "main~:refs/heads/main")
    origin.git("config", "gitloop.base", code=1)
    origin.gitloop("hooks", "install")
    assert origin.git("config", "gitloop.base").out == "main\n"
