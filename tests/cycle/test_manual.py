"""docs/flows.md, followed as it is written."""

import re
from pathlib import Path

from tests.support.sandbox import Repo

PAGE = Path(__file__).parents[2] / "docs/flows.md"


def script(page):
    """The `sh` blocks, and a here-document for each block whose fence names a file."""
    for language, path, text in re.findall(r"(?ms)^```(\w+) ?(\S*)\n(.*?)^```", page):
        if path:
            yield f"mkdir -p {Path(path).parent}\ncat > {path} <<'END'\n{text}END\n"
        elif language == "sh":
            # `sh -e` overlooks a failure on the left of `&&`.
            yield text.replace(" && ", "\n")


def test_from_an_empty_folder_to_two_landed_notes(sandbox):
    with (sandbox.root / "home/.gitconfig").open("a") as config:
        config.write("[user]\nname = Alice\nemail = alice@example.com\n")
    Repo(sandbox, sandbox.root).run("sh", "-ec", "".join(script(PAGE.read_text())))

    repo = Repo(sandbox, sandbox.root / "notes")
    assert repo.git("show", "main:releases/1.1.md").out == "You can import a CSV file.\n"
    for item in ("v1", "v1.1"):
        assert repo.json("status", item)["items"][0]["landed"]
        feedback = repo.json("feedback", "list", item)["items"]
        assert [(one["tag"], one["state"]) for one in feedback] == [("law:finished:no-todo", "resolved")]
