"""Each guide's commands print what it shows. cycle/test_manual.py and graph/test_team_graphs.py follow the rest."""

import pytest

from tests.support.transcripts import DOCS, fits, follow


def guide(name):
    return (DOCS / "guides" / name).read_text()


def shop(sandbox, **options):
    """The repository that docs/README.md describes."""
    return sandbox.governed("shop", config="tests: [python -B -m doctest src/app.py]", **options)


def awaiting_design_approval(sandbox):
    repo = shop(sandbox).designed("login")
    repo.gitloop("complete", "--node", "design")
    repo.gitloop("complete", "--node", "test-planning")
    repo.commit("Design login")
    return repo


def without_hooks(sandbox):
    return shop(sandbox, hooks=False)


def open_for_code(sandbox):
    return shop(sandbox).open_for_code("login")


def ungoverned(sandbox):
    repo = sandbox.empty("upstream")
    repo.write("reader.py", "ENCODING = 'utf-8'\n")
    repo.commit()
    return repo


def a_reviewer_s_clone(sandbox):
    author = shop(sandbox, signers=("alice", "bob"))
    bob = author.publish().clone("bob", "bob")
    author.git("switch", "-qc", "bump-click")
    author.write("requirements.txt", "click==8.3\n")
    author.commit("Bump click", "--no-verify")
    author.git("push", "-q", "--no-verify", "origin", "HEAD")
    author.git("switch", "-q", "main")
    author.gitloop("start", "lockout", "--loop=adhoc", "--goal=Lock an account after five failures", "--yes")
    author.write("src/lockout.py", "LIMIT = 50\nMINUTES = 15\n")
    author.gitloop("complete")
    author.commit()
    author.git("push", "-qu", "origin", "HEAD")
    return bob


STARTS = {
    "reviewing.md": a_reviewer_s_clone,
    "daily-work.md": awaiting_design_approval,
    "ci-and-landing.md": shop,
    "git-hooks.md": without_hooks,
    "server-and-audit.md": shop,
    "teams.md": shop,
    "agents.md": shop,
    "batches.md": shop,
}


@pytest.mark.parametrize("name", STARTS)
def test_a_guide_prints_what_it_shows(sandbox, name):
    follow(guide(name), STARTS[name](sandbox))


def test_an_item_is_delivered_in_parts(sandbox):
    follow(guide("other-repositories.md").partition("## Work as a guest")[0], open_for_code(sandbox))


def test_a_guest_contributes_and_reviews(sandbox):
    follow(guide("other-repositories.md").partition("## Work as a guest")[2], ungoverned(sandbox))


def test_an_item_walks_the_full_process(sandbox):
    repo = sandbox.empty()
    repo.gitloop("init", "--key", sandbox.key("alice"), "--unattended-key", "--test", "sh hello.sh | grep -q Hello")
    repo.commit()
    assert "landed\n  greeting" in follow(guide("work-item-loop.md"), repo)


def test_an_openspec_change_is_gated(sandbox):
    config = "layout: openspec\nspecDir: docs/gitloop\ntests: [python -B -m doctest src/app.py]"
    assert "landed add-lockout" in follow(guide("existing-specs.md"), sandbox.governed("shop", config=config))


def test_the_starter_flow_is_added(sandbox):
    follow(guide("review-cycles.md").partition("## Write a flow of your own")[0], shop(sandbox))


def test_the_policy_is_tightened(sandbox):
    page = guide("customising.md").partition("## Write a loop of your own")[0]
    follow(page, shop(sandbox, signers=("alice", "bob")))


@pytest.mark.parametrize(
    ("shown", "printed", "expected"),
    [
        ("a\nb\n", "a\nb\n", True),
        ("a\n", "a\nb\n", False),
        ("a\n…\nd\n", "a\nb\nc\nd\n", True),
        ("a\n…\nd\n", "a\nd\n", False),
        ("landed as 2548e12102e9\n", "landed as 5d50ced9171c\n", True),
        ("landed as 2548e12102e9\n", "refused as 2548e12102e9\n", False),
    ],
)
def test_only_ids_and_marked_lines_may_differ(shown, printed, expected):
    assert fits(shown, printed) == expected
