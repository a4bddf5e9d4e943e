"""Gives a repository a hosted origin: scripted programs in front of PATH, and a bare repository behind the URL."""

import json
import sys
from pathlib import Path

URLS = {"github": "https://github.example.com/acme/shop.git", "gitlab": "git@gitlab.example.com:acme/web/shop.git"}
_PROGRAM = f"""#!{sys.executable} -IS
import sys
sys.path.append({str(Path(__file__).parent)!r})
import scripted_host
scripted_host.main(sys.argv[0].rpartition("/")[2], sys.argv[1:])
"""


def issue(number, body="", labels=(), **fields):
    return {"number": number, "title": f"Issue {number}", "body": body, "labels": labels, "state": "open", **fields}


class Hosted:
    def __init__(self, repo, kind="github", url=None, **state):
        sandbox, url = repo.sandbox, url or URLS[kind]
        self.bare, self._path = repo.publish(), sandbox.root / "home/host.json"
        repo.git("remote", "set-url", "origin", url)
        with (sandbox.root / "home/.gitconfig").open("a") as config:
            config.write(f'[url "{self.bare.path}"]\ninsteadOf = {url}\n')
            config.write('[protocol]\nallow = never\n[protocol "file"]\nallow = always\n')
        (folder := sandbox.root / "programs").mkdir()
        for program in ("gh", "glab"):
            (folder / program).write_text(_PROGRAM)
            (folder / program).chmod(0o755)
        sandbox.env["PATH"] = f"{folder}:{sandbox.env['PATH']}"
        empty = {name: [] for name in ("issues", "pulls", "calls", "replies", "opposed", "threads")}
        usual = {"bare": str(self.bare.path), "checks": ["success"], "blocked": False, "kill_after": "", "checked": ""}
        self._path.write_text(json.dumps(empty | usual | state))

    def __getitem__(self, key):
        return json.loads(self._path.read_text())[key]

    def set(self, **state):
        self._path.write_text(json.dumps(json.loads(self._path.read_text()) | state))

    def set_pull(self, index, **fields):
        pulls = self["pulls"]
        pulls[index].update(fields)
        self.set(pulls=pulls)

    @property
    def writes(self):
        return [call for call in self["calls"] if not call.startswith(("GET", "POST graphql", "gh auth", "glab auth"))]
