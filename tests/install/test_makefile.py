import shutil

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")

OURS = "check --run --merge"


def make(repo, *args, **options):
    """What make prints, with `echo` standing where gitloop would be called."""
    return repo.run("make", "-s", "GITLOOP=echo", *args, **options).out.splitlines()


def initialised(sandbox, files):
    repo = sandbox.empty()
    for path, text in files.items():
        repo.write(path, text)
    return repo, repo.json("init", "--unsigned", "--no-hooks", code=0)


@pytest.mark.parametrize(
    ("files", "own"),
    [
        ({"Makefile": "all:\n\t@echo all"}, []),
        ({"Makefile": "all:\r\n\t@echo all\r\ncheck:\r\n\t@echo own\r\n"}, ["own"]),
        ({"Makefile": "all:\n\t@echo all\nlint check::\n\t@echo own\n"}, ["own"]),
        ({"Makefile": "T = check\nall: ; @echo all\n$(T):: ; @echo own\n"}, ["own"]),
        ({"Makefile": "all: ; @echo all\ninclude *.mk\n", "a.mk": "check:: ; @echo own\n"}, ["own"]),
        ({"Makefile": "all: ; @echo all\ncheck: a ; @echo $^\n", "a": ""}, ["a"]),
        ({"Makefile": "all: ; @echo all\n%: ; @echo sent $@\n"}, ["sent check"]),
        ({"Makefile": ".RECIPEPREFIX = >\nall:\n>@echo all\nX = a \\"}, []),
        ({"Makefile": "BASE = all\nall: ; @echo $(BASE)\ncheck ::= 1\n# check:: no\n", "check.sh": ""}, []),
        ({"Makefile": ".DEFAULT_GOAL = all\nother: ; @echo other\nall: ; @echo all\n"}, []),
        ({"GNUmakefile": "all: ; @echo all\n", "Makefile": "unread\n"}, []),
    ],
)
def test_a_makefile_keeps_what_it_did(sandbox, files, own):
    repo, _ = initialised(sandbox, files)
    assert make(repo) == ["all"]
    assert sorted(make(repo, "check")) == sorted([OURS, *own])
    assert make(repo, "check", env={"GITLOOP_RUNNING_TESTS": "1"}) == own
    for path, text in files.items():
        assert repo.read(path).startswith(text)
        assert "\r\n" not in text or "\n" not in repo.read(path).replace("\r\n", "")


def test_a_new_makefile_takes_a_base_and_leaves_the_default_goal_free(sandbox):
    repo, _ = initialised(sandbox, {})
    assert make(repo, "check", "BASE=it's; a^") == ["check --run --base it's; a^"]
    assert make(repo, "check", env={"BASE": "/srv"}) == [OURS]
    repo.write("Makefile", text := repo.read("Makefile") + "all: ; @echo all\n")
    assert make(repo) == ["all"]
    repo.remove(".gitloop")
    repo.gitloop("init", "--unsigned")
    assert repo.read("Makefile") == text


def test_a_linked_makefile_is_included_and_not_edited(sandbox):
    repo = sandbox.empty()
    repo.write("../common.mk", text := "all: ; @echo all\ncheck:: ; @echo own\n")
    (repo.path / "Makefile").symlink_to("../common.mk")
    repo.gitloop("init", "--unsigned")
    assert (repo.path / "Makefile").is_symlink() and repo.read("Makefile") == text
    assert (make(repo), make(repo, "check")) == (["all"], ["own", OURS])


def test_a_generated_makefile_is_left_alone(sandbox):
    repo, reply = initialised(sandbox, {"Makefile": "all:\n", ".gitignore": "Makefile\n"})
    assert repo.read("Makefile") == "all:\n"
    assert [notice["rule"] for notice in reply["notices"]] == ["makefile-unchanged", "no-gate"]


def test_make_check_can_be_the_policys_test_and_catches_a_bypass(sandbox):
    repo = sandbox.empty()
    repo.write("Makefile", "check: ; @echo ran >>../runs\n")
    repo.gitloop("init", "--unsigned", "--test", "make check")
    repo.commit()
    repo.run("make", "check")
    assert repo.read("../runs") == "ran\nran\n"
    repo.git("switch", "-qc", "sneak")
    repo.write("code.py", "x = 1\n")
    repo.commit("Code", "--no-verify")
    assert "no-work-item" in repo.run("make", "check", "BASE=main", code=2).text
