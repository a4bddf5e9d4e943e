"""From the shell lines of tests and validators to the commands that an agent may run."""

import pytest

from gitloop.agents.permissions import READ_ONLY, Permissions


@pytest.mark.parametrize(
    ("line", "commands"),
    [
        ("cd web && CI=1 npm test | tail -n 5; true\nmake", ["cd web", "CI=1 npm test", "tail -n 5", "true", "make"]),
        ("""grep -q 'a; b > c' "x && y" >/dev/null 2>&1""", ["""grep -q 'a; b > c' "x && y\""""]),
        ('ruff check "{files}" --quiet', ["ruff check"]),
        ("! (cd web; lint {pattern})", ["cd web", "lint"]),
        ("{files}", []),
    ],
)
def test_each_command_of_a_line_is_allowed_by_its_fixed_start(line, commands):
    assert Permissions.to_write([line]).commands == ("gitloop", *commands)


@pytest.mark.parametrize("line", ["make test", "make test -k 'a; $(b)' 2>&1", "make test > /dev/null && gitloop next"])
def test_an_allowed_command_may_have_more_arguments(line):
    assert Permissions.to_write(["make test"]).allow_line(line)
    assert not READ_ONLY.allow_line(line)


@pytest.mark.parametrize(
    "rest",
    [
        "s",
        "; rm x",
        " & rm x",
        "\nrm x",
        " | sh",
        " $(rm x)",
        ' "`rm x`"',
        " > x",
        " >&1x",
        " <(rm x)",
        " # '\nrm x\n'",
    ],
)
def test_no_other_command_can_come_along(rest):
    assert not Permissions.to_write(["make test"]).allow_line(f"make test{rest}")
