"""One change of very many files, against one of a tenth as many."""

from functools import partial

from tests.benchmarks.importing import Importer
from tests.benchmarks.timing import UNDER_PEAK, Trial

MANY, FEW = 20_000, 2000


def trials(folders):
    """By command. The smaller change has a tenth of the folders too."""
    return {verb: partial(_trial, folders=folders, verb=verb) for verb in ("signoff", "check", "land")}


def _trial(sandbox, folders, verb):
    changes = [_WideChange(sandbox, files, max(1, folders * files // MANY)) for files in (MANY, FEW)]
    for change in changes if verb != "signoff" else ():
        change.repo.signoff()

    def put_back(number):
        for change in changes:
            change.undo(verb)

    return Trial(*(getattr(change, verb) for change in changes), put_back)


class _WideChange:
    """New files, in a commit of the branch `wide`."""

    def __init__(self, sandbox, files, folders):
        self.repo = sandbox.governed(f"files-{files}", hooks=False)
        self._base = self.repo.head()
        self.repo.git("switch", "-qc", "wide")
        history = Importer(self.repo)
        history.commit("Add", {f"src/part_{n % folders}/module_{n}.py": b"number = %d\n" % n for n in range(files)})
        history.finish()

    def signoff(self):
        return self._peak("signoff", "-m", "A wide change", "--yes")

    def check(self):
        return self._peak("check", "--base", "main")

    def land(self):
        peak = self._peak("land")
        assert self.repo.head("main^{tree}") == self.repo.head("wide^{tree}")
        return peak

    def undo(self, verb):
        if verb == "signoff":
            self.repo.git("rm", "-rqf", "--ignore-unmatch", "docs/specs")
        if verb == "land":
            self.repo.git("switch", "-q", "wide")
            self.repo.git("branch", "-f", "main", self._base)

    def _peak(self, *arguments):
        return int(self.repo.run(*UNDER_PEAK, "gitloop", *arguments).err.splitlines()[-1])
