"""The slips of a first day, and whether what gitloop then says can be followed."""

import pytest


def test_the_next_item_after_a_landing_gets_a_branch_of_its_own(repo):
    repo.open_for_code().finish().gitloop("land")
    assert repo.json("start", "search", code=0)["branch"] == "work/search"
    assert repo.json("next", code=0)["item"] == "search"


def test_after_a_squash_the_next_item_is_sent_to_start_from_the_base(repo):
    repo.open_for_code().finish().gitloop("land", "--squash")
    assert "`git switch -c work/search main`" in repo.gitloop("start", "search").out
    repo.git("switch", "-qc", "work/search", "main")
    assert repo.json("next", code=0)["item"] == "search"


def test_an_item_on_the_branch_of_another_in_flight_is_warned_of(repo):
    assert repo.json("start", "login", code=0)["warnings"] == []
    (warning,) = repo.json("start", "search", code=0)["warnings"]
    assert warning["rule"] == "shared-branch" and "`git switch -c work/search`" in warning["hint"]
    repo.git("switch", "-qc", "work/search")
    assert repo.json("next", code=0)["item"] == "search"


def test_a_start_before_init_says_so(sandbox):
    repo = sandbox.empty()
    repo.commit("Begin", "--allow-empty")
    assert "run `gitloop init` first" in repo.gitloop("start", "early").out


def test_an_item_that_was_given_up_is_not_said_to_start(repo):
    repo.gitloop("start", "login")
    repo.gitloop("cleanup", "--outcome=cancelled", "--yes")
    assert "`gitloop force login --to NODE" in repo.gitloop("start", "login", code=1).err
    repo.gitloop("force", "login", "--to=phase-selection", "--reason=Wanted after all", "--yes")
    repo.gitloop("start", "login")


def test_landing_only_a_spec_is_told_from_landing_the_work(repo):
    assert "login is not finished: it has yet to pass design-approval" in repo.designed().gitloop("land").out
    repo.gitloop("approve", "--yes")
    repo.draft("login", "tasks.md")
    assert "not finished" not in repo.finish().gitloop("land").out


def test_a_signoff_on_the_base_only_needs_committing(repo):
    repo.write("notes.txt", "")
    repo.git("add", "-A")
    assert repo.gitloop("signoff", "-m", "Notes", "--yes").out.endswith("next: commit it\n")
    repo.publish()
    repo.commit()
    assert repo.gitloop("next").out.endswith("next: once all is committed, push main\n")


def test_check_says_that_a_signoff_is_not_committed(repo):
    repo.git("switch", "-qc", "fix")
    repo.write("notes.txt", "")
    repo.commit("Notes", "--no-verify")
    assert "gitloop signoff" in repo.gitloop("check", "--base=main", code=1).text
    repo.gitloop("signoff", "-m", "Notes", "--yes")
    said = repo.gitloop("check", "--base=main", code=1).text
    assert "commit it" in said and "gitloop signoff" not in said


def test_a_fix_for_a_release_that_has_no_commits_of_its_own_does_not_land_on_main(sandbox):
    origin = sandbox.governed("origin", config='protected: ["release/*"]')
    origin.git("branch", "release/1")
    repo = origin.clone("clone")
    repo.git("switch", "-qc", "fix", "origin/release/1")
    repo.write("notes.txt", "")
    repo.git("add", "-A")
    said = repo.gitloop("signoff", "-m", "Fix", "--base=origin/release/1", "--yes").out
    assert "`gitloop land --base release/1`" in said
    repo.commit()
    assert repo.json("land", code=1)["error"] == "ambiguous-target"
    assert "give `--base release/1`" in repo.gitloop("land", "--base=origin/release/1", code=2).err
    assert "`origin/release/1`?" in repo.gitloop("landed", "fix", "--base=release/1", code=2).err
    assert "on release/1" in repo.gitloop("land", "--base=release/1").out


def test_a_missing_passphrase_is_not_blamed_on_the_choice_of_key(repo, sandbox):
    key = sandbox.root / "locked"
    key.write_bytes(sandbox.key("alice").read_bytes())
    key.with_suffix(".pub").write_bytes(sandbox.key("alice").with_suffix(".pub").read_bytes())
    key.chmod(0o600)
    repo.run("ssh-keygen", "-q", "-p", "-N", "a long passphrase", "-f", key)
    repo.git("config", "gitloop.signingKey", key)
    repo.write("notes.txt", "")
    repo.git("add", "-A")
    said = repo.run("setsid", "-w", "gitloop", "signoff", "-m", "Notes", "--yes", code=2).err
    assert "give the key's passphrase" in said and "git config" not in said


def test_init_says_whose_key_it_was_given(repo, sandbox):
    clone = repo.clone("bobs", "bob")
    assert "listed for alice@example.com" in clone.gitloop("init", "--key", sandbox.key("alice")).text
    assert "[key-of-another]" not in clone.gitloop("init", "--key", sandbox.key("bob")).text
    assert "[key-of-another]" not in repo.gitloop("init", "--key", sandbox.key("alice")).text


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("artefacts/note/law.md", "artefacts/note/laws.md"),
        ("artifacts/note/laws.md", "artefacts/note/laws.md"),
        ("artefacts/note/Laws.md", None),
        ("artefacts/note/README.md", None),
    ],
)
def test_a_misnamed_file_of_an_artefact_type_is_pointed_out(repo, name, meant):
    repo.write(f".gitloop/{name}", "## short\nIt is short.\n")
    said = repo.gitloop("graph", "lint").text
    assert f"did you mean .gitloop/{meant}?" in said if meant else "is not read" not in said
