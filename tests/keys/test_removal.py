"""`signers remove`: one key or all, the work in flight that rests on them, and the commands that mend it."""

import pytest

SIGNERS = ".gitloop/allowed_signers"
ALICE, BOB = "alice@example.com", "bob@example.com"


@pytest.fixture
def repo(sandbox):
    """Bob is at work. He has a spare key, which is Carol's file."""
    spare = sandbox.signer_line("carol").replace("carol@", "bob@")
    listing = sandbox.signer_line("alice") + sandbox.signer_line("bob") + spare
    return sandbox.governed(files={SIGNERS: listing}, hooks=False).be("bob")


def remove(repo, *args):
    repo.git("switch", "-q", "main")
    return repo.be("alice").json("signers", "remove", BOB, *args, code=0)


def decisions(reply):
    return {item["id"]: [(one["kind"], one["node"]) for one in item["decisions"]] for item in reply["affected"]}


def mend(repo, item):
    """Runs the printed commands, and agrees to each question."""
    lines = [f"{line} --yes" if line.startswith("gitloop") else line for line in item["commands"]]
    repo.run("sh", "-ec", "\n".join(lines))


def statuses(repo, item):
    return {node["id"]: node["status"] for node in repo.json("check", item)["items"][0]["nodes"]}


def test_one_key_is_named_by_its_fingerprint_its_file_or_its_text(repo, sandbox):
    digest, public = repo.json("signers", "list")["signers"][2]["fingerprint"], sandbox.key("carol").with_suffix(".pub")
    for given in (digest, sandbox.key("carol"), public, public.read_text()):
        reply = remove(repo, "--key", given)
        assert (reply["removed"], reply["affected"], reply["toMend"]) == ([digest], [], [])
        assert repo.read(SIGNERS) == sandbox.signer_line("alice") + sandbox.signer_line("bob")
        repo.git("restore", SIGNERS)


def test_a_key_that_is_not_theirs_changes_nothing(repo, sandbox):
    before, theirs = repo.read(SIGNERS), [one["fingerprint"] for one in repo.json("signers", "list")["signers"][1:]]
    for given in (sandbox.key("alice"), theirs[0][:20]):
        [finding] = repo.json("signers", "remove", BOB, "--key", given, code=2)["findings"]
        assert (finding["rule"], finding["hint"]) == ("unknown-signer", f"give one of theirs: {', '.join(theirs)}")
    for given in ("", "absent.pub"):
        assert repo.json("signers", "remove", BOB, "--key", given, code=2)["error"] == "bad-key"
    assert repo.read(SIGNERS) == before


def test_a_sole_signers_only_key_stays(sandbox):
    repo = sandbox.governed(hooks=False)
    said = repo.gitloop("signers", "remove", ALICE, "--key", sandbox.key("alice"), code=1).err
    assert "[quorum-unreachable]" in said and "gitloop signers recover" in said
    assert repo.read(SIGNERS) == sandbox.signer_line("alice")


def test_a_line_with_several_names_keeps_the_others_and_says_so(repo, sandbox):
    kept = sandbox.signer_line("alice") + sandbox.signer_line("bob")
    repo.write(SIGNERS, kept + f"Bob@example.com,{sandbox.signer_line('carol')}")
    notice = remove(repo, "--key", sandbox.key("carol"))["notices"][0]
    assert repo.read(SIGNERS) == kept + sandbox.signer_line("carol")
    assert (notice["message"], notice["line"]) == ("a key that was removed still signs as carol@example.com", 3)


def test_each_kind_of_work_is_named_and_its_commands_mend_it(repo, sandbox):
    repo.open_for_code("login")
    healthy = statuses(repo, "login")
    repo.git("switch", "-qc", "typo", "main")
    repo.write("README.md", "Mended\n")
    signoff = repo.signoff("Mend Bob's typo")
    repo.git("switch", "-q", "main")
    repo.gitloop("start", "fix", "--loop=adhoc", "--yes")
    repo.write("src/fix.py", "fixed = True\n")
    repo.git("add", "-A")
    repo.gitloop("approve", "--yes")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.be("alice").designed("unaffected")

    reply = remove(repo)
    assert decisions(reply) == {
        "fix": [("start", "work"), ("approve", "review")],
        "login": [("select", "phase-selection"), ("approve", "requirements-approval"), ("approve", "design-approval")],
        signoff: [("approve", "review")],
    }
    repo.signoff("Bob has left")
    for item in reply["affected"]:
        repo.git("switch", "-q", item["branch"])
        assert "[untrusted-record]" in repo.gitloop("check", item["id"], code=1).text
        repo.git("switch", "-q", "main")
        mend(repo, item)
        repo.commit("Decide again")
        if item["id"] == "login":
            assert statuses(repo, "login") == healthy
        else:
            repo.gitloop("check", "--base=main")


def test_a_goal_a_skip_and_an_attestation_are_made_again(repo):
    repo.gitloop("start", "bom", "--loop=contribution", "--yes")
    repo.gitloop("goal", "-m", "Read a BOM", "--criterion=It opens", "--yes")
    healthy = {"bom": statuses(repo, "bom")}
    repo.designed("login", skip=["brainstorming"]).gitloop("approve", "--yes")
    repo.gitloop("skip", "--node=review-chain", "--reason=Small", "--yes")
    repo.draft("login", "evidence/spec-explainer.md")
    repo.gitloop("attest", "--yes")
    repo.commit()
    healthy["login"] = statuses(repo, "login")
    affected = remove(repo)["affected"]
    assert [item["id"] for item in affected] == ["bom", "login"]
    repo.signoff("Bob has left")
    for item in affected:
        mend(repo, item)
        assert statuses(repo, item["id"]) == healthy[item["id"]]


def test_only_the_removed_keys_decisions_are_named_in_any_worktree_or_fetched_branch(repo, sandbox):
    origin = repo.publish()
    other = origin.clone("other", "bob", hooks=False).designed("fetched")
    other.git("push", "-q", "origin", "HEAD")
    repo.git("fetch", "-q")
    repo.git("worktree", "add", "-q", "-b", "work/beside", "../beside")
    repo.gitloop("start", "beside", cwd="../beside")
    repo.gitloop("select", "--yes", "--skip=brainstorming", cwd="../beside")
    repo.git("config", "gitloop.signingKey", sandbox.key("carol"))
    repo.designed("by-the-spare")
    repo.git("switch", "-q", "main")

    rows = repo.gitloop("signers", "remove", BOB, "--key", sandbox.key("bob")).out.splitlines()
    assert rows[1:11] == [
        "once this has landed, decisions stop counting in 2 items:",
        "  beside, on work/beside",
        "    select at phase-selection",
        "    then a listed person runs:",
        "      cd ../beside",
        "      gitloop select beside --skip=brainstorming",
        "  fetched, on origin/work/fetched",
        "    select at phase-selection",
        "    approve at requirements-approval",
        "    then a listed person runs:",
    ]
    assert "by-the-spare" not in "".join(rows)


def test_an_approval_that_others_make_up_for_needs_no_command(repo):
    repo.be("alice").designed("login")
    repo.be("bob").gitloop("approve", "--node=requirements-approval", "--yes")
    repo.commit()
    reply = remove(repo)
    assert decisions(reply) == {"login": [("approve", "requirements-approval")]}
    assert reply["affected"][0]["commands"] == []


def test_a_rejection_outlasts_a_key_but_not_its_person(repo, sandbox):
    repo.be("alice").designed("login")
    repo.be("bob").gitloop("reject", "-m", "Too slow", "--yes")
    repo.commit()
    assert remove(repo, "--key", sandbox.key("bob"))["affected"] == []
    said = repo.gitloop("signers", "remove", BOB).out
    assert "    reject at design-approval, which will no longer hold the work back\n" in said
    assert "      gitloop reject login --node design-approval -m 'Too slow'\n" in said


def test_what_the_policy_then_lacks_is_still_to_mend(repo):
    repo.write(SIGNERS, repo.read(SIGNERS) + "not a signer\n")
    assert [(one["rule"], one["line"]) for one in remove(repo)["toMend"]] == [("bad-signer", 2)]
    repo.write(SIGNERS, repo.git("show", f"main:{SIGNERS}").out + "not a signer\n")
    said = repo.gitloop("signers", "remove", BOB).out
    assert f"still to mend before this can be committed:\n  {SIGNERS}:2: this line lists no signer" in said


def test_only_the_protected_branches_that_list_the_key_are_named(sandbox):
    repo = sandbox.governed(config="protected: ['release/*']", hooks=False)
    repo.git("branch", "release/1")
    repo.write(SIGNERS, repo.read(SIGNERS) + sandbox.signer_line("bob"))
    repo.signoff("Bob joins")
    repo.git("branch", "release/2")
    notices = [one["hint"] for one in remove(repo)["notices"] if one["rule"] == "listed-elsewhere"]
    assert notices == ["make the same change on release/2"]
