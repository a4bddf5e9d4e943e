"""The landing proof, on histories that real git makes."""

import pytest

from gitloop.batch.landing.proof import prove
from gitloop.git.repository import Repository

TEXT = "".join(f"line {number}.\n" for number in range(1, 31))
NEW = "".join(f"new {number}.\n" for number in range(1, 11))


def edit(number, text, path="a.txt"):
    """Rewrites one line, and commits."""

    def step(repo):
        lines = repo.read(path).splitlines(keepends=True)
        lines[number - 1] = f"{text}\n"
        put(path, "".join(lines))(repo)

    return step


def put(path, content, message="Work"):
    return lambda repo: (repo.write(path, content), repo.commit(message))


def play(repo, *steps):
    """A step is a function, or git commands with `;` between them."""
    for step in steps:
        if callable(step):
            step(repo)
        else:
            for command in step.split(";"):
                repo.git(*command.split())


def conflicting(text):
    return lambda repo: (repo.git("merge", "topic", code=1), put("a.txt", TEXT.replace("line 5.", text))(repo))


WORK = (edit(5, "five"), put("new.txt", NEW))
MERGE = "merge --no-ff topic"
SQUASH = "merge --squash topic; commit -m Squash(#101)"
REBASE = "cherry-pick main..topic"
REVERT = "revert HEAD"
UNMERGE = "revert -m1 HEAD"
OTHER = put("other.txt", "other\n")
CATCH_UP = "switch topic; merge main; switch main"


def begin(sandbox, work=WORK, *options):
    """On main, beside a branch `topic` that has the work. `fork` is a tag."""
    repo = sandbox.empty("repo", *options)
    repo.write("logo.bin", b"\0one")
    repo.write("b.txt", TEXT.upper())
    play(repo, put("a.txt", TEXT), "tag fork; switch -c topic", *work, "switch main")
    return repo


def verdict(repo, fork=None, **options):
    with Repository.discover(str(repo.path), repo.sandbox.env) as opened:
        proof = prove(opened, opened.commit("topic"), opened.commit("main"), fork and opened.commit(fork), **options)
    assert proof.landed == (proof in ("intact", "modified"))
    return proof


def driver(repo):
    repo.write(".git/info/attributes", "* merge=ours\n")
    repo.write("../home/.config/git/attributes", "* merge=binary\n")
    play(repo, "config --global merge.ours.driver true", put(".gitattributes", "* merge=ours\n"))


# Each story is a list of steps on main, and of the verdicts that are due at that point.
STORIES = {
    "merge": ["=absent", OTHER, "=absent", MERGE, "=intact", UNMERGE, "=reverted", REVERT, "=intact"],
    "squash": [SQUASH, "=intact", REVERT, "=reverted", REVERT, "=intact", edit(5, "later"), "=modified"],
    "rebase": [OTHER, REBASE, "=intact", REVERT, "=partial", "revert HEAD~2", "=reverted"],
    "nearby line first": [edit(3, "three"), "=absent", SQUASH, "=intact", edit(5, "later"), "=modified"],
    "a rewrite after a revert": [SQUASH, REVERT, edit(5, "another way"), "=reverted"],
    "a mention": [put("x", "x", "Fix #101"), put("y", "y", "Merge topic (#1010)"), "=absent"],
    "merge -s ours": ["merge -s ours topic", "=absent", "cherry-pick fork..topic", edit(5, "later"), "=modified"],
    "whitespace variant": [put("new.txt", NEW), edit(5, "  five"), "=unproven"],
    "merge driver": [driver, edit(20, "twenty"), put("new.txt", NEW), "=unproven", "rm new.txt; commit -mx", "=absent"],
    "renamed first": ["mv a.txt c.txt; commit -mx", "=absent", SQUASH, "=intact", REVERT, "=reverted"],
    "renamed later": [SQUASH, "mv a.txt c.txt; commit -mx", "=intact", edit(5, "line 5.", "c.txt"), "=partial"],
    "new file renamed": [SQUASH, "mv new.txt n.txt; commit -mx", "=modified", "rm n.txt; commit -mx", "=partial"],
    "resolved conflict": [edit(5, "cinq"), conflicting("five, cinq"), "=modified", UNMERGE, "=reverted"],
    "merge that drops a file": ["merge --no-ff --no-commit topic; rm -f new.txt; commit -mx", "=partial"],
    "base rewound": [OTHER, MERGE, "=intact", "reset --hard HEAD~", "=absent"],
    "base merged in": [edit(20, "twenty"), CATCH_UP, edit(20, "vingt"), "=absent", MERGE, "=intact"],
    "base merged in, then squash": [OTHER, CATCH_UP, "rm other.txt; commit -mx", SQUASH, "=intact"],
}
CHANGES = {
    "mode": [lambda repo: (repo.path / "a.txt").chmod(0o755), "commit -amx"],
    "deletion": ["rm a.txt; commit -mx"],
    "binary": [put("logo.bin", b"\0two")],
    "rename": ["mv a.txt c.txt; commit -mx"],
    "file to folder": ["rm a.txt", put("a.txt/in\n*é.txt", NEW)],
}


def tell(repo, story, forks=(None, "fork")):
    for step in story:
        if isinstance(step, str) and step.startswith("="):
            assert [verdict(repo, fork) for fork in forks] == [step[1:]] * len(forks)
        else:
            play(repo, step)


@pytest.mark.parametrize("name", STORIES)
def test_story(sandbox, name):
    tell(begin(sandbox), STORIES[name])


@pytest.mark.parametrize("name", CHANGES)
def test_each_kind_of_change(sandbox, name):
    tell(begin(sandbox, CHANGES[name]), ["=absent", SQUASH, "=intact", REVERT, "=reverted"], [None])


def test_a_binary_file_that_differs(sandbox):
    story = [put("logo.bin", b"\0three"), "=unproven", "reset --hard fork", SQUASH, put("logo.bin", b"\0four")]
    tell(begin(sandbox, CHANGES["binary"]), [*story, "=modified"], [None])


def test_a_conflict_resolved_by_dropping_the_change(sandbox):
    tell(begin(sandbox, WORK[:1]), [edit(5, "cinq"), conflicting("cinq"), "=unproven"])


def test_a_merge_that_moves_a_new_file(sandbox):
    story = ["merge --no-ff --no-commit topic; mv new.txt n.txt; commit -mx", "=modified", UNMERGE, "=reverted"]
    tell(begin(sandbox), story, [None])


def test_a_revert_of_a_commit_that_built_on_another(sandbox):
    tell(begin(sandbox, [put("new.txt", NEW), edit(2, "two", "new.txt")]), [OTHER, REBASE, REVERT, "=partial"])


def test_an_empty_branch_stays_empty_when_it_merges_the_base(sandbox):
    tell(begin(sandbox, ["commit --allow-empty -mx"]), ["=empty", OTHER, CATCH_UP, "=empty", MERGE, "=empty"])


def test_a_branch_that_merges_the_base_after_it_landed(sandbox):
    tell(begin(sandbox), [SQUASH, OTHER, CATCH_UP, "=intact", "revert HEAD~", CATCH_UP, "=reverted"], ["fork"])


def test_a_fast_forward_after_the_base_was_merged_in(sandbox):
    story = [OTHER, CATCH_UP, "merge --ff-only topic", "rm other.txt; commit -mx", "=intact"]
    tell(begin(sandbox), [*story, edit(5, "later"), "=modified"], ["fork"])


def test_a_force_push_that_drops_the_fork(sandbox):
    repo = begin(sandbox, [OTHER, "tag dropped", *WORK])
    tell(repo, ["=absent", "cherry-pick dropped..topic", "=intact", edit(5, "later"), "=modified"], ["dropped"])
    assert verdict(repo) == "unproven"


def test_only_kept_paths_count(sandbox):
    repo = begin(sandbox)
    play(repo, edit(20, "twenty"), "cherry-pick topic~")
    assert verdict(repo) == "unproven"
    for paths, expected in (({"a.txt"}, "intact"), ({"new.txt"}, "absent"), (set(), "empty")):
        assert verdict(repo, keep=paths.__contains__) == expected


def test_sha256_and_nothing_is_written(sandbox):
    repo = begin(sandbox, [*WORK, "rm b.txt; commit -mx"], "--object-format=sha256")
    play(repo, edit(20, "twenty"), SQUASH, edit(5, "later"))

    def files():
        return {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()}

    before = files()
    assert verdict(repo) == "modified"
    assert files() == before


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_an_incomplete_clone_proves_only_what_it_holds(sandbox, option):
    repo = begin(sandbox)
    play(repo, SQUASH, "config uploadpack.allowFilter true")
    clone = repo.clone("clone", "alice", option, "--no-single-branch", hooks=False)
    if "depth" in option:
        said = clone.gitloop("landed", "origin/topic", "--base", "main", code=1).out
        assert "[unproven]\nhint: a shallow or partial clone" in said
    else:
        assert clone.json("landed", "origin/topic", "--base", "main")["verdict"] == "intact"
    play(repo, REVERT)
    clone = repo.clone("later", "alice", option, "--no-single-branch", hooks=False)
    assert not clone.json("landed", "origin/topic", "--base", "main", code=1)["landed"]


def test_the_command(sandbox):
    repo = begin(sandbox)
    ask = ("landed", "topic", "--base", "main")
    assert repo.gitloop(*ask, code=1).out == "topic has not landed on main: none of its change is there  [absent]\n"
    play(repo, OTHER, "rebase main topic; switch main; merge --ff-only topic; rm other.txt; commit -mx")
    assert repo.json(*ask, code=0) == {"schema": 1, "ok": True, "landed": True, "verdict": "intact"}
    play(repo, "reflog expire --expire=all --all")
    assert "--fork REV" in repo.gitloop(*ask, code=1).out
    assert repo.json(*ask, "--fork", "topic~2", code=0)["verdict"] == "intact"
    assert repo.json(*ask, "--fork", "nowhere", code=2)["error"] == "unknown-revision"


def test_the_reflog_gives_a_branch_only_its_own_commits(sandbox):
    repo = begin(sandbox)
    play(repo, "branch idle; merge --ff-only topic; switch idle; merge main")
    assert repo.json("landed", "topic", "--base", "main", code=0)["verdict"] == "intact"
    assert repo.json("landed", "idle", "--base", "main", code=1)["verdict"] == "empty"
