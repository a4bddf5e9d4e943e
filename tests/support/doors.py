"""Asks every way onto main about one commit: `check`, `land`, pre-push, pre-receive and `audit`. None moves main."""

from typing import NamedTuple

from tests.support.sandbox import Repo


class Answers(NamedTuple):
    """Whether each door takes it."""

    check: bool
    land: bool
    pre_push: bool
    pre_receive: bool
    audit: bool


YES, NO = Answers(*[True] * 5), Answers(*[False] * 5)


class Doors:
    """`repo` has the hooks. The server is a bare repository with its own, and gets a copy of every branch."""

    def __init__(self, repo):
        self.repo, self.said = repo, ""
        self.server = Repo(repo.sandbox, repo.sandbox.root / f"{repo.path.name}-server.git")
        if not self.server.path.exists():
            repo.git("clone", "-q", "--bare", "--no-local", ".", self.server.path)
            self.server.gitloop("hooks", "install")

    def ask(self, tip="HEAD", way="merge"):
        """`way` is how a host would land the branch: merge, squash or fast-forward."""
        tip = self.repo.head(tip)
        result = self.result(tip, way)
        return self.ask_about(result if way == "squash" else tip, result, way)

    def result(self, tip, way):
        """What the host's button would make of it; None on a conflict."""
        if way == "fast-forward":
            return tip
        merged = self.repo.git("merge-tree", "--write-tree", "main", tip, code=None)
        if merged.code:
            return None
        parents = ["-p", "main", *(["-p", tip] if way == "merge" else [])]
        return self.repo.git("commit-tree", "-m", "Land", *parents, merged.out.strip()).out.strip()

    def ask_about(self, tip, result, way):
        """With no `result` there is nothing to push or to audit."""
        main, self.said = self.repo.head("main"), ""
        check = self._passes(self.repo.gitloop("check", "--base=main", f"--rev={tip}", "--run", code=None))
        land = self._passes(self.repo.gitloop("land", tip, *["--squash"] * (way == "squash"), code=None))
        self._set_main(main)
        if result is None:
            return Answers(check, land, False, False, False)
        pre_push, pre_receive = self.push(result, "main")
        return Answers(check, land, pre_push, pre_receive, result == main or self._audits(main, result))

    def push(self, commit, branch):
        """What the clone's hook says, and what the server's does."""
        self.server.git("fetch", "-q", "--prune", "--force", self.repo.path, "refs/heads/*:refs/heads/*")
        update = (self.server.path, f"{commit}:refs/heads/{branch}")
        pre_push = self._passes(self.repo.git("push", "-q", "--dry-run", *update, code=None))
        return pre_push, self._passes(self.repo.git("push", "-q", "--no-verify", *update, code=None))

    def _audits(self, main, result):
        reply = self.repo.gitloop("audit", f"--base={result}", f"--since={main}", code=None)
        # A commit's date does not tell when a fast-forward landed it, so an audit can only point a later decision out.
        passes = self._passes(reply) and "[decision-late]" not in reply.out
        if passes and main not in self.repo.git("rev-list", "--first-parent", result).out.split():
            return self._passes(self.repo.gitloop("audit", f"--base={result}", code=None))
        return passes

    def _passes(self, reply):
        self.said += reply.text
        return reply.code == 0

    def _set_main(self, commit):
        if self.repo.head("main") != commit:
            on_main = self.repo.git("branch", "--show-current").out.strip() == "main"
            self.repo.git(*(("reset", "-q", "--hard") if on_main else ("update-ref", "refs/heads/main")), commit)
