"""Stands in for the agents of a batch. No model is involved: each task has a fixed edit."""

import os
import sys
from pathlib import Path

LIMIT = "usage-limit"
"""While HOME has a file of this name, every call is refused."""
EDITS = {
    "task-tax": ("tax.py", "def taxed(cents):\n    return round(cents * 1.2)\n"),
    "task-hours": ("hours.py", "OPEN, CLOSE = 9, 17\n"),
    "task-total": ("total.py", "from tax import taxed\n\n\ndef total(prices):\n    return taxed(sum(prices))\n"),
    "task-sundays": ("hours.py", "SUNDAYS = False\n"),
}


def main() -> None:
    prompt = sys.stdin.read()
    if (Path.home() / LIMIT).exists():
        sys.exit("You have reached your usage limit.")
    if os.environ["GITLOOP_STAGE"].startswith("appraise"):
        print("[]")
    elif os.environ["GITLOOP_NODE"] == "task-sundays" and "It is closed." not in prompt:
        print("QUESTION: Is the shop open on Sundays?")
    else:
        path, text = EDITS[os.environ["GITLOOP_NODE"]]
        with open(path, "a") as file:
            file.write(text)
        print(f"I added to {path}.")


if __name__ == "__main__":
    main()
