"""Large repositories, built quickly: commits go through one `git fast-import`, and records have real signatures."""

from dataclasses import replace
from hashlib import sha1

from gitloop.git.snapshot import FILE, TreeEntry
from gitloop.keys.own_key import sign
from gitloop.trust.layout import RECORDS, STATE
from gitloop.trust.records import Binding, dump_record, parse_record
from gitloop.trust.steps import Step


class Importer:
    """Adds commits to the branch that is checked out. Nothing is written until `finish`."""

    def __init__(self, repo):
        self.repo, self.tip = repo, repo.head()
        self._ref = repo.git("symbolic-ref", "HEAD").out.strip()
        self._time = int(repo.git("log", "-1", "--format=%ct").out)
        self._commits = []

    def commit(self, message, files, parents=None):
        """`files` are bytes by path, written over the first parent's. Returns a name that can be a parent."""
        first, *others = parents or [self.tip]
        number = len(self._commits) + 1
        # git walks history by date, and is slower than in life where many commits share one.
        header = f"commit {self._ref}\nmark :{number}\ncommitter Alice <alice@example.com> {self._time + number} +0000"
        parts = [header.encode(), _data(message.encode()), f"from {first}".encode()]
        parts += [f"merge {other}".encode() for other in others]
        parts += [f"M {FILE} inline {path}\n".encode() + _data(content) for path, content in files.items()]
        self._commits.append(b"\n".join(parts) + b"\n")
        self.tip = f":{number}"
        return self.tip

    def finish(self):
        """Imports the commits and checks out the last."""
        before = self.repo.head()
        self.repo.run("git", "fast-import", "--quiet", stdin=b"".join(self._commits))
        self.repo.git("read-tree", "-m", "-u", before, "HEAD")
        return self.repo


class Signoffs:
    """Makes the files of signed-off items, after the pattern of a real one, which it commits first."""

    def __init__(self, repo):
        repo.write("src/pattern.py", "")
        self._pattern, self._key, self._made = repo.signoff(), str(repo.sandbox.key("alice")), 0
        folder = repo.path / "docs/specs" / self._pattern
        self._state = (folder / STATE).read_text()
        self._records = [parse_record(path.read_bytes(), path.name) for path in (folder / RECORDS).glob("*.yaml")]

    def files(self, item, edits):
        """The item's folder. `edits` has the old and new bytes of each path; None is a file that is absent."""
        self._made += 1
        steps = tuple(Step(path, *map(_entry, edits[path])) for path in sorted(edits))
        files = {STATE: self._state.replace(self._pattern, item).encode()}
        for pattern in self._records:
            binding = Binding({}, steps) if pattern.closes else pattern.binding
            record = replace(pattern, id=f"{pattern.id[:-7]}{pattern.closes:d}{self._made:06}", item=item)
            data = dump_record(replace(record, binding=binding))
            files |= {record.file_name: data, f"{record.file_name}.sig": sign(self._key, data)}
        return {f"docs/specs/{item}/{name}": content for name, content in files.items()}


def landed_items(repo, count):
    """Gives the repository that many landed items, in turn as a merge, a squash and a rebase."""
    signoffs, history, contents = Signoffs(repo), Importer(repo), {}
    for number in range(1, count):
        item, path = f"item-{number}", f"src/module_{number % 50}.py"
        old = contents.get(path)
        contents[path] = f"version = {number}\n".encode()
        code, folder = {path: contents[path]}, signoffs.files(item, {path: (old, contents[path])})
        if number % 3 == 0:
            base = history.tip
            branch = history.commit(item, code | folder)
            history.commit(f"Merge {item}", code | folder, [base, branch])
        elif number % 3 == 1:
            history.commit(item, code | folder)
        else:
            history.commit(item, code)
            history.commit(f"Sign off {item}", folder)
    return history.finish()


def _data(content):
    return b"data %d\n%b" % (len(content), content)


def _entry(content):
    return None if content is None else TreeEntry(FILE, sha1(b"blob %d\0%b" % (len(content), content)).hexdigest())
