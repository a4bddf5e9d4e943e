"""docs/guides/review-cycles.md, followed as it is written."""

from tests.support.sandbox import Repo
from tests.support.transcripts import DOCS, follow

PAGE = (DOCS / "guides/review-cycles.md").read_text().partition("## Write a flow of your own")[2]


def test_from_an_empty_folder_to_two_landed_notes(sandbox):
    with (sandbox.root / "home/.gitconfig").open("a") as config:
        config.write("[user]\nname = Alice\nemail = alice@example.com\n")
    follow(PAGE, Repo(sandbox, sandbox.root))

    repo = Repo(sandbox, sandbox.root / "notes")
    assert repo.git("show", "main:releases/1.1.md").out == "You can import a CSV file.\n"
    for item in ("v1", "v1.1"):
        assert repo.json("status", item)["items"][0]["landed"]
        feedback = repo.json("feedback", "list", item)["items"]
        assert [(one["tag"], one["state"]) for one in feedback] == [("law:finished:no-todo", "resolved")]
