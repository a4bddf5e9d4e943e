"""Plans made from values alone."""

from gitloop.batch.model import Amendments, Gathered, Options, Task
from gitloop.batch.planning.planner import make_plan
from gitloop.report.battle_plan import battle_plan_rows
from gitloop.trust.policy import Policy

POLICY = Policy(afk=True, tokens_per_run=100)


def task(name, *files, **fields):
    """A small task of a kind of its own, with a file of its own unless others are named."""
    usual = {"title": f"Task {name}", "kind": name, "difficulty": "low", "blast_radius": "low", "goal": ("true",)}
    return Task(name, **{**usual, "files": files or (f"{name}.txt",), **fields})


def plan(*tasks, sets=(), drops=(), edges=(), no_edges=(), claims=(), policy=POLICY, tokens=0, goals=(), **options):
    gathered = Gathered(tasks, tokens=tokens, goals=goals, claims=claims)
    return make_plan(gathered, Options(**options), Amendments(sets, drops, edges, no_edges), policy)


def each(made, field):
    return {name: getattr(placed, field) for name, placed in made.by_id.items()}


def grades(made):
    return {(edge.blocker, edge.dependent): edge.grade for edge in made.edges}


def shown(made):
    return "\n".join(battle_plan_rows(made))
