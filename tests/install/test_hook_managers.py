"""The real pre-commit, lefthook and husky, with the entries that the docs give and that gitloop prints."""

import re
from pathlib import Path

import pytest
import yaml

from tests.support.tools import need

ROOT = Path(__file__).parents[2]
EVENTS = ("pre-commit", "pre-merge-commit", "pre-push")
OWN = "touch .git/own-hook-ran"


def documented(manager):
    return re.search(rf"(?s)## {manager}\n.*?```\w+\n(.*?)```", (ROOT / "docs/guides/git-hooks.md").read_text())[1]


def printed(repo):
    """Each event's entry, which `hooks install` and `doctor` both give."""
    hints = [n["hint"] for n in repo.json("hooks", "install")["notices"] if n["rule"] == "hook-manager"]
    assert hints == [c["hint"] for c in repo.json("doctor")["checks"] if c["rule"] == "hook-manager"]
    repo.gitloop("hooks", "uninstall")
    return dict(zip(EVENTS, (hint.split("`")[1] for hint in hints), strict=True))


def pre_commit(repo):
    source = repo.sandbox.empty("gitloop")
    source.write(".pre-commit-hooks.yaml", (ROOT / ".pre-commit-hooks.yaml").read_text())
    source.commit()
    config = yaml.safe_load(documented("pre-commit"))
    config["repos"][0] |= {"repo": str(source.path), "rev": source.head()}
    for hook in config["repos"][0]["hooks"]:
        hook["language"] = "system"  # building its environment would download the dependencies
    own = {"id": "own", "name": "own", "entry": OWN, "language": "system", "pass_filenames": False}
    config["repos"].insert(0, {"repo": "local", "hooks": [own]})
    repo.write(".pre-commit-config.yaml", yaml.safe_dump(config))
    return need("pre-commit"), "install"


def lefthook(repo):
    repo.write("lefthook.yml", "# gitloop hook pre-commit\n")
    config = yaml.safe_load(documented("lefthook"))
    assert config == {event: {"jobs": yaml.safe_load(entry)} for event, entry in printed(repo).items()}
    config["pre-commit"]["jobs"].insert(0, {"name": "own", "run": OWN})
    repo.write("lefthook.yml", yaml.safe_dump(config))
    return need("lefthook"), "install"


def husky(repo):
    repo.write(".husky/pre-commit", OWN)
    for event, line in printed(repo).items():
        assert line == documented("husky").strip().replace("EVENT", event)
        repo.write(f".husky/{event}", f"{OWN}\n{line}\n")
    return (need("husky"),)


def managed(sandbox, manager):
    repo = sandbox.governed(hooks=False)
    install = manager(repo)
    repo.commit("Manage the hooks")
    repo.publish()
    repo.run(*install)
    return repo


@pytest.mark.parametrize("manager", [pre_commit, lefthook, husky])
def test_a_manager_blocks_through_gitloop_and_runs_its_own_hooks(sandbox, manager):
    repo = managed(sandbox, manager)
    assert [c["status"] for c in repo.json("doctor", code=0)["checks"] if c["rule"] == "hook"] == ["ok"] * 3
    repo.git("switch", "-qc", "topic")
    repo.write("src/app.py", "x = 2\n")
    assert "[no-work-item]" in repo.commit(code=1).text
    repo.remove(".git/own-hook-ran")

    repo.commit("Unapproved", "--no-verify")
    repo.git("switch", "-q", "main")  # which has nothing to push
    assert "push to main refused" in repo.git("push", "origin", "topic:main", code=1).text
    assert "[no-work-item]" in repo.git("merge", "--no-ff", "--no-edit", "topic", code=1).text
    repo.git("merge", "--abort")

    repo.git("switch", "-q", "topic")
    repo.signoff()
    assert (repo.path / ".git/own-hook-ran").exists()
    repo.git("push", "origin", "topic:main")


def test_lefthook_judges_a_deletion_and_keeps_its_hooks(sandbox):
    repo = managed(sandbox, lefthook)
    assert {hook["state"] for hook in repo.json("hooks", "install", code=0)["hooks"]} == {"unchanged"}
    repo.remove("src/app.py")
    assert "[no-work-item]" in repo.commit(code=1).text
    assert "lefthook still calls gitloop" in repo.gitloop("hooks", "uninstall", code=1).out
    whole = repo.read("lefthook.yml")
    for needed in ("use_stdin: true", " {files}"):
        repo.write("lefthook.yml", whole.replace(needed, ""))
        assert repo.json("doctor", code=1)["findings"][0]["message"] == "the pre-push hook does not run gitloop"


def test_doctor_finds_a_worktree_where_husky_runs_nothing(sandbox):
    repo = managed(sandbox, husky)
    repo.git("worktree", "add", "-q", "../other")
    assert "run `npx husky` here" in repo.gitloop("doctor", cwd="../other", code=1).out


def test_pre_commits_range_does_not_hide_commits_that_are_on_another_remote_branch(sandbox):
    repo = sandbox.governed(hooks=False, config="protected: ['release/*']", files={".pre-commit-config.yaml": ""})
    entries = printed(repo)
    repo.write(".pre-commit-config.yaml", "repos:\n" + "\n".join(entries.values()))
    repo.commit("Manage the hooks")
    repo.publish()
    repo.git("switch", "-qc", "topic")
    repo.write("src/app.py", "x = 2\n")
    repo.commit("Unapproved")
    repo.git("push", "-q", "origin", "topic")
    repo.git("commit", "-q", "--allow-empty", "-m", "On top")
    repo.run(need("pre-commit"), "install", "--hook-type=pre-push")
    assert "push to release/1 refused" in repo.git("push", "origin", "topic:release/1", code=1).text
    repo.git("init", "-q", "--bare", "../empty.git")
    assert "push to main refused" in repo.git("push", "../empty.git", "topic:main", code=1).text
