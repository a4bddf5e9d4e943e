import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitloop.errors import InputError
from gitloop.markdown.digest import document_digest
from gitloop.markdown.document import parse_markdown

MUTABLE = ["Review comments", "Verification results"]
PLAN = """\
---
owner: zoë
status: draft  # or approved
approvedBy: []
---
# Plan

## Test matrix

- [ ] follows the [spec] <!-- note -->

```
- [ ] sample
```

## Verification results

RESULTS

## Evidence plan

Logs.
"""


def digest(text, **options):
    return document_digest(parse_markdown(text.encode(), "a.md"), MUTABLE, **options)


def test_the_stored_format():
    text = "---\na: b\nstatus: x\n---\n- [x] é\n## Verification results\n<!-- open"
    stated = rb'["---\na: b\n---\n", "- [ ] \u00e9\n## Verification results\n", ["<!-- open\n"]]'
    assert digest(text) == hashlib.sha256(stated).hexdigest()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("---\nowner", "\ufeff---\nowner"),
        ("draft", "approved"),
        ("approvedBy: []", "ApprovedBy:\n  - a\n  - b"),
        ("approvedBy: []\n", ""),
        ("[ ] follows", "[X] follows"),
        ("RESULTS", "### Run 1\n\n- [x] ran <id>\n\n> ## quoted\n\n```\n## x <div>\n```\n\n[log]: /a"),
        ("RESULTS", "<details><summary>Log</summary>\n\nok `<div>`\n\n</details>"),
        ("Logs.\n", "Logs.\n\n## Review comments\n\nFine.\n"),
        ("Logs.\n", "Logs."),
    ],
)
def test_what_may_change(old, new):
    assert digest(PLAN.replace(old, new)) == digest(PLAN)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("or approved", "or not"),
        ("[ ] sample", "[x] sample"),
        ("## Evidence", "### Evidence"),
        ("## Verification", "# Verification"),
        ("## Verification results\n\nRESULTS\n\n", ""),
        ("Logs.\n", "Logs.\n\n## Review comments (and new scope)\n"),
        ("Logs.\n", "Logs.\n\n> ## Review comments\n"),
        ("## Test matrix\n", "## Review comments\n\n## Test matrix\n"),
    ],
)
def test_what_may_not(old, new):
    assert digest(PLAN.replace(old, new)) != digest(PLAN)


@pytest.mark.parametrize(
    "body",
    [
        *["<!--", "```", "<div><!--", "> <!--", "<details>", "a <s>", "</div><div hidden>", '<div title="'],
        *["<style>p {display: none}</style>", "<h2>Scope</h2>", "## Scope", "### Test matrix", "[SPEC]: /other"],
    ],
)
def test_a_mutable_section_cannot_reach_the_rest(body):
    assert digest(PLAN.replace("RESULTS", body)) != digest(PLAN)
    assert digest(f"{PLAN}\n## Review comments\n\n{body}\n") != digest(PLAN)


def test_ticks_can_be_bound():
    assert digest(PLAN.replace("[ ] follows", "[x] follows"), keep_ticks=True) != digest(PLAN, keep_ticks=True)


def spans(*parts):
    return {PLAN.index(part) + offset for part in parts for offset in range(len(part))}


BOUND = sorted(set(range(len(PLAN) - 1)) - spans("status: draft ", "approvedBy: []\n", "\n\nRESULTS\n\n", "[ ] f"))


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.sampled_from(BOUND), st.sampled_from(["", "x", " ", "\n", "#", "-", "`"]), st.booleans())
def test_any_other_byte_changes_the_digest(index, new, insert):
    edited = PLAN[:index] + new + PLAN[index + (not insert) :]
    try:
        same = digest(edited) == digest(PLAN)
    except InputError:
        same = False
    # A line end put next to a mutable body becomes part of that body.
    assert same == (edited.replace("results\n\n\n", "results\n\n").replace("RESULTS\n\n\n", "RESULTS\n\n") == PLAN)
