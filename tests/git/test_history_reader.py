"""What is read of a history without starting git is what git says."""

from random import Random

import pytest

from gitloop.errors import GitloopError
from gitloop.git import ancestry, changes
from gitloop.git.repository import Repository
from gitloop.git.snapshot import Tree
from tests.benchmarks.importing import Importer

PATHS = ["a", "docs/b", "docs/specs/x/c", "docs/specs/x/d", "docs/specs/y/new\nline", "docs/specs/y/end \n", "é"]


def random_history(sandbox, random, count=30):
    repo = sandbox.governed(hooks=False)
    history = Importer(repo)
    commits = [history.tip]
    for number in range(count):
        parents = random.sample(commits[-4:], min(len(commits), random.choice([1, 1, 2, 3])))
        files = dict.fromkeys(random.sample(PATHS, 2), b"%d" % number)
        commits.append(history.commit("Edit", files, parents))
    history.finish()
    return repo, [commit.decode() for commit in commits]


def opened(repo):
    return Repository.discover(str(repo.path), repo.sandbox.env)


@pytest.mark.parametrize("seed", range(4))
def test_a_walk_gives_gits_own_answers(sandbox, seed):
    random = Random(seed)
    made, commits = random_history(sandbox, random)
    with opened(made) as repo:
        line = ancestry.commits(repo, "--first-parent", "--reverse", commits[-1])
        if seed % 2:
            ancestry.prepare_to_walk(repo, line[1], line[-1])
            assert list(repo.brought) == line[2:]
        pairs = [random.sample(among, 2) for among in (commits, line) for _ in range(25)]
        for base, head in pairs:
            own = ancestry.own_commits(repo, base, [head])
            assert sorted(own) == sorted(ancestry.commits(repo, head, f"^{base}"))
            assert all(set(ancestry.parents(repo, one)).isdisjoint(own[at:]) for at, one in enumerate(own))
            bases = made.git("merge-base", "--all", base, head).out.split()
            assert ancestry.merge_bases(repo, base, [head]) == bases
            assert ancestry.is_ancestor(repo, base, head) == (bases == [base])
        for some in (commits[:12], commits[-12:]):
            assert [*changes.folder_deltas(repo, some, "docs/specs")] == [
                *changes.commit_deltas(repo, some, "docs/specs")
            ]
        edits = made.git("rev-list", "--full-history", "--no-merges", *commits, "--", "a", "docs/specs/x").out.split()
        for commit in commits:
            for times in (1, 20):
                assert changes.edits_any(repo, [commit] * times, ["a", "docs/specs/x"]) == (commit in edits)


@pytest.mark.parametrize("path", ["", "src"])
def test_a_tree_that_is_missing_is_an_error_and_never_no_difference(sandbox, path):
    made = sandbox.governed(hooks=False)
    made.write("src/app.py", "edited = True\n")
    made.commit()
    old, new, lost = made.head("HEAD~^{tree}"), made.head("HEAD^{tree}"), made.head(f"HEAD:{path}")
    made.remove(f".git/objects/{lost[:2]}/{lost[2:]}")
    with opened(made) as repo:
        with pytest.raises(GitloopError):
            changes.diff(Tree(repo, old), Tree(repo, new))
        assert len(changes.diff(Tree.of(repo, None), Tree(repo, old))) == 3


def test_an_object_past_its_limit_is_not_read_and_the_next_is(sandbox):
    made = sandbox.governed(files={"large": "x" * 1_000_000, "small": "xyz"}, hooks=False)
    large, small = made.head("HEAD:large"), made.head("HEAD:small")
    with opened(made) as repo:
        assert repo.read_up_to(large, 999_999) is None
        assert repo.read_up_to(small, 3) == b"xyz"
        assert repo.read_up_to(small, 2) is None
        assert len(repo.read(large)) == 1_000_000
