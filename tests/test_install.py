"""The installed package, far from the checkout. Its venv borrows the dependencies, so nothing is downloaded."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support import specs

ROOT = Path(__file__).parents[1]
PACKED = ("gitloop", "graphs", "templates", "githooks")
OFFLINE = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")


def pip(repo, python, *args):
    repo.run(python, "-m", "pip", "--disable-pip-version-check", *args, *OFFLINE)


@pytest.fixture
def source(sandbox):
    """What a build needs of the working tree, as a repository of its own."""
    source = sandbox.empty("source")
    for folder in PACKED:
        shutil.copytree(ROOT / folder, source.path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source.path)
    source.commit("Release")
    return source


def install(sandbox, source, requirement):
    """Leaves the new venv's gitloop as the only one on the sandbox's PATH."""
    prefix = sandbox.root / "a venv"
    venv.create(prefix, symlinks=True)
    python, packages = prefix / "bin/python", Path(sysconfig.get_path("purelib", "venv", {"base": prefix}))
    # A folder that a .pth file adds has its own .pth files ignored, so the editable install stays out of reach.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip(source, python, "install", "--ignore-installed", requirement)
    shutil.rmtree(source.path)
    others = [folder for folder in sandbox.env["PATH"].split(":") if not Path(folder, "gitloop").exists()]
    sandbox.env["PATH"] = ":".join([str(prefix / "bin"), *others])

    where = subprocess.check_output([python, "-I", "-c", "import gitloop; print(gitloop.__file__)"], text=True)
    assert Path(where.strip()).parent.samefile(packages / "gitloop")
    for folder in PACKED[1:]:
        assert _names(packages / "gitloop/shipped" / folder) == _names(ROOT / folder) != set()


def _names(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("kind", ["wheel", "git-url"])
def test_from_init_to_a_merged_item_and_a_one_line_fix(sandbox, source, kind):
    if kind == "wheel":
        pip(source, sys.executable, "wheel", "--wheel-dir", sandbox.root / "dist", ".")
        install(sandbox, source, next((sandbox.root / "dist").glob("gitloop_workflow-*.whl")))
    else:
        install(sandbox, source, f"git+{source.path.as_uri()}")

    repo = sandbox.empty()
    repo.run("gitloop", "init", "--unattended-key", "--key", sandbox.key("alice"), "--test", "test -f src/app.py")
    repo.commit("Adopt gitloop")
    repo.run("gitloop", "start", "login")
    repo.run("gitloop", "select", "--skip=review-chain,explainer", "--yes")
    repo.run("gitloop", "draft", "requirements")
    assert "# Requirements: login" in repo.read("docs/specs/login/requirements.md")
    repo.write("src/app.py", specs.CODE)
    assert "[code-before-gate]" in repo.commit(code=1).err

    repo.draft("login", "requirements.md", "design.md", "testing-plan.md")
    repo.write("docs/specs/login/tasks.md", specs.TASKS_DONE)
    repo.replace("docs/specs/login/testing-plan.md", "Not yet executed.", "Every row passed.")
    for gate in ("requirements-approval", "design-approval", "human-approval"):
        assert gate in repo.run("gitloop", "approve", "--yes").err
    repo.commit("Sign in")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "work/login")

    repo.replace("src/app.py", "line_1 = 1", "line_1 = 0")
    assert "[no-work-item]" in repo.commit(code=1).err
    repo.run("gitloop", "signoff", "-m", "Start at zero", "--yes")
    repo.git("commit", "-q", "-m", "Start at zero")

    assert "the merge rule passes" in repo.run("make", "check").out
    assert [item["landed"] for item in repo.run("gitloop", "status", "--format", "json").json["items"]] == [True, True]
