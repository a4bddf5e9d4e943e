"""`guard` limits gitloop to a part, and a test command runs for the paths that it names."""

from tests.support.proof import APP, edit, every_door_refuses, every_door_takes, signed_by, slip

LOGIN, SIGNERS = "src/auth/login.py", ".gitloop/allowed_signers"


def test_what_is_outside_needs_nothing(team):
    config = "guard: [src/auth]\ntests: ['false']\ncodeowners: true"
    repo = team(config, {"CODEOWNERS": "* @unmapped\n/src/auth/ carol@example.com\n/CODEOWNERS bob@example.com\n"})
    edit(repo, 1)
    assert repo.commit().text == ""
    every_door_takes(repo, "merge", "fast-forward")


def test_what_is_inside_and_the_policy_are_guarded(team):
    repo = team("guard: [src/auth/]")
    for path in (LOGIN, "src/AUTH/new.py", ".gitloop/config.yaml"):
        repo.git("reset", "-q", "--hard", "main")
        repo.write(path, (repo.read(path) if (repo.path / path).exists() else "") + "# more\n")
        assert "[no-work-item]" in repo.commit(code=1).text
        slip(repo)
        every_door_refuses(repo, "no-work-item", "merge")


def test_a_signer_is_told_what_their_signature_leaves_out(team):
    repo = team("guard: [src/auth/]")
    edit(repo, 1)
    repo.write(LOGIN, "x = 1\n")
    repo.git("add", "-A")
    assert f"{APP} changes too: it is outside `guard`" in repo.gitloop("signoff", "-m", "x", "--yes").text
    repo.commit()
    every_door_takes(repo)


def test_an_edit_outside_cannot_be_carried_in_by_a_rename(team):
    repo = team("guard: [src/auth/]")
    edit(repo, 1)
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("mv", APP, "src/auth/app.py")
    repo.signoff("Guard it")
    repo.git("switch", "-q", "topic")
    every_door_refuses(repo, "no-work-item")


TESTS = """tests:
  - echo all >> "$HOME/ran"
  - {run: echo auth >> "$HOME/ran", paths: [src/auth/]}
  - run: echo deps >> "$HOME/ran"
    paths: deps.lock
exempt: [deps.lock]"""


def ran(repo):
    log = repo.sandbox.root / "home/ran"
    names = log.read_text().split() if log.exists() else []
    log.unlink(missing_ok=True)
    return names


def test_a_command_runs_for_the_paths_that_it_names(team):
    repo = team(TESTS)
    edit(repo, 1)
    signed_by(repo, "alice")
    repo.gitloop("check", "--base=main", "--run")
    assert ran(repo) == ["all"]
    repo.remove(LOGIN)
    repo.write("deps.lock", "click 9\n")
    signed_by(repo, "alice", message="More")
    repo.gitloop("land")
    assert ran(repo) == ["all", "auth", "deps"]


def test_a_receipt_is_stale_once_the_change_calls_for_another_command(team):
    repo = team(TESTS)
    repo.git("switch", "-q", "main")
    repo.open_for_code("login")
    edit(repo, 1)
    repo.finish()
    assert ran(repo) == ["all"]
    repo.write(LOGIN, "x = 1\n")
    repo.git("add", "-A")
    repo.gitloop("approve", "login", "--yes")
    assert ran(repo) == ["all", "auth"]


def test_a_change_that_is_judged_in_steps_calls_for_the_commands_of_every_step(sandbox):
    repo = sandbox.governed(config=TESTS, files={LOGIN: "x = 0\n"})
    repo.git("switch", "-qc", "topic")
    repo.write(LOGIN, "x = 1\n")
    repo.write(SIGNERS, repo.read(SIGNERS) + sandbox.signer_line("bob"))
    repo.signoff("Bob joins")
    edit(repo, 1)
    repo.git("add", "-A")
    repo.be("bob").gitloop("signoff", "-m", "By Bob", "--yes", "--base=HEAD")
    slip(repo)
    for command in (("check", "--base=main", "--run"), ("land",)):
        repo.gitloop(*command)
        assert ran(repo) == ["all", "auth"]
