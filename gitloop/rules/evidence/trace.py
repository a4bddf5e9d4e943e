"""Follows lines of a file back along the base, to the landing that brought each.

`git blame` is not asked. It follows a merge into its branch, where any commit can claim anything, and settings can make
it pass over commits. Here a file is compared across each landing as a whole, which is the change that was judged: a
line that one commit of it takes out and the next puts back was shown to no one.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from gitloop.git import ancestry, changes
from gitloop.git.line_origins import Places, kept_lines, kept_whole
from gitloop.git.repository import Oid
from gitloop.git.snapshot import Tree, TreeEntry
from gitloop.rules.evidence.grounds import Ground
from gitloop.rules.evidence.history import History
from gitloop.rules.evidence.items import LandedItem, Standing, has_closed
from gitloop.rules.evidence.landing import Landing
from gitloop.trust.steps import Step


class Origin(NamedTuple):
    standing: Standing
    path: str
    """The file's name at the time."""
    items: tuple[LandedItem, ...] = ()
    commit: Oid | None = None
    """The commit of the base's own line that brought the line."""
    subject: str = ""
    landing: Oid | None = None
    """The last commit of that landing."""
    time: int | None = None
    enforced: bool = False
    """It broke the rule, under a policy that did not only warn."""


class Version(NamedTuple):
    tree: Tree
    path: str

    @property
    def entry(self) -> TreeEntry | None:
        return self.tree.entry(self.path)

    def in_tree(self, other: Tree) -> "Version":
        """The same file in another tree, under whatever name."""
        if other.entry(self.path):
            return Version(other, self.path)
        renamed = changes.renames(self.tree.repo, other.oid, self.tree.oid)
        return Version(other, next((old for old, new in renamed.items() if new == self.path), self.path))


class Trace:
    def __init__(self, history: History, *, by_line: bool) -> None:
        self._history, self._repo = history, history.repo
        self._kept = partial(kept_lines if by_line else kept_whole, history.repo)

    def origins(self, shown: Version, indexes: Iterable[int]) -> dict[int, Origin]:
        """The file is compared with the base's tip, so it does not matter how the checkout's commits relate to that."""
        history, asked = self._history, {index: index for index in indexes}
        version = shown.in_tree(Tree.of(self._repo, history.tip))
        places = self._kept(asked, shown.entry, version.entry)
        found = self._not_landed(shown, _without(asked, places))
        before = len(history.line)
        while places:
            edit = history.last_edit(version.path, before=before)
            if edit is None:
                break
            landing = history.landing_at(edit)
            later = Version(Tree.of(self._repo, landing.end), version.path)
            version = self._before(landing, later)
            kept = self._kept(places, later.entry, version.entry)
            found |= self._brought_by(landing, later, version.path, _without(places, kept))
            places, before = kept, history.position[landing.commits[0]]
        if places and history.is_cut_off:
            raise ancestry.shallow_clone(f"the commit that brought {shown.path}:{min(places) + 1}")
        return found | dict.fromkeys(places, Origin(Standing.BEFORE_POLICY, version.path))

    def _not_landed(self, shown: Version, places: Places) -> dict[int, Origin]:
        if not places:
            return {}
        head = shown.in_tree(Tree.of(self._repo, self._repo.commit("HEAD")))
        committed = self._kept(places, shown.entry, head.entry)
        found = dict.fromkeys(places, Origin(Standing.UNCOMMITTED, shown.path))
        return found | dict.fromkeys(committed, Origin(Standing.NOT_LANDED, shown.path))

    def _before(self, landing: Landing, later: Version) -> Version:
        """An approval is of lines in one place, so a rename that broke the rule is not followed."""
        start = Tree.of(self._repo, landing.start)
        if any(ground.standing.breaks_the_rule for ground in landing.grounds.get(later.path, ())):
            return Version(start, later.path)
        return later.in_tree(start)

    def _brought_by(self, landing: Landing, later: Version, old_name: str, places: Places) -> dict[int, Origin]:
        if not places:
            return {}
        grounds, is_renamed = [*landing.grounds[later.path]], old_name != later.path
        if is_renamed:
            grounds += [one for one in landing.grounds[old_name] if any(step.new for step in one.steps)]
        commits = self._commits(landing, later, places, follows_renames=is_renamed)
        subjects = ancestry.subjects(self._repo, [*set(commits.values())])
        found = {}
        for index, reasons in self._by_line(grounds, later, places).items():
            standing, commit = _weakest(reasons), commits[index]
            items = tuple(dict.fromkeys(reason.item for reason in reasons if reason.item))
            time = self._history.times[landing.end if any(map(has_closed, items)) else commit]
            enforced = standing.breaks_the_rule and landing.enforced
            found[index] = Origin(standing, later.path, items, commit, subjects[commit], landing.end, time, enforced)
        return found

    def _commits(self, landing: Landing, version: Version, places: Places, *, follows_renames: bool) -> dict[int, Oid]:
        """Which of a landing's commits brought each of its lines."""
        found = dict.fromkeys(places, landing.commits[0])
        for previous, commit in reversed(list(pairwise(landing.commits))):
            if places and version.path in self._history.edits(commit):
                tree = Tree.of(self._repo, previous)
                earlier = version.in_tree(tree) if follows_renames else Version(tree, version.path)
                kept = self._kept(places, version.entry, earlier.entry)
                found |= dict.fromkeys(_without(places, kept), commit)
                version, places = earlier, kept
        return found

    def _by_line(self, grounds: Sequence[Ground], version: Version, places: Places) -> dict[int, Sequence[Ground]]:
        """Where several items bound one path, a line is of those whose own edits added it.

        A squash can lose the files between two items' edits. A line that no edit at hand added is then of all the
        items that cannot be told apart.
        """
        if len(grounds) == 1:
            return dict.fromkeys(places, grounds)
        known: dict[int, list[Ground]] = {index: [] for index in places}
        unknown = []
        for ground in grounds:
            at_hand = [step for step in ground.steps if self._is_at_hand(step)]
            for index in {index for step in at_hand for index in self._added(step, version, places)}:
                known[index].append(ground)
            if len(at_hand) < len(ground.steps):
                unknown.append(ground)
        return {index: adding or unknown or grounds for index, adding in known.items()}

    def _is_at_hand(self, step: Step) -> bool:
        return all(self._repo.info(entry.oid) for entry in (step.old, step.new) if entry)

    def _added(self, step: Step, version: Version, places: Places) -> Places:
        in_result = self._kept(places, version.entry, step.new)
        return _without(in_result, self._kept(in_result, step.new, step.old))


def _without(places: Places, others: Places) -> Places:
    return {index: place for index, place in places.items() if index not in others}


def _weakest(grounds: Sequence[Ground]) -> Standing:
    return min((ground.standing for ground in grounds), key=list(Standing).index)
