"""Which tasks wait for work that was started before them: in another run, or in the run that they are added to."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from gitloop.batch.model import Claim, Task
from gitloop.batch.planning.overlaps import overlapping_sets
from gitloop.loops.task_files import EVERYTHING


def behind_claims(
    tasks: Sequence[Task], claims: Sequence[Claim], lifted: Collection[tuple[str, str]]
) -> dict[str, dict[str, str]]:
    """By task, the name of each claim that it waits for, and why."""
    behind: dict[str, dict[str, str]] = defaultdict(dict)
    if not claims:
        return behind
    names = {claim.name for claim in claims}
    for task in tasks:
        behind[task.id] = {name: "stated" for name in (*task.blockers, *task.follows) if name in names}
    holders = [Task(claim.name, "", files=claim.files) for claim in claims]
    holders += [replace(task, files=task.files or (EVERYTHING,)) for task in tasks]
    for place, sharers in overlapping_sets(holders):
        earlier = [holders[position].id for position in sharers if position < len(claims)]
        for position in sharers[len(earlier) :]:
            for name in earlier:
                behind[holders[position].id].setdefault(name, f"they overlap on {place}")
    for name, task_id in lifted:
        behind[task_id].pop(name, None)
    return behind
