"""The commands that a task says will pass once it is done."""

import re
from collections.abc import Iterator, Sequence

from gitloop.batch.sources.plan_files.labels import SPAN, Label, Statement, without_remarks

_FAILURE = re.compile(
    r"\b(?:fail\w*|red|\w*errors?|non-?zero|not (?:found|defined|compile)|exits? (?:with )?(?:code |status )?[1-9]\d*"
    r"|пада\w+|ошибк\w+)\b|失败",
    re.I,
)
_NO_FAILURE = re.compile(r"\b(?:no|0|zero|without) (?:[\w/-]+ ){0,3}?(?:fail\w*|errors?)\b|-warnaserror", re.I)
_PASSES = re.compile(r"\W*(?:all (?:\w+ ){0,2})?(?:pass|green|succe)", re.I)
_RED_STEP = re.compile(r"\b(?:verify|confirm|see|watch|sure|expect|prove)\b.{0,40}\b(?:fail\w*|red)\b", re.I)
_RED_TITLE = re.compile(
    r"\b(?:write|add|create)\b.{0,20}\bfailing\b.{0,40}\btests?\b(?!.*\b(?:then|and) (?:impl|fix|make))", re.I
)
_TESTS_FAIL_FIRST = re.compile(r"\btests?\b.{0,80}\bfail\b.{0,20}\b(?:before|first)\b", re.I | re.S)
_FINDS_NOTHING = re.compile(r"\b(?:no|zero|0) (?:\w+ )?(?:match|output|hit|result)|\b(?:empty|nothing)\b", re.I)
_NO_CHECK = re.compile(
    r"\bgit (?:add|commit|push|checkout|switch|stash|reset|rm|mv|tag|merge|rebase)\b|\bgh |\brm -|<<|<[a-z][\w -]*>"
    r"|^(?:cat|echo|git (?:status|log|show)) [^|&;]*$"
)
# A pipe into `tail` exits 0 whatever came before it.
_TRIMMED = re.compile(r" ?\| ?(?:tail|head)(?: -n)?(?: -?\d+)?(?= &&|$)")
_COMPOUND = re.compile(r"(?:for|while|if|case|until)\b|.*[{(|&]$")
_DONE_WHEN = re.compile(r"\bdone when `([^` ]+ [^`]+)` (?:passes|succeeds|exits 0)", re.I)


def read_goal(said: Sequence[Statement]) -> tuple[str, ...]:
    commands = []
    for command, step, expected in _runs(said):
        finds_nothing = re.search(r"\b(?:grep|rg)\b", command) and _FINDS_NOTHING.search(expected)
        fails = _is_red_run(step, expected) or (finds_nothing and not _PASSES.match(expected))
        command = _TRIMMED.sub("", command)
        if command and not fails and not _NO_CHECK.search(command):
            commands.append(command)
    commands += [command for one in said if one.label is not Label.FENCE for command in _DONE_WHEN.findall(one.text)]
    return tuple(dict.fromkeys(commands))


def ends_red(title: str, said: Sequence[Statement]) -> bool:
    """Whether it only writes tests that are to fail: its last check is one that fails, or its title says so."""
    checks = [(step, expected) for command, step, expected in _runs(said) if not _NO_CHECK.search(command)]
    if checks:
        return _is_red_run(*checks[-1])
    return bool(_RED_TITLE.search(title))


def asks_for_failing_tests(text: str) -> bool:
    """Of the heading above some tasks, with its note."""
    return bool(_TESTS_FAIL_FIRST.search(text))


def _is_red_run(step: str, expected: str) -> bool:
    return not _PASSES.match(expected) and bool(
        _FAILURE.search(_NO_FAILURE.sub("", expected)) or _RED_STEP.search(step)
    )


def _runs(said: Sequence[Statement]) -> Iterator[tuple[str, str, str]]:
    """Each command, with the step that it is part of and what is expected of it."""
    step = ""
    waiting: list[str] = []
    for index, one in enumerate(said):
        if one.label is Label.RUN and one.text.startswith("`"):
            text, _, rest = one.text[1:].partition("`")
            if not SPAN.search(without_remarks(rest)) and not _FAILURE.search(_NO_FAILURE.sub("", rest)):
                waiting.append(text.strip())
        elif one.label is Label.FENCE:
            announced = said[index - 1].label is Label.RUN and "`" not in said[index - 1].text
            judged = index + 1 < len(said) and said[index + 1].label is Label.EXPECTED and not waiting
            if announced or judged:
                waiting.append(_one_command(one.text))
        elif one.label is Label.EXPECTED:
            shown = said[index + 1].text if not one.text and index + 1 < len(said) else one.text
            yield from ((command, step, shown) for command in waiting)
            waiting = []
        elif re.match(r"step|шаг", one.text, re.I):
            yield from ((command, step, "") for command in waiting)
            step, waiting = one.text[:200], []
    yield from ((command, step, "") for command in waiting)


def _one_command(script: str) -> str:
    """The lines of a fence, joined so that any of them fails the whole. A script with control flow gives none."""
    lines = [line.strip().removeprefix("$ ") for line in script.replace("\\\n", " ").split("\n")]
    lines = [line for line in lines if line and not line.startswith("#")]
    if len(lines) > 1 and any(_COMPOUND.match(line) or " #" in line or line.count("'") % 2 for line in lines):
        return ""
    return " && ".join(lines)
