"""Follows a page of the manual in one shell, and holds it to the output that it shows.

| Fence | Meaning |
|---|---|
| `console` | Each `$ ` line is run, and must print the lines under it. A line `…` stands for any lines. |
| `sh` | Each line is run, and must succeed. |
| A language and a path | The text is added to that file. |
| Any other, such as `shell` | Not run: it needs a host, a real agent or a person. |
"""

import re
from dataclasses import dataclass
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
FENCE = re.compile(r"(?ms)^```(\w*) ?(\S*)\n(.*?)^```")
# What differs from one run to the next: ULIDs, keys, times, runs, dates, object ids and durations.
VARYING = re.compile(
    r"\b[0-9A-Z]{26}\b|SHA256:\S{43}|\d{4}-\d\d-\d\d[T ][\d:]+Z?|\d{4}-\d\d-\d\d-[0-9a-f]{4}\b|\b[0-9a-f]{7,64}\b"
    r"|(?<=  )\d:\d\d(?=  )"
)
SIGNED_OFF = re.compile(r"about to sign off \S+-(\w{6})$", re.MULTILINE)
REAL_AGENT = re.compile(r"--agent[ =](claude|codex|gemini|opencode)")


@dataclass
class Step:
    command: str
    shown: str | None = None
    """None where the page shows no output, and the command only has to succeed."""


def steps(page):
    for language, path, text in FENCE.findall(page):
        if path:
            yield Step(f"mkdir -p {Path(path).parent} && cat >> {path} <<'END'\n{text}END")
        elif language == "sh":
            yield from map(Step, text.splitlines())
        elif language == "console":
            for entry in re.split(r"(?m)^\$ ", text)[1:]:
                command, _, shown = entry.partition("\n")
                yield Step(command, shown)


def play(page, repo):
    """Gives each step, with what it printed on both streams and its exit status."""
    todo = list(steps(page))
    assert not any(REAL_AGENT.search(step.command) for step in todo), "put it in a `shell` fence"
    script = "".join(f"{{ {step.command}\n}} 2>&1\nprintf '\\0%s\\0' $?\n" for step in todo)
    parts = repo.run("sh", "-c", script).out.split("\0")
    return list(zip(todo, parts[:-1:2], map(int, parts[1::2]), strict=True))


def masked(text):
    text = VARYING.sub("*", text)
    for random_suffix in SIGNED_OFF.findall(text):
        text = text.replace(random_suffix, "*")
    return text


def fits(shown, printed):
    lines = masked(shown).splitlines()
    pattern = "".join(r"(?:.*\n)+" if line.strip() == "…" else re.escape(line) + " *\n" for line in lines)
    return re.fullmatch(pattern, masked(printed)) is not None


def follow(page, repo):
    """Returns what the last command printed."""
    for step, printed, status in play(page, repo):
        if step.shown:
            assert fits(step.shown, printed), f"$ {step.command}\n{printed}\nThe page shows:\n{step.shown}"
        else:
            assert status == 0, f"$ {step.command}\n{printed}"
            assert step.shown is None or not printed, f"$ {step.command}\n{printed}\nThe page shows nothing."
    return printed
