"""Real repositories, real hooks and real keys, in a temporary folder with its own HOME."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support import specs
from tests.support.forking import run_forked

BIN = Path(sys.executable).parent
PEOPLE = ("alice", "bob", "carol", "mallory")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rules(self):
        """The rule ids of a JSON reply's findings."""
        return {finding["rule"] for finding in self.json["findings"]}


def _checked(command, wanted, code, out, err):
    result = Result(code, os.fsdecode(out), os.fsdecode(err))
    assert "Traceback" not in result.text, result.text
    assert wanted is None or code == wanted, f"{command} exited {code}, not {wanted}\n{result.text}"
    return result


class Sandbox:
    """One test's world. Alice makes the repositories; only she is a signer until a test adds another."""

    def __init__(self, root, keys):
        self.root, self.keys = root, keys
        (root / "home").mkdir()
        (root / "home/.gitconfig").write_text("[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = 0\n")
        self.env = {
            "HOME": str(root / "home"),
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_EDITOR": "true",
        }

    def key(self, person):
        return self.keys / person

    def signer_line(self, person):
        key = " ".join((self.keys / f"{person}.pub").read_text().split()[:2])
        return f'{person}@example.com namespaces="gitloop" {key}\n'

    def empty(self, name="repo", *options):
        """`git init` and nothing else, with Alice's identity."""
        repo = Repo(self, self.root / name)
        repo.path.mkdir()
        repo.git("init", "-q", *options)
        return repo.be("alice")

    def governed(self, name="repo", *, config="", signers=("alice",), files=None, options=(), hooks=True):
        """A repository whose first commit has a policy and `src/app.py`. `config` is more YAML for the policy."""
        repo = self.empty(name, *options)
        repo.write(".gitloop/config.yaml", f"version: 1\nid: {name.encode().hex()}\nbase: main\n{config}\n")
        repo.write(".gitloop/allowed_signers", "".join(map(self.signer_line, signers)))
        for path, text in {"src/app.py": specs.CODE, **(files or {})}.items():
            repo.write(path, text)
        repo.commit("Set up")
        if hooks:
            repo.gitloop("hooks", "install")
        return repo


class Repo:
    """Every call asserts exit status 0, unless `code` names another; `code=None` takes any."""

    def __init__(self, sandbox, path):
        self.sandbox, self.path = sandbox, path

    def run(self, *command, code=0, stdin="", env=None, cwd="."):
        """Starts a program. `run("gitloop", …)` is the installed command, imports and all."""
        done = subprocess.run(
            [str(part) for part in command],
            cwd=self.path / cwd,
            env={**self.sandbox.env, **(env or {})},
            input=os.fsencode(stdin),
            capture_output=True,
            timeout=300,
        )
        return _checked(command, code, done.returncode, done.stdout, done.stderr)

    def git(self, *args, **options):
        return self.run("git", *args, **options)

    def gitloop(self, *args, code=0, stdin="", env=None, cwd="."):
        environment = {**self.sandbox.env, **(env or {})}
        return _checked(args, code, *run_forked(map(str, args), self.path / cwd, environment, os.fsencode(stdin)))

    def json(self, *args, code=None, **options):
        """A command's `--format json` reply, whatever its exit status."""
        return self.gitloop(*args, "--format", "json", code=code, **options).json

    def be(self, person, *, key=True):
        """Work as a person. With `key=False`, as their agent, which has no signing key."""
        self.git("config", "user.name", person.title())
        self.git("config", "user.email", f"{person}@example.com")
        if key:
            self.git("config", "gitloop.signingKey", self.sandbox.key(person))
        else:
            self.git("config", "--unset", "gitloop.signingKey", code=None)
        return self

    def write(self, path, content):
        target = self.path / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content if isinstance(content, bytes) else content.encode())
        return target

    def read(self, path):
        return (self.path / path).read_bytes().decode()

    def replace(self, path, old, new):
        assert old in self.read(path)
        self.write(path, self.read(path).replace(old, new, 1))

    def remove(self, path):
        target = self.path / path
        shutil.rmtree(target) if target.is_dir() else target.unlink()

    def commit(self, message="Work", *options, code=0):
        """Stages everything, and commits through the hooks."""
        self.git("add", "-A")
        return self.git("commit", "-q", "-m", message, *options, code=code)

    def head(self, revision="HEAD"):
        return self.git("rev-parse", revision).out.strip()

    def clone(self, name, person="alice", *options, hooks=True):
        self.git("clone", "-q", *options, self.path.as_uri(), self.sandbox.root / name)
        clone = Repo(self.sandbox, self.sandbox.root / name).be(person)
        if hooks:
            clone.gitloop("hooks", "install")
        return clone

    def publish(self, name="origin.git"):
        """Gives this repository a bare `origin` that has main, and returns that."""
        self.git("clone", "-q", "--bare", ".", self.sandbox.root / name)
        self.git("remote", "add", "origin", self.sandbox.root / name)
        self.git("fetch", "-q", "origin")
        self.git("branch", "-q", "--set-upstream-to=origin/main", "main")
        return Repo(self.sandbox, self.sandbox.root / name)

    def node(self, item, node, *options):
        """One node's entry in `check`'s JSON."""
        return next(one for one in self.json("check", item, *options)["items"][0]["nodes"] if one["id"] == node)

    def signoff(self, message="A small change", *options):
        """Stages everything, signs it off and commits. Returns the new item's id."""
        self.git("add", "-A")
        item = self.json("signoff", "-m", message, "--yes", *options, code=0)["item"]
        self.git("commit", "-q", "-m", message)
        return item

    def draft(self, item, *names):
        """Writes artifacts that pass their gates."""
        for name in names:
            self.write(f"docs/specs/{item}/{name}", specs.ARTIFACTS[name])

    def designed(self, item="login", skip=("review-chain", "explainer")):
        """Starts an item on the default loop, and commits it with its design waiting for approval."""
        self.gitloop("start", item)
        self.gitloop("select", item, "--yes", *(f"--skip={name}" for name in skip))
        self.draft(item, "requirements.md", "design.md", "testing-plan.md")
        self.gitloop("approve", item, "--yes")
        self.commit(f"Specify {item}")
        return self

    def open_for_code(self, item="login", skip=("review-chain", "explainer")):
        """The same, approved and with its tasks written: code may be committed."""
        self.designed(item, skip)
        self.gitloop("approve", item, "--yes")
        self.draft(item, "tasks.md")
        self.gitloop("complete", item)
        self.commit(f"Plan {item}")
        return self

    def finish(self, item="login", *options):
        """Ticks the tasks, records the results, approves whatever is in the working tree, and commits."""
        self.write(f"docs/specs/{item}/tasks.md", specs.TASKS_DONE)
        self.replace(f"docs/specs/{item}/testing-plan.md", "Not yet executed.", "Every row passed.")
        self.git("add", "-A")
        self.gitloop("approve", item, "--yes", *options)
        self.git("commit", "-q", "-m", f"Finish {item}")
        return self
