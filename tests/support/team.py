"""An author's clone, a bare origin, and reviewers with clones of their own."""

import json

from tests.support.sandbox import Repo


class Team:
    def __init__(self, sandbox, config="", files=None):
        self.sandbox = sandbox
        self.author = sandbox.governed(config=config, signers=("alice", "bob", "carol"), files=files, hooks=False)
        self.origin = self.author.publish()

    def reviewer(self, person="bob", name=None):
        return self.origin.clone(name or person, person, hooks=False)

    def offer(self, item="fix", files=None):
        """Pushes an ad-hoc item that waits for its approval, and stays on its branch."""
        author = self.author
        author.git("switch", "-q", "main")
        author.gitloop("start", item, "--loop=adhoc", "--goal", f"Mend {item}", "--yes")
        return self.rework(files or {f"src/{item}.py": "one = 1\ntwo = 2\n"})

    def rework(self, files):
        """None deletes a file."""
        author = self.author
        if author.git("rev-parse", "@{upstream}", code=None).code == 0:
            author.git("pull", "-q", "--no-rebase")
        for path, text in files.items():
            author.remove(path) if text is None else author.write(path, text)
        author.git("add", "-A")
        author.gitloop("complete", code=None)
        return self.push()

    def push(self):
        self.author.commit()
        self.author.git("push", "-qu", "origin", "HEAD")
        return self

    def records(self, branch="work/fix"):
        """The kinds of record that origin's branch has, in order."""
        paths = self.origin.git("ls-tree", "-r", "--name-only", branch).out.split()
        return [path.rpartition("-")[2][:-5] for path in paths if "/records/" in path and path.endswith(".yaml")]

    def can_land(self, branch="work/fix"):
        self.author.git("fetch", "-q")
        return self.author.json("check", "--base", "origin/main", "--rev", f"origin/{branch}")["ok"]


def waiting(repo, *options):
    return [(item["id"], item["branch"], item["node"]) for item in repo.json("inbox", *options, code=0)["items"]]


def on_disk(repo: Repo):
    """The working tree, the index and HEAD."""
    files = [
        path for path in repo.path.rglob("*") if path.is_file() and ".git" not in path.relative_to(repo.path).parts
    ]
    return json.dumps(
        [{str(path): path.read_bytes().hex() for path in files}, repo.git("ls-files", "-s").out, repo.head()]
    )
