"""Says whether a branch holds only what people signed. It asks git and the test's own notes, and never gitloop.

A person signs a tree, having read how it differs from where it left the base. Each guarded blob that arrives must be
the old one with such edits applied, outright or by git's clean merge, for as many people as the quorum asks.
"""

import re
from typing import NamedTuple

from tests.support import specs

RECORD = r"records/[0-9A-Z]{26}-[a-z]+\.yaml(\.sig)?"
UNSIGNED = re.compile(
    "|".join([*map(re.escape, specs.ARTIFACTS), RECORD, r"work-item-state\.json|receipts/tests\.yaml"])
)


class Approval(NamedTuple):
    person: str
    edits: list
    """Each is the files before and after, as (mode, blob) by path."""


class Oracle:
    def __init__(self, repo, quorum):
        self.repo, self.quorum = repo, quorum
        self.approvals, self.rejections, self._signed = {}, set(), {}
        self._trees, self._lineages, self._merges = {}, {}, {}

    def note_approval(self, person, records, tree, fork):
        """They read the change since the fork, and since each approval that it has had on the way."""
        now, start = self.files(tree), self.files(fork)
        earlier = [signed for record, signed in self._signed.items() if record in now and record not in start]
        for record in records:
            self.approvals[record] = Approval(person, [(before, now) for before in (start, *earlier)])
            self._signed[record] = now

    def unapproved(self, before, after):
        """The guarded paths on which one commit differs from another in a way that too few people signed."""
        old, new = self.files(before), self.files(after)
        arrived = [approval for record, approval in self.approvals.items() if record in new and record not in old]
        return [path for path in self.changed(before, after) if not self.is_signed(arrived, path, old, new)]

    def is_signed(self, arrived, path, old, new):
        return self.explained_by(arrived, self.quorum, path, old, new)

    def explained_by(self, approvals, quorum, path, old, new):
        people = {approval.person for approval in approvals}
        groups = [people] if quorum == 1 else [{person} for person in people]
        explained = [
            self._explains([edit for one in approvals if one.person in group for edit in one.edits], path, old, new)
            for group in groups
        ]
        return sum(explained) >= quorum

    def changed(self, before, after):
        old, new = self.files(before), self.files(after)
        landed = {record.split("/")[2] for record in self.approvals if record in old}
        differing = [path for path in sorted({*old, *new}) if old.get(path) != new.get(path)]
        return [path for path in differing if not all(_is_free(path, side, landed) for side in (old, new))]

    def rejections_left_behind(self, before, after):
        """Those of an item that has just landed, which a branch holds and main does not."""
        old, new = self.files(before), self.files(after)
        landed = {record.split("/")[2] for record in self.approvals if record in new and record not in old}
        missing = [(path, *pair) for path, *pair in self.rejections if path.split("/")[2] in landed and path not in new]
        tips = self.repo.git("for-each-ref", "--format=%(objectname)", "refs/heads").out.split() if missing else []
        held = [self.files(tip) for tip in tips]
        return [path for path, *pair in missing if any([tip.get(path), tip.get(f"{path}.sig")] == pair for tip in held)]

    def files(self, tree):
        if tree not in self._trees:
            rows = (row.split(maxsplit=3) for row in self.repo.git("ls-tree", "-r", tree).out.splitlines())
            self._trees[tree] = {path: (mode, blob) for mode, _, blob, path in rows}
        return self._trees[tree]

    def _explains(self, edits, path, old, new):
        edits = [(before, after) for before, after in edits if before != after]
        if path not in new:
            return any(path in before and path not in after for before, after in edits)
        if path not in old and not any(path not in before and path in after for before, after in edits):
            return False
        mode, blob = new[path]
        # The file may have had another name, on either side.
        pairs = {
            (was, now)
            for before, after in edits
            for name, now in after.items()
            if now != before.get(name) and (name == path or self._related(now[1], blob))
            for was in ([before[name]] if name in before else [None, *self._relatives(before, now[1])])
        }
        starts = {old[path]} if path in old else set(self._relatives(old, blob))
        if mode not in {entry[0] for entry in starts} | {now[0] for was, now in pairs if not was or was[0] != now[0]}:
            return False
        reached = {entry[1] for entry in starts} | {now[1] for was, now in pairs if was is None}
        pending = list(reached)
        while pending and blob not in reached:
            current = pending.pop()
            results = {self._merge(current, was[1], now[1]) for was, now in pairs if was} - {None, *reached}
            reached |= results
            pending += results
        return blob in reached

    def _relatives(self, files, blob):
        return [entry for entry in files.values() if self._related(entry[1], blob)]

    def _related(self, one, other):
        return one == other or (self._lineage(one) is not None and self._lineage(one) == self._lineage(other))

    def _lineage(self, blob):
        """The test's source files say what they began as, in a line that no one edits."""
        if blob not in self._lineages:
            found = re.search(r"(?m)^# began as (\S+)$", self.repo.git("cat-file", "blob", blob).out)
            self._lineages[blob] = found and found[1]
        return self._lineages[blob]

    def _merge(self, ours, base, theirs):
        if base == ours:
            return theirs
        if theirs in (base, ours):
            return ours
        if (ours, base, theirs) not in self._merges:
            script = """cd "$(mktemp -d -p "$HOME")" && for blob; do git cat-file blob $blob > $blob; done &&
                git merge-file -q "$@" && git hash-object -w --no-filters $1"""
            env = {"GIT_DIR": str(self.repo.path / ".git")}
            merged = self.repo.run("sh", "-c", script, "sh", ours, base, theirs, env=env, code=None)
            self._merges[ours, base, theirs] = None if merged.code else merged.out.strip()
        return self._merges[ours, base, theirs]


def _is_free(path, files, landed):
    if path not in files:
        return True
    found = re.fullmatch(r"docs/specs/([^/]+)/(.+)", path)
    return bool(found) and found[1] not in landed and files[path][0] == "100644" and bool(UNSIGNED.fullmatch(found[2]))
