"""Commits that are written byte by byte, as old tools and forgers write them, are read as git reads them."""

import pytest

from gitloop.git.changes import commit_time, parents
from gitloop.git.merging import subjects
from gitloop.git.repository import Repository
from tests.support.proof import branch, breaches, edit, slip

WHO = "A <a@example.com>"
USUAL = f"{WHO} 1700000000 +0000"
IDENTITIES = [
    *(f"{WHO} 1700000000{zone}" for zone in (" +051800", " --700", " 0100", " UTC", " ", "")),
    *(f"{WHO}{date}" for date in ("", "1700000000 +0000", "  01700000000 +0000", " 1700000000.5 +0000")),
    f"{WHO} Thu Apr 7 15:13:13 2005 -0700",
    f"{WHO} <b@example.com> 1700000000 +0000",
    "No Address 1700000000 +0000",
]
SIGNATURE = "gpgsig -----BEGIN PGP SIGNATURE-----\n \n parent {other}\n -----END PGP SIGNATURE-----\n"


def text(parent="parent {parent}\n", who=USUAL, more="", message="Subject\n\nBody\n"):
    return f"tree {{tree}}\n{parent}author {who}\ncommitter {who}\n{more}\n{message}"


COMMITS = [
    *(text(who=who) for who in IDENTITIES),
    text(parent=""),
    text(parent="parent {parent}\nparent {other}\n"),
    text(parent="parent {upper}\n"),
    text(more="parent {other}\n"),
    text(more="parent {other}\n", parent=""),
    text(more="parent nonsense\n"),
    text(more=f"committer {WHO} 5 +0000\n"),
    "tree {tree}\nparent HEAD\n",
    text(more="encoding no-such-encoding\n"),
    text(more="valueless\n"),
    text(more=SIGNATURE),
    text(message="parent {other}\n"),
    text(message=""),
    text().replace("\ncommitter", "\nparent {other}\ncommitter"),
    "tree {tree}\nparent {parent}\n\nNo one made this\ncommitter A <a> 5 +0000\n",
]


def store(repo, template, parent, other="", tree="HEAD"):
    data = template.format(tree=repo.head(f"{tree}^{{tree}}"), parent=parent, upper=parent.upper(), other=other)
    return repo.git("hash-object", "-w", "-t", "commit", "--literally", "--stdin", stdin=data).out.strip()


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_parents_time_and_subject_are_gits(sandbox, algorithm):
    repo = sandbox.empty("repo", f"--object-format={algorithm}")
    parent, other = slip(repo, "One"), slip(repo, "Two")
    with Repository.discover(str(repo.path), sandbox.env) as opened:
        for template in COMMITS:
            commit = store(repo, template, parent, other)
            seconds, _, *wanted = repo.git("rev-list", "-1", "--timestamp", "--parents", commit).out.split()
            assert parents(opened, commit) == wanted, template
            shown, subject, *_ = repo.git("log", "-1", "--format=%ct%n%B", commit).out.split("\n")
            # git has one reader of dates for walking history and one for showing it, and either may give up.
            assert commit_time(opened, commit) == (int(seconds) or int(shown or 0)), template
            assert subjects(opened, [commit]) == {commit: subject}, template


def test_a_history_with_odd_dates_is_audited(sandbox):
    repo = sandbox.governed(hooks=False)
    # The dates of a key that expires are put to ssh-keygen.
    repo.replace(".gitloop/allowed_signers", 'namespaces="gitloop"', 'namespaces="gitloop",valid-before="99990101"')
    repo.commit("Set up", "--amend")
    dates = [f"{WHO} 1700000000", WHO, WHO, f"{WHO} {'9' * 5000} +0000", f"{WHO} -5 UTC"]
    for number, who in enumerate(dates, 1):
        edit(repo, number)
        repo.signoff(f"Edit {number}")
        repo.git("reset", "-q", store(repo, text(who=who), repo.head("HEAD~")))
    assert "5 landed items, 0 breaches" in repo.gitloop("audit").out

    edit(repo, 9)
    slip(repo)
    unsigned = store(repo, text(who=WHO), repo.head("HEAD~"))
    repo.git("reset", "-q", unsigned)
    assert breaches(repo) == [unsigned]


def test_a_parent_that_git_does_not_see_hides_no_change_from_the_push_hook(repo):
    repo.publish()
    branch(repo, "topic")
    edit(repo, 1)
    slip(repo)
    forged = store(repo, text(more="parent {other}\n"), repo.head("main"), other=repo.head())
    assert "[no-work-item]" in repo.git("push", "origin", f"{forged}:refs/heads/topic", code=1).err
