"""Random edits to a repository's files, and random damage to its cache."""

import os
import shutil

from tests.support import specs

BOM = b"\xef\xbb\xbf"
NEW_NAMES = ("notes.md", "evidence/verification.md", "run.sh", "records/extra.yaml", "pr-loops/pr-1/notes.md", "A.PNG")
HIDDEN_NAMES = (".gitkeep", ".design.md.swp", "records/.closing.yaml", ".drafts/design.md", "pr-loops/pr-2/.gitkeep")
FOLDER_NAMES = ("records", "receipts", "evidence", "pr-loops")
SETTINGS = ("", "tests: ['true']", "tests: [':']", "signatures: off", "exempt: [src/**]", "approval: {quorum: 2}")


class Editor:
    """Each edit says what it did. `base` is a worktree of the base branch."""

    def __init__(self, repo, base, item, random):
        self.repo, self.base, self.folder, self.random = repo, base, f"docs/specs/{item}", random

    def edit(self):
        edits = [
            self.append,
            self.append,
            self.swap_words,
            self.encoding,
            self.spoil,
            self.delete,
            self.mode,
            self.link,
        ]
        edits += [self.code, self.code, self.add, self.hide, self.link_folder, self.ignore, self.policy, self.keys]
        edit = self.random.choice(edits)
        return f"{edit.__name__} {edit()}"

    def append(self):
        return self._rewrite(lambda data: data + b"\n# More\n")

    def swap_words(self):
        pairs = [(b"[x]", b"[ ]"), (b"approved", b"draft"), (b"complete", b"design"), (b"resolved", b"open")]

        def swap(data):
            old, new = self.random.choice([pair for pair in pairs if pair[0] in data] or [(b"e", b"a")])
            return data.replace(old, new)

        return self._rewrite(swap)

    def encoding(self):
        return self._rewrite(self.random.choice([lambda data: BOM + data, lambda data: data.replace(b"\n", b"\r\n")]))

    def spoil(self):
        return self._rewrite(self.random.choice([lambda data: data[: len(data) // 2], lambda data: b"\xff" + data]))

    def delete(self):
        self.repo.remove(path := self._file())
        return path

    def mode(self):
        target = self.repo.path / (path := self._file())
        target.chmod(target.stat().st_mode ^ 0o111)
        return path

    def link(self):
        return self._link(self._file(), self._file())

    def link_folder(self):
        return self._link(f"{self.folder}/{self.random.choice(FOLDER_NAMES)}", "src")

    def code(self):
        path = self.random.choice(["src/app.py", "src/app.py", "src/new.py", "poems/fog.md"])
        return self._write(path, specs.CODE.replace("= 1\n", f"= {self.random.randrange(2, 5)}\n"))

    def add(self):
        return self._write(f"{self.folder}/{self.random.choice(NEW_NAMES)}", specs.TASKS_DONE)

    def hide(self):
        folder = self.random.choice([self.folder, self.folder, "docs/specs/other"])
        return self._write(f"{folder}/{self.random.choice(HIDDEN_NAMES)}", "closes: true\n")

    def ignore(self):
        """git's own list, which no tree holds."""
        pattern = self.random.choice(["", "notes.md\n*.PNG\n", "new.py\n"])
        self.repo.write(".git/info/exclude", pattern)
        return repr(pattern)

    def policy(self):
        setting = self.random.choice(SETTINGS)
        fixed = self.base.read(".gitloop/config.yaml").splitlines()[:3]
        self.base.write(".gitloop/config.yaml", "\n".join([*fixed, setting, ""]))
        self.base.commit("Change the policy", "--allow-empty")
        return setting

    def keys(self):
        people = self.random.choice([("alice",), ("alice", "bob"), ("bob",)])
        self.base.write(".gitloop/allowed_signers", "".join(map(self.repo.sandbox.signer_line, people)))
        self.base.commit("Change the signers", "--allow-empty")
        return people

    def _file(self):
        root = self.repo.path
        paths = [path for folder in (self.folder, "src", "poems") for path in sorted((root / folder).rglob("*"))]
        return str(self.random.choice([p for p in paths if p.is_file() and not p.is_symlink()]).relative_to(root))

    def _rewrite(self, change):
        path = self._file()
        return self._write(path, change((self.repo.path / path).read_bytes()))

    def _write(self, path, content):
        target = self.repo.path / path
        for link in (one for one in (*reversed(target.parents), target) if one.is_symlink()):
            if link.is_relative_to(self.repo.path):
                link.unlink()
        self.repo.write(path, content)
        return path

    def _link(self, path, target):
        link = self.repo.path / path
        if link.is_symlink():
            link.unlink()
        elif link.exists():
            self.repo.remove(path)
        link.symlink_to(os.path.relpath(self.repo.path / target, link.parent))
        return f"{path} -> {target}"


def entries(cache):
    return {path: path.read_bytes() for path in sorted(cache.rglob("*")) if path.is_file()}


def cold(cache, random):
    shutil.rmtree(cache)
    cache.mkdir()


def truncated(cache, random):
    for path, data in entries(cache).items():
        path.write_bytes(data[: random.randrange(len(data))])


def flipped(cache, random):
    for path, data in entries(cache).items():
        at = random.randrange(len(data))
        path.write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])


def swapped(cache, random):
    found = entries(cache)
    for path, data in zip(found, random.sample([*found.values()], len(found)), strict=True):
        path.write_bytes(data)


def a_file_for_the_folder(cache, random):
    shutil.rmtree(cache)
    cache.write_text("not a folder")


def folders_for_the_files(cache, random):
    for path in entries(cache):
        path.unlink()
        path.mkdir()


DAMAGE = (cold, truncated, flipped, swapped, a_file_for_the_folder, folders_for_the_files)
