"""Which repository a URL means, and the flags that gitloop gives to the real programs."""

import re

import pytest

from gitloop.hosts.addresses import hosted_repository, issue_of, ref_of
from tests.support.sandbox import Repo
from tests.support.scripted_host import FLAGS
from tests.support.tools import need


@pytest.mark.parametrize(
    ("url", "place"),
    [
        ("https://github.com/acme/shop.git", ("github.com", "acme/shop")),
        ("https://me:secret@GitHub.com:443/acme/shop/", ("github.com", "acme/shop")),
        ("git@github.com:acme/shop.git", ("github.com", "acme/shop")),
        ("ssh://git@ssh.github.com:443/acme/.github", ("github.com", "acme/.github")),
        ("ssh://git@code.example.com:2222/a/b/c.git", ("code.example.com", "a/b/c")),
        *((url, None) for url in ("", "/srv/a/b.git", "../a.b/c:d/e", "file:///a.b/c/d", "work:acme/shop")),
        *(
            (f"https://example.com{rest}", None)
            for rest in (":8443/a/b", "/a", "/a/../b", "/a/b?c", "/-a/b", "/a/{repo}")
        ),
        ("http://example.com/a/b", None),
    ],
)
def test_a_url_gives_its_place_or_nothing(url, place):
    assert hosted_repository(url) == place


def test_only_an_issues_own_id_stands_for_it():
    assert [*map(issue_of, ("issue-42", "42", "T1", "issue-042", "issue-42-group", "issue-0"))] == [42, *[None] * 5]
    assert [*map(ref_of, ("42", "#42", "github:a/b#42", "a/b#42"))] == [("", 42), ("", 42), ("github:a/b", 42), None]


@pytest.mark.parametrize("program", ["gh", "glab"])
def test_the_real_program_has_each_flag_that_the_scripted_one_takes(sandbox, program):
    offline = {
        "GH_NO_UPDATE_NOTIFIER": "1",
        "GLAB_CHECK_UPDATE": "false",
        "GLAB_SEND_TELEMETRY": "false",
        "DO_NOT_TRACK": "1",
    }
    for command, flags in FLAGS.items():
        said = Repo(sandbox, sandbox.root).run(need(program), *command.split(), "--help", env=offline).text
        assert {*flags} <= {*re.findall(r"(?m)^\s*(?:-\w,?\s+)?(--[\w-]+)", said)}
