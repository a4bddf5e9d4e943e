"""A reviewer may quote code, but no quotation passes for a clean review."""

import pytest

from gitloop.errors import InputError
from gitloop.runner.answers import appraisal

FINDING = "- {file: a.py, law: task, issue: Wrong}\n"


def fenced(language, text):
    return f"```{language}\n{text.strip()}\n```\n"


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Fine:\n" + fenced("python", "x = []") + fenced("yaml", "[]"), 0),
        (fenced("", "return x") + fenced("yaml", "on: push") + "So:\n" + fenced("json", "[]"), 0),
        (fenced("python", "x") + "\n[]\n", 0),
        (fenced("python", "[]") + fenced("yaml", FINDING) + "That is all.", 1),
        ("1. See:\n   ```js\n   x\n   ```\n" + fenced("", FINDING), 1),
        (fenced("diff", "-a\n+b") + FINDING, 1),
        ("- file: a.py\n  law: task\n  issue: |\n    It has\n    ```\n    []\n    ```\n", 1),
        (fenced("yaml", "- file: a.py\n  law: task\n  issue: |\n    It has\n    ```\n    []\n    ```"), 1),
    ],
)
def test_the_answer_is_found_after_quotations(text, count):
    assert len(appraisal(text)) == count


@pytest.mark.parametrize(
    "text",
    [
        "It returns\n" + fenced("python", "[]"),
        "It returns\n" + fenced("json", "[]") + "which is wrong.",
        "It returns\n" + fenced("", "--- []") + "which is wrong.",
        fenced("yaml", "[]") + FINDING,
        "Findings:\n" + FINDING + "It returns\n" + fenced("yaml", "[]"),
        fenced("text", FINDING) + fenced("yaml", "[]"),
        fenced("python", "f()") + "wrongly gives\n" + fenced("", "[]"),
        fenced("yaml", FINDING) + fenced("yaml", "[]"),
    ],
)
def test_an_empty_list_that_may_be_a_quotation_is_no_verdict(text):
    with pytest.raises(InputError):
        appraisal(text)
