"""Specs of real size. The mix of blocks is that of a public project's specs: half lists, a quarter paragraphs."""

import textwrap

from tests.support import specs

WORDS = [
    *("the", "a", "of", "to", "and", "in", "is", "when", "each", "request", "session", "token", "user"),
    *("`parse_header`", "**shall**", "store", "returns", "error"),
]
SHARES = {"requirements.md": 0.3, "design.md": 0.4, "testing-plan.md": 0.15, "tasks.md": 0.15}


def spec_files(random, size):
    """One item's artifacts, of about `size` bytes in all. They pass their gates, but for an open task."""
    files = {}
    for name, share in SHARES.items():
        text = specs.ARTIFACTS[name]
        while len(text) < size * share:
            text += _section(random, boxes=name == "tasks.md")
        files[name] = text.encode()
    return files


def _section(random, boxes):
    def words(count):
        return " ".join(random.choices(WORDS, k=count))

    def wrapped(count, first="", rest=""):
        return textwrap.fill(words(count).capitalize() + ".", 90, initial_indent=first, subsequent_indent=rest)

    blocks = [f"## Part {random.randrange(10**6)}: {random.choice(WORDS[8:12])}", wrapped(random.randint(15, 55))]
    marker = "- [x] " if boxes else "- "
    blocks.append("\n".join(wrapped(random.randint(10, 50), marker, "  ") for _ in range(random.randint(1, 4))))
    if (roll := random.random()) < 0.11:
        rows = [f"| {words(2)} | {words(8)} | {words(12)} |" for _ in range(9)]
        blocks.append("\n".join(["| Case | Input | Result |", "|---|---|---|", *rows]))
    elif roll < 0.23:
        edges = [f'  N{n}["{random.choice(WORDS[8:12])} step"] --> N{n + 1}["next step"]' for n in range(9)]
        blocks.append("\n".join(["```mermaid", "flowchart LR", *edges, "```"]))
    return "\n" + "\n\n".join(blocks) + "\n"
