import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitloop.errors import InputError
from gitloop.markdown.digest import document_digest, fits_digest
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


def fits(text, signed):
    return fits_digest(parse_markdown(text.encode(), "a.md"), signed, MUTABLE)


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
        *[("[ ] follows", f"[{mark}] follows") for mark in "X-?\u00a0"],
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
        *[("[ ] follows", f"{box} follows") for box in ("[P]", "[1]", "[ ]*")],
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
    assert not fits(PLAN.replace(old, new), digest(PLAN))


def test_an_optional_task_may_be_ticked_and_a_decorated_section_filled_in():
    plan = PLAN.replace("[ ] follows", "[ ]* follows").replace("## Verification", "## ✅ Verification")
    assert fits(plan.replace("[ ]*", "[x]*").replace("RESULTS", "All passed."), digest(plan))


@pytest.mark.parametrize(
    ("text", "signed"),
    [
        (
            "## \u2705 Verification results\n\nNone.\n",
            "85d46117dbb096a417af04e0e922672cb47ff8655cbe97dbc1475636161f0b29",
        ),
        (
            "- [x]* a\n- [?] b\n- [\xa0] c\n- [x] d\n",
            "ef153db5c57c063f8ff0d4be294670fcbfc3333de585d2e1513ccfea9b983525",
        ),
        (
            "## Verification results\n\na\n\n##\xa0Plan\n\n-\xa0[x] b\n",
            "43d4078c05380d9f15a0eccdbdf10ecf60d6c45c27839f74135f3b647727b875",
        ),
    ],
)
def test_a_digest_that_the_first_release_signed_still_fits(text, signed):
    assert digest(text) != signed
    assert fits(text, signed)
    assert not fits(f"More.\n\n{text}", signed)


def test_only_the_blank_line_after_an_approvals_front_matter_is_free():
    assert fits("---\nstatus: approved\n---\n\n# T\n", digest("# T\n"))
    assert not fits("---\nstatus: approved\nscope: all\n---\n\n# T\n", digest("# T\n"))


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
        same = fits(edited, digest(PLAN))
    except InputError:
        same = False
    # A line end put next to a mutable body becomes part of that body.
    assert same == (edited.replace("results\n\n\n", "results\n\n").replace("RESULTS\n\n\n", "RESULTS\n\n") == PLAN)
