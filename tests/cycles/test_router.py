"""Routing. `f q a h s` are forge, quench, appraise, human-appraise and assay in the cycle `c`; `f:x` has an alias."""

from dataclasses import replace
from random import Random

import pytest

from gitloop.errors import InputError
from gitloop.loops.cycles.model import Settings
from gitloop.verdict.cycles.feedback import FeedbackState as State
from gitloop.verdict.cycles.feedback import why_not_moved
from gitloop.verdict.cycles.router import FeedbackSummary, FinishedStage, route

BASES = {"f": "forge", "q": "quench", "a": "appraise", "h": "human-appraise", "s": "assay"}
ONE, ALWAYS = {"max_iterations": 1}, {"always_human": True}


def spelt(letters):
    return [f"{BASES[word[0]]}:{word[2:] or 'c'}" for word in letters.split()]


def routed(stages, history, items="", **settings):
    """An item is `STATE/SOURCE`."""
    points = [
        FeedbackSummary(State(state), *spelt(source)) for state, source in (word.split("/") for word in items.split())
    ]
    return route(spelt(stages), [FinishedStage(stage) for stage in spelt(history)], points, Settings("c", **settings))


# R16 and the lists of R13 are also load errors: see test_definitions.py.
CASES = {
    "R1 the cap reaches a person by default": ("f a", "f a f a f a", "open/a", {}, "h cap"),
    "R1 or blocks": ("f a", "f a f a f a", "open/a", {"deadlock_human": False}, "blocked cap"),
    "R1 but not a pass early": ("f a", "f a f a", "open/a", {}, "f"),
    "R2 a person sees the appraised pass": ("f a h", "f a", "open/a", ALWAYS, "h"),
    "R2 and rework follows": ("f a h", "f a h", "open/a", ALWAYS, "f"),
    "R2 a rejection too": ("f a h", "f a h", "rejected/h", ALWAYS, "f"),
    "R3 a person's item returns to them": ("f a h", "f a h f a", "actioned/h", {}, "h"),
    "R3 a validator's to quench": ("f q a", "f q f q a", "actioned/q", {}, "q"),
    "R3 an alias's to that alias": ("f a a:x", "f a a:x f a a:x", "wont-fix/a:x", {}, "a:x"),
    "R3 an unlisted stage's to a person": ("f a", "f a f a", "actioned/q", {}, "h"),
    "R3 and so does one that forge is the source of": ("f a", "f a f a f a", "actioned/f", {}, "h"),
    "R3 or assay": ("s f a", "s f a f a", "actioned/s", {}, "h"),
    "R4 the cap offers its exits": ("f a h", "f a h", "open/a", ONE, "h cap"),
    "R4 an extension leads to forge": ("f a h", "f a h", "open/a", {"max_iterations": 2}, "f"),
    "R5 the cap holds in every mode": ("f q a h", "f q " * 50, "open/q", ALWAYS, "h cap"),
    "R6 aliases are followed": ("f:write q:count a:judge", "f:write q:count", "", {}, "a:judge"),
    "R7 a deadlocked item goes to a person": ("f a", "f a", "deadlocked/a", {}, "h"),
    "R7 whatever the flag": ("f a", "f a", "deadlocked/a", {"deadlock_human": False}, "h"),
    "R8 a listed person runs, and not as the cap": ("f a h", "f a", "", {}, "h"),
    "R8 an unlisted one does not": ("f a", "f a", "", {}, "done"),
    "R9 the cap takes the listed stage": ("f a h:review", "f a", "open/a", ONE, "h:review cap"),
    "R10 appraise is not skipped": ("f q a h", "f q h", "resolved/q", ONE, "a"),
    "R11 an open item is never done": ("f", "f", "open/a", {}, "f"),
    "R11 nor an answered one": ("f q", "f q f q", "actioned/q", {}, "q"),
    "R12 an answer goes to its source": ("f q h", "f q h f q h", "actioned/q", {}, "q"),
    "R13 a repeated quench moves on": ("f q q a", "f q q", "", {}, "a"),
    "R13 a repeated forge moves on": ("f f a", "f f", "", {}, "a"),
    "R14 assay comes first": ("f s a", "", "", {}, "s"),
    "R14 and only once": ("f s a", "s f a f", "actioned/a", {}, "a"),
    "R14 and is not followed by a second forge": ("f s a", "f s", "", {}, "a"),
    "R14 a stage before forge is not skipped": ("s q f a", "s f a", "", {}, "q"),
    "R15 two forges are one pass": ("f:x f:y a", "f:x f:y a " * 2, "open/a", {}, "f:x"),
    "R15 and meet the cap": ("f:x f:y a", "f:x f:y a " * 3, "open/a", {}, "h cap"),
    "R18 the flag is true by default": ("f a h", "f a", "open/a", ONE, "h cap"),
    "R19 an unlisted person sees every pass": ("f a", "f a", "", ALWAYS, "h"),
    "R19 and then it is done": ("f a", "f a h", "", ALWAYS, "done"),
}


@pytest.mark.parametrize("name", CASES)
def test_route(name):
    stages, history, items, settings, wanted = CASES[name]
    stage, *cap = wanted.split()
    found = routed(stages, history, items, **settings)
    assert found.stage == (stage if stage in ("done", "blocked") else spelt(stage)[0])
    assert (found.at_cap, "limit" in found.reason) == (bool(cap), bool(cap))


@pytest.mark.parametrize(
    ("stages", "history", "items", "said"),
    [
        pytest.param("f:write q:count a:judge", "f:write q", "", "`quench:c`", id="R6 an unlisted quench"),
        pytest.param("f:new a", "f:old", "open/a", "`forge:old`", id="R6 an unlisted forge"),
    ],
)
def test_what_is_unknown_is_an_error(stages, history, items, said):
    with pytest.raises(InputError, match=said):
        routed(stages, history, items)


def test_changed_artefacts_resume_at_quench_wherever_it_is_listed():
    history = [FinishedStage(stage, "old") for stage in spelt("f a q")]
    assert route(spelt("f a q"), history, [], Settings("c", 1), "old").stage == "done"
    assert route(spelt("f a q"), history, [], Settings("c", 1), "new").stage == "quench:c"


def play(stage, items, dice, temper):
    """What a stage may legally do. It answers or settles all that it must, and may object."""
    targets = [State.ACTIONED, State.WONT_FIX, State.REJECTED if dice.random() < temper else State.RESOLVED]
    for index, (state, source) in enumerate(items):
        if legal := [target for target in targets if not why_not_moved(source, state, stage, target, "Because")]:
            items[index] = FeedbackSummary(dice.choice(legal), source)
    if not stage.startswith(("forge", "assay")) and dice.random() < temper:
        items.append(FeedbackSummary(State.OPEN, stage))


@pytest.mark.parametrize("seed", range(4))
def test_every_cycle_ends_or_reaches_a_person_who_has_a_way_out(seed):
    dice, endings = Random(seed), set()
    for _ in range(500):
        letters = ["f", *dice.sample(["f:x", "q", "q:x", "a", "a:x", "h", "h:x", "s"], dice.randint(0, 6))]
        stages = spelt(" ".join(dice.sample(letters, len(letters))))
        settings = Settings("c", dice.randint(1, 4), dice.random() < 0.5, dice.random() < 0.5)
        states = ("open", "actioned", "wont-fix", "rejected", "deadlocked", "resolved")
        items = [
            FeedbackSummary(State(dice.choice(states)), dice.choice(spelt("q a a:old h f s")))
            for _ in range(dice.randint(0, 2))
        ]
        history = []

        found = walk(stages, history, items, settings, dice, temper=dice.choice([0, 0.3, 1]))
        endings.add(found.stage.partition(":")[0])
        if found.at_cap:
            assert found.stage.startswith("human-appraise" if settings.deadlock_human else "blocked")
            settings = replace(settings, max_iterations=settings.max_iterations + 1)
            found = walk(stages, history, items, settings, dice, temper=0)

        assert found.stage == "done"
        assert {point.state for point in items} <= {"resolved"}
        reviews = {stage for stage in stages if not stage.startswith(("forge", "assay"))}
        current = {entry.stage for entry in history if entry.digest == history[-1].digest}
        assert reviews <= current
        assert not settings.always_human or any(stage.startswith("human-appraise") for stage in current)
        assert [entry.stage for entry in history].count("assay:c") == stages.count("assay:c")
    assert endings == {"done", "blocked", "human-appraise"}


def walk(stages, history, items, settings, dice, temper):
    """To the end or the cap. Each forge changes the artefacts, and so may one edit by hand."""
    digest, edit = history[-1].digest if history else "", dice.randint(1, 20)
    first = next(stage for stage in stages if stage.startswith("forge"))
    for step in range((settings.max_iterations + 1) * 2 * (len(stages) + 2)):
        digest += "e" if step == edit else ""
        found = route(stages, history, items, settings, digest)
        if found.stage == "done" or found.at_cap:
            return found
        play(found.stage, items, dice, temper)
        digest += "f" if found.stage.startswith("forge") else ""
        history.append(FinishedStage(found.stage, digest))
        assert sum(entry.stage == first for entry in history) <= settings.max_iterations
    pytest.fail(f"no end: {stages} {settings} {items} {history}")
