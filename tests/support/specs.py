"""Small artifacts that pass their gates."""

# Long enough that two edits can be far apart, and merge.
CODE = "".join(f"line_{number} = {number}\n" for number in range(1, 31))


def document(title, *sections, front="status: draft\napprovedBy: []"):
    body = "".join(f"\n## {name}\n\n{text}\n" for name, text in sections)
    return f"---\n{front}\n---\n\n# {title}\n{body}"


def _review(section):
    return document("Review", (section, "One round found nothing to mend."), front="verdict: pass")


def _explainer(subject):
    return document("Explainer", ("Location", f"A page on the {subject} in the wiki."), ("Depth", "A short read."))


TASKS_DONE = document("Tasks", ("Task list", "- [x] Check the password"))
ARTIFACTS = {
    "brainstorm.md": document("Ideas", ("Problem / opportunity", "No one can sign in."), ("Open questions", "Tokens?")),
    "requirements.md": document(
        "Sign-in",
        ("Requirements", "A user signs in with a password."),
        ("Security considerations", "One abuse case: a guessed password."),
    ),
    "design.md": document(
        "Sign-in design",
        ("Architecture", "One function compares a hash."),
        ("Security design", "The abuse case is met by a rate limit."),
        ("Testing strategy", "Unit tests on the function."),
    ),
    "testing-plan.md": document(
        "Sign-in tests",
        ("Test matrix", "A right password, and a wrong one."),
        ("Verification environment", "Any machine with Python."),
        ("Evidence plan", "The output of the tests."),
        ("Verification results", "Not yet executed."),
    ),
    "tasks.md": TASKS_DONE.replace("[x]", "[ ]"),
    "evidence/design-critic-review.md": document("Critique", ("Design critic review", "The design meets the need.")),
    "evidence/spec-explainer.md": _explainer("spec"),
    "evidence/verification.md": document("Verification", ("Verification results", "Both cases passed.")),
    "evidence/self-review.md": _review("Review cycles"),
    "evidence/critic-review.md": _review("Review cycles"),
    "evidence/security-review.md": _review("Security review (gate)"),
    "evidence/code-explainer.md": _explainer("change"),
    "evidence/final-validation.md": document("Validation", ("Final validation evidence", "A user signed in.")),
    "evidence/capability-docs.md": document("Docs", ("Capability docs", "Sign-in."), ("Documentation", "The README.")),
    "evidence/reviewer-briefing.md": document("Briefing", ("Pull requests", "One; start at the hash check.")),
}
