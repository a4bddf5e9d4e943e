"""The graph of a task's item: a cycle for each task of its charter, and then a person's gate."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gitloop.loops.cycles.model import APPRAISE, FORGE, QUENCH, ArtefactType, Cycle, Law, Settings, Validator
from gitloop.loops.flows import graph_of_cycles
from gitloop.loops.model import Graph
from gitloop.loops.promotions import Promotion, promoted
from gitloop.loops.task_files import covering
from gitloop.trust.charter import Charter, CharterTask, Depth, Tier

IMPLEMENT, GOAL, REVIEW = f"{FORGE}:implement", f"{QUENCH}:goal", f"{APPRAISE}:review"
_FULL_PASSES = 3
_TASK_LAW = Law("task", "The change does all that the task asks, correctly, and nothing else. It weakens no test.")


def task_graph(
    frame: Graph, charter: Charter, promotions: Mapping[str, Promotion], unlisted: Mapping[str, Sequence[str]]
) -> Graph:
    """`unlisted` has the files that each task was let change beyond its list."""
    tasks = [promoted(task, promotions[task.id]) if task.id in promotions else task for task in charter.tasks]
    cycles = [
        _cycle(task, tasks[index + 1 : index + 2], charter.delegated, task.id in promotions, unlisted.get(task.id, ()))
        for index, task in enumerate(tasks)
    ]
    graph = graph_of_cycles(frame, cycles)
    # Below `full`, a forge that fails is not tried again as it was: it is promoted.
    once = {
        task.cycle: replace(graph.nodes[task.cycle], max_attempts=1) for task in tasks if task.depth is not Depth.FULL
    }
    return replace(graph, nodes={**graph.nodes, **once})


def _cycle(
    task: CharterTask, following: list[CharterTask], delegated: bool, was_promoted: bool, unlisted: Sequence[str]
) -> Cycle:
    checks = tuple(Validator("goal", str(n), command, output="text") for n, command in enumerate(task.goal, start=1))
    laws = (_TASK_LAW, Law("goal", "The task's goal commands pass.", checks))
    # At `patch` the person at the gate is the reviewer. Where no person may come, an agent has to read the change.
    stages = (IMPLEMENT, GOAL, REVIEW) if task.depth is not Depth.PATCH or delegated else (IMPLEMENT, GOAL)
    passes = 2 if was_promoted else 1
    if task.depth is Depth.FULL:
        passes = _FULL_PASSES
    return Cycle(
        id=task.cycle,
        name=task.title,
        output=ArtefactType("change", covering(task.files, unlisted), laws=laws),
        stages=stages,
        settings=Settings(task.cycle, passes + task.retries),
        text=task.prompt,
        targets=tuple(other.cycle for other in following),
        models={FORGE: task.tier, APPRAISE: Tier.OPUS if task.tier is Tier.OPUS else Tier.SONNET},
    )
