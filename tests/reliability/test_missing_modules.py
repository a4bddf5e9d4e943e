"""The installed program, in a Python that lacks a module."""

import pytest


def without(sandbox, module):
    """From now on, no Python that the sandbox starts can import the module."""
    folder = sandbox.root / "site"
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(f"import sys\nsys.modules[{module!r}] = None\n")
    sandbox.env["PYTHONPATH"] = str(folder)


@pytest.fixture
def signed(repo):
    """On a branch with a signed change, and with nothing in the cache."""
    repo.git("switch", "-qc", "work/fix")
    repo.write("src/app.py", "mended = True\n")
    repo.signoff()
    repo.remove(".git/gitloop/cache")
    return repo


def test_without_libyaml_every_way_in_says_how_to_get_it(signed):
    without(signed.sandbox, "yaml._yaml")
    said = [
        signed.run("gitloop", "status", code=2),
        signed.run("gitloop", "check", "--base", "main", code=2),
        signed.run("gitloop", "doctor", code=1),
        signed.run("gitloop", "hook", "pre-commit", code=2),
        signed.sandbox.empty("new").run("gitloop", "init", "--unsigned", code=2),
    ]
    for result in said:
        assert "without libyaml" in result.text and "--force-reinstall" in result.text, result.text


def test_without_fcntl_the_commands_that_read_still_run(signed):
    commands = [("--help",), ("status",), ("next",), ("doctor",), ("check", "--base", "main")]
    usual = [signed.run("gitloop", *command) for command in commands]
    signed.remove(".git/gitloop/cache")
    without(signed.sandbox, "fcntl")
    assert [signed.run("gitloop", *command) for command in commands] == usual
    assert "use WSL" in signed.run("gitloop", "start", "login", code=2).err
