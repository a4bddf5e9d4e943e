"""The contribution and review loops, in a repository that has never heard of gitloop."""

import pytest

from tests.support import specs

PLAN, REVIEW = "docs/specs/fix/contribution.md", "docs/specs/look/review.md"


@pytest.fixture
def host(sandbox):
    repo = sandbox.empty()
    repo.write("app.py", specs.CODE)
    repo.write("docs/specs/theirs/notes.md", "# Notes\n")
    repo.write(".gitignore", "!*.md\n!*/\n")  # outranks .git/info/exclude
    repo.commit("Their work")
    return repo


def status(repo):
    return repo.git("status", "--porcelain", "--untracked-files=all").out


def unmet(repo):
    return [(finding["rule"], finding["path"]) for finding in repo.json("complete")["findings"]]


def answer(repo, text, *headings):
    repo.write(REVIEW, specs.document("Review", *((heading, text) for heading in headings)))


def test_a_contribution_walks_to_its_end_and_leaves_git_status_empty(host):
    config, hooks = host.read(".git/config"), sorted((host.path / ".git/hooks").iterdir())

    def step(*arguments):
        reply = host.json(*arguments, code=0)
        assert reply["ok"], reply
        assert status(host) == ""
        return reply

    started = step("start", "fix", "--loop=contribution", "--goal=Read a BOM <!-- too", "--yes")
    assert (started["branch"], started["pointer"]) == ("main", "goal-definition")
    assert started["next"]["command"] == "gitloop goal fix -m GOAL --criterion TEXT"
    assert host.json("select", "--yes", code=1)["error"] == "gate-not-reached"
    assert host.json("goal", "--yes", code=2)["error"] == "usage"
    step("goal", "--criterion=`<b>` is kept", "--criterion=Café\n{{item}} opens", "--yes")
    step("select", "--skip=review-chain", "--yes")
    step("draft")
    assert "- [ ] Café {{item}} opens\n" in host.read(PLAN)
    assert unmet(host) == [("section-empty", PLAN)]  # Context alone: the goal and the criteria are filled in
    for section in ("Context", "Approach", "Verification plan"):
        host.replace(PLAN, f"## {section}\n", f"## {section}\n\nOne function.\n")
    host.replace(PLAN, "Café {{item}} opens", "Something easier")
    assert unmet(host) == [("criterion-missing", PLAN)]
    host.replace(PLAN, "Something easier", "Café {{item}} opens")
    assert step("approve", "--yes")["pointer"] == "implementation"

    host.write("app.py", "bom = True\n")
    host.commit("Read a BOM")
    step("complete")
    host.replace(PLAN, "## Verification results\n", "## Verification results\n\nBoth hold.\n")
    assert unmet(host) == [("task-open", PLAN)] * 2
    host.write(PLAN, host.read(PLAN).replace("- [ ]", "- [x]"))
    step("complete")
    assert step("reject", "-m", "Add a test", "--yes")["pointer"] == "implementation"
    assert step("approve", "--yes")["pointer"] == "complete"
    assert step("cleanup", "--yes")["outcome"] == "completed"

    assert host.git("show", "--name-only", "--format=").out == "app.py\n"
    assert not (host.path / ".gitloop").exists()
    assert (host.read(".git/config"), sorted((host.path / ".git/hooks").iterdir())) == (config, hooks)
    published = [line for line in host.read(".git/gitloop/events.jsonl").splitlines() if "artifact_published" in line]
    assert published
    assert all(PLAN in line for line in published)


def test_a_contribution_with_no_plan_still_records_its_results(host):
    host.gitloop("start", "fix", "--loop=contribution", "--yes")
    host.gitloop("goal", "-m", "Read a BOM", "--criterion=It opens", "--yes")
    assert host.json("select", "--skip=goal-definition", "--yes", code=1)["error"] == "not-skippable"
    host.gitloop("select", "--skip=plan", "--skip=review-chain", "--yes")
    host.gitloop("complete")
    assert unmet(host) == [("artifact-missing", "docs/specs/fix/evidence/verification.md")]
    host.draft("fix", "evidence/verification.md")
    assert host.json("complete")["pointer"] == "human-approval"
    assert host.json("repos", "acme/web", code=1)["error"] == "guest-loop"
    assert host.json("start", "fix", "--pr=1", "--yes", code=1)["error"] == "guest-loop"
    assert host.json("start", "theirs", "--loop=review", "--yes", code=1)["error"] == "item-exists"
    assert status(host) == ""
    host.be("mallory")
    assert host.json("check", "fix", code=1)["items"][0]["findings"][0]["rule"] == "loop-unsigned"


def test_a_review_answers_each_brief_and_changes_no_code(host):
    host.gitloop("start", "look", "--loop=review", "--yes")
    assert unmet(host) == [("awaiting-brief", None)]
    assert host.json("brief", "--pull-request=acme/web#7", "--yes", code=2)["error"] == "usage"
    host.write("app.py", "uncommitted = True\n")  # the work under review, which is not the reviewer's change
    host.write("scratch.txt", "Mine\n")
    host.gitloop("brief", "--question=Is it safe? -->", "--angle=Speed", "--validation=make test", "--yes")
    host.gitloop("draft")
    assert unmet(host) == [("section-empty", REVIEW)] * 3
    answer(host, "Yes.", "Question 1", "Angle 1")
    assert unmet(host) == [("section-missing", REVIEW)]
    answer(host, "Yes.", "Question 1", "Angle 1", "Validation 1")

    host.write("app.py", specs.CODE)
    host.write("mend.py", "mended = True\n")
    assert unmet(host) == [("review-changed-code", "app.py"), ("review-changed-code", "mend.py")]
    host.write("app.py", "uncommitted = True\n")
    host.remove("mend.py")
    assert host.json("complete")["pointer"] == "follow-up"

    host.commit("The author goes on")
    assert host.json("reject", "-m", "Look again", "--yes", code=0)["pointer"] == "review"
    assert unmet(host) == [("review-reopened", REVIEW)]
    answer(host, "Still yes.", "Question 1", "Angle 1", "Validation 1")

    host.gitloop("brief", "--question=Does it leak?", "--yes")
    assert unmet(host) == [("review-reopened", REVIEW)]  # the old Question 1 is no answer to the new one
    answer(host, "No.", "Question 1")
    assert host.json("approve", "--yes", code=0)["pointer"] == "complete"
    assert status(host) == ""

    host.write("app.py", "later = True\n")
    host.gitloop("check", "look")


def test_a_guest_covers_nothing_in_a_repository_with_a_policy(sandbox):
    repo = sandbox.governed().be("mallory")
    repo.git("switch", "-q", "-c", "work/fix")
    repo.gitloop("start", "--loop=contribution", "--yes")
    repo.gitloop("goal", "-m", "Read a BOM", "--criterion=It opens", "--yes")
    repo.gitloop("select", "--skip=plan,review-chain,verification", "--yes")
    repo.write("src/app.py", "bom = True\n")
    assert repo.json("approve", "--yes", code=0)["pointer"] == "complete"
    repo.git("add", "--force", "docs")
    assert "no-work-item" in repo.commit(code=1).text
