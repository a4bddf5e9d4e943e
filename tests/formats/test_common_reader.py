"""python-frontmatter, a common reader, finds in gitloop's files what gitloop put there."""

import frontmatter

from tests.support import specs
from tests.support.flows import FOLDER, Poem

REQUIREMENTS = "docs/specs/login/requirements.md"


def test_a_document_as_drafted_and_as_approved(sandbox):
    repo = sandbox.governed(hooks=False)
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", "--skip=review-chain,explainer")
    repo.gitloop("draft", "requirements")
    drafted = frontmatter.load(repo.path / REQUIREMENTS)
    assert drafted.metadata == {"status": "draft", "approvedBy": []}
    assert drafted.content.startswith("# Requirements: login\n")

    body = frontmatter.loads(specs.ARTIFACTS["requirements.md"]).content
    repo.replace(REQUIREMENTS, drafted.content, body)
    repo.gitloop("approve", "--yes")
    repo.gitloop("complete", code=1)
    approved = frontmatter.load(repo.path / REQUIREMENTS)
    assert approved.metadata == {"status": "approved", "approvedBy": ["alice@example.com"]}
    assert approved.content.startswith(body)


def test_a_flows_work_file(sandbox):
    work = frontmatter.load(Poem.started(sandbox).path / FOLDER / "WORK.md")
    assert (work["flow"], work["cycle"]) == ("poem", "draft")
    assert work.content.startswith("# Goal\n\nA poem about fog")
