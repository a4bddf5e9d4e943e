"""The real Prettier at its defaults: in a commit hook, as teams run it, and as `prettier --check .`."""

import json
import os
from pathlib import Path

import pytest

from tests.support import specs
from tests.support.batches import BatchRepo, task
from tests.support.flows import Poem
from tests.support.tools import need

FOLDER = "docs/specs/login"
CONFIG = "tests: [node --version]"
GITLOOP = 'gitloop hook pre-commit "$@" || exit\n'
LINT_STAGED = "lint-staged --quiet\n"
LINT_STAGED_CONFIG = {".lintstagedrc": '{ "*": "prettier --write --ignore-unknown" }\n'}
PLAIN = """\
#!/bin/sh
staged() { git diff --cached --name-only --diff-filter=ACMR -z; }
staged | xargs -0r prettier --write --ignore-unknown --log-level=error && staged | xargs -0r git add
"""
UNTIDY = """
* one *point*
* and __another__

|a|b|
|-|-|
|a longer cell|2|

```js
f( 'x' )
```
"""
SCRIPT, TIDY_SCRIPT = "const  a={b:'c'}\n", 'const a = { b: "c" };\n'


@pytest.fixture(autouse=True)
def programs(sandbox):
    folders = [str(Path(need(program)).parent) for program in ("prettier", "lint-staged", "husky")]
    sandbox.env["PATH"] += os.pathsep + os.pathsep.join(folders)


def plain_hook(repo, script=PLAIN):
    repo.write(".git/hooks/pre-commit", script).chmod(0o755)
    repo.gitloop("hooks", "install")
    return repo


def plain(sandbox):
    return plain_hook(sandbox.governed(hooks=False, config=CONFIG))


def husky(sandbox, script):
    files = {".husky/pre-commit": script, **LINT_STAGED_CONFIG}
    repo = sandbox.governed(hooks=False, config=CONFIG, files=files)
    repo.run("husky")
    return repo


def lint_staged_first(sandbox):
    return husky(sandbox, LINT_STAGED + GITLOOP)


def gitloop_first(sandbox):
    return husky(sandbox, GITLOOP + LINT_STAGED)


def untidy(name):
    """With front matter that Prettier rewrites, or with none."""
    front = "---\nowner:   'docs'\n---\n" if name == "design.md" else ""
    return front + specs.ARTIFACTS[name].rpartition("---\n\n")[2] + f"\n## Notes\n{UNTIDY}"


def require_formatted(repo):
    repo.run("prettier", "--check", ".")


@pytest.mark.parametrize("set_up", [plain, lint_staged_first, gitloop_first])
def test_an_item_that_no_one_formats_goes_from_start_to_main(sandbox, set_up):
    repo = set_up(sandbox)
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", "--skip=review-chain", "--skip=explainer")
    for names in (["requirements.md"], ["design.md", "testing-plan.md"]):
        for name in names:
            repo.write(f"{FOLDER}/{name}", untidy(name))
        shown = repo.gitloop("approve", "--yes", "-m", "* *Good*, it's `done`").err
        assert "- one _point_" in shown and "* one" not in shown
        repo.commit("Approve")
        repo.gitloop("complete", code=None)
        repo.commit("Move on")
    repo.write(f"{FOLDER}/tasks.md", untidy("tasks.md").replace("[ ]", "[x]"))
    repo.replace(f"{FOLDER}/testing-plan.md", "Not yet executed.", "* Every row *passed*.")
    repo.write("src/login.js", SCRIPT)
    repo.git("add", "-A")
    assert TIDY_SCRIPT.strip() in repo.gitloop("approve", "--yes").err
    repo.git("commit", "-qm", "Sign in")

    repo.git("switch", "-q", "main")
    repo.gitloop("land", "work/login")
    assert repo.read("src/login.js") == TIDY_SCRIPT
    assert repo.read(f"{FOLDER}/requirements.md").count("wrote:") == 1
    repo.gitloop("audit")
    require_formatted(repo)


@pytest.mark.parametrize("set_up", [plain, gitloop_first])
def test_a_sign_off_on_main_is_of_the_formatted_code(sandbox, set_up):
    repo = set_up(sandbox)
    repo.write("src/login.js", SCRIPT)
    repo.signoff("It's a: 'small' change\n\n* with a list  \n")
    assert repo.git("show", "main:src/login.js").out == TIDY_SCRIPT
    assert repo.git("status", "--porcelain").out == ""
    repo.gitloop("audit")


def test_a_review_needs_no_formatter(sandbox):
    repo = plain(sandbox)
    repo.git("switch", "-qc", "work/login")
    repo.gitloop("start", "login", "--loop", "adhoc", "--goal", "Sign in", "--yes")
    repo.write("src/login.js", SCRIPT)
    repo.gitloop("complete", code=None)
    repo.commit("Sign in")
    repo.git("switch", "-q", "main")
    repo.gitloop("review", "login", "--approve", "--yes", "-m", "It's *fine*")
    repo.gitloop("land", "work/login")
    require_formatted(repo)


def test_a_document_that_was_committed_unformatted_is_named_as_reformatted(sandbox):
    repo = plain(sandbox)
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes")
    repo.write(f"{FOLDER}/requirements.md", untidy("requirements.md"))
    repo.commit("Specify", "--no-verify")
    repo.gitloop("approve", "--yes")
    repo.gitloop("complete", code=None)
    said = repo.commit("Approve").err
    assert "as by a formatter" in said and "`gitloop approve login`" in said
    repo.gitloop("approve", "--yes")
    repo.commit("Approve again")
    assert repo.node("login", "requirements-approval")["status"] == "pass"


@pytest.mark.parametrize("script", [PLAIN, "#!/bin/sh\n" + LINT_STAGED], ids=["plain", "lint-staged"])
def test_a_cycle_runs_to_its_approval(sandbox, script):
    agent = "case $GITLOOP_STAGE in forge:*) mkdir -p poems; echo '* *fog*' > poems/fog.md ;; *) echo '[]' ;; esac"
    repo = plain_hook(Poem.started(sandbox, agent=agent, files=LINT_STAGED_CONFIG), script)
    assert repo.json("run", code=0)["result"] == "waiting"
    repo.gitloop("approve", "--yes")
    repo.commit("Approve")
    repo.git("switch", "-q", "main")
    repo.gitloop("land", "work/fog")
    assert repo.read("poems/fog.md") == "- _fog_\n"


def test_a_batch_lands(sandbox):
    first = task("a", "a.js", does="echo \"let  a='a'\" > a.js", prompt="It's *a*:\n\n* one")
    project = plain_hook(BatchRepo.of(sandbox, first, task("b", declaredBlockers=["a"]), config="afk: true"))
    project.start("--afk", "--quiet-time", "0")
    assert project.states == {"a": "merged", "b": "pr-open"}
    project.land("b")
    assert project.read("a.js") == 'let a = "a";\n'
    project.gitloop("audit")


def test_what_gitloop_writes_is_formatted_with_no_hook(sandbox):
    repo = sandbox.empty()
    tests = ["--test", "echo 'a: *b*' __init__", "--test", "echo " + "long " * 15]
    source = ("--ci-source", "git+https://example.com/gitloop@main")
    repo.gitloop("init", "--key", sandbox.key("alice"), "--unattended-key", *tests, "--ci", "github", *source)
    repo.gitloop("init", "--ci", "gitlab", *source)
    repo.gitloop("flow", "add", "code-change")
    for agent in ("claude", "codex", "copilot", "gemini", "opencode"):
        repo.gitloop("agent", "install", agent)
    repo.commit("Set up")

    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes")
    repo.gitloop("repos", "login", "acme/web", "acme/api")
    repo.write(f"{FOLDER}/requirements.md", specs.ARTIFACTS["requirements.md"].rpartition("---\n\n")[2])
    repo.gitloop("approve", "--yes", "-m", "Good")
    repo.gitloop("complete", code=None)
    for name in specs.ARTIFACTS:
        repo.gitloop("draft", "login", name)
    repo.gitloop("start", "fog", "--flow", "code-change", "--goal", "Clear it", "--yes")
    repo.write("fog.py", "clear = True\n")
    repo.gitloop("complete", "fog")
    assert "status: approved" in repo.read(f"{FOLDER}/requirements.md")
    assert json.loads(repo.read(f"{FOLDER}/work-item-state.json"))["repos"]
    require_formatted(repo)
