"""Large repositories, built quickly: dulwich writes the commits as one pack, and records have real signatures."""

from dataclasses import replace

from dulwich.object_store import MemoryObjectStore, OverlayObjectStore, commit_tree_changes
from dulwich.objects import Blob, Commit
from dulwich.repo import Repo

from gitloop.git.snapshot import TreeEntry
from gitloop.git.tree_objects import FILE
from gitloop.trust.layout import RECORDS
from gitloop.trust.records import Binding, dump_record, parse_record
from gitloop.trust.steps import Step
from tests.support.ssh_keys import BareKey


class Importer:
    """Adds commits to the branch that is checked out. Nothing is written until `finish`. A `key` signs them."""

    def __init__(self, repo, key=None):
        self.repo, self.tip, self._key = repo, repo.head().encode(), key
        self._on_disk, self._new = Repo(repo.path), MemoryObjectStore()
        self._objects = OverlayObjectStore([self._new, self._on_disk.object_store], add_store=self._new)
        self._time = self._objects[self.tip].commit_time

    def commit(self, message, files, parents=None):
        """`files` are bytes by path, written over the first parent's. Returns the commit's id."""
        commit = Commit()
        commit.parents = parents or [self.tip]
        changes = []
        for path, content in files.items():
            blob = Blob.from_string(content)
            self._new.add_object(blob)
            changes.append((path.encode(), int(FILE, 8), blob.id))
        commit.tree = commit_tree_changes(self._objects, self._objects[commit.parents[0]].tree, changes)
        # git walks history by date, and is slower than in life where many commits share one.
        self._time += 1
        commit.author_time = commit.commit_time = self._time
        commit.author_timezone = commit.commit_timezone = 0
        commit.author = commit.committer = b"Alice <alice@example.com>"
        commit.message = message.encode()
        if self._key:
            commit.gpgsig = self._key.sign(commit.as_raw_string(), b"git").rstrip()
        self._new.add_object(commit)
        self.tip = commit.id
        return self.tip

    def finish(self):
        """Stores the commits and checks out the last."""
        with self._on_disk:
            self._on_disk.object_store.add_objects([(self._new[oid], None) for oid in self._new])
        self.repo.git("read-tree", "-m", "-u", "HEAD", self.tip.decode())
        self.repo.git("update-ref", "HEAD", self.tip.decode())
        return self.repo


class Signoffs:
    """Makes the files of signed-off items, after the pattern of a real one, which it commits first."""

    def __init__(self, repo):
        repo.write("src/pattern.py", "")
        self._pattern, self._key, self._made = repo.signoff(), BareKey(repo.sandbox.key("alice")), 0
        folder = repo.path / "docs/specs" / self._pattern
        self._records = [parse_record(path.read_bytes(), path.name) for path in (folder / RECORDS).glob("*.yaml")]

    def files(self, item, edits):
        """The item's folder. `edits` has the old and new bytes of each path; None is a file that is absent."""
        self._made += 1
        steps = tuple(Step(path, *map(_entry, edits[path])) for path in sorted(edits))
        files = {}
        for pattern in self._records:
            binding = Binding({}, steps) if pattern.closes else pattern.binding
            record = replace(pattern, id=f"{pattern.id[:-7]}{pattern.closes:d}{self._made:06}", item=item)
            data = dump_record(replace(record, binding=binding))
            files |= {record.file_name: data, f"{record.file_name}.sig": self._key.sign(data)}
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


def signoff_commits(repo, count, *, paths=50, key=None, together=1, branch=None):
    """Adds that many sign-offs after the pattern, on main or a new branch. They edit `paths` files in turn."""
    signoffs = Signoffs(repo)
    if branch:
        repo.git("switch", "-qc", branch)
    history, contents, files = Importer(repo, key), {}, {}
    for number in range(1, count + 1):
        item, path = f"item-{number}", f"src/module_{number % paths}.py"
        old, contents[path] = contents.get(path), f"version = {number}\n".encode()
        files |= {path: contents[path]} | signoffs.files(item, {path: (old, contents[path])})
        if number % together == 0 or number == count:
            history.commit(item, files)
            files = {}
    return history.finish()


def _entry(content):
    return None if content is None else TreeEntry(FILE, Blob.from_string(content).id.decode())
