"""A short run of the fuzzer, and the inputs with which it has found a fault."""

import os
from random import Random
from time import process_time

import pytest

from gitloop.errors import GitloopError, InputError
from tests.fuzz import seeds
from tests.fuzz.mutation import mutate
from tests.fuzz.running import fault, growth_fault
from tests.fuzz.targets import TARGETS, Target

INPUTS = 50 * int(os.environ.get("GITLOOP_THOROUGH", "1"))


@pytest.mark.parametrize("name", TARGETS)
def test_a_mutated_input_gives_a_value_or_an_error_with_a_place(name):
    target, random = TARGETS[name], Random(name)
    for seed in target.seeds:
        target.run(seed)
    for _ in range(INPUTS):
        data = mutate(random, random.choice(target.seeds))
        assert fault(target, data) is None, data


def raising(error):
    def run(_):
        raise error

    return Target(run, ())


def growing(power):
    def run(data):
        end = process_time() + 0.045 * len(data) ** power
        while process_time() < end:
            sum(range(10_000))

    return Target(run, ())


def test_the_fuzzer_knows_a_fault():
    assert fault(raising(InputError("bad-yaml", "", path="a", line=1)), b"") is None
    assert fault(raising(KeyError()), b"").startswith("KeyError in ")
    assert fault(raising(GitloopError("bad-yaml", "")), b"").startswith("an error with no place")
    assert growth_fault(growing(1), (b"", b"a", b""), size=1) is None
    assert growth_fault(growing(2), (b"", b"a", b""), size=1).startswith("too slow")


FOUND = {
    "an empty stage": ("feedback", seeds.FEEDBACK.replace("stage: quench:draft", 'stage: ""')),
    "a value of one line end": ("work", '---\nmine: "\\n"\n---\n# Goal\n'),
    "nested glob groups": ("config", seeds.CONFIG.replace("@(x|y)", "@(x|" * 240)),
    "a path of slashes": ("validator-output", '{"file": "poems%s", "text": "a"}' % ("/" * 100_000)),
    "fences that nothing closes": ("answer", "```yaml\n" * 30_000),
    "blanks after a fence": ("answer", "```" + " " * 100_000 + "x"),
    "wrappers": ("shell", "xargs " * 2000),
    "a NUL in a user's name": ("shell", "cd ~\0x"),
    "subshells": ("shell", "(-" * 2000),
}


@pytest.mark.parametrize(("name", "text"), FOUND.values(), ids=FOUND)
def test_what_was_once_a_fault(name, text):
    assert fault(TARGETS[name], text.encode(), seconds=2) is None
