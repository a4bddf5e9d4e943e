"""The `setup` and `copy` that `init` proposes."""

from gitloop.trust.config import parse_policy


def test_setup_comes_from_the_lock_files_and_copy_from_an_ignored_env(sandbox):
    repo = sandbox.empty()
    repo.write(".gitignore", ".env\nGemfile.lock\n")
    repo.write("web app/yarn.lock", "# Yarn\n\n__metadata:\n  version: 8\n")
    others = ("poetry.lock", "tool/uv.lock", "web app/package-lock.json", "examples/go.sum", "Gemfile.lock")
    for path in ("uv.lock", *others, ".env", "web app/.env", ".env.test"):
        repo.write(path, "")
    reply = repo.json("init", "--unsigned", "--test", "pytest -q", "--test", "uv run mypy", code=0)
    policy = parse_policy(repo.read(".gitloop/config.yaml").encode())
    assert [*policy.setup] == reply["setup"] == ["uv sync --locked", "cd './web app' && yarn install --immutable"]
    assert [*policy.copy.written] == reply["copy"] == [".env", "web app/.env"]
    (hint,) = (one["hint"] for one in reply["notices"] if one["rule"] == "tests-outside-setup")
    assert "`uv run pytest -q`" in hint
