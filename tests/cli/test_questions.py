"""The verbs that ask before they sign."""

import json
import os
import pty
import subprocess


def on_a_terminal(repo, typed, *command):
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, typed.encode())
        options = {"cwd": repo.path, "env": repo.sandbox.env, "capture_output": True, "text": True, "timeout": 120}
        return subprocess.run(["gitloop", *command], stdin=terminal, **options)
    finally:
        os.close(keyboard)
        os.close(terminal)


def test_the_checklist_switches_nodes_by_number_name_and_set(sandbox):
    repo = sandbox.governed(hooks=False)
    repo.gitloop("start", "login")
    done = on_a_terminal(repo, "1, 5 explainer\nspec-quiz 99\n\ny\n", "select", "--format=json")

    assert json.loads(done.stdout)["pointer"] == "requirements-definition"
    for row in ("[x]  1 brainstorming", "[ ]  1 brainstorming", "[x]  5 design-critic-review", "`99` is not on the"):
        assert row in done.stderr
    assert "human-approval  " not in done.stderr
    skipped = [node["id"] for node in repo.json("check")["items"][0]["nodes"][:-2] if node["status"] == "skip"]
    assert skipped == ["brainstorming", "spec-explainer", "code-explainer", "code-quiz"]


def test_nothing_is_signed_without_a_yes(sandbox):
    repo = sandbox.governed(hooks=False)
    repo.gitloop("start", "login")

    assert repo.gitloop("select", code=2).err.endswith(
        "Sign it? [y/N] \ngitloop: there is no one to ask  [needs-confirmation]\nhint: a person confirms with --yes\n"
    )
    for answer in ("n\n", "\n", "yep\n"):
        assert repo.gitloop("select", stdin=answer, code=1).err.endswith(
            "\ngitloop: nothing was signed or changed  [declined]\n"
        )
    assert not (repo.path / "docs/specs/login/records").exists()
    assert repo.json("select", stdin="Y\n", code=0)["pointer"] == "brainstorming"
